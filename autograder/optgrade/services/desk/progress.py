"""How an assignment and the term stand."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from optgrade.errors import UserError
from optgrade.files import safe_name
from optgrade.gradebook import database
from optgrade.gradebook.marks import Marks
from optgrade.gradebook.totals import graded_policies, totals
from optgrade.model.marks import Reported, TermMark
from optgrade.model.policy import Policy, policy_of
from optgrade.pages.overview import Spread
from optgrade.services.desk.classes import NEEDS_YOU, Class, Classes, Entry
from optgrade.services.term import Term


@dataclass(frozen=True)
class State:
    """One assignment's progress."""

    policy: Policy
    stages: Counter[str]
    spread: Spread
    unmarked: int = 0  # answers
    strays: int = 0
    graded: bool = False

    @property
    def concerns(self) -> int:
        return self.stages[NEEDS_YOU] + self.strays


@dataclass(frozen=True)
class SectionState:
    name: str
    students: int
    spread: Spread


@dataclass(frozen=True)
class ExerciseState:
    name: str
    spread: Spread
    full_marks: int


def assignment_names(term: Term) -> list[str]:
    listed = term.course.config.assignments if term.is_current else ()
    stored = list(term.book.assignments())
    return list(dict.fromkeys([*listed, *stored])) if term.shared or not stored else stored


def other_terms(term: Term, name: str) -> list[str]:
    """Those in which this assignment was graded too."""
    found = []
    for path in sorted((term.course.root / "results").glob(f"*/{database.FILE}")):
        with suppress(UserError), database.snapshot(path.parent) as book:
            other = book.assignment(name).policy.term
            if other != term.name and safe_name(other) == path.parent.name:
                found.append(other)
    return found


def state(term: Term, name: str, students: Class | None) -> State:
    """`students` is None until the assignment has been graded."""
    if students is None:
        policy = policy_of(term.course.config, name)
        return State(policy, Counter(), Spread([], policy.out_of))
    entries, policy = students.entries.values(), students.policy
    spread = Spread([entry.mark.total for entry in entries if entry.mark.total is not None], policy.out_of)
    unmarked = sum(
        len({each.participant.submitter for each in entries if each.awaits(exercise)}) for exercise in policy.manual
    )
    strays = len(Marks(term.book, name).strays())
    return State(policy, Counter(entry.stage for entry in entries), spread, unmarked, strays, graded=True)


def term_states(term: Term, classes: Classes) -> list[State]:
    graded = classes.every(term.book)
    return [state(term, name, graded.get(name)) for name in assignment_names(term)]


def term_marks(term: Term, classes: Classes) -> list[TermMark]:
    """From the marks as they are now, which the files may not have yet."""
    marks: dict[int, dict[str, Reported]] = defaultdict(dict)
    for name, students in classes.every(term.book).items():
        for number, entry in students.entries.items():
            marks[number][name] = entry.reported
    return totals(term.book.students.all(), graded_policies(term.book), marks)


def sections(marks: Iterable[tuple[str, float | None]], out_of: float) -> list[SectionState]:
    """From each student's section and total. Empty if nobody has a section."""
    by_section = defaultdict(list)
    for section, total in marks:
        by_section[section].append(total)
    if not any(by_section):
        return []
    return [
        SectionState(name, len(found), Spread([total for total in found if total is not None], out_of))
        for name, found in sorted(by_section.items())
    ]


def exercises(students: Class) -> list[ExerciseState]:
    states = []
    for name, points in students.policy.points.items():
        scores = [entry.mark.scores[name] for entry in students.entries.values() if name in entry.mark.scores]
        states.append(ExerciseState(name, Spread(scores, points), scores.count(points)))
    return states


def find_entries(students: Class, query: str, at: str) -> list[Entry]:
    """Those who fit the search, and are at this stage if one is given."""
    entries = [entry for entry in students.entries.values() if not at or entry.stage == at]
    return [each for each in entries if _fits(query, each.mark.name, each.mark.section, *each.participant.ids)]


def find_students(marks: Sequence[TermMark], query: str) -> list[TermMark]:
    return [mark for mark in marks if _fits(query, mark.student.key, mark.student.name, mark.student.section)]


def _fits(query: str, *texts: str) -> bool:
    return not query or all(word in _plain(" ".join(texts)) for word in _plain(query).split())


@lru_cache(maxsize=20_000)
def _plain(text: str) -> str:
    """Without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
