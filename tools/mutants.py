"""Grades every mutant that cosmic-ray makes of the reference solutions, and lists those with full marks.

pip install cosmic-ray && python -m tools.mutants
"""

import itertools
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

from optgrade.grading.job import Job
from optgrade.grading.pool import Task, cores, grade_all, local_graders
from optgrade.model.course import Course
from optkit.records import Outcome
from tools.classroom import Classroom


def mutants(source: str) -> Iterator[str]:
    for operator in map(get_operator, sorted(operator_names())):
        if not operator.arguments():  # the others must be told which variables to swap
            made = (mutate_code(source, operator(), occurrence) for occurrence in itertools.count())
            yield from itertools.takewhile(bool, made)


def report(room: Classroom) -> None:
    made = [(exercise, mutant) for exercise in room.exercises for mutant in mutants(room.solutions[exercise])]
    submissions = []
    for number, (exercise, mutant) in enumerate(made):
        helpers = [room.solutions[name] for name in room.assignment.settings.exercises[exercise].builds_on]
        submissions.append((number, Task([(f"{room.name}.py", "\n".join([*helpers, mutant]).encode())], [exercise])))
    job = Job(room.assignment.pack)
    workers = partial(local_graders, job, cores())
    graded = grade_all(job, submissions, workers)
    passing = [number for number, result in graded if [each.outcome for each in result.exercises] == [Outcome.PASSED]]
    print(f"{room.name}: {len(passing)} of {len(made)} mutants keep full marks")
    for exercise, mutant in (made[number] for number in sorted(passing)):
        changed = (line.strip() for line in mutant.split("\n") if line not in room.solutions[exercise].split("\n"))
        print(f"  {exercise}:", *changed)


if __name__ == "__main__":
    course = Course(Path.cwd())
    for name in sys.argv[1:] or course.config.assignments:
        report(Classroom(course, name))
