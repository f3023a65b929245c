"""What the LMS code hands to the rest of the grader, and takes from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO

from optgrade.files import Entry
from optgrade.model.results import Hold
from optgrade.model.submissions import Submission

Writer = Callable[[BinaryIO], None]


SubmittedFiles = tuple[Submission, list[Entry]]


@dataclass
class Download:
    submissions: list[SubmittedFiles] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)  # files that belong to nobody


@dataclass(frozen=True, eq=False)
class RosterRow:
    """A student in the roster."""

    ids: tuple[str, ...]  # the first is the one to know them by
    name: str
    cells: list[str]
    group: str = ""
    pin: str = ""  # the id of the submission that the TA says is theirs
    submitted: str = ""  # as the roster words it
    notes: tuple[str, ...] = ()  # for the TA
    placeholder: bool = False  # not a person, so not missed without a file
    section: str = ""
    due: datetime | None = None  # their own deadline in the LMS
    excused: bool = False
    holds: tuple[Hold, ...] = ()
    dropped: bool = False  # a later roster leaves them out


@dataclass(frozen=True)
class Match:
    """A student, with their work and their row of the roster if they have them."""

    student: str  # unique
    name: str
    aliases: tuple[str, ...]  # every id that names this student and no other
    submission: Submission | None
    submitted: datetime | None = None
    problems: tuple[str, ...] = ()  # for the TA
    row: RosterRow | None = None
    holds: tuple[Hold, ...] = ()  # besides those of the row and the submission


@dataclass(frozen=True)
class UploadMark:
    match: Match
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
