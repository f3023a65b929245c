"""nbgrader's autograded notebook: the released one, with a student's answers and our marks put in.

Only text is taken from the submission, so no cell, output or metadata of the student's can bear on a mark.
"""

import html
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import nbformat
from nbgrader.utils import is_grade, is_solution

from optgrade.files import to_text
from optgrade.model.results import Result, Status
from optgrade.packaging.packed import loading_notes, no_mark_notice
from optkit.records import printable
from optkit.text import describe

NOT_FOUND = "This answer's cell was not found. Staff: look for it in the submitted file."
_node: Callable[[dict[str, Any]], Any] = nbformat.from_dict


def exercise_cells(notebook: Any) -> dict[str, Any]:
    """The cells that carry automatic marks, by exercise."""
    return {c.metadata.nbgrader.grade_id: c for c in notebook.cells if is_grade(c) and not is_solution(c)}


def fill_in(notebook: Any, result: Result, graded_file: bytes) -> None:
    cells = exercise_cells(notebook)
    for cell in cells.values():  # nbgrader gives full marks to a cell with no output, and none to stderr
        cell.outputs = [_node({"output_type": "stream", "name": "stderr", "text": "Not graded."})]
    for exercise in result.exercises:
        score = {"data": {"text/plain": str(float(exercise.score))}, "metadata": {}, "execution_count": None}
        cells[exercise.name].outputs = [
            _node({"output_type": "stream", "name": "stdout", "text": describe(exercise)}),
            _node({"output_type": "execute_result", **score}),
        ]
    _place_code(notebook, result.code)
    _place_written_answers(notebook, graded_file)
    notice = loading_notes(result) if result.status is Status.GRADED else no_mark_notice(result)
    notebook.cells.insert(0, new_cell("markdown", "optgrade-notice", _as_text(notice)))


def _place_code(notebook: Any, code: str) -> None:
    """Each piece of the student's own code goes in the cell whose function it defines, or else at the end."""
    released = {cell.source.strip() for cell in notebook.cells}
    pieces = [piece.partition("\n") for piece in re.split(r"^# %%", "\n" + code, flags=re.M)]
    own = [text.strip() for marker, _, text in pieces if "[markdown]" not in marker]
    own = [text for text in own if text and text not in released]
    for cell in notebook.cells:
        if is_solution(cell) and not is_grade(cell):
            answers = [text for text in own if _functions(text) & _functions(cell.source)]
            own = [text for text in own if text not in answers]
            cell.source = "\n\n\n".join(answers) or cell.source
    if own:
        notebook.cells.append(new_cell("code", "optgrade-other-code", "\n\n".join(["# Your other code", *own])))


def _functions(code: str) -> set[str]:
    return set(re.findall(r"^def (\w+)", code, re.M))


def _place_written_answers(notebook: Any, graded_file: bytes) -> None:
    """The cells that staff mark by hand."""
    for cell in notebook.cells:
        if is_solution(cell) and is_grade(cell):
            answer = _written_answer(graded_file, cell.metadata.nbgrader.grade_id)
            if answer != cell.source:
                cell.source = answer if cell.cell_type == "code" else _as_text(answer)


def _written_answer(graded_file: bytes, grade_id: str) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for cell in reversed(json.loads(to_text(graded_file))["cells"]):
            if cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") == grade_id:
                return printable("".join(cell["source"]), 50_000)
    return NOT_FOUND


def _as_text(text: str) -> str:
    """On one line, so that Markdown finds nothing in it."""
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'.replace("\n", "&#10;")


def new_cell(kind: str, name: str, source: str) -> Any:
    unrun: dict[str, Any] = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return _node({"cell_type": kind, "id": name, "metadata": {}, "source": source, **unrun})
