"""Storing what comes in: rosters and downloads."""

import re
from collections.abc import Sequence
from pathlib import Path

from optgrade import lms
from optgrade.errors import UserError
from optgrade.files import Entry, label
from optgrade.gradebook.history import has_work, histories
from optgrade.grading.unpack import MB, Allowance
from optgrade.model.course import Pack
from optgrade.model.results import Refusal
from optgrade.model.submissions import supersedes
from optgrade.services.rosters import merged_roster
from optgrade.services.term import Term

MAX_ROSTER_MB = 32


def take_roster(term: Term, assignment: str, path: Path | None, column: str | None) -> None:
    """Merges a roster into the term's, or names the column for this assignment's marks, or both."""
    book = term.book
    if path:
        if path.stat().st_size > MAX_ROSTER_MB * MB:
            raise UserError(f"{path} is over the limit of {MAX_ROSTER_MB} MB for a roster. Is it the export?")
        book.add_roster(assignment, label(path.name), path.read_bytes())
        term.stale.update(book.assignments())
    if column is not None:
        book.set(assignment, "column", column)
    policy = book.assignment(assignment).policy
    roster, column = merged_roster(book, policy, set())
    if roster:  # a column that is not clear is better reported before grading than after
        others = [name for name in term.course.config.assignments if name != assignment]
        roster.column(assignment=assignment, title=policy.title, column=column, others=others)


def take_downloads(term: Term, pack: Pack, paths: Sequence[Path], ignore: Sequence[Path] = ()) -> list[str]:
    """Returns the ids of those for whom the gradebook already has a later attempt."""
    book, name = term.book, pack.settings.name
    definition = re.compile(rf"(def|class)\s+({'|'.join(pack.settings.exercises)})\b".encode())

    def holds_answers(entry: Entry) -> bool:
        allowance = Allowance(pack.limits)
        try:
            files = list(allowance.unpack(allowance.read([entry])))
        except Refusal:
            return False
        return any(definition.search(content.replace(b"\0", b"")) for _, content in files)  # UTF-16 too

    known, outdated = histories(book, name), []
    zone = book.assignment(name).policy.timezone
    people = [(each.name, *each.ids) for each in book.students.participants(name)]
    people += [(each.name, each.key) for each in book.students.all()]
    with lms.read_downloads(
        paths,
        assignment=name,
        holds_answers=holds_answers,
        zone=zone,
        ignore=ignore,
        students=[id for ids in people for id in ids if id],
        stored=[history[0].submission for history in known.values()],
    ) as download:
        if not download.submissions:
            raise UserError(f"There is no submission in {', '.join(map(str, paths))}.")
        for submission, entries in download.submissions:
            work = filter(has_work, known.get(submission.id, []))
            if not all(supersedes(submission, stored.submission) for stored in work):
                outdated.append(submission.id)
                continue
            modified = max((entry.modified for entry in entries), default=0)
            try:
                book.submissions.add(name, submission, Allowance(pack.limits).read(entries), modified)
            except Refusal as refusal:
                book.submissions.add(name, submission, refusal.result())
        book.add_strays(name, download.strays)
    return outdated
