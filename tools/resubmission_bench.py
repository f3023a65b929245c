"""Times resubmissions that change one exercise, against the same files graded from nothing.

python -m tools.resubmission_bench ASSIGNMENT SIZE
"""

import csv
import json
import random
import sys
import tempfile
from pathlib import Path

from optgrade.model.course import Course
from tools.classroom import Classroom
from tools.timing import ROOT, optgrade


def resubmission(room: Classroom, notebook: str, rng: random.Random) -> str:
    """The notebook with another right answer to one exercise."""
    exercise = rng.choice([name for name in room.exercises if len(room.right[name]) > 1])
    place = [cell["source"] for cell in room.cells({exercise: "here"})].index("here")
    cells = json.loads(notebook)["cells"]
    others = [answer for answer in room.right[exercise] if not cells[place]["source"].startswith(answer)]
    cells[place]["source"] = rng.choice(others)
    return room.notebook(cells)


def totals(out: Path) -> dict[str, str]:
    with (out / "grades.csv").open(encoding="utf-8") as file:
        return {row["student"]: row["total"] for row in csv.DictReader(file)}


def compare(room: Classroom, work: Path, numbers: range, who: str) -> None:
    """Grades these students, and then their resubmissions: in that gradebook, and in a new one."""
    students = work / "class"
    students.mkdir(parents=True)
    for number in numbers:
        (students / f"student{number}.ipynb").write_text(room.student(number), encoding="utf-8")
    grade = ["grade", room.name, students, "--out"]
    optgrade(*grade, work / "again")
    for path in students.iterdir():
        changed = resubmission(room, path.read_text(encoding="utf-8"), random.Random(path.name))
        path.write_text(changed, encoding="utf-8")
    again, whole = optgrade(*grade, work / "again").cpu, optgrade(*grade, work / "whole").cpu
    if totals(work / "again") != totals(work / "whole"):
        raise SystemExit("The resubmissions got other marks than the same files did from nothing.")
    print(f"- Resubmissions by {who}: {again:.1f} s of CPU, and {whole:.1f} s from nothing: {again / whole:.0%}")


def resubmissions(room: Classroom, work: Path, size: int) -> None:
    compare(room, work / "resubmitted", range(size), f"the class of {size}")
    compare(room, work / "resubmitted-right", range(0, 2 * size, 2), f"{size} who have no mistake")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as folder:
        resubmissions(Classroom(Course(ROOT), sys.argv[1]), Path(folder), int(sys.argv[2]))
