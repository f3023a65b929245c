"""What grading one submission found."""

from enum import StrEnum

from msgspec import Struct, msgpack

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
    RICH_TEXT = "rich text, not code"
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
    public_repairs: int | None = None  # how many of the repairs were made before any hidden check
    passes: tuple[str, ...] = ()  # keys of the code that passed, and that a resubmission need not run again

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
        repairs = self.repairs[: self.public_repairs]
        return Result(self.status, self.detail, self.previews, file=self.file, repairs=repairs, reduced=True)


def grader_error(cause: str) -> Result:
    detail = "The grader failed on this submission. That is not your fault, and not a mark: tell your TA."
    return Result(Status.GRADER_ERROR, detail, flags=(printable(cause, 900),))
