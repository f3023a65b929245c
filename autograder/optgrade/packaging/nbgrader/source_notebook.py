"""A lesson as nbgrader's source notebook: solved, with nbgrader's roles on its cells."""

import re
from typing import Any

from msgspec.structs import replace

from optgrade.model.course import Lesson, Pack
from optgrade.notebooks import NotebookCell

STUB = "optgrade_stub"  # in a cell's metadata, until `generate_assignment` has put it in the solution's place


def source_cells(lesson: Lesson, pack: Pack) -> list[NotebookCell]:
    """Each cell with a solution is an answer, which nbgrader clears whole. An exercise's points go on one cell."""
    [notebook] = [notebook for notebook in pack.notebooks if notebook.name == lesson.name]
    points = pack.settings.points
    to_place = {*notebook.exercises, *(cell.answer for cell in lesson.stub if cell.answer in points)}
    taken = set(points)
    cells = []
    for stub, solved in zip(lesson.stub, lesson.solved, strict=True):
        call = re.match(r"""check\(["'](\w+)["']\)""", stub.source) if stub == solved else None
        exercise = call[1] if call and stub.kind == "code" else stub.answer
        role = stub.role
        if exercise in to_place:
            to_place.remove(exercise)
            role = _role(exercise, grade=True, solution=not call, locked=bool(call), points=points[exercise])
        elif stub.answer and stub.answer not in points:  # marked by hand in nbgrader alone
            taken.add(str(role.get("grade_id")))
        elif stub.kind != "code":  # nbgrader has no role for a text answer without points
            solved, role = stub, _role(_unused_id(stub, taken), locked=True) if role else {}
        elif stub != solved or role:
            role = _role(_unused_id(stub, taken), solution=stub != solved, locked=stub == solved)
        metadata = stub.metadata | ({"nbgrader": role} if role else {})
        cells.append(replace(solved, metadata=metadata | ({STUB: stub.source} if role.get("solution") else {})))
    for exercise in notebook.exercises:
        if exercise in to_place:
            role = _role(exercise, grade=True, locked=True, points=points[exercise])
            source = f'from optkit.student import check\n\ncheck("{exercise}")'
            cells.append(NotebookCell("code", source, metadata={"nbgrader": role}))
    return cells


def _unused_id(cell: NotebookCell, taken: set[str]) -> str:
    """The master's own id for the cell, or its function's name. An exercise's name belongs to the graded cell."""
    definition = re.search(r"^(?:def|class) (\w+)", cell.source, re.M | re.A)
    name = str(cell.role.get("grade_id") or f"{definition[1] if definition else cell.id}-answer")
    while name in taken:
        name += "-answer"
    taken.add(name)
    return name


def _role(grade_id: str, **flags: float) -> dict[str, Any]:
    return {"schema_version": 3, "grade_id": grade_id, "grade": False, "solution": False, "locked": False, **flags}
