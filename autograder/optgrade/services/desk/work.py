"""One student's work and history."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from optgrade.errors import UserError
from optgrade.gradebook.marks import full_result
from optgrade.gradebook.submissions import Files, StoredSubmission
from optgrade.model.decisions import Decision, Kind, without_drafts
from optgrade.model.results import Result
from optgrade.services.desk.classes import Class, Entry
from optgrade.services.term import Term


@dataclass(frozen=True)
class Attempt:
    stored: StoredSubmission
    counts: bool
    withdrawn: bool


@dataclass(frozen=True)
class History:
    entry: Entry
    attempts: list[Attempt]  # oldest first
    decisions: list[Decision]


def entry_of(students: Class, student: int) -> Entry:
    if student not in students.entries:
        raise UserError(f"That student is not in {students.name}. They may have been matched to another since.")
    return students.entries[student]


def history(term: Term, entry: Entry) -> History:
    marking, submitter = entry.marking, entry.participant.submitter
    # Work that is all withdrawn is no longer matched to them, but still goes by one of their ids.
    ids = [submitter] if submitter else entry.participant.ids
    stored = [each for id in ids for each in term.book.submissions.histories(marking.policy.assignment, id).get(id, [])]
    kept = {each.number for each in marking.history}
    counts = marking.stored.number if marking.stored else None
    attempts = [Attempt(each, each.number == counts, each.number not in kept) for each in reversed(stored)]
    theirs = [each for each in without_drafts(marking.log) if each.student or _reaches(each, entry)]
    return History(entry, attempts, theirs)


def _reaches(for_everyone: Decision, entry: Entry) -> bool:
    return for_everyone.kind is not Kind.RUBRIC and for_everyone in entry.marking.decisions


def result_of(term: Term, entry: Entry) -> Result:
    result = full_result(term.book, entry.mark)
    if result is None:
        raise UserError(f"The result of {entry.mark.label} is damaged. Grade the assignment again.")
    return result


def submitted_files(term: Term, entry: Entry, number: int) -> Files:
    for attempt in history(term, entry).attempts:
        if attempt.stored.number == number and attempt.stored.kept:
            return term.book.submissions.files(attempt.stored)
    raise UserError("The gradebook has no files of that submission.")


def answer_lines(code: str, exercises: Collection[str]) -> dict[str, int]:
    """The line on which each answer is last defined."""
    lines = {}
    for number, line in enumerate(code.split("\n"), 1):
        found = re.match(r"(?:def|class) +(\w+)", line) or re.match(r"(\w+) *=", line)
        if found and found[1] in exercises:
            lines[found[1]] = number
    return lines
