"""Who is in the class, and where in the LMS their marks go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from optgrade.errors import UserError
from optgrade.lms.names import squashed, words
from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.sheet import ABSENT, Sheet, read_number

IDS = (
    *("student id", "id", "sid", "id number", "student number", "student no", "matrikelnummer"),
    *("username", "login", "netid", "user id", "lms user id"),
)
EMAILS = ("email", "email address", "e-mail-adresse", "mail")


@dataclass(frozen=True)
class Column:
    """A grade column of the export."""

    index: int
    header: str
    title: str
    points: str  # its maximum as written; empty if the export does not say

    @property
    def maximum(self) -> float | None:
        number = read_number(self.points)
        if self.points and number is None:
            raise UserError(
                f"The roster gives {self.points!r} as the maximum of {self.title!r}. "
                "Write it as a plain number there, such as 1000 or 12.5."
            )
        return number or None


@dataclass(frozen=True)
class GradeFile:
    """How an LMS wants its marks."""

    columns: Sequence[Column]
    line: Callable[[Column, RosterRow, UploadMark, str], dict[str, str]]  # a student's cells, given the score
    advice: str  # where to upload it
    refusal: Callable[[Column, RosterRow], str] = lambda column, row: ""  # why a row must be left as it is
    capped: bool = False  # a score above the maximum would be dropped
    quoted: bool = False
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Roster:
    lms: str  # "" for a class list
    rows: list[RosterRow]
    grades: GradeFile | None = None
    header: Sequence[str] = ()  # over the cells of the rows

    def column(
        self, *, assignment: str, title: str, column: str | None = None, others: Sequence[str] = ()
    ) -> Column | None:
        """The column that takes the marks; None for a class list. A UserError if it is not clear.

        `others` are the course's other assignments.
        """
        if self.grades is None:
            return None
        columns = self.grades.columns
        if not columns:
            raise UserError("The roster has no column that takes points. Make one, and export it again.")
        wanted = [column] if column else [assignment, title]
        keys = set(map(squashed, wanted))
        fitting = (
            [each for each in columns if each.header == column]
            or [each for each in columns if keys & {squashed(each.title), squashed(each.header)}]
            or [each for each in columns if any(_mentions(each.header, text) for text in wanted)]
            or ([] if column else columns)
        )
        foreign = not column and any(_mentions(each.header, other) for each in fitting for other in others)
        if len(fitting) != 1 or (foreign and not _mentions(fitting[0].header, assignment)):
            choices = "".join(f"\n  {each.header}" for each in fitting or columns)
            raise UserError(
                f"Cannot tell which column of the roster is {wanted[0]!r}. Pass --column with one of:{choices}"
            )
        _ = fitting[0].maximum  # an unreadable one is better reported before grading than after
        return fitting[0]


def _mentions(header: str, text: str) -> bool:
    return f" {' '.join(words(text))} " in f" {' '.join(words(header))} "


def name_columns(sheet: Sheet) -> list[int]:
    given = sheet.find("first name", "given name", "forename", "vorname")
    family = sheet.find("last name", "family name", "surname", "nachname")
    whole = sheet.find("full name", "name", "student name", "student")
    if family == ABSENT:
        return [given, whole]
    return [given, family] if given != ABSENT or whole == ABSENT else [whole]


def class_list(sheet: Sheet) -> Roster | None:
    """Any table with a column of ids, emails or names."""
    ids = [index for title in (*IDS, *EMAILS) if (index := sheet.find(title)) != ABSENT]
    names = name_columns(sheet)
    if not ids and set(names) == {ABSENT}:
        return None
    # A student with no id is known by name. A number keeps namesakes apart.
    lines = [[*cells, "", ""] for cells in sheet.lines]
    seen: dict[str, int] = {}
    for cells in lines:
        if not any(cells[index] for index in ids) and (name := " ".join(cells[i] for i in names).strip()):
            seen[name] = seen.get(name, 0) + 1
            cells[-2] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return Roster("", Sheet([*sheet.header, "", ""], lines).rows([*ids, -2], names))
