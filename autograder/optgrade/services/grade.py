"""Grading a class: store what was handed in, and grade what needs it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from optgrade.errors import UserError
from optgrade.gradebook.history import counting, histories
from optgrade.gradebook.marks import Marks
from optgrade.gradebook.store import TERM
from optgrade.gradebook.submissions import StoredSubmission
from optgrade.grading.cluster import cluster_workers
from optgrade.grading.job import Job
from optgrade.grading.pool import Task, Workers, cores, grade_all, local_graders
from optgrade.model.course import Course
from optgrade.model.decisions import EVERYONE, Decision, Kind
from optgrade.model.keys import digest
from optgrade.model.policy import policy_of
from optgrade.pages.rendering import compile_templates
from optgrade.services.adjustments import follow_rewording
from optgrade.services.decisions import Signature, record
from optgrade.services.intake import take_downloads, take_roster
from optgrade.services.matching import match_class
from optgrade.services.publish import check_outputs
from optgrade.services.term import Term
from optgrade.services.verify import pack_for_grading

# Is told how many results are to come, and gives a function that is called after each.
Progress = Callable[[int], AbstractContextManager[Callable[[], object]]]


@dataclass(frozen=True)
class Options:
    roster: Path | None = None
    column: str | None = None
    jobs: int | None = None
    scheduler: str | None = None
    no_sandbox: bool = False
    new_seed: bool = False
    progress: Progress = lambda count: nullcontext(lambda: None)


@dataclass(frozen=True)
class Graded:
    assignment: str
    run: int  # how many submissions needed grading
    submissions: int
    outdated: Sequence[str] = ()  # those whose attempt in the download is older than the one in the gradebook


def grade(term: Term, name: str, paths: Sequence[Path], options: Options) -> Graded:
    """Nothing is stored until the first result is in. From then on each result is, so a run can be resumed."""
    book, outputs = term.book, term.outputs(name)
    if not {outputs.resolve(), term.folder.resolve()}.isdisjoint(path.resolve() for path in paths):
        raise UserError(
            f"{outputs} holds the submissions, so results there would be taken for some. Use another --out."
        )
    course = term.course_as_it_was()
    job = _job(term, course, name, paths, options)
    stamp = job.stamp()
    term.start(name)
    _adopt_checks(term, course, name, stamp)
    if options.roster or options.column is not None:
        take_roster(term, name, options.roster, options.column)
    ignore = [path for path in (term.folder, options.roster) if path]
    outdated = take_downloads(term, job.pack, paths, ignore) if paths else []
    match_class(book, name)
    check_outputs(term, name)
    book.submissions.find_damaged(name)

    tried: set[int] = set()
    while True:  # where the latest turns out to hold no work, an earlier one counts, and may need its turn
        submitted = histories(book, name)
        counts = [counting(history) for history in submitted.values()]
        due = [stored for stored in counts if stored.needs_grading(stamp) and stored.number not in tried]
        if not due:
            follow_rewording(term, name)
            return Graded(name, sum(_among(history, tried) for history in submitted.values()), len(counts), outdated)
        passes = {stored.digest: _passes(term, submitted[stored.submission.id], stamp) for stored in due}
        _run(term, job, due, options, passes)
        tried.update(stored.number for stored in due)


def regrade(term: Term, name: str, students: Sequence[str], signature: Signature, options: Options) -> list[Decision]:
    """Grades these students' work again with the checks as they are now, and leaves the others' marks alone."""
    marks, course = Marks(term.book, name), term.course_as_it_was()
    if course.settings(name).points != marks.policy.points:
        raise UserError(f"The points of {name} have changed, so the whole class needs `optgrade grade {name}`.")
    due, decisions = [], []
    for participant in map(marks.find, students):
        stored = marks.marking(participant).stored
        if stored is None or not stored.kept:
            raise UserError(f"The gradebook has no files of {participant.key}. Grade a download that has them.")
        due.append(stored)
        decisions.append(signature.decide(Kind.REGRADE, participant.key, work=stored.digest))
    check_outputs(term, name)
    record(term, name, decisions)
    _run(term, _job(term, course, name, [], options), due, options)
    follow_rewording(term, name)
    return decisions


def _among(history: Sequence[StoredSubmission], numbers: set[int]) -> bool:
    return any(stored.number in numbers for stored in history)


def _passes(term: Term, history: Sequence[StoredSubmission], stamp: str) -> tuple[str, ...]:
    """What passed the last time that the student's work met these same checks."""
    earlier = next((stored.result for stored in history if stored.stamp == stamp), None)
    result = term.book.submissions.result(earlier)
    return result.passes if result else ()


def _job(term: Term, course: Course, name: str, paths: Sequence[Path], options: Options) -> Job:
    seed = digest("seed", course.config.seed)
    if term.book.setting(TERM, "seed", str) not in (None, seed) and not options.new_seed:
        raise UserError(
            f"The seed in grading.yml is not the one that {term.name} has been graded with, so the hidden instances "
            "would be drawn again and marks would move. Put the old seed back, or, if that is meant, add --new-seed."
        )
    term.book.set(TERM, "seed", seed)
    secrets = (*course.secrets(name), *term.course.secrets(name), *paths, term.folder)
    hidden = tuple(dict.fromkeys(str(path.resolve()) for path in secrets))
    pack = pack_for_grading(course, name, confined=not options.no_sandbox, save=not term.dry_run)
    return Job(pack, hidden, confined=not options.no_sandbox)


def _adopt_checks(term: Term, course: Course, name: str, stamp: str) -> None:
    """From here on, a mark that was made with other checks is held until it has been made again."""
    book, policy = term.book, policy_of(course.config, name)
    before = book.assignment(name)
    for exercise in before.policy.points | policy.points:
        old, new = before.policy.points.get(exercise, 0), policy.points.get(exercise, 0)
        if old != new:
            change = Signature("as grading.yml says").decide(Kind.POINTS, EVERYONE, exercise, score=new, out_of=old)
            book.add_decision(name, change)
    regrade_from = before.regrade_from if stamp == before.stamp else book.submissions.last_result()
    book.set_assignment(replace(before, policy=policy, stamp=stamp, regrade_from=regrade_from))


def _run(
    term: Term, job: Job, due: Sequence[StoredSubmission], options: Options, passes: Mapping[str, tuple[str, ...]] = {}
) -> None:
    submissions, name, stamp = term.book.submissions, job.pack.settings.name, job.stamp()
    distinct = {stored.digest: stored for stored in due}
    workers: Workers = partial(local_graders, job, min(options.jobs or cores(), len(distinct)))
    if options.scheduler:
        workers = partial(cluster_workers, options.scheduler)
    tasks = ((work, Task(submissions.files(each), passes=passes.get(work, ()))) for work, each in distinct.items())
    with ExitStack() as stack:
        advance = stack.enter_context(options.progress(len(distinct)))
        results = grade_all(job, tasks, workers, meanwhile=compile_templates)
        stack.enter_context(closing(results))
        for count, (work, result) in enumerate(results):
            submissions.add_result(name, work, stamp, result)
            if count == 0:  # so the checks load and the sandbox holds
                stack.enter_context(term.book.unlocked())
            advance()
