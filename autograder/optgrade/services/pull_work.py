"""Downloads the attempts that the gradebook does not have yet, and stores each student's as they arrive."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from optgrade.files import Entry, is_clutter, label
from optgrade.gradebook.submissions import Files, StoredSubmission
from optgrade.grading.unpack import Allowance
from optgrade.lms.api import identities
from optgrade.lms.api.parallel import in_parallel
from optgrade.lms.api.records import Attempt, File, NoAnswer, Refused, Student
from optgrade.lms.names import grouped
from optgrade.model.results import Refusal, Result
from optgrade.model.submissions import Submission
from optgrade.services.grade import Progress
from optgrade.services.lms_link import Link
from optgrade.services.term import Term


@dataclass
class _Fetch:
    """One student's or group's attempts that are not stored yet."""

    work: str
    student: Student
    attempts: list[Attempt]
    files: dict[str, Files]  # by `files_key`: any that were fetched for another attempt
    fetched: list[tuple[Attempt, Files | Result]] = field(default_factory=list)
    failure: str = ""


def fetch_work(term: Term, link: Link, students: list[Student], progress: Progress) -> tuple[int, dict[str, str]]:
    """Returns how many attempts were new, and why any work could not be fetched, by its id."""
    submissions, name = term.book.submissions, link.settings.name
    histories = submissions.histories(name)
    by_files = {each.submission.pulled: each for history in histories.values() for each in history if each.kept}
    wanted = []
    by_work = grouped((identities.work_id(link.lms, link.assignment, each), each) for each in students)
    for work, (student, *_) in by_work.items():
        if attempts := _new_attempts(student, histories.get(work, [])):
            wanted.append((work, student, attempts))

    def fetches() -> Iterator[_Fetch]:
        for work, student, attempts in wanted:
            keys = {identities.files_key(attempt) for attempt in attempts} & by_files.keys()
            yield _Fetch(work, student, attempts, {key: submissions.files(by_files[key]) for key in keys})

    count, failures = 0, {}
    with progress(len(wanted)) as advance:
        for fetch, _ in in_parallel(partial(_download, link), fetches()):
            with term.book.transaction():
                for attempt, content in fetch.fetched:
                    submissions.add(name, _submission(link, fetch, attempt), content)
            count += len(fetch.fetched)
            if fetch.failure:
                failures[fetch.work] = fetch.failure
            advance()
    return count, failures


def _new_attempts(student: Student, history: list[StoredSubmission]) -> list[Attempt]:
    """Those after the last one that is stored."""
    stored = {(each.submission.pulled, each.submission.submitted) for each in history}
    new: list[Attempt] = []
    for attempt in student.attempts:
        if (identities.files_key(attempt), attempt.submitted) in stored:
            new = []
        elif attempt.files:
            new.append(attempt)
    return new


def _download(link: Link, fetch: _Fetch) -> None:
    contents: dict[str, bytes] = {}  # a file may be handed in again with a later attempt

    def entry(file: File) -> Entry:
        return Entry(label(file.name), file.size, lambda: contents.get(file.key, b""))

    for attempt in fetch.attempts:
        files = [file for file in attempt.files if not is_clutter(file.name)]
        if known := fetch.files.get(identities.files_key(attempt)):
            fetch.fetched.append((attempt, known))
            continue
        try:
            Allowance(link.settings.limits).read([entry(file) for file in files])  # refuses by the sizes alone
            for file in files:
                if file.key not in contents:
                    contents[file.key] = file.text.encode() or link.client.download(file)
            fetch.fetched.append((attempt, [(label(file.name), contents[file.key]) for file in files]))
        except Refusal as refusal:
            fetch.fetched.append((attempt, refusal.result()))
        except (Refused, NoAnswer) as error:
            if attempt is fetch.attempts[-1] or isinstance(error, NoAnswer):  # an earlier one may be gone for good
                fetch.failure = str(error)
                return


def _submission(link: Link, fetch: _Fetch, attempt: Attempt) -> Submission:
    name = "" if link.assignment.anonymous else fetch.student.group or fetch.student.name
    key = identities.files_key(attempt)
    return Submission(fetch.work, link.lms, name, attempt.submitted, attempt=attempt.serial, pulled=key)
