"""What grading one submission found, and how it stands once staff and deadlines have had their say."""

from datetime import datetime
from enum import StrEnum
from zoneinfo import ZoneInfo

from msgspec import Struct, msgpack

from optgrade.model.config import Late
from optkit.records import ExerciseResult, Outcome, printable


class Status(StrEnum):
    GRADED = "graded"
    NO_SUBMISSION = "no submission"
    PENDING = "not graded yet"
    OTHER_ASSIGNMENT = "other assignment"
    PDF = "PDF, not code"
    HTML = "HTML export, not code"
    BROKEN_NOTEBOOK = "broken notebook JSON"
    EMPTY = "empty file"
    NO_ANSWERS = "no answers found"
    TOO_LARGE = "over a limit"
    UNSAFE = "unsafe archive or link"
    UNREADABLE = "unreadable file or archive"
    GRADER_ERROR = "grader error"


class Refusal(Exception):
    """A submission that gets no mark. The message tells the student what to hand in instead."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail)
        self.status = status

    def result(self) -> "Result":
        return Result(self.status, printable(str(self), 900))


class Hold(Struct, frozen=True):
    """A doubt that keeps a mark back until staff accept it."""

    cause: str  # one word, shared by all who are held for the same kind of reason
    reason: str


class WrittenAnswer(Struct, frozen=True):
    """The answer to an exercise that is marked by hand."""

    exercise: str
    text: str  # empty if the student left it blank
    is_code: bool = False  # otherwise it is Markdown
    output: str = ""  # what its cell printed
    images: tuple[tuple[str, bytes], ...] = ()  # each with its media type


class Result(Struct, frozen=True):
    status: Status
    detail: str = ""  # for the student: why there is no mark, and what to do
    exercises: tuple[ExerciseResult, ...] = ()
    previews: tuple[ExerciseResult, ...] = ()  # the public checks, as they ran before any hidden one
    file: str = ""  # the one that was graded
    code: str = ""  # its code, for staff to read
    repairs: tuple[str, ...] = ()  # what loading had to put right; told to the student and the TA
    flags: tuple[str, ...] = ()  # what a TA should look at; never shown to the student
    reduced: bool = False
    holds: tuple[Hold, ...] = ()  # with any, the scores are provisional
    written: tuple[WrittenAnswer, ...] = ()

    @property
    def total(self) -> float | None:
        if self.status is not Status.GRADED or self.reduced:
            return None
        return round(sum(exercise.score for exercise in self.exercises), 2)

    @property
    def untouched(self) -> bool:
        return {exercise.outcome for exercise in self.exercises} == {Outcome.NOT_ATTEMPTED}

    def encode(self) -> bytes:
        return msgpack.encode(self, enc_hook=float)  # a picture's frame may hold NumPy's numbers

    def public_view(self) -> "Result":
        """What a student may see before marks are released. No hidden check has had any part in it."""
        return Result(self.status, self.detail, self.previews, file=self.file, repairs=self.repairs, reduced=True)


def grader_error(cause: str) -> Result:
    detail = "The grader failed on this submission. That is not your fault, and not a mark: tell your TA."
    return Result(Status.GRADER_ERROR, detail, flags=(printable(cause, 900),))


class Adjustment(Struct, frozen=True):
    """A decision by staff: an override (`score`) or an extension (`due`). With neither, it withdraws one."""

    student: str
    subject: str  # an exercise, TOTAL or DEADLINE
    who: str
    when: datetime
    why: str
    score: float | None = None
    due: datetime | None = None
    submission: str = ""  # the digest of the work that it was made for


TOTAL = "(total)"
DEADLINE = "(deadline)"


class Policy(Struct, frozen=True):
    """What the outputs need of grading.yml. The gradebook keeps a copy, so it reads alike in later terms."""

    term: str
    assignment: str
    title: str
    points: dict[str, float]
    due: datetime | None
    late: Late
    zone: str

    @property
    def out_of(self) -> float:
        return round(sum(self.points.values()), 2)

    @property
    def timezone(self) -> ZoneInfo:
        return ZoneInfo(self.zone)

    def local(self, moment: datetime | None) -> str:
        return f"{moment.astimezone(self.timezone):%Y-%m-%d %H:%M %Z}" if moment else ""


class Standing(Struct, frozen=True):
    """One student's mark as it will be reported."""

    student: str
    name: str
    status: Status
    result: Result
    scores: dict[str, float]  # by exercise, overrides applied; empty without a mark
    total: float | None  # after overrides and the late penalty
    submitted: datetime | None = None
    days_late: int = 0
    penalty: float = 0.0  # in points
    adjustments: tuple[Adjustment, ...] = ()  # those in force
    attention: tuple[str, ...] = ()  # for staff: all that they should look at, most urgent first
    notes: tuple[str, ...] = ()  # for staff: what was put right without them

    @property
    def label(self) -> str:
        return printable(f"{self.name} ({self.student})" if self.name not in ("", self.student) else self.student, 200)

    @property
    def overridden(self) -> bool:
        return any(adjustment.score is not None for adjustment in self.adjustments)
