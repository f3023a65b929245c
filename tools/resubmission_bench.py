"""Times resubmissions that change one exercise, against the same files graded from nothing.

python -m tools.resubmission_bench ASSIGNMENT SIZE
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from optgrade.model.course import Course
from tools.classroom import Classroom

ROOT = Path(__file__).parents[1]


def resubmission(room: Classroom, notebook: str, rng: random.Random) -> str:
    """The notebook with another right answer to one exercise."""
    exercise = rng.choice([name for name in room.exercises if len(room.right[name]) > 1])
    place = [cell["source"] for cell in room.cells({exercise: "here"})].index("here")
    cells = json.loads(notebook)["cells"]
    others = [answer for answer in room.right[exercise] if not cells[place]["source"].startswith(answer)]
    cells[place]["source"] = rng.choice(others)
    return room.notebook(cells)


def grade(room: Classroom, students: Path, out: Path) -> float:
    """CPU seconds of the real command, with all its processes."""
    before = os.times()
    command = [sys.executable, "-m", "optgrade", "grade", room.name, students, "--out", out]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return sum(os.times()[2:4]) - sum(before[2:4])


def totals(out: Path) -> dict[str, str]:
    with (out / "grades.csv").open(encoding="utf-8") as file:
        return {row["student"]: row["total"] for row in csv.DictReader(file)}


def resubmissions(room: Classroom, work: Path, size: int) -> None:
    """Grades a class, and then each student's resubmission: in that gradebook, and in a new one."""
    students = room.write(work / "resubmitting", size)
    grade(room, students, work / "resubmitted")
    for path in students.iterdir():
        changed = resubmission(room, path.read_text(encoding="utf-8"), random.Random(path.name))
        path.write_text(changed, encoding="utf-8")
    again, whole = grade(room, students, work / "resubmitted"), grade(room, students, work / "from-nothing")
    if totals(work / "resubmitted") != totals(work / "from-nothing"):
        raise SystemExit("The resubmissions got other marks than the same files did from nothing.")
    print(f"- {size} resubmissions: {again:.1f} s of CPU, and {whole:.1f} s from nothing: {again / whole:.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as folder:
        resubmissions(Classroom(Course(ROOT), sys.argv[1]), Path(folder), int(sys.argv[2]))
