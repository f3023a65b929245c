"""A student's feedback, and the page of their code for staff."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optgrade.files import safe_name
from optgrade.model.results import DEADLINE, TOTAL, Policy, Standing
from optgrade.pages.drawing import draw
from optkit.records import printable
from optkit.text import borrowing_note, describe, hint_lines

if TYPE_CHECKING:
    import jinja2

HERE = Path(__file__).parent


def file_name(student: str) -> str:
    return f"{safe_name(student)}.html"


@cache
def version() -> str:
    """Changes with the look of the pages."""
    files = [*sorted(HERE.glob("*.py")), *sorted((HERE / "templates").iterdir())]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(points="{:g}".format, drawing=draw, hints=hint_lines, borrowing=borrowing_note)
    environment.filters.update(printable=lambda text: printable(text, len(text)))
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def feedback(standing: Standing, policy: Policy) -> str:
    return render("feedback.html", standing=standing, policy=policy, decisions=_decisions(standing, policy))


def public_feedback(standing: Standing, policy: Policy) -> str:
    view = standing.result.public_view()
    scores = {exercise.name: exercise.score for exercise in view.exercises}
    return feedback(Standing(standing.student, standing.name, view.status, view, scores, None), policy)


def code(standing: Standing, policy: Policy) -> str:
    return render("code.html", standing=standing, policy=policy)


def feedback_text(standing: Standing, policy: Policy) -> str:
    result = standing.result
    mark = f"no mark ({result.status})" if standing.total is None else f"{standing.total:g} of {policy.out_of:g}"
    parts = [f"{policy.title}: {mark}", result.detail, *_decisions(standing, policy), *result.repairs]
    parts += [f"[{standing.scores[e.name]:g} of {e.points:g}] {describe(e)}" for e in result.exercises]
    return "\n\n".join(filter(None, parts))


def _decisions(standing: Standing, policy: Policy) -> list[str]:
    lines = []
    for each in standing.adjustments:
        subject = "The total" if each.subject == TOTAL else each.subject
        change = (
            f"Deadline extended to {policy.local(each.due)}"
            if each.subject == DEADLINE
            else f"{subject} was set to {each.score:g}"
        )
        lines.append(f"{change} by {each.who} on {policy.local(each.when)}: {each.why}")
    if standing.penalty:
        days = f"{standing.days_late} day{'s' * (standing.days_late > 1)}"
        lines.append(
            f"Handed in {policy.local(standing.submitted)}, {days} late: {standing.penalty:g} points were taken off."
        )
    return lines
