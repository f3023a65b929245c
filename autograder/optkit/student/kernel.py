"""What the running kernel knows: the code that it has run, and so which file it belongs to."""

import ast
from contextlib import suppress
from pathlib import Path
from typing import Any

from optkit.loading.cells import Cell
from optkit.loading.statements import Statement, read_cell
from optkit.loading.work import Work
from optkit.student.bundle import Bundle, read_cells

MAX_NOTEBOOKS = 30  # in the folder, the most recently saved first
UNKNOWN = "from __main__ import *"  # code that may have set any name


def cells_run(namespace: dict[str, Any]) -> list[Cell]:
    if history := namespace.get("_ih"):
        return [Cell(f"cell [{number}]", source) for number, source in enumerate(history) if source]
    with suppress(KeyError, OSError):
        return read_cells(Path(namespace["__file__"]))
    return [Cell("your code", UNKNOWN)]


def running_file(namespace: dict[str, Any], bundle: Bundle) -> Path:
    """A kernel keeps its first name when its notebook is renamed or saved as a copy, so the code has the last word."""
    if "__file__" in namespace:
        return Path(namespace["__file__"]).resolve()
    session = Path(namespace.get("__vsc_ipynb_file__") or namespace.get("__session__") or "").resolve()
    found = {path.resolve() for folder in (Path.cwd(), bundle.folder) for path in folder.glob("*.ipynb")}
    found |= {session} if session.is_file() else set()
    newest = sorted(found, key=lambda path: path.stat().st_mtime, reverse=True)[:MAX_NOTEBOOKS]
    ran = _definitions(cells_run(namespace))

    def likeness(path: Path) -> tuple[int, bool]:
        try:
            saved = _definitions(read_cells(path))
        except (OSError, ValueError):
            return -1, False
        return sum(saved.get(name) == code for name, code in ran.items()), path == session

    return max(newest, key=likeness, default=bundle.folder / f"{bundle.notebooks[0].name}.ipynb")


def unsaved(namespace: dict[str, Any], saved: Work) -> list[str]:
    """The answers and their helpers that were last run with other code than any in the saved file."""
    if not namespace.get("_ih"):
        return []
    cells = cells_run(namespace)
    ran = Work(cells, saved.notebook)
    in_file = {ast.dump(statement.node) for statement in saved.script.statements}
    used = {name for exercise in saved.notebook.exercises for s in ran.touching(exercise) for name in s.binds}
    blank = {ast.dump(s.node) for s in ran.outline.statements if s.is_stub or s.is_import or s.text in ran.lesson}
    return [name for name, code in _definitions(cells).items() if name in used and code not in in_file | blank]


def _definitions(cells: list[Cell]) -> dict[str, str]:
    """The last statement that sets each name, without its comments and layout."""
    last: dict[str, Statement] = {}
    for cell in cells:
        for statement in read_cell(cell.source).statements:
            last |= dict.fromkeys(statement.binds, statement)
    return {name: ast.dump(statement.node) for name, statement in last.items()}
