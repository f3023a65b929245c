"""What checking an exercise found. Every output, in a notebook or on a page, is made from these."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal
from unicodedata import category

Point = tuple[float, float]


@dataclass(frozen=True)
class Layer:
    """Lines or dots in a picture. The role picks the colour, and the label goes in the legend."""

    kind: Literal["lines", "dots", "area"]
    role: Literal["yours", "expected", "wrong", "given", "background"]
    label: str
    runs: list[list[Point]]  # each run is one polyline, polygon or group of dots


@dataclass(frozen=True)
class Picture:
    title: str
    layers: list[Layer]
    frame: tuple[float, float, float, float]  # left, right, bottom, top; what lies outside is cut off
    x_label: str = ""
    y_label: str = ""
    log_y: bool = False  # y values, and the frame's, are then already logarithms to base 10
    same_scale: bool = False  # so that a circle looks like one


@dataclass(frozen=True)
class Failure:
    message: str  # which stated property is broken, and by how much
    call: str = ""
    returned: str = ""
    where: str = ""  # the student's own line
    advice: str = ""
    printed: str = ""
    pictures: tuple[Picture, ...] = ()


@dataclass(frozen=True)
class CheckResult:
    """One test function, over all its cases."""

    title: str
    public: bool
    weight: float
    cases: int
    passed: int
    failure: Failure | None = None  # of its first failing case
    cap: float = 100  # the most, in percent, that the exercise earns if most of these cases fail

    @property
    def caps_the_mark(self) -> bool:
        return self.cap < 100 and 2 * self.passed < self.cases


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_ATTEMPTED = "not attempted"


class Source(StrEnum):
    """Where a finding comes from, which decides how sure its wording is."""

    CRASH = "crash"
    FAMILY = "family"
    REPAIR = "repair"
    PLACE = "place"  # of a mistake that another hint names
    GUESS = "guess"
    TRACE = "trace"


@dataclass(frozen=True)
class Excerpt:
    """Lines of the student's own code. They are numbered as in their cell."""

    label: str
    first: int
    lines: tuple[str, ...]
    marked: tuple[int, ...]


@dataclass(frozen=True)
class Finding:
    """A hint that comes from the student's own code, and not from a table."""

    source: Source
    text: str
    group: str = ""  # the same for all students who make this mistake; empty if it names none
    code: Excerpt | None = None


@dataclass(frozen=True)
class ExerciseResult:
    name: str
    points: float
    score: float
    outcome: Outcome
    checks: tuple[CheckResult, ...]
    pattern: str = ""  # what the wrong numbers have in common: a sign, a factor
    mistakes: tuple[str, ...] = ()  # hints of the known mistakes that behave like this answer
    borrowed: tuple[str, ...] = ()  # exercises for which the reference stood in
    findings: tuple[Finding, ...] = ()

    @property
    def failed_checks(self) -> list[CheckResult]:
        return [check for check in self.checks if check.passed < check.cases]


def printable(text: str, limit: int) -> str:
    """Text cut to a length, with whatever a terminal would act on spelt out."""
    cut = text[:limit] + ("…" if len(text) > limit else "")
    if cut.replace("\n", "").isprintable():
        return cut
    return "".join(c if _is_harmless(c) else ascii(c)[1:-1] for c in cut)


def _is_harmless(character: str) -> bool:
    """Names need the joiners, the marks of direction and the spaces of their own scripts."""
    return character.isprintable() or character in "\n\t\u200c\u200d\u200e\u200f" or category(character) == "Zs"
