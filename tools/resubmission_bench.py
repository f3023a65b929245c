"""Times resubmissions that change one exercise, against the same files graded from nothing.

python -m tools.resubmission_bench ASSIGNMENT SIZE
"""

import csv
import json
import random
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from optgrade.grading.job import Job
from optgrade.grading.unpack import Files
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from tools.classroom import Classroom
from tools.timing import ROOT, cpu_seconds, optgrade

ROUNDS = 5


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


def compare(room: Classroom, work: Path, size: int) -> None:
    """Grades a class, and then its resubmissions: in that gradebook, and in a new one."""
    students = work / "class"
    students.mkdir(parents=True)
    for number in range(size):
        (students / f"student{number}.ipynb").write_text(room.student(number), encoding="utf-8")
    grade = ["grade", room.name, students, "--out"]
    optgrade(*grade, work / "again")
    for path in students.iterdir():
        changed = resubmission(room, path.read_text(encoding="utf-8"), random.Random(path.name))
        path.write_text(changed, encoding="utf-8")
    again, whole = optgrade(*grade, work / "again").cpu, optgrade(*grade, work / "whole").cpu
    if totals(work / "again") != totals(work / "whole"):
        raise SystemExit("The resubmissions got other marks than the same files did from nothing.")
    print(f"- The class's resubmissions: {again:.1f} s of CPU, and {whole:.1f} s from nothing: {again / whole:.0%}")


def where_it_is_safe(room: Classroom) -> None:
    """The grading alone, of the lesson's own solutions with each function changed in turn, if any can be spared."""

    def files(answers: dict[str, str]) -> Files:
        return [(f"{room.name}.ipynb", room.notebook(room.cells(room.solutions | answers)).encode())]

    def cpu(changed: Files, passes: tuple[str, ...]) -> float:
        before = cpu_seconds()
        grader.grade(changed, passes=passes)
        return cpu_seconds() - before

    with closing(Grader(Job(room.assignment.pack))) as grader:
        passes, again, whole = grader.grade(files({})).passes, 0.0, 0.0
        functions = [name for name in room.exercises if room.solutions[name].startswith(("def", "class"))]
        for turn, name in enumerate(functions * ROUNDS if passes else []):
            again += cpu(files({name: f"{room.solutions[name]}\n    again = {turn}"}), passes)
            whole += cpu(files({name: f"{room.solutions[name]}\n    whole = {turn}"}), ())
    share = f"{again / whole:.0%} of a whole one" if passes else "none is provably safe"
    print(f"- Resubmitting the lesson's own solutions with one changed, the grading alone: {share}")


def resubmissions(room: Classroom, work: Path, size: int) -> None:
    where_it_is_safe(room)
    compare(room, work / "resubmitted", size)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as folder:
        resubmissions(Classroom(Course(ROOT), sys.argv[1]), Path(folder), int(sys.argv[2]))
