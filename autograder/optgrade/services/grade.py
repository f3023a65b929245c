"""`optgrade grade`: store what was handed in, grade what needs it, and write everything out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from optgrade import lms
from optgrade.authoring.term import current_pack
from optgrade.errors import UserError
from optgrade.files import Entry, label
from optgrade.gradebook.publish import publish
from optgrade.gradebook.store import NO_CODE, Gradebook, Submission, open_gradebook
from optgrade.grading.job import Job
from optgrade.grading.pool import Workers, cluster_workers, cores, grade_all, local_workers
from optgrade.grading.unpack import MB, Allowance
from optgrade.model.course import Course, Pack
from optgrade.model.results import Refusal
from optgrade.model.submissions import supersedes
from optgrade.services.books import adopt_policy, results_folder, tell
from optkit.records import printable

MAX_ROSTER_MB = 32


@dataclass(frozen=True)
class Options:
    out: Path | None = None
    roster: Path | None = None
    column: str | None = None
    jobs: int | None = None
    scheduler: str | None = None
    dry_run: bool = False
    no_sandbox: bool = False


def grade(course: Course, name: str, paths: Sequence[Path], options: Options) -> None:
    folder = results_folder(course, name, options.out)
    if folder.resolve() in (path.resolve() for path in paths):
        raise UserError(f"{folder} holds the submissions, so results there would be taken for some. Use another --out.")
    pack = current_pack(course, name)
    secrets = (*course.secrets(name), *paths, folder)
    job = Job(pack, tuple(str(path.resolve()) for path in secrets), confined=not options.no_sandbox)
    with open_gradebook(folder, create=bool(paths), rehearsal=options.dry_run) as book:
        with book.locked():  # all of it or nothing, so that bad input leaves the gradebook as it was
            adopt_policy(book, course, name, regrading=True)
            book.set("stamp", job.stamp())
            _take_roster(book, pack, options)
            if paths:
                _take_downloads(book, course, pack, paths, [path for path in (folder, options.roster) if path])
        _grade_what_changed(book, job, options)
        written = None if options.dry_run else folder
        tell(publish(book, written), written)


def _take_roster(book: Gradebook, pack: Pack, options: Options) -> None:
    if options.roster:
        if options.roster.stat().st_size > MAX_ROSTER_MB * MB:
            raise UserError(f"{options.roster} is over the limit of {MAX_ROSTER_MB} MB for a roster. Is it the export?")
        book.set("roster", (label(options.roster.name), options.roster.read_bytes()))
    if options.column is not None:
        book.set("column", options.column)
    if (options.roster or options.column) and (stored := book.setting("roster", tuple[str, bytes])):
        column = book.setting("column", str)
        name, title = pack.settings.name, pack.settings.title
        lms.read_roster(*stored).column(assignment=name, title=title, column=column, others=list(pack.others))


def _take_downloads(book: Gradebook, course: Course, pack: Pack, paths: Sequence[Path], ignore: list[Path]) -> None:
    definition = re.compile(rf"def\s+({'|'.join(pack.settings.exercises)})\b".encode())

    def holds_answers(entry: Entry) -> bool:
        try:
            files = list((allowance := Allowance(pack.limits)).unpack(allowance.read([entry])))
        except Refusal:
            return False
        return any(definition.search(content.replace(b"\0", b"")) for _, content in files)  # UTF-16 too

    with lms.read_downloads(
        paths, assignment=pack.settings.name, holds_answers=holds_answers, zone=course.config.zone, ignore=ignore
    ) as download:
        if not download.submissions:
            raise UserError(f"There is no submission in {', '.join(map(str, paths))}.")
        for handin, entries in download.submissions:
            with_code = (stored for stored in book.submissions(handin.id) if stored.status not in NO_CODE)
            if not all(supersedes(handin, stored.handin) for stored in with_code):
                click.echo(printable(f"{handin.id}: kept the later attempt that is already in the gradebook.", 300))
                continue
            try:
                book.add_submission(handin, Allowance(pack.limits).read(entries))
            except Refusal as refusal:
                book.add_submission(handin, refusal.result())
        book.set("strays", download.strays)


def _grade_what_changed(book: Gradebook, job: Job, options: Options) -> None:
    stamp, submissions = job.stamp(), book.submissions()
    due = [submission for submission in submissions if submission.needs_grading(stamp)]
    click.echo(f"{job.pack.settings.name}: {len(due)} of {len(submissions)} submissions to grade.")
    tried: set[int] = set()
    while due:  # where the latest turns out to hold no code, an earlier one counts, and may need its turn
        _grade(book, job, due, options)
        tried |= {submission.id for submission in due}
        earlier = (each for each in book.submissions() if each.passed_over and each.id not in tried)
        due = [each for each in earlier if each.needs_grading(stamp)]


def _grade(book: Gradebook, job: Job, due: list[Submission], options: Options) -> None:
    from tqdm import tqdm

    stamp = job.stamp()
    distinct = {submission.digest: submission for submission in due}
    workers: Workers = partial(local_workers, min(options.jobs or cores(), len(distinct)))
    if options.scheduler:
        workers = partial(cluster_workers, options.scheduler)
    results = grade_all(job, ((digest, book.files(submission)) for digest, submission in distinct.items()), workers)
    tqdm.monitor_interval = 0  # no thread, as the workers are about to be forked
    try:
        for digest, result in tqdm(results, "Grading", len(distinct), leave=False, disable=None, unit=""):
            book.add_result(digest, stamp, result)  # a transaction each: a kill loses none
    except KeyboardInterrupt:
        raise UserError("Interrupted. Finished results are stored: run the same command to carry on.") from None
    finally:
        results.close()
