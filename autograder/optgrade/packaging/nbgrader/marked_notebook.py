"""nbgrader's autograded notebook: the released one, with a student's answers and our marks put in.

Only text and images are taken from the submission, so no cell or metadata of the student's can bear on a mark.
"""

import base64
import html
import json
import re
from collections.abc import Callable
from typing import Any

import nbformat
from nbgrader.utils import is_grade, is_solution

from optgrade.grading.unpack import Files
from optgrade.grading.written import find_answers
from optgrade.model.results import Result, WrittenAnswer
from optgrade.notebooks import read_ipynb
from optgrade.packaging.packed import has_mark, loading_notes, no_mark_notice
from optkit.text import describe

_node: Callable[[dict[str, Any]], Any] = nbformat.from_dict


def exercise_cells(notebook: Any) -> dict[str, Any]:
    """The cells that carry automatic marks, by exercise."""
    return {c.metadata.nbgrader.grade_id: c for c in notebook.cells if is_grade(c) and not is_solution(c)}


def fill_in(notebook: Any, name: str, result: Result, files: Files) -> None:
    _place_written_answers(notebook, name, files)
    _place_code(notebook, result.code)
    marked = {exercise.name: exercise for exercise in result.exercises if has_mark(result)}
    for exercise, cell in exercise_cells(notebook).items():
        if exercise in marked:
            score = {"data": {"text/plain": str(float(marked[exercise].score))}, "metadata": {}}
            result_output = _node({"output_type": "execute_result", "execution_count": None, **score})
            cell.outputs = [_stream("stdout", describe(marked[exercise])), result_output]
        else:  # nbgrader gives full marks to a cell with no output, and none to stderr
            cell.outputs = [_stream("stderr", "Not graded.")]
    notice = loading_notes(result) if has_mark(result) else no_mark_notice(result)
    notebook.cells.insert(0, _new_cell("markdown", "optgrade-notice", _as_text(notice.strip())))


def _place_code(notebook: Any, code: str) -> None:
    """Each piece of the student's own code goes in the cell that defines the same names, or else at the end."""
    released = {cell.source.strip() for cell in notebook.cells}
    pieces = [piece.partition("\n") for piece in re.split(r"^# %%", "\n" + code, flags=re.M)]
    own = [text.strip() for marker, _, text in pieces if "[markdown]" not in marker]
    own = [text for text in own if text and text not in released]
    for cell in notebook.cells:
        if is_solution(cell) and not is_grade(cell):
            answers = [text for text in own if _defined(text) & _defined(cell.source)]
            own = [text for text in own if text not in answers]
            cell.source = "\n\n\n".join(answers) or cell.source
    if own:
        notebook.cells.append(_new_cell("code", "optgrade-other-code", "\n\n".join(["# Your other code", *own])))


def _defined(code: str) -> set[str]:
    return set(re.findall(r"^(?:def|class) (\w+)", code, re.M) or re.findall(r"^(\w+) *=", code, re.M))


def _place_written_answers(notebook: Any, name: str, files: Files) -> None:
    """A cell that is left as it was released counts in nbgrader as not answered, and gets 0."""
    stub = read_ipynb(json.dumps(notebook))
    answers = {answer.exercise: answer for answer in find_answers(name, stub, files)}
    for cell, released in zip(notebook.cells, stub, strict=True):
        answer = answers.get(released.answer)
        if answer and is_grade(cell) and (answer.text or answer.images):
            _show(cell, answer)


def _show(cell: Any, answer: WrittenAnswer) -> None:
    images = [f'<img src="data:{media};base64,{base64.b64encode(image).decode()}">' for media, image in answer.images]
    if cell.cell_type == "code":
        cell.source = answer.text
        cell.outputs = [_stream("stdout", answer.output)] if answer.output else []
        for image in images:
            cell.outputs.append(_node({"output_type": "display_data", "data": {"text/html": image}, "metadata": {}}))
    else:
        cell.source = _as_text(f"{answer.text}\n{answer.output}".strip()) + "".join(images)


def _stream(name: str, text: str) -> Any:
    return _node({"output_type": "stream", "name": name, "text": text})


def _as_text(text: str) -> str:
    """On one line, so that Markdown finds nothing in it."""
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'.replace("\n", "&#10;")


def _new_cell(kind: str, name: str, source: str) -> Any:
    unrun: dict[str, Any] = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return _node({"cell_type": kind, "id": name, "metadata": {}, "source": source, **unrun})
