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


def compare(room: Classroom, work: Path, numbers: range, who: str) -> None:
    """Grades these students, and then their resubmissions: in that gradebook, and in a new one."""
    students = work / "class"
    students.mkdir(parents=True)
    for number in numbers:
        (students / f"student{number}.ipynb").write_text(room.student(number), encoding="utf-8")
    grade(room, students, work / "again")
    for path in students.iterdir():
        changed = resubmission(room, path.read_text(encoding="utf-8"), random.Random(path.name))
        path.write_text(changed, encoding="utf-8")
    again, whole = grade(room, students, work / "again"), grade(room, students, work / "whole")
    if totals(work / "again") != totals(work / "whole"):
        raise SystemExit("The resubmissions got other marks than the same files did from nothing.")
    print(f"- Resubmissions by {who}: {again:.1f} s of CPU, and {whole:.1f} s from nothing: {again / whole:.0%}")


def resubmissions(room: Classroom, work: Path, size: int) -> None:
    compare(room, work / "resubmitted", range(size), f"the class of {size}")
    compare(room, work / "resubmitted-right", range(0, 2 * size, 2), f"{size} who have no mistake")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as folder:
        resubmissions(Classroom(Course(ROOT), sys.argv[1]), Path(folder), int(sys.argv[2]))
