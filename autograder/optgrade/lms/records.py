"""What the LMS code hands to the rest of the grader, and takes from it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import BinaryIO

from optgrade.files import Entry
from optgrade.model.results import Hold
from optgrade.model.students import StatedLateness, label
from optgrade.model.submissions import Submission

Writer = Callable[[BinaryIO], None]
SubmittedFiles = tuple[Submission, list[Entry]]


@dataclass
class Download:
    submissions: list[SubmittedFiles] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)  # files that belong to nobody


@dataclass(frozen=True)
class LmsState:
    """What an LMS says about a student in one assignment."""

    lms: str = ""
    submitted: str = ""  # the time of their work, as the export words it
    due_text: str = ""  # their own deadline, likewise
    lateness: StatedLateness | None = None
    reopened: bool = False  # a further attempt is open, with nothing handed in
    holds: tuple[Hold, ...] = ()  # on work that came from this LMS
    notes: tuple[str, ...] = ()  # for the TA
    # Only a pull knows these:
    due: datetime | None = None
    excused: bool = False
    work: str = ""  # the id under which their attempts are stored
    version: str = ""  # changes when anything that bears on their mark does
    one_mark_per_group: bool = False
    lms_deducts: bool = False  # it would take something off for lateness itself


@dataclass(frozen=True, eq=False)
class RosterRow:
    """A student in the roster."""

    ids: tuple[str, ...]  # the first is the one to know them by
    name: str
    cells: list[str]  # their line of the export; empty if it has none
    group: str = ""
    pin: str = ""  # the id of the submission that the TA says is theirs
    section: str = ""
    internal_ids: int = 0  # how many of the first ids mean nothing outside their LMS, or this assignment
    account: tuple[str, str] | None = None  # an LMS, and their user id there
    state: LmsState = LmsState()
    placeholder: bool = False  # not a person, so not missed without a file
    listing: int = 0  # which of the term's rosters was the last to list them
    dropped: bool = False  # a later roster leaves them out

    @property
    def public_ids(self) -> tuple[str, ...]:
        """Those that another list may have too. An LMS's own number could equal one there by chance."""
        return self.ids[self.internal_ids :]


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
    holds: tuple[Hold, ...] = ()  # besides those of the submission
    due: datetime | None = None  # their own deadline in the LMS
    lateness: StatedLateness | None = None
    one_mark_per_group: bool = False  # the LMS gives one member's mark to all who share the submission

    @property
    def label(self) -> str:
        return label(self.student, self.name)


@dataclass(frozen=True)
class UploadMark:
    match: Match
    total: float | None
    page: Callable[[], str]  # the feedback as self-contained HTML
    text: Callable[[], str]  # and as plain text
    # The same on the work alone, with nothing about any one student:
    group_page: Callable[[], str]
    group_text: Callable[[], str]
    personal: bool = False  # the student's own feedback tells of a penalty or a decision
    withheld: bool = False  # held or excused: nothing of theirs goes out
    held: bool = False  # so the page of their whole group waits too
    uploaded: Collection[float] = ()  # their scores in earlier grade files and pushes

    def for_group(self) -> "UploadMark":
        return replace(self, page=self.group_page, text=self.group_text)


@dataclass
class Uploads:
    """The files for upload/, by name."""

    grade_files: dict[str, Writer] = field(default_factory=dict)
    feedback_files: dict[str, Writer] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the TA: what goes where, and who was left out
    scores: dict[str, float] = field(default_factory=dict)  # what the grade file gives each student
    before: dict[str, float | None] = field(default_factory=dict)  # what the roster shows for each of those

    @property
    def files(self) -> dict[str, Writer]:
        return self.grade_files | self.feedback_files
