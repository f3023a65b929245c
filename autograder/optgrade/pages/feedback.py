"""A student's feedback, and the page of their work for staff."""

from base64 import b64encode

from optgrade.model.marks import EXCUSED, HELD, Mark, Remark
from optgrade.model.policy import Policy
from optgrade.model.results import Result, WrittenAnswer
from optgrade.pages.rendering import render
from optkit.text import describe

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")  # none runs in an <img>
PROVISIONAL = "This mark is not final: staff have yet to look at it."


def feedback_page(mark: Mark, result: Result, policy: Policy) -> str:
    return render("feedback.html", mark=mark, result=result, policy=policy, notes=_notes(mark, result, policy))


def public_page(mark: Mark, result: Result, policy: Policy) -> str:
    view = result.public_view()
    scores = {exercise.name: exercise.score for exercise in view.exercises}
    return feedback_page(Mark(mark.student, mark.name, str(view.status), scores=scores), view, policy)


def code_page(mark: Mark, result: Result, policy: Policy) -> str:
    written = [(answer, _images(answer)) for answer in result.written]
    return render("code.html", mark=mark, result=result, policy=policy, written=written)


def feedback_text(mark: Mark, result: Result, policy: Policy) -> str:
    total = f"no mark ({mark.status})" if mark.total is None else f"{mark.total:g} of {policy.out_of:g}"
    parts = [f"{policy.title}: {total}", *_notes(mark, result, policy), *result.repairs]
    for exercise in result.exercises:
        if exercise.name in mark.scores:
            parts.append(f"[{mark.scores[exercise.name]:g} of {exercise.points:g}] {describe(exercise)}")
    for name in policy.manual:
        if name in mark.scores:
            parts.append(f"[{mark.scores[name]:g} of {policy.points[name]:g}] {name}: marked by hand.")
    return "\n\n".join([*parts, *map(_remark_text, mark.remarks)])


def _remark_text(remark: Remark) -> str:
    lines = [f"{remark.who} on {remark.exercise or ('your code' if remark.line else 'your work')}:"]
    lines += [f"    {remark.quote}"] if remark.line else []
    lines += [f"({item.points:+g}) {item.text}" for item in remark.items]
    lines.append(f"({remark.points:+g}) {remark.text}" if remark.points else remark.text)
    return "\n".join(filter(None, lines))


def lateness(mark: Mark, policy: Policy) -> str:
    if not mark.penalty and not mark.slip_days:
        return ""
    costs = [f"{_days(mark.slip_days, 'slip day')} used"] if mark.slip_days else []
    costs += [f"{mark.penalty:g} points were taken off"] if mark.penalty else []
    return f"Handed in {policy.local(mark.submitted)}, {_days(mark.days_late, 'day')} late: {', and '.join(costs)}."


def _days(count: int, word: str) -> str:
    return f"{count} {word}{'' if count == 1 else 's'}"


def _notes(mark: Mark, result: Result, policy: Policy) -> list[str]:
    notes = [PROVISIONAL if mark.status == HELD else "", "" if mark.status == EXCUSED else result.detail]
    notes += [decision.describe(policy) for decision in mark.decisions]
    return list(filter(None, [*notes, lateness(mark, policy)]))


def _images(answer: WrittenAnswer) -> list[str]:
    return [f"data:{kind};base64,{b64encode(data).decode()}" for kind, data in answer.images if kind in IMAGE_TYPES]
