"""Every student's mark, kept in memory. After a decision only the marks that it bears on are worked out again."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from optgrade.gradebook.marks import Marks
from optgrade.gradebook.rules import NOT_ACCEPTABLE, UNMARKED, Marking
from optgrade.gradebook.store import Gradebook
from optgrade.model.decisions import EVERYONE, Decision, Kind, without_old_rubrics
from optgrade.model.keys import digest
from optgrade.model.marks import EXCUSED, HELD, Mark, Reported
from optgrade.model.policy import Policy
from optgrade.model.results import Status
from optgrade.model.students import Participant

# What a student's mark is waiting for. Everyone is at one of these stages.
READY, TO_MARK, NEEDS_YOU, MISSING = "ready", "to mark", "needs you", "missing"
STAGES = (READY, TO_MARK, NEEDS_YOU, MISSING, EXCUSED)
UNMATCHED, NO_MARK = "unmatched", "no mark"  # any other concern is the cause of a hold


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

    @cached_property
    def concern(self) -> str:
        """The first thing to settle, or "". Answers that are only waiting to be marked are no concern."""
        mark = self.mark
        if mark.status == EXCUSED:
            return ""
        if self.participant.unmatched:
            return UNMATCHED
        for hold in mark.holds:
            if hold.cause != UNMARKED:
                return hold.cause
        return NO_MARK if mark.work and mark.total is None and not mark.holds else ""

    @cached_property
    def stage(self) -> str:
        if self.concern:
            return NEEDS_YOU
        return {HELD: TO_MARK, Status.NO_SUBMISSION: MISSING, EXCUSED: EXCUSED}.get(self.mark.status, READY)

    @property
    def observations(self) -> list[str]:
        """What staff should know, other than the holds. The page has its own remedy for unmatched work."""
        return [line.partition(" To settle it, ")[0] for line in self.mark.attention[len(self.mark.holds) :]]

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
    markings = {}
    for number, entry in known.entries.items():
        old = entry.marking
        positions = sorted(each for id in {EVERYONE, *old.participant.ids} & by_id.keys() for each in by_id[id])
        may_lose_slip_days = entry.mark.days_late and len(own) < len(news)
        if positions or may_lose_slip_days:
            log = without_old_rubrics([*old.log, *(own[position] for position in positions)])
            markings[number] = Marking(old.assignment, old.participant, old.history, log)
    touched = {marking.participant.submitter for marking in markings.values()}
    for number, entry in known.entries.items():
        if entry.participant.one_mark_per_group and entry.participant.submitter in touched:  # it waits for the others'
            markings.setdefault(number, entry.marking)
    return known.entries | _entries(marks, markings.values())
