"""One master, taken apart: the stub, the solved lesson, the checks written in it, and what its solutions define."""

import ast
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from optgrade.authoring import names
from optgrade.authoring.markers import Part, Region, split
from optgrade.errors import UserError
from optgrade.files import to_text
from optgrade.model.config import Settings
from optgrade.model.section import FILE
from optgrade.notebooks import NotebookCell, as_python, commented, parse, read_ipynb, read_script

CODE_PROMPT = "# YOUR CODE HERE"
TEXT_PROMPT = "YOUR ANSWER HERE"
ASSIGNED = re.compile(r"\s*(?:[\w.]+(?:\[.*?\])*(?:\s*,\s*)?)+(?:\s*:[^=]+?)?\s*[-+*/]?=(?!=)")
EDITORS_METADATA = ("execution", "ExecuteTime", "executionInfo", "outputId", "colab", "lines_to_next_cell")


@dataclass
class Master:
    name: str  # of the student's notebook
    file: str  # its path from the course folder
    stub: list[NotebookCell] = field(default_factory=list)
    solved: list[NotebookCell] = field(default_factory=list)
    marked: list[NotebookCell] = field(default_factory=list)  # with the markers of solutions, as Python that parses
    checks: dict[Region, list[str]] = field(default_factory=lambda: {Region.PUBLIC: [], Region.HIDDEN: []})
    given: list[ast.stmt] = field(default_factory=list)  # the top-level statements with no solution in them
    answers: dict[str, ast.stmt] = field(default_factory=dict)  # by name, those that depend on a solution


def read_master(path: Path, name: str, file: str, settings: Settings) -> Master:
    text = to_text(path.read_bytes())
    try:
        cells = read_ipynb(text) if path.suffix == ".ipynb" else read_script(text)
    except ValueError as error:
        raise UserError(f"{file} cannot be read: {error}.") from None
    master = Master(name, file)
    for number, cell in enumerate(cells, 1):
        _add_cell(master, replace(cell, source=_with_points(cell.source, file, settings)), number, settings)
    return master


def _with_points(source: str, file: str, settings: Settings) -> str:
    def fill(match: re.Match[str]) -> str:
        if match[1] not in settings.points:
            raise UserError(f"{file}: {match[0]} names no exercise of {settings.name} in {FILE}.")
        return f"{settings.points[match[1]]:g}"

    return re.sub(r"\{\{ *points\.(\w+) *\}\}", fill, source)


def _add_cell(master: Master, cell: NotebookCell, number: int, settings: Settings) -> None:
    def place(line: int) -> str:
        in_file = f"line {cell.line + line - 1}" if cell.line else f"cell {number}, line {line}"
        return f"{master.file}, {in_file}"

    code = cell.kind == "code"
    parts = split(cell.source, place, code=code)
    if cell.role.get("solution") and not any(part.is_solution for part in parts):  # nbgrader's: all is the solution
        cell = replace(cell, source=f"### BEGIN SOLUTION\n{cell.source}\n### END SOLUTION")
        parts = split(cell.source, place, code=code)
    answer = _answered_exercise(parts, place, settings) or cell.answer
    checks = [part for part in parts if part.region in master.checks]
    for part in checks:
        if not code or part.indent:
            raise UserError(f"{place(part.first)}: checks belong in a code cell, and are not indented.")
        master.checks[part.region].append(ast.unparse(_parse("\n".join(part.lines), place, part.first)))
    if checks and not any(line.strip() for part in parts if part not in checks for line in part.lines):
        return

    lines = cell.source.split("\n")
    for part in checks:  # blanked, so that the other lines keep their numbers
        lines[part.first - 1 : part.first + len(part.lines) + 1] = [""] * (len(part.lines) + 2)
    marked = as_python("\n".join(lines)) if code else cell.source
    solutions = [part for part in parts if part.is_solution]
    if code and not solutions and not cell.line and not parse(marked):  # a notebook may show a syntax error
        marked = commented(marked)
    tree = _parse(marked if code else "", place)
    _note_statements(master, tree, solutions)
    stub = _stub(parts, tree, settings, code=code, by_hand=bool(answer))
    if code and solutions and not any(part.region is Region.PROMPT for part in parts) and not parse(as_python(stub)):
        raise UserError(
            f"{place(1)}: what this cell leaves for students is not Python. Put whole statements between the "
            "markers, or say what they get with ### BEGIN PROMPT."
        )

    solved = [line for part in parts if part.is_solution or part.region is Region.GIVEN for line in part.lines]
    metadata = {key: value for key, value in cell.metadata.items() if key not in EDITORS_METADATA}
    metadata |= {"answer": answer} if answer in settings.exercises else {}
    identity = f"{re.sub(r'[^A-Za-z0-9_-]', '_', master.name)[:50]}-{len(master.stub)}"
    plain = NotebookCell(cell.kind, "\n".join(solved).strip("\n"), identity, metadata)
    shown = {
        file: image for file, image in cell.attachments.items() if f"attachment:{file}" in stub.replace("%20", " ")
    }
    if stub or code or answer:  # else it is a note for staff
        master.stub.append(replace(plain, source=stub, attachments=shown))
        master.solved.append(replace(plain, attachments=shown))
    master.marked.append(replace(plain, source=marked.rstrip()))


