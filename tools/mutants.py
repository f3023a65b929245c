"""Grades every mutant that cosmic-ray makes of the reference solutions, and lists those with full marks.

pip install cosmic-ray && python -m tools.mutants
"""

import csv
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

from optgrade.model.course import Course
from tools.classroom import Classroom


def mutants(source: str) -> Iterator[str]:
    for operator in map(get_operator, sorted(operator_names())):
        if not operator.arguments():  # the others must be told which variables to swap
            made = (mutate_code(source, operator(), occurrence) for occurrence in itertools.count())
            yield from itertools.takewhile(bool, made)


def report(room: Classroom, work: Path) -> None:
    made = [(exercise, mutant) for exercise, source in room.solutions.items() for mutant in mutants(source)]
    (work / "class").mkdir()
    for number, (exercise, mutant) in enumerate(made):
        helpers = [room.solutions[name] for name in room.assignment.settings.exercises[exercise].builds_on]
        (work / f"class/{number}.py").write_text("\n".join([*helpers, mutant]), encoding="utf-8")
    command = [sys.executable, "-m", "optgrade", "grade", room.name, work / "class", "--out", work / "out"]
    subprocess.run(command, check=True, capture_output=True)
    with (work / "out/grades.csv").open(encoding="utf-8") as file:
        rows = {int(row["student"]): row for row in csv.DictReader(file)}
    points = room.assignment.settings.points
    survivors = [made[n] for n, row in sorted(rows.items()) if float(row[made[n][0]]) == points[made[n][0]]]
    print(f"{room.name}: {len(survivors)} of {len(made)} mutants keep full marks")
    for exercise, mutant in survivors:
        changed = (line.strip() for line in mutant.split("\n") if line not in room.solutions[exercise].split("\n"))
        print(f"  {exercise}:", *changed)


if __name__ == "__main__":
    course = Course(Path.cwd())
    for name in sys.argv[1:] or course.config.assignments:
        with tempfile.TemporaryDirectory() as work:
            report(Classroom(course, name), Path(work))
