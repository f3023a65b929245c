"""Stock nbgrader and stock otter, set up to run the same checks on the same class in their own way."""

import copyreg
import json
import re
import shutil
import subprocess
import sys
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tools.classroom import Classroom

BIN = Path(sys.executable).parent
OUR_CELL = re.compile(r"check(\(\"(\w+)\"\)|_saved_file\(\))\s*$")


def _for_peers(text: str, tests: dict[str, dict[str, Any]]) -> str:
    """The notebook with the peer's test cells, if it has any, in place of our own `check` cells."""
    notebook = json.loads(text)
    cells = []
    for cell in notebook["cells"]:
        source = cell["source"] = re.sub(r"from optkit.student .*", "from tools.in_process import *", cell["source"])
        if not (ours := OUR_CELL.match(source)):
            cells.append(cell)
        elif ours[2] in tests:
            cells.append(cell | tests[ours[2]])
    return json.dumps(notebook | {"cells": cells})


def _save_checks(room: Classroom, folder: Path) -> str:
    import cloudpickle

    copyreg.pickle(type(cache(len)), lambda cached: (cache, (cached.__wrapped__,)))  # its module is not importable
    copyreg.pickle(cached_property, lambda p: (cached_property, (p.func,), {"attrname": p.attrname}))  # it has a lock
    folder.mkdir(parents=True)
    (path := folder / "checks.pickle").write_bytes(cloudpickle.dumps(room.assignment.suites))
    return str(path)


def nbgrader(room: Classroom, students: Path, data: Path, folder: Path) -> list[str | Path]:
    """Returns the command to time, in the folder."""
    checks, name = _save_checks(room, folder), room.name
    flags = {"grade": True, "locked": True, "solution": False, "task": False, "schema_version": 3}
    tests = {
        exercise: {
            "source": f"mark({checks!r}, {exercise!r}, {points}, globals())",
            "metadata": {"nbgrader": flags | {"grade_id": exercise, "points": points}},
        }
        for exercise, points in room.points.items()
    }
    shutil.copytree(data, folder / "source" / name / "data")
    notebooks = {f"submitted/{path.stem}": path.read_text() for path in students.iterdir()} | {"source": room.stub}
    for place, text in notebooks.items():
        (folder / place / name).mkdir(parents=True, exist_ok=True)
        (folder / place / name / f"{name}.ipynb").write_text(_for_peers(text, tests))
    subprocess.run([BIN / "nbgrader", "generate_assignment", name], cwd=folder, check=True, capture_output=True)
    return [BIN / "nbgrader", "autograde", name]


def nbgrader_totals(folder: Path, name: str) -> dict[str, float]:
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{folder}/gradebook.db") as book:
        return {each.student_id: round(each.score, 2) for each in book.assignment_submissions(name)}


def otter(room: Classroom, students: Path, data: Path, folder: Path) -> list[str | Path]:
    """Returns the command to time, in the folder. It leaves totals.json."""
    checks = _save_checks(room, folder)
    shutil.copytree(data, folder / "data")
    for subfolder in ("tests", "class"):
        (folder / subfolder).mkdir()
    for exercise, points in room.points.items():
        (folder / "tests" / f"{exercise}.py").write_text(
            f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {exercise!r}\n"
            f"@test_case(points={points})\ndef test(env):\n    from tools.in_process import mark\n"
            f"    assert mark({checks!r}, name, {points}, env) == {points}\n"
        )
    for path in students.iterdir():
        (folder / "class" / path.name).write_text(_for_peers(path.read_text(), {}))
    subprocess.run([BIN / "otter", "generate", "data"], cwd=folder, check=True, capture_output=True)
    return [sys.executable, "-m", "tools.peers"]


def _otter_total(path: Path) -> tuple[str, float]:
    from otter.api import grade_submission

    return path.stem, grade_submission(str(path), "autograder.zip", quiet=True).total


if __name__ == "__main__":
    from concurrent.futures import ProcessPoolExecutor

    import otter.api as _  # noqa: F401  (imported once, before the fork)

    with ProcessPoolExecutor() as pool:
        Path("totals.json").write_text(json.dumps(dict(pool.map(_otter_total, sorted(Path("class").iterdir())))))
