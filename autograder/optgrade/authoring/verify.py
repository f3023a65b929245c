"""Proves an assignment's checks sound, by sending answers whose marks are known through the real grader."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

from tqdm import tqdm

from optgrade.authoring.master import (
    as_files,
    code_cells,
    empty_answers,
    right_answers,
    with_mistake,
    with_right_answers,
)
from optgrade.authoring.stamps import exercise_stamps
from optgrade.errors import UserError
from optgrade.files import write_atomically
from optgrade.grading.assignment import Assignment
from optgrade.grading.job import Job
from optgrade.grading.pool import Task, cores, grade_all, local_graders
from optgrade.grading.stand_in import called_by_solution
from optgrade.grading.unpack import Files
from optgrade.model.course import Course, Pack
from optgrade.model.keys import code_digest, digest
from optgrade.model.results import Result, Status
from optgrade.model.section import FILE
from optgrade.notebooks import as_ipynb, as_script
from optkit.hints.known import Mistake
from optkit.records import ExerciseResult, Outcome
from optkit.text import describe

SHARE_FOR_NOTHING = 0.1
ROUNDING = 0.01  # points
SAMPLES_FOR_A_WORKER = 5  # with fewer, starting it takes longer than it saves
MASTER = "the master"
CACHE = ".optgrade_cache"  # in the course: the keys of what was found sound


@dataclass(frozen=True)
class Sample:
    """A submission whose marks are known."""

    label: str
    files: Files
    exercises: tuple[str, ...]  # that are marked
    judge: Callable[[ExerciseResult], Iterator[str]]  # yields what is wrong, with the remedy


@dataclass(frozen=True)
class Verdict:
    problems: list[str]
    right_answers: int
    mistakes: int


def verify(course: Course, pack: Pack, *, confined: bool = True) -> Verdict:
    """What was found sound before, and has not changed since, is not tried again."""
    name, assignment = pack.settings.name, Assignment(pack)
    job = Job(pack, tuple(map(str, course.secrets(name))), confined)
    alternatives = right_answers(pack.sources["right_answers.py"], pack.settings.exercises)
    setting = digest(job.engine, code_digest(Path(__file__).parent.glob("*.py")), pack.versions, confined)
    keys = {
        exercise: digest(setting, stamp, assignment.fingerprints.get(exercise))
        for exercise, stamp in exercise_stamps(assignment).items()
    }
    whole = digest(keys, job.stamp(), pack.lessons)
    cache = course.root / CACHE / f"{name}.txt"
    sound = _read(cache)
    changed = [exercise for exercise in keys if keys[exercise] not in sound]
    samples = [] if whole in sound else list(_whole_lessons(assignment, tuple(keys)))
    samples += _right_answers(pack, alternatives, changed)
    samples += _mistakes(assignment, changed)

    problems, faulty = _judged(_graded(job, samples))
    _write(cache, [keys[exercise] for exercise in keys if exercise not in faulty] + ([] if problems else [whole]))
    return Verdict(problems, sum(map(len, alternatives.values())), len(assignment.mistakes))


def _graded(job: Job, samples: list[Sample]) -> list[tuple[Sample, Result]]:
    if not samples:
        return []
    workers = partial(local_graders, job, min(cores(), 1 + len(samples) // SAMPLES_FOR_A_WORKER))
    graded = grade_all(job, enumerate(Task(each.files, each.exercises) for each in samples), workers)
    results = dict(tqdm(graded, f"Verifying {job.pack.settings.name}", len(samples), leave=False, disable=None))
    return [(sample, results[number]) for number, sample in enumerate(samples)]


def _judged(graded: list[tuple[Sample, Result]]) -> tuple[list[str], set[str]]:
    """Each problem once, and the exercises that have a part in one."""
    problems: dict[object, str] = {}
    faulty: set[str] = set()
    failed_by_master: set[str] = set()  # other answers to these would only fail in the same way
    for sample, result in graded:
        found = []
        if result.status is not Status.GRADED:
            found.append(f"got no mark ({result.status}). {' '.join(result.flags) or result.detail}")
            faulty.update(sample.exercises)
        for exercise in result.exercises:
            if complaints := list(sample.judge(exercise)):
                faulty.update([exercise.name, sample.exercises[0]])
            if complaints and exercise.name not in failed_by_master:
                found += complaints
                failed_by_master.update([exercise.name] if sample.label == MASTER else [])
        for problem in found:  # a lesson's notebook and its script share a judge
            problems.setdefault((sample.judge, problem), f"{sample.label}: {problem}")
    return list(dict.fromkeys(problems.values())), faulty


def _read(cache: Path) -> list[str]:
    try:
        return cache.read_text(encoding="ascii", errors="replace").split()
    except OSError:
        return []


def _write(cache: Path, keys: list[str]) -> None:
    with suppress(OSError):  # a course that cannot be written to is verified all the same
        write_atomically(cache.parent / ".gitignore", "*\n")
        write_atomically(cache, "\n".join(keys))


def _whole_lessons(assignment: Assignment, exercises: tuple[str, ...]) -> Iterator[Sample]:
    pack = assignment.pack
    solved = [(f"{lesson.name}.ipynb", as_ipynb(lesson.solved)) for lesson in pack.lessons]
    stub_notebooks = [(f"{lesson.name}.ipynb", as_ipynb(lesson.stub)) for lesson in pack.lessons]
    stub_scripts = [(f"{lesson.name}.py", as_script(lesson.stub).encode()) for lesson in pack.lessons]
    full_marks = partial(_full_marks, {})
    yield Sample(MASTER, as_files(pack, pack.sources["master.py"]), exercises, full_marks)
    yield Sample("the solved notebook", solved, exercises, full_marks)
    # An imported exercise's blank earns what its tests gave it in the other tool.
    if ours := tuple(name for name in exercises if name not in assignment.free_form):
        yield Sample("the stub notebook", stub_notebooks, ours, _untouched)
        yield Sample("the stub script", stub_scripts, ours, _untouched)
        yield Sample("returning None", empty_answers(pack), ours, _next_to_nothing)


def _right_answers(pack: Pack, alternatives: dict[str, list[str]], changed: list[str]) -> Iterator[Sample]:
    """One for every exercise at a time. Each meets the same others, whichever exercises are marked."""
    master, others = pack.sources["master.py"], pack.sources["right_answers.py"]
    for names in zip_longest(*alternatives.values()):
        choice = {exercise: other for exercise, other in zip(alternatives, names, strict=True) if other}
        if marked := tuple(exercise for exercise in choice if exercise in changed):
            files = as_files(pack, with_right_answers(master, others, choice))
            yield Sample("right_answers.py", files, marked, partial(_full_marks, choice))


def _mistakes(assignment: Assignment, changed: list[str]) -> Iterator[Sample]:
    """Each is tried on its own exercise. An exercise's first is tried on all that may call it, too."""
    pack, seen = assignment.pack, set()
    values = [name for notebook in pack.notebooks for name in notebook.values if name in assignment.suites]
    for mistake in assignment.mistakes:
        name = mistake.exercise
        if name not in assignment.suites:
            raise UserError(f"mistakes.py: there is no exercise {name} with checks. Name one that {FILE} lists.")
        callers = [other for other in assignment.suites if name in called_by_solution(assignment, other)]
        others = [] if name in seen else [other for other in (*callers, *values) if other != name]
        seen.add(name)
        if name in changed or not set(others).isdisjoint(changed):
            label = f"the mistake in {name} with the hint {mistake.hint!r}"
            scripts = as_files(pack, with_mistake(pack.sources["master.py"], mistake))
            files = [(f"{Path(file).stem}.ipynb", as_ipynb(code_cells(text.decode()))) for file, text in scripts]
            yield Sample(label, files, (name, *others), partial(_caught, mistake))


