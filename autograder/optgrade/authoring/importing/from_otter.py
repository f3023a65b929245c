"""Reads a master for `otter assign`, in the format with raw cells. Each question becomes an exercise."""

import ast
import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from optgrade.authoring.importing.imported import Imported, ImportedTest, prompt_block, read_cells, solution_block
from optgrade.authoring.importing.otter_settings import apply_settings, read_yaml
from optgrade.authoring.importing.otter_solutions import with_our_markers
from optgrade.errors import UserError
from optgrade.notebooks import NotebookCell, as_python, joined, parse

BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.I)
SETTINGS = re.compile(r"#\s+assignment\s+config", re.I)
IGNORED = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.I)
FENCED = re.compile(r"^\s*```otter\s*\n(.*?)\n\s*```\s*$", re.M | re.S)
TEST_SETTINGS = re.compile(
    r"\A[^\n]*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*", re.I | re.M | re.S
)


@dataclass
class Question:
    settings: dict[str, Any]
    cells: list[tuple[str, NotebookCell]] = field(default_factory=list)  # each with the block that it is in


def is_otter_master(cells: list[NotebookCell]) -> bool:
    return any(cell.kind != "code" and re.search(r"(?im)^\s*(#\s+)?begin question\s*$", cell.source) for cell in cells)


def read_otter(path: Path) -> Imported:
    imported = Imported()
    cells = [cell for cell in _unfenced(read_cells(path)) if not IGNORED.match(cell.source)]
    if not any(cell.kind == "raw" and BOUNDARY.match(cell.source) for cell in cells):
        raise UserError(f"{path} is in the format of otter 3, without raw cells. Convert it to today's format first.")
    own = [cell.source for cell in cells if cell.kind == "raw" and SETTINGS.match(cell.source)]
    settings = apply_settings(imported, path, "\n".join(own))
    items = imported.notebooks[path.stem] = []
    for part in _questions([cell for cell in cells if cell.source not in own], path):
        if isinstance(part, Question):
            items += _convert(part, imported, path.stem, settings)
        else:
            items.append(with_our_markers(part, settings, imported))
    return imported


def _unfenced(cells: list[NotebookCell]) -> Iterator[NotebookCell]:
    """On Colab, which has no raw cells, they are written as ```otter blocks in Markdown."""
    for cell in cells:
        pieces = FENCED.split(cell.source) if cell.kind == "markdown" else [cell.source]
        for number, piece in enumerate(pieces):
            if number % 2:
                yield NotebookCell("raw", piece)
            elif piece.strip() or len(pieces) == 1:
                yield replace(cell, source=piece.strip("\n"))


def _questions(cells: list[NotebookCell], path: Path) -> Iterator[Question | NotebookCell]:
    """Each question whole, and the cells between them."""
    blocks: list[str] = []
    question = Question({})
    for cell in cells:
        if not (boundary := BOUNDARY.match(cell.source) if cell.kind == "raw" else None):
            if blocks:
                question.cells.append((blocks[-1], cell))
            else:
                yield cell
            continue
        side, block = boundary[1].lower(), boundary[2].lower()
        if side == "end" and blocks[-1:] == [block]:
            blocks.pop()
            yield from [] if blocks else [question]
        elif side == "begin" and blocks == ([] if block == "question" else ["question"]):
            question = question if blocks else Question(read_yaml(cell.source, path))
            blocks.append(block)
            if "name" not in question.settings:
                raise UserError(f"{path}: a question has no name.")
        else:
            raise UserError(
                f"{path}: `{boundary[0]}` is out of place, near the question {question.settings.get('name')}."
            )
    if blocks:
        raise UserError(f"{path}: the question {question.settings['name']} has no `# END {blocks[-1].upper()}`.")


def _convert(
    question: Question, imported: Imported, notebook: str, settings: dict[str, Any]
) -> list[NotebookCell | ImportedTest]:
    label, stated = str(question.settings["name"]), question.settings.get("points")
    tests = _tests(question, imported, notebook, as_doctests=settings["tests"].get("ok_format", True))
    answer = ""
    if question.settings.get("manual"):
        points = stated if isinstance(stated, int | float) and not tests else 0
        answer = imported.add_exercise(f"{label}_by_hand" if tests else label, notebook, points, manual=True)
        if not points:
            imported.notes.append(f"{answer} is marked by hand, and has no points yet. Set them in grading.yml.")
    elif not tests:
        imported.notes.append(f"{label} has no tests and is not manual, so it earns no points, as in otter.")
    return [*_lesson_cells(question, answer, imported, settings), *tests]


