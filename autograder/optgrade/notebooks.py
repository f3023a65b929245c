"""A notebook's cells, read from and written as .ipynb and as a script in the percent format.

jupytext and nbformat do this too, but take half a second to import, and grading reads the masters on every run.
"""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
MAX_MARKER = 1000  # characters that are read of a `# %%` line
CELL_MARKER = re.compile(r"# ?%%(\s.*)?")
HEADER = re.compile(r"\A(#.*\n|\n)*?# ---\n# jupyter:\n(#.*\n)*?# ---\n")
MAGIC = re.compile(r"^([ \t]*)(?=%{1,2}[A-Za-z]|![A-Za-z./]|\?\w|[\w.]+\?{1,2}$|\w+ *= *[!%][A-Za-z])", re.M)
COMMENTED_MAGIC = re.compile(r"^([ \t]*+)# (?=%{1,2}[A-Za-z]|![A-Za-z./])", re.M)


class NotebookCell(msgspec.Struct, frozen=True):
    kind: str  # code, markdown or raw
    source: str
    id: str = ""
    metadata: dict[str, Any] = {}
    outputs: list[dict[str, Any]] = []
    attachments: dict[str, dict[str, Any]] = {}
    line: int = 0  # where its text begins, in a script

    @property
    def role(self) -> dict[str, Any]:
        """nbgrader's metadata."""
        role = self.metadata.get("nbgrader")
        return role if isinstance(role, dict) else {}

    @property
    def answer(self) -> str:
        """The exercise whose written answer goes here, if any."""
        by_hand = self.role.get("grade") and self.role.get("solution")
        return str(self.metadata.get("answer") or (identifier(str(self.role.get("grade_id"))) if by_hand else ""))


def identifier(name: str) -> str:
    """The exercise that another tool's name for a question or a cell stands for."""
    return re.sub(r"\W", "_", name)


def joined(text: str | list[str]) -> str:
    """A notebook may keep any text as a list of its lines."""
    return "".join(text).replace("\r\n", "\n").replace("\r", "\n")


def read_ipynb(text: str) -> list[NotebookCell]:
    """Raises ValueError, with the cause, if this is no Python notebook. A part of the wrong type is left out."""
    try:
        notebook, _ = json.JSONDecoder(strict=False).raw_decode(text.lstrip())
        language = (notebook.get("metadata") or {}).get("kernelspec", {}).get("language") or "python"
        if "python" not in language.lower():
            raise ValueError(f"its language is {language}, and only Python can be graded")
        return [_notebook_cell(cell) for cell in notebook["cells"]]
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it has no list of cells, as Jupyter has saved them since format 4") from None


def _notebook_cell(cell: dict[str, Any]) -> NotebookCell:
    parts: dict[str, Any] = {"source": ""}
    with suppress(TypeError):
        parts["source"] = joined(cell.get("source", ""))
    for name in ("id", "metadata", "outputs", "attachments"):
        with suppress(KeyError, msgspec.ValidationError):
            parts[name] = msgspec.convert(cell[name], NotebookCell.__annotations__[name])
    return NotebookCell(str(cell.get("cell_type", "code")), **parts)


def read_script(text: str) -> list[NotebookCell]:
    text = HEADER.sub(lambda header: "\n" * header[0].count("\n"), joined(text))
    lines = ["# %%", *text.split("\n")]
    starts = [number for number, line in enumerate(lines) if CELL_MARKER.fullmatch(line)]
    cells = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        body = "\n".join(lines[start + 1 : end]).rstrip()
        source = body.lstrip("\n")
        if start or source:
            cells.append(_script_cell(lines[start][:MAX_MARKER], source, line=start + 1 + len(body) - len(source)))
    return cells


def _script_cell(marker: str, source: str, line: int) -> NotebookCell:
    metadata = {}
    while key := re.search(r"\b(\w+)=", marker):
        value = marker[key.end() :]
        with suppress(ValueError, RecursionError):
            metadata[key[1]], length = json.JSONDecoder().raw_decode(value)
            value = value[length:]
        marker = marker[: key.start()] + " " + value
    if not (label := re.search(r"\[(markdown|md|raw)\]", marker)):
        return NotebookCell("code", COMMENTED_MAGIC.sub(r"\1", source), metadata=metadata, line=line)
    quoted = re.fullmatch(r"""[rR]?(\"\"\"|''')\n?(.*?)\n?\1""", source, re.S)
    source = quoted[2] if quoted else re.sub(r"^#[ \xa0]?", "", source, flags=re.M)
    return NotebookCell("raw" if label[1] == "raw" else "markdown", source, metadata=metadata, line=line)


def as_ipynb(cells: Iterable[NotebookCell]) -> bytes:
    written = []
    for number, cell in enumerate(cells):
        entry = {"cell_type": cell.kind, "id": cell.id or f"cell-{number}", "metadata": cell.metadata}
        entry["source"] = cell.source
        extras: dict[str, Any] = {"attachments": cell.attachments} if cell.attachments else {}
        written.append(entry | ({"execution_count": None, "outputs": []} if cell.kind == "code" else extras))
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    notebook = {"cells": written, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def as_script(cells: Iterable[NotebookCell]) -> str:
    pieces = []
    for cell in cells:
        marker = "# %%" if cell.kind == "code" else f"# %% [{cell.kind}]"
        marker += f" answer={json.dumps(cell.answer)}" if cell.answer else ""
        pieces.append(f"{marker}\n{as_python(cell.source) if cell.kind == 'code' else commented(cell.source)}\n")
    return "\n".join(pieces)


def commented(text: str) -> str:
    return "\n".join(f"# {line}" if line else "#" for line in text.split("\n"))


def as_python(source: str) -> str:
    """A cell's code with IPython's own commands made comments, line for line."""
    if not MAGIC.search(source) or parse(source):
        return source
    python = MAGIC.sub(r"\1# ", source)
    return commented(source) if source.lstrip().startswith("%%") and not parse(python) else python


def parse(python: str) -> ast.Module | None:
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return ast.parse(python)
    return None
