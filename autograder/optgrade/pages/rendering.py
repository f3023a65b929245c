"""What all pages share: the templates, and the names of their files."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import optkit.text
from optgrade.files import safe_name
from optgrade.model.keys import code_digest, digest
from optgrade.pages.drawing import draw
from optkit.records import printable

if TYPE_CHECKING:
    import jinja2

HERE = Path(__file__).parent


def file_names(students: Iterable[str]) -> dict[str, str]:
    """Each student's page. Ids that macOS or Windows would take for one file get a suffix."""
    names = {student: safe_name(student) for student in students}
    folded = {student: unicodedata.normalize("NFC", name).casefold() for student, name in names.items()}
    uses = Counter(folded.values())
    for student, name in names.items():
        suffix = f"-{digest(student)[:8]}" if uses[folded[student]] > 1 else ""
        names[student] = f"{name}{suffix}.html"
    return names


@cache
def version() -> str:
    """Changes with the look of the pages."""
    return code_digest([*HERE.glob("*.py"), *(HERE / "templates").iterdir(), Path(optkit.text.__file__)])


@cache
def environment() -> "jinja2.Environment":
    import jinja2

    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # most are rendered once, so the optimiser costs more than it saves
        undefined=jinja2.StrictUndefined,
    )
    made.filters.update(
        points="{:g}".format,
        signed=lambda points: f"{points:+g}".replace("-", "−") if points else "0",
        drawing=draw,
        hints=optkit.text.hints,
        cap=optkit.text.cap_note,
        unsaid=optkit.text.unsaid_advice,
        borrowing=optkit.text.borrowing_note,
        printable=lambda text: printable(text, len(text)),
    )
    made.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return made


@cache
def compile_templates() -> None:
    """That takes longer than rendering a few pages, so a command that has to wait anyway does it beforehand."""
    for name in environment().list_templates():
        environment().get_template(name)


def render(template: str, **context: Any) -> str:
    return environment().get_template(template).render(context)
