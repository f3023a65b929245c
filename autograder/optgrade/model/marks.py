"""Marks as they are reported: results, once decisions and deadlines have been applied."""

from datetime import datetime

from msgspec import Struct

from optgrade.model.decisions import Decision, Kind
from optgrade.model.results import Hold
from optgrade.model.rubric import Item
from optgrade.model.students import Student, label

# A mark's status is one of these, or else its result's.
HELD = "held"
EXCUSED = "excused"


class Remark(Struct, frozen=True):
    """What a marker tells the student about an exercise, about a line of code, or about the whole work."""

    who: str
    text: str
    exercise: str = ""
    items: tuple[Item, ...] = ()  # of the rubric
    points: float = 0  # given or taken for a mistake
    line: int = 0
    quote: str = ""


class Mark(Struct, frozen=True):
    """One student's mark for one assignment."""

    student: str  # the Participant's key
    name: str
    status: str
    total: float | None = None  # after decisions and the late penalty; None unless the status is `graded`
    provisional: float | None = None  # what the total would be, while it is held
    scores: dict[str, float] = {}  # by exercise, with decisions applied; one that is not marked yet is left out
    holds: tuple[Hold, ...] = ()
    result: int | None = None  # its number in the gradebook
    work: str = ""  # the digest of the submission that counts
    submitted: datetime | None = None
    days_late: int = 0
    slip_days: int = 0  # how many of those were free
    penalty: float = 0.0  # in points
    section: str = ""
    decisions: tuple[Decision, ...] = ()  # those that bear on it, other than on the work itself
    remarks: tuple[Remark, ...] = ()
    attention: tuple[str, ...] = ()  # for staff: all that they should look at, most urgent first
    notes: tuple[str, ...] = ()  # for staff: what was put right without them

    @property
    def label(self) -> str:
        return label(self.student, self.name)

    @property
    def overridden(self) -> bool:
        return any(decision.kind is Kind.OVERRIDE for decision in self.decisions)


class Reported(Struct, frozen=True, omit_defaults=True):
    """A mark as it was last written out. Moves are told from these, and the term's totals made of them."""

    key: str
    total: float | None
    result: int | None
    student: int = 0
    status: str = ""
    slip_days: int = 0
    history: tuple[str, ...] = ()  # submissions and decisions, in words
    made_from: str = ""


class TermMark(Struct, frozen=True):
    """One student's term."""

    student: Student
    marks: dict[str, Reported]  # by assignment
    total: float | None  # in percent; None while a mark is unsettled
    dropped: tuple[str, ...] = ()  # their lowest assignments, which do not count
    unsettled: tuple[str, ...] = ()  # the assignments that the total waits for
