"""The people of a term."""

import re
from datetime import datetime

from msgspec import Struct

from optgrade.model.results import Hold
from optkit.records import printable


class Student(Struct, frozen=True):
    """One person, whichever LMS or file name brought them."""

    number: int
    key: str  # the `student` column of the term's grades.csv
    name: str
    section: str


class StatedLateness(Struct, frozen=True):
    """How late an LMS says that work is. It is a check on a time whose zone is not known."""

    words: str
    seconds: tuple[float, float] | None  # the least and the most that they can mean; None if they are not understood
    has_deadline: bool  # the LMS is seen to have one, so its "not late" means something


class Participant(Struct, frozen=True, omit_defaults=True):
    """A student in one assignment, as its submissions and the rosters describe them."""

    key: str  # the `student` column of the assignment's grades.csv
    name: str = ""
    ids: tuple[str, ...] = ()  # all that name this participant and no other
    student: int = 0  # the Student's number
    submitter: str | None = None  # the id of the submissions that count for them, which may be their group's
    submitted: datetime | None = None
    section: str = ""
    group: str = ""
    due: datetime | None = None  # their own deadline in the LMS
    excused: bool = False  # in the LMS
    unmatched: bool = False  # there is a roster, and this work is nobody's in it
    problems: tuple[str, ...] = ()  # for staff
    holds: tuple[Hold, ...] = ()
    stated_lateness: StatedLateness | None = None
    one_mark_per_group: bool = False  # the LMS cannot give those who share their submission different marks

    @property
    def sections(self) -> list[str]:
        """An LMS lists several sections in one cell, as "A, B and C". Moodle has only groups."""
        names = [self.section, *re.split(r",| and ", self.section), self.group]
        return [name.strip() for name in names if name.strip()]

    def is_in(self, section: str) -> bool:
        return any(same_section(section, theirs) for theirs in self.sections)


def same_section(one: str, other: str) -> bool:
    """Whatever their case and spacing."""
    return one.casefold().split() == other.casefold().split()


def label(key: str, name: str) -> str:
    """A student as pages and messages name them."""
    return printable(key if name in ("", key) else f"{name} ({key})", 200)
