"""What every LMS's API comes down to, and what a client for one has to do."""

from collections.abc import Callable
from datetime import datetime
from enum import Enum
from typing import Protocol

from msgspec import Struct

from optgrade.errors import UserError
from optgrade.model.keys import digest
from optgrade.model.results import Hold

FEEDBACK_FILE = "feedback.html"
SIGNATURE = r"\[optgrade ([0-9a-f]+)\]"


class Refused(UserError):
    """The LMS will not do this one thing. Others may still work."""


class NoAnswer(UserError):
    """The request may or may not have been carried out."""


class Assignment(Struct, frozen=True):
    id: int
    name: str
    maximum: float
    due: datetime | None = None
    anonymous: bool = False
    one_mark_per_group: bool = False  # a mark for one member goes to all of them
    takes_feedback: bool = True
    lists_feedback: bool = False  # `Student.feedback` shows what is there
    capped: bool = False  # a mark above the maximum is not taken
    refusal: str = ""  # why it takes no marks from us, and the remedy
    hidden_until: str = ""  # such as "you post the grades"


class File(Struct, frozen=True):
    key: str  # changes whenever the content does
    name: str
    size: int
    url: str = ""
    text: str = ""  # the content of what was typed into the LMS, which has no URL

    @classmethod
    def typed(cls, name: str, text: str) -> "File":
        return cls(digest(text), name, len(text.encode()), text=text)


class Attempt(Struct, frozen=True):
    submitted: datetime | None  # None for a draft
    files: tuple[File, ...]
    serial: int = 0  # as `Submission.attempt` has it in this LMS's bulk download


class Deduction(Enum):
    """Whether the LMS itself would take something off a student's mark for lateness."""

    NONE = "none"
    WAIVABLE = "waivable"
    FIXED = "fixed"


class Student(Struct, frozen=True):
    """A student, and how they stand in one assignment."""

    id: str  # the LMS's own
    name: str
    other_ids: tuple[str, ...] = ()  # student number, login, email
    section: str = ""
    group_id: str = ""  # of the group that hands in together
    group: str = ""
    group_work: str = ""  # differs between members who do not have the same attempts, as after a change of group
    attempts: tuple[Attempt, ...] = ()  # oldest first
    attempt_number: int = 0  # of the last of those, as the LMS counts
    due: datetime | None = None  # see `Client.deadline`
    not_late: bool = False  # whatever the times say
    excused: bool = False
    holds: tuple[Hold, ...] = ()
    mark: float | None = None  # before any deduction by the LMS
    mark_is_stale: bool = False  # it was given for an earlier attempt
    feedback: tuple[str, ...] = ()  # the digest of each feedback of ours
    feedback_unseen: bool = False  # staff may have left some that the LMS does not show, and that ours replaces
    visible: bool = True  # they would see a new mark at once
    deduction: Deduction = Deduction.NONE
    reopened: bool = False  # a further attempt is open, with nothing handed in
    mark_reopens: bool = False  # a mark may open a further attempt


class Feedback(Struct, frozen=True):
    digest: str
    page: Callable[[], str]
    text: Callable[[], str]

    @property
    def signature(self) -> str:
        """Ends our comment, so that it is known again."""
        return f"[optgrade {self.digest}]"


class Update(Struct, frozen=True):
    """What to send for one student."""

    student: Student
    mark: float
    feedback: Feedback
    send_mark: bool  # False if the LMS has it already, or gets it through another member of the group
    waive_deduction: bool = False


class Sent(Struct, frozen=True, omit_defaults=True):
    """What the gradebook remembers of the pushes to one student."""

    marks: tuple[float, ...] = ()  # the one last read back, and any sent since. Each is stored before it is sent
    feedback: str = ""  # the digest of the last that the LMS took
    waived_attempt: int | None = None


class Client(Protocol):
    """Made with `(connection, course id)`. Its methods may be called from several threads."""

    def assignments(self) -> list[Assignment]:
        """Those of the course."""

    def assignment(self, id: int) -> Assignment | None:
        """None if the course has no such assignment."""

    def students(self, assignment: Assignment) -> list[Student]:
        """The class as the LMS has it now, in few requests."""

    def reread(self, assignment: Assignment, student: Student) -> Student:
        """With their mark and their excuse as they are now, in one request. It may be `Refused`."""

    def deadline(self, assignment: Assignment, student: Student) -> datetime | None:
        """Their own, or None if they have none. It may cost a request, and be `Refused`."""

    def download(self, file: File) -> bytes:
        """Exactly `file.size` bytes."""

    def send(self, assignment: Assignment, update: Update) -> None:
        """Leaves the student with this mark and this one feedback of ours, whatever was sent before."""