def _full_marks(names: dict[str, str], exercise: ExerciseResult) -> Iterator[str]:
    if exercise.outcome is not Outcome.PASSED:
        yield (
            f"{names.get(exercise.name, exercise.name)} scores {exercise.score:g} of {exercise.points:g}. If it is "
            f"right, make the check ask only what the exercise states, or screen out the instance.\n"
            f"{describe(exercise)}"
        )


def _untouched(exercise: ExerciseResult) -> Iterator[str]:
    if exercise.outcome is not Outcome.NOT_ATTEMPTED:
        yield f"{exercise.name} counts as attempted. Make each of its checks call it, and clear its whole body."


def _next_to_nothing(exercise: ExerciseResult) -> Iterator[str]:
    if exercise.score > SHARE_FOR_NOTHING * exercise.points:
        yield f"{exercise.name} earns {exercise.score:g} of {exercise.points:g}. Make each check test the value."


def _caught(mistake: Mistake, exercise: ExerciseResult) -> Iterator[str]:
    if exercise.name != mistake.exercise:
        if exercise.outcome is not Outcome.PASSED:
            yield f"also costs marks in {exercise.name}. Make that exercise do without {mistake.exercise}."
        return
    if exercise.outcome is Outcome.PASSED:
        yield "loses no marks. Add a hidden check, or an instance, that shows it."
        return
    earned = f"earns {exercise.score:g} of {exercise.points:g}"
    if exercise.score > mistake.at_most / 100 * exercise.points + ROUNDING / 2:
        yield f"{earned}, above its {mistake.at_most:g}%. Give a check that it fails more weight, or a cap."
    if exercise.score < mistake.at_least / 100 * exercise.points - ROUNDING:
        yield f"{earned}, below its {mistake.at_least:g}%. Forgive the slip, or weight its checks less."
    # A crash, a broken rule and a family's mistake are explained without the table.
    if exercise.mistakes != (mistake.hint,) and (exercise.mistakes or not exercise.findings):
        got = " and ".join(map(repr, exercise.mistakes)) or "no hint"
        yield f"gets {got}. Add a case that tells it from the other mistakes, or give them all one hint."
