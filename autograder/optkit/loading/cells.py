"""The cells of code in a notebook, a script or a Markdown file."""

import ast
import json
import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

FENCED = re.compile(r"^ {0,3}(?:```|~~~)+([^\n]*)\n(.*?)(?:^ {0,3}(?:```|~~~)|\Z)", re.M | re.S)
DEFINITION = re.compile(r"^[ \t]*(?:def|class) \w", re.M)
COLAB_NOTICE = "# Commented out IPython magic to ensure Python compatibility.\n"
COLAB_CELL = re.compile(r"\A# %%(?:time|timeit|capture|prun)\b.*\n((?:#.*\n?)*)")
COLAB_LINE = re.compile(r"^# ([ \t]+%.*|%[A-Za-z].*)", re.M)


@dataclass(frozen=True)
class Cell:
    label: str  # "cell 12", or the name of a .py file
    source: str
    is_script: bool = False  # a whole file, which may have been exported from many cells
    is_text: bool = False  # a Markdown or raw cell that has a definition in it
    grade_id: str = ""  # the exercise that nbgrader tests in this cell
    tested_after: tuple[str, ...] = ()  # the exercises that otter tests after it


def notebook_cells(text: str) -> list[Cell]:
    """The code, whatever the metadata says. Raises ValueError if this is no notebook."""
    try:
        document, _ = json.JSONDecoder(strict=False).raw_decode(text.lstrip())  # whatever follows it is ignored
        sheets = document.get("worksheets") or [document]  # format 3 has worksheets
        found = [cell for sheet in sheets for cell in sheet["cells"]]
        cells = [_cell(f"cell {number}", cell) for number, cell in enumerate(found, 1)]
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("it has no list of cells") from error
    return [cell for cell in cells if cell]


def _cell(label: str, cell: dict[str, Any]) -> Cell | None:
    source = _tidy("".join(cell.get("source") or cell.get("input") or ""))
    if cell.get("cell_type", "code") == "code":
        return Cell(label, source, grade_id=_grade_id(cell), tested_after=_otter_tests(cell))
    if not DEFINITION.search(source):
        return None
    blocks = [textwrap.dedent(code) for _, code in FENCED.findall(source)]
    return Cell(label, "\n".join(blocks) or source, is_text=True)


def _grade_id(cell: dict[str, Any]) -> str:
    with suppress(KeyError, TypeError, AttributeError):
        role = cell["metadata"]["nbgrader"]
        if role["grade"] and not role.get("solution"):
            return exercise_name(role["grade_id"])
    return ""


def _otter_tests(cell: dict[str, Any]) -> tuple[str, ...]:
    with suppress(KeyError, TypeError):
        return tuple(map(exercise_name, cell["metadata"]["otter"]["tests"]))
    return ()


def exercise_name(label: str) -> str:
    """What another tool's name for a test is called here: `q1.1` is `q1_1`."""
    return re.sub(r"\W", "_", label)


def markdown_cells(text: str) -> list[Cell]:
    """The blocks of Python in a notebook that jupytext, Quarto or marimo saved as Markdown."""
    blocks = [code for language, code in FENCED.findall(_tidy(text)) if re.search("python|code-cell", language, re.I)]
    return [Cell(f"code block {number}", code) for number, code in enumerate(blocks, 1)]


def script_cells(name: str, text: str) -> list[Cell]:
    text = _tidy(text)
    if "marimo.App(" in text and (cells := _marimo_cells(text)):
        return cells
    return [Cell(name, _without_colabs_comments(text), is_script=True)]


def _without_colabs_comments(text: str) -> str:
    """Colab's export turns a line with a magic into a comment, and a cell that starts with one too."""
    first, *rest = text.split(COLAB_NOTICE)
    restored = [first]
    for part in rest:
        part = COLAB_CELL.sub(lambda cell: "\n" + re.sub(r"^# ?", "", cell[1], flags=re.M), part)
        restored.append(COLAB_LINE.sub(r"\1", part))
    return COLAB_NOTICE.join(restored)


def _marimo_cells(text: str) -> list[Cell]:
    """marimo saves a cell as a decorated function that returns the cell's names."""
    try:
        nodes = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    cells: list[Cell] = []
    for node in nodes:
        if isinstance(node, ast.With):  # the set-up cell
            body = node.body
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.decorator_list:
            is_cell = ast.unparse(node.decorator_list.pop(0)).startswith("app.cell")
            body = [inner for inner in node.body if not isinstance(inner, ast.Return)] if is_cell else [node]
        else:
            continue
        cells.append(Cell(f"cell {len(cells) + 1}", "\n".join(map(ast.unparse, body))))
    return cells


def _tidy(source: str) -> str:
    text = source.encode(errors="replace").decode().lstrip("\ufeff").replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n")
