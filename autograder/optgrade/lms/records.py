"""What the LMS code hands to the rest of the grader, and takes from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO

from msgspec import Struct

from optgrade.files import Entry

Writer = Callable[[BinaryIO], None]


class Handin(Struct, frozen=True, omit_defaults=True):
    """One student's latest attempt, as the download describes it."""

    id: str  # the same from one download to the next, with or without a roster
    lms: str  # "" for plain files
    name: str = ""
    submitted: datetime | None = None  # aware; None where the download has no time
    marked_late: bool = False
    attempt: int = 0  # grows with each attempt, where the download has no time
    notes: tuple[str, ...] = ()  # for the TA
    aliases: tuple[str, ...] = ()  # the student's other ids
    label: str = ""  # the LMS's own name for this work, which its feedback has to repeat
    readings: tuple[str, ...] = ()  # what else `id` may be, where a file name can be split in several ways
    sidecars: tuple[tuple[str, str], ...] = ()  # files that go back with the feedback: name and text


Work = tuple[Handin, list[Entry]]


@dataclass
class Download:
    handins: list[Work] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)  # files that belong to nobody


@dataclass(frozen=True, eq=False)
class Row:
    """A student in the roster."""

    ids: tuple[str, ...]  # the first is the one to know them by
    name: str
    cells: list[str]
    group: str = ""
    pin: str = ""  # the id of the handin that the TA says is theirs
    submitted: str = ""  # as the roster words it
    notes: tuple[str, ...] = ()  # for the TA
    placeholder: bool = False  # not a person, so not missed without a file


@dataclass(frozen=True)
class Seat:
    """A student, with their work and their row of the roster if they have them."""

    student: str  # unique
    name: str
    aliases: tuple[str, ...]  # every id that names this student and no other
    handin: Handin | None
    submitted: datetime | None = None
    problems: tuple[str, ...] = ()  # for the TA
    row: Row | None = None


@dataclass(frozen=True)
class Mark:
    seat: Seat
    total: float | None
    page: Callable[[], str]  # the feedback as self-contained HTML
    text: Callable[[], str]  # and as plain text


@dataclass
class Uploads:
    """The files for upload/, by name."""

    grade_files: dict[str, Writer] = field(default_factory=dict)
    feedback_files: dict[str, Writer] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the TA: what goes where, and who was left out

    @property
    def files(self) -> dict[str, Writer]:
        return self.grade_files | self.feedback_files


def supersedes(new: Handin, old: Handin) -> bool:
    """False only if `new` is provably the older attempt, as when an old download is graded again."""
    if new.submitted and old.submitted:
        return new.submitted >= old.submitted
    return not (new.lms == old.lms and 0 < new.attempt < old.attempt)