def _parse(python: str, place: Callable[[int], str], above: int = 0) -> ast.Module:
    try:
        return parse(python) or ast.parse(python)
    except SyntaxError as error:
        raise UserError(f"{place(above + (error.lineno or 1))}: {error.msg}.") from None


def _answered_exercise(parts: list[Part], place: Callable[[int], str], settings: Settings) -> str:
    named = [part for part in parts if part.exercise]
    for part in named:
        if part.exercise not in settings.exercises or not settings.exercises[part.exercise].manual:
            raise UserError(
                f"{place(part.first)}: only an exercise that is marked by hand is named after ### BEGIN SOLUTION. "
                f"Add `{part.exercise}: {{points: ..., manual: true}}` to {FILE}, or take the name out."
            )
        if part.exercise != named[0].exercise:
            raise UserError(f"{place(part.first)}: give the answer to {part.exercise} a cell of its own.")
    return named[0].exercise if named else ""


def _note_statements(master: Master, tree: ast.Module, solutions: list[Part]) -> None:
    for node in tree.body:
        solved = any(part.overlaps(node) for part in solutions)
        if not solved:
            master.given.append(node)
        if solved or (not isinstance(node, names.DEFINITIONS) and names.mentioned(node) & master.answers.keys()):
            master.answers |= dict.fromkeys(names.bound(node), node)


def _stub(parts: list[Part], tree: ast.Module, settings: Settings, *, code: bool, by_hand: bool) -> str:
    lines = []
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        if part.region is Region.GIVEN:
            lines += part.lines
        elif part.region is Region.PROMPT:
            lines += [re.sub(r"^(\s*)# ?", r"\1", line) if code else line for line in part.lines]
        elif part.is_solution and not (following and following.region is Region.PROMPT):
            prompt = _code_prompt(part, tree, settings, by_hand) if code else TEXT_PROMPT
            lines.append(textwrap.indent(prompt, part.indent))
    return "\n".join(lines).strip("\n")


def line_prompt(line: str) -> str:
    """What students get of a line that ends with `# SOLUTION`."""
    assigned = ASSIGNED.match(line)
    return f"{assigned[0].strip()} ..." if assigned else "..."


def _code_prompt(part: Part, tree: ast.Module, settings: Settings, by_hand: bool) -> str:
    if part.region is Region.SOLVED_LINE:
        return line_prompt(part.lines[0])
    if part.indent:
        return f"{CODE_PROMPT}\nraise NotImplementedError()"
    assignments = [node for node in tree.body if not isinstance(node, names.DEFINITIONS)]
    assigned_here = [name for node in assignments for name, line in names.bindings(node) if part.holds(line)]
    values = [f"{name} = ..." for name in dict.fromkeys(assigned_here) if name in settings.exercises]
    return "\n".join([CODE_PROMPT, *(values or ([] if by_hand else ["raise NotImplementedError()"]))])