def _tests(question: Question, imported: Imported, notebook: str, *, as_doctests: bool) -> list[ImportedTest]:
    """Adds their exercise, if there are any."""
    label = str(question.settings["name"])
    cells = [cell for block, cell in question.cells if block == "tests" and cell.kind == "code"]
    if not cells:
        return []
    tests, stated = zip(*(_test(cell, as_doctests, notebook) for cell in cells), strict=True)
    shares = _points(question.settings.get("points"), list(stated), label)
    name = imported.add_exercise(label, notebook, sum(shares))
    if question.settings.get("all_or_nothing"):
        imported.all_or_nothing.add(name)
    return [dataclasses.replace(test, exercise=name, points=share) for test, share in zip(tests, shares, strict=True)]


def _lesson_cells(question: Question, answer: str, imported: Imported, settings: dict[str, Any]) -> list[NotebookCell]:
    """A written solution goes into the cell in which students answer. One that only explains is for staff alone."""
    marked = {"answer": answer} if answer else {}
    is_private = [
        block == "solution" and cell.kind != "code" and "otter_include" not in cell.metadata.get("tags", [])
        for block, cell in question.cells
    ]
    written = "\n\n".join(cell.source for (_, cell), private in zip(question.cells, is_private, strict=True) if private)
    prompts = [cell.source for block, cell in question.cells if block == "prompt" and cell.kind != "code"]
    prompt = prompts if prompts or not answer else None  # None gives the usual placeholder
    text_cell = NotebookCell("markdown", "\n".join(solution_block([written], prompt=prompt)), metadata=marked)
    cells = []
    for (block, cell), private in zip(question.cells, is_private, strict=True):
        if private or (block == "prompt" and cell.kind != "code"):
            cells += [] if text_cell in cells else [text_cell]
        elif block == "prompt":
            source = "\n".join(prompt_block([f"# {line}" for line in cell.source.split("\n")]))
            cells.append(NotebookCell("code", source, metadata=marked))
        elif block != "tests":
            converted = with_our_markers(cell, settings, imported)
            is_answer = block == "solution" and cell.kind == "code"
            cells.append(replace(converted, metadata=converted.metadata | marked) if is_answer else converted)
    return cells + ([text_cell] if answer and not any(cell.answer for cell in cells) else [])


def _test(cell: NotebookCell, as_doctest: bool, notebook: str) -> tuple[ImportedTest, float | None]:
    """The test, and its points if it states them."""
    code = cell.source
    first = code.partition("\n")[0]
    hidden = first.lstrip().startswith("#") and bool(re.search(r"\bhidden\b", first, re.I))
    settings = {}
    if stated := TEST_SETTINGS.match(code):
        settings, code = read_yaml(stated[1], notebook), code[stated.end() :]
    elif hidden:
        code = code.removeprefix(first)
    code = code.strip("\n") if as_doctest else _called(code)
    public_code = "" if settings.get("hidden", hidden) else code
    shows = "".join(map(_saved_output, cell.outputs)) if as_doctest else None
    return ImportedTest("", code, public_code, 0, shows, str(settings.get("failure_message") or "")), settings.get(
        "points"
    )


def _saved_output(output: dict[str, Any]) -> str:
    if output.get("output_type") == "stream":
        return joined(output["text"]) if output.get("name") == "stdout" else ""
    return joined(output.get("data", {}).get("text/plain", ""))


def _called(code: str) -> str:
    """otter calls a test's function with the notebook's names that its parameters have, or None."""
    tree = parse(as_python(code))
    if not (tree and tree.body and isinstance(function := tree.body[0], ast.FunctionDef)):
        return code
    names = [parameter.arg for parameter in function.args.args]
    arguments = ["globals()" if name == "env" else f"{name} if {name!r} in globals() else None" for name in names]
    return f"{ast.unparse(function)}\n\n{function.name}({', '.join(arguments)})"


def _points(total: Any, stated: list[float | None], question: str) -> list[float]:
    """The question's points, test by test: those that state none share what the others leave."""
    if isinstance(total, dict):
        total = total.get("each", 1) * len(stated)
    if isinstance(total, list) and len(total) == len(stated):
        total, stated = None, total
    if not all(isinstance(points, int | float | None) for points in (total, *stated)):
        raise UserError(f"The points of {question} should be a number, or a list with one for each test.")
    taken = sum(points or 0 for points in stated)
    left = (0 if taken else 1) if total is None else total - taken
    if left < -1e-9:
        raise UserError(f"The tests of {question} have more points than the question.")
    return [left / stated.count(None) if points is None else points for points in stated]
