"""Every student's mark, kept in memory. After a decision only the marks that it bears on are worked out again."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from optgrade.gradebook.marks import Marks
from optgrade.gradebook.rules import NOT_ACCEPTABLE, Marking
from optgrade.gradebook.store import Gradebook
from optgrade.model.decisions import EVERYONE, Decision, Kind
from optgrade.model.keys import digest
from optgrade.model.marks import Mark, Reported
from optgrade.model.policy import Policy
from optgrade.model.students import Participant


@dataclass(frozen=True)
class Entry:
    """One student in one assignment."""

    marking: Marking
    mark: Mark

    @property
    def participant(self) -> Participant:
        return self.marking.participant

    @property
    def student(self) -> int:
        return self.marking.participant.student

    @property
    def observations(self) -> tuple[str, ...]:
        """What staff should know, other than the holds."""
        return self.mark.attention[len(self.mark.holds) :]

    @property
    def acceptable(self) -> list[str]:
        """The causes of its holds that staff may accept."""
        return [hold.cause for hold in self.mark.holds if hold.cause not in NOT_ACCEPTABLE]

    def awaits(self, exercise: str) -> bool:
        """Whether the mark is held until this answer is marked by hand."""
        return bool(self.mark.holds) and exercise not in self.mark.scores and "" not in self.marking.overrides

    @cached_property
    def reported(self) -> Reported:
        mark = self.mark
        return Reported(mark.student, mark.total, mark.result, self.student, mark.status, mark.slip_days)


@dataclass(frozen=True)
class Class:
    """One assignment's students. It is never changed, so a page may read it while a newer one is made."""

    policy: Policy
    entries: dict[int, Entry]  # by the student's number, in the order of their keys
    stamp: str  # of all that the marks follow from, other than decisions
    seen: int  # the last decision of the term that was looked at

    @property
    def name(self) -> str:
        return self.policy.assignment


class Classes:
    def __init__(self) -> None:
        self._known: dict[str, Class] = {}
        self._turn = threading.Lock()

    def of(self, book: Gradebook, name: str) -> Class:
        book.assignment(name)  # refuses one that has not been graded
        return self.every(book, only=name)[name]

    def every(self, book: Gradebook, only: str | None = None) -> dict[str, Class]:
        """In the order of their deadlines."""
        assignments = book.assignments()
        names = list(assignments)
        stamp = cache(lambda name: digest(assignments[name], book.submissions.newest(name), book.students.stamp(name)))
        classes = {}
        for name in [only] if only else names:
            # Slip days that are spent on the earlier assignments are missing from this one.
            sources = names[: names.index(name) + 1] if assignments[name].policy.slip_days else [name]
            with self._turn:
                classes[name] = self._current(book, name, sources, digest(*map(stamp, sources)))
                self._known[name] = classes[name]
        return classes

    def _current(self, book: Gradebook, name: str, sources: list[str], stamp: str) -> Class:
        known, seen = self._known.get(name), book.last_decision()
        marks = Marks(book, name)
        if known is None or known.stamp != stamp or known.seen > seen:
            return Class(marks.policy, _entries(marks, marks.markings()), stamp, seen)
        news = book.decisions_after(known.seen, sources)
        return Class(marks.policy, _updated(known, marks, news) if news else known.entries, stamp, seen)


def _entries(marks: Marks, markings: Iterable[Marking]) -> dict[int, Entry]:
    return {marking.participant.student: Entry(marking, marks.mark(marking)) for marking in markings}


def _updated(known: Class, marks: Marks, news: list[tuple[str, Decision]]) -> dict[int, Entry]:
    own = [decision for name, decision in news if name == known.name]
    if any(decision.kind is Kind.WITHDRAWAL for decision in own):  # which changes the histories
        return _entries(marks, marks.markings())
    by_id = defaultdict(list)
    for position, decision in enumerate(own):
        by_id[decision.student].append(position)
    markings = []
    for entry in known.entries.values():
        old = entry.marking
        positions = sorted(each for id in {EVERYONE, *old.participant.ids} & by_id.keys() for each in by_id[id])
        may_lose_slip_days = entry.mark.days_late and len(own) < len(news)
        if positions or may_lose_slip_days:
            log = [*old.log, *(own[position] for position in positions)]
            markings.append(Marking(old.assignment, old.participant, old.history, log))
    return known.entries | _entries(marks, markings)
