"""What needs a person: unmatched work, held marks, and work that got no mark."""

import difflib
from collections import defaultdict
from dataclasses import dataclass

from optgrade.gradebook.marks import Marks
from optgrade.gradebook.rules import NOT_ACCEPTABLE
from optgrade.model.students import Participant
from optgrade.services.desk.classes import NO_MARK, UNMATCHED, Class, Entry
from optgrade.services.term import Term


@dataclass(frozen=True)
class Concern:
    cause: str
    entries: list[Entry]

    @property
    def acceptable(self) -> bool:
        return self.cause not in (UNMATCHED, NO_MARK, *NOT_ACCEPTABLE)


@dataclass(frozen=True)
class Inbox:
    concerns: list[Concern]
    strays: list[str]
    unused_settings: list[str]
    worth_a_look: list[Entry]  # their marks stand as they are
    without_work: list[Participant]  # whom unmatched work most likely belongs to


def inbox(term: Term, students: Class) -> Inbox:
    by_cause: dict[str, list[Entry]] = defaultdict(list, {UNMATCHED: []})
    worth_a_look, without_work = [], []
    for entry in students.entries.values():
        if entry.concern:
            by_cause[entry.concern].append(entry)
        elif not entry.mark.work:
            without_work.append(entry.participant)
        elif entry.observations:
            worth_a_look.append(entry)
    concerns = [Concern(cause, entries) for cause, entries in by_cause.items() if entries]
    marks = Marks(term.book, students.name)
    return Inbox(concerns, marks.strays(), marks.unused_settings(), worth_a_look, without_work)


def likely_owner(work: Participant, without_work: list[Participant]) -> Participant | None:
    """Going by a name or an id that is nearly the same. It is only a suggestion."""
    known = {text.casefold(): each for each in without_work for text in (each.name, *each.ids) if text}
    close = difflib.get_close_matches((work.name or work.key).casefold(), known, n=1, cutoff=0.7)
    return known[close[0]] if close else None
