"""Which of a submission's files is the work, or why none is."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from optgrade.course.pack import Pack
from optgrade.files import to_text
from optgrade.grading.unpack import Files
from optgrade.results import Refusal, Status
from optkit.loading.cells import Cell, notebook_cells, script_cells
from optkit.loading.plan import survey
from optkit.loading.statements import read_cell

MAX_CODE = 1_000_000  # characters, in all of a submission's files that mention an exercise
MAYBE_CODE = re.compile(r"\.(ipynb|py)\b|\.(txt|json)$|^[^.]*$", re.I)
RULE = "the most exercises worked on, then the assignment's own file name, then a notebook, then the first by name"


@dataclass(frozen=True)
class Work:
    name: str
    cells: list[Cell]
    helpers: dict[str, list[Cell]]
    repairs: list[str]
    flags: list[str]


@dataclass(frozen=True)
class _Source:
    name: str
    cells: list[Cell]
    is_notebook: bool

    def mentions(self, exercises: Collection[str]) -> bool:
        return any(name in cell.source for cell in self.cells for name in exercises)


def choose(files: Files, pack: Pack) -> Work:
    settings = pack.settings
    wanted = f"Hand in {settings.name}.ipynb or {settings.name}.py, as saved from Jupyter or your editor."
    sources, causes = [], []
    for name, data in files:
        try:
            sources += _read(name, data)
        except Refusal as refusal:
            causes.append(refusal)
    if (
        sum(len(cell.source) for s in sources if s.name.lower().endswith(".py") or s.is_notebook for cell in s.cells)
        > MAX_CODE
    ):
        raise Refusal(Status.TOO_LARGE, f"It holds more than the limit of {MAX_CODE:,} characters of code. {wanted}")
    surveyed = [
        (source, *survey(source.cells, settings.exercises)) for source in sources if source.mentions(settings.exercises)
    ]
    ranked = sorted(
        ((source, worked) for source, present, worked in surveyed if present),
        key=lambda pair: (
            -len(pair[1]),
            _stem(pair[0].name) != settings.name.lower(),
            not pair[0].is_notebook,
            pair[0].name,
        ),
    )
    if not ranked or not ranked[0][1]:
        # Beside a file that may have been the work, an untouched stub does not earn a 0.
        doubts = [*_other_assignments(sources, pack.others, worked_only=bool(ranked)), *causes]
        doubts = [doubt for doubt in doubts if not (ranked and doubt.status is Status.EMPTY)]
        if doubts or not ranked:
            names = ", ".join(name for name, _ in files[:5]) or "an empty folder or archive"
            cause = (
                doubts[0] if doubts else Refusal(Status.NO_ANSWERS, f"No exercise of {settings.name} is in {names}.")
            )
            raise Refusal(cause.status, f"{cause} {wanted}")

    chosen = ranked[0][0]
    repairs, flags = [], []
    if len(ranked) > 1:
        repairs.append(f"Of {len(ranked)} files with the exercises in them, {chosen.name} was graded.")
    if rivals := [s.name for s, worked in ranked[1:] if worked and _answers(s, worked) != _answers(chosen, worked)]:
        flags.append(f"Graded {chosen.name}, but {', '.join(rivals[:5])} holds different work. The rule: {RULE}.")
    flags += [f"Graded {chosen.name}. {cause}" for cause in causes[:5] if cause.status is Status.BROKEN_NOTEBOOK]
    if not chosen.name.endswith(".ipynb" if chosen.is_notebook else ".py"):
        repairs.append(f"{chosen.name} was read as {'a notebook' if chosen.is_notebook else 'a Python file'}.")
    # Of two modules with one name, the one nearest to the work is found first.
    modules = [s for s in sources if s is not chosen and s.name.lower().endswith(".py")]
    modules.sort(key=lambda source: PurePosixPath(source.name).parent != PurePosixPath(chosen.name).parent)
    return Work(chosen.name, chosen.cells, {source.name: source.cells for source in modules}, repairs, flags)


def _read(name: str, data: bytes) -> list[_Source]:
    """Goes by what is in the file, since its name may say anything."""
    base = PurePosixPath(name).name
    if data.startswith(b"%PDF") or base.lower().endswith(".pdf"):
        raise Refusal(Status.PDF, f"{name} is a PDF, which cannot be run.")
    if re.search(r"\.html?$", base, re.I) or re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html)", data[:200], re.I):
        raise Refusal(Status.HTML, f"{name} is a web page, which cannot be run.")
    if re.search(r"\.(rar|7z|zip)$", base, re.I) and data:
        raise Refusal(Status.UNREADABLE, f"{name} is not a zip that can be opened.")
    if not (MAYBE_CODE.search(base) or b'"cells"' in data[:5000] or not data):
        return []
    text = to_text(data)
    if text is not None and not text.strip():
        if base == "__init__.py":
            return []
        raise Refusal(Status.EMPTY, f"{name} is empty.")
    if text and not text.lstrip().startswith("{"):
        is_script = base.lower().endswith(".py") or (re.search(r"^def \w+\(", text, re.M) and len(text) <= MAX_CODE)
        if is_script:
            return [_Source(name, script_cells(base, text), False)]
    try:
        return [_Source(name, notebook_cells(text or ""), True)]
    except ValueError as error:
        if ".ipynb" in base.lower() or '"cell_type"' in (text or "")[:5000]:
            raise Refusal(Status.BROKEN_NOTEBOOK, f"{name} is cut short or damaged ({error}).") from None
        if base.lower().endswith(".py"):
            raise Refusal(Status.UNREADABLE, f"{name} is not a text file.") from None
    return []


def _other_assignments(
    sources: list[_Source], others: Mapping[str, Collection[str]], worked_only: bool
) -> Iterator[Refusal]:
    for source in sources:
        for name, exercises in others.items():
            if source.mentions(exercises) and survey(source.cells, exercises)[worked_only]:
                yield Refusal(Status.OTHER_ASSIGNMENT, f"{source.name} is the assignment {name}.")


def _stem(name: str) -> str:
    return PurePosixPath(name).name.lower().partition(".")[0]


def _answers(source: _Source, exercises: Collection[str]) -> dict[str, str]:
    """The last definition of each, comments and layout apart."""
    statements = (statement for cell in source.cells for statement in read_cell(cell.source).statements)
    return {name: ast.dump(s.node) for s in statements if not s.is_stub for name in s.binds if name in exercises}
