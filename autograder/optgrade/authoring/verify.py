"""Proves an assignment's checks sound, by sending answers whose marks are known through the real grader."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from tqdm import tqdm

from optgrade.authoring.master import as_files, empty_answers, right_answers, with_mistake, with_right_answers
from optgrade.grading.assignment import Assignment
from optgrade.grading.job import Job
from optgrade.grading.pool import cores, grade_all, local_workers
from optgrade.grading.unpack import Files
from optgrade.model.course import Course, Pack
from optgrade.model.results import Result, Status
from optgrade.notebooks import as_ipynb, as_script
from optkit.hints.known import Mistake
from optkit.records import Outcome
from optkit.text import describe

SHARE_FOR_NOTHING = 0.1


@dataclass(frozen=True)
class Trial:
    label: str
    files: Files
    judge: Callable[[Result], Iterator[str]]  # yields what is wrong, with the remedy


@dataclass(frozen=True)
class Verdict:
    problems: list[str]
    right_answers: int
    mistakes: int


def verify(course: Course, pack: Pack, *, confined: bool = True) -> Verdict:
    name, problems = pack.settings.name, []
    assignment = Assignment(pack)
    master, others = pack.sources["master.py"], pack.sources["right_answers.py"]
    alternatives = right_answers(others, pack.settings.exercises)
    solved = [(f"{lesson.name}.ipynb", as_ipynb(lesson.solved)) for lesson in pack.lessons]
    stub_notebooks = [(f"{lesson.name}.ipynb", as_ipynb(lesson.stub)) for lesson in pack.lessons]
    stub_scripts = [(f"{lesson.name}.py", as_script(lesson.stub).encode()) for lesson in pack.lessons]
    trials = [
        Trial("the master", as_files(pack, master), partial(_full_marks, {})),
        Trial("the solved notebook", solved, partial(_full_marks, {})),
        Trial("the stub notebook", stub_notebooks, _untouched),
        Trial("the stub script", stub_scripts, _untouched),
        Trial("returning None", empty_answers(pack), _next_to_nothing),
    ]
    for names in zip_longest(*alternatives.values()):  # one for every exercise at a time
        choice = {exercise: other for exercise, other in zip(alternatives, names, strict=True) if other}
        files = as_files(pack, with_right_answers(master, others, choice))
        trials.append(Trial("right_answers.py", files, partial(_full_marks, choice)))
    for mistake in assignment.mistakes:
        label = f"the mistake in {mistake.exercise} with the hint {mistake.hint!r}"
        trials.append(Trial(label, as_files(pack, with_mistake(master, mistake)), partial(_caught, mistake)))

    job = Job(pack, tuple(map(str, course.secrets(name))), confined)
    submissions = ((number, trial.files) for number, trial in enumerate(trials))
    graded = grade_all(job, submissions, partial(local_workers, cores()))
    results = dict(tqdm(graded, f"Verifying {name}", len(trials), leave=False, disable=None))
    for number, trial in enumerate(trials):
        result = results[number]
        unmarked = [f"got no mark ({result.status}). {' '.join(result.flags) or result.detail}"]
        problems += [
            f"{trial.label}: {p}" for p in (trial.judge(result) if result.status is Status.GRADED else unmarked)
        ]
    return Verdict(problems, sum(map(len, alternatives.values())), len(assignment.mistakes))


def _full_marks(names: dict[str, str], result: Result) -> Iterator[str]:
    for exercise in result.exercises:
        if exercise.outcome is not Outcome.PASSED:
            yield (
                f"{names.get(exercise.name, exercise.name)} scores {exercise.score:g} of {exercise.points:g}. If it is "
                f"right, make the check ask only what the exercise states, or screen out the instance.\n"
                f"{describe(exercise)}"
            )


def _untouched(result: Result) -> Iterator[str]:
    for exercise in result.exercises:
        if exercise.outcome is not Outcome.NOT_ATTEMPTED:
            yield f"{exercise.name} counts as attempted. Make each of its checks call it, and clear its whole body."


def _next_to_nothing(result: Result) -> Iterator[str]:
    for exercise in result.exercises:
        if exercise.score > SHARE_FOR_NOTHING * exercise.points:
            yield f"{exercise.name} earns {exercise.score:g} of {exercise.points:g}. Make each check test the value."


def _caught(mistake: Mistake, result: Result) -> Iterator[str]:
    for exercise in result.exercises:
        if exercise.name != mistake.exercise:
            if exercise.outcome is not Outcome.PASSED:
                yield f"also costs marks in {exercise.name}. Add {mistake.exercise} to its builds_on in grading.yml."
        elif exercise.outcome is Outcome.PASSED:
            yield "loses no marks. Add a hidden check, or an instance, that shows it."
        elif exercise.mistakes != (mistake.hint,):
            got = " and ".join(map(repr, exercise.mistakes)) or "no hint"
            yield f"gets {got}. Add a case that tells it from the other mistakes, or give them all one hint."
