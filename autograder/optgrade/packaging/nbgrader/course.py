"""The course folder for nbgrader's own commands. All that nbgrader and staff add to it is left alone."""

import copy
import re
from pathlib import Path
from typing import Any

from nbgrader.preprocessors import ClearSolutions

from optgrade.authoring.handout import as_ipynb
from optgrade.authoring.master import BEGIN
from optgrade.errors import UserError
from optgrade.files import folder_entries, safe_name, write_atomically
from optgrade.model.course import Pack
from optgrade.packaging.nbgrader.marked_notebook import new_cell
from optgrade.packaging.packed import NBGRADER_PACKS, encode

TERM = f"{NBGRADER_PACKS}/term.txt"

# It imports nothing: nbgrader passes over a config file that raises, and would then run student code itself.
SETTINGS = """\
# optgrade gives the marks, and runs student code in its sandbox. Keep these lines, and add your own below.
c = get_config()
c.Autograde.pre_convert_hook = "optgrade.packaging.nbgrader.steps.under_any_name"
c.Autograde.exporter_class = "optgrade.packaging.nbgrader.steps.FromRelease"
c.Autograde.sanitize_preprocessors = []
c.Autograde.autograde_preprocessors = [
    "optgrade.packaging.nbgrader.steps.Mark",
    "nbgrader.preprocessors.AssignLatePenalties",
]
c.ExportApp.plugin_class = "optgrade.packaging.nbgrader.steps.Export"
"""


def source_notebook(notebook: Any, pack: Pack) -> Any:
    """The solved lesson. Cells with a solution are answers, and each exercise's `check` cell carries its points."""
    name = pack.settings.name
    for cell in notebook.cells:
        if BEGIN in cell.source and "nbgrader" not in cell.metadata:
            function = re.search(r"^def (\w+)", cell.source, re.M)
            cell.metadata.nbgrader = _role(f"{function[1] if function else cell.id}-answer", solution=True)
    for exercise, points in pack.settings.points.items():
        call = f'check("{exercise}")'
        cell = next((cell for cell in notebook.cells if cell.source.strip().replace("'", '"') == call), None)
        if cell is None:
            cell = new_cell("code", f"{name}-{len(notebook.cells)}", f"from optkit.student import check\n\n{call}")
            notebook.cells.append(cell)
        cell.metadata.nbgrader = _role(exercise, grade=True, locked=True, points=points)
    return notebook


def _role(grade_id: str, **flags: float) -> dict[str, Any]:
    return {"schema_version": 3, "grade_id": grade_id, "grade": False, "solution": False, "locked": False, **flags}


def as_released(notebook: Any) -> bytes:
    """What `nbgrader generate_assignment` will leave of it."""
    return as_ipynb(ClearSolutions().preprocess(copy.deepcopy(notebook), {})[0])


def open_for_term(root: Path, term: str) -> list[str]:
    """Readies the folder. Another term's course is moved aside whole, so that two gradebooks never mix."""
    notes = []
    if (root / TERM).is_file() and (earlier := (root / TERM).read_text(encoding="utf-8")) != term:
        aside = root.with_name(safe_name(f"{root.name}-{earlier}"))
        if aside.exists():
            raise UserError(f"{root} is the course of {earlier}, and {aside} is taken. Move one of them away.")
        root.rename(aside)
        notes.append(f"Moved the nbgrader course of {earlier}, with its gradebook and settings, to {aside}")
    write_atomically(root / TERM, term)
    config = root / "nbgrader_config.py"
    theirs = config.read_text(encoding="utf-8") if config.is_file() else ""
    if SETTINGS not in theirs:
        write_atomically(config, f"{theirs}\n{SETTINGS}".lstrip("\n"))
    return notes


def write_assignment(root: Path, pack: Pack, files: dict[str, bytes]) -> None:
    source = root / "source" / pack.settings.name
    for name, content in files.items():
        write_atomically(source / name, content)
    for entry in list(folder_entries(source)):
        if entry.name not in files:  # nbgrader would hand it out unscanned
            (source / entry.name).unlink()
    write_atomically(root / NBGRADER_PACKS / f"{pack.settings.name}.pack", encode(pack))
