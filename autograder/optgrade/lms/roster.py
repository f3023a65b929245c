"""Who is in the class, and where in the LMS their marks go."""

import re
from collections import Counter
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
# As in "HW 2: descent". Any other word, as in "descent quiz", may make it another piece of work.
NUMBERING = re.compile(r"((lab|hw|homework|assignment|exercise|problem set|pset|ps|sheet|week) ?)?\d*")
OTHER_WORK = ("quiz", "exam", "test", "midterm", "attendance", "participation")


@dataclass(frozen=True)
class Column:
    """A grade column of the export."""

    index: int
    header: str
    title: str
    points: str  # its maximum as written; empty if the export does not say
    refusal: str = ""  # why no mark may be written into it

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
    line: Callable[[Column, RosterRow, UploadMark, str], dict[str, str]]  # a student's cells by header, given the score
    advice: str  # where to upload it
    refusal: Callable[[Column, RosterRow], str] = lambda column, row: ""  # why a row must be left as it is
    is_excuse: Callable[[str], bool] = lambda cell: False
    states_maximum: bool = True  # False for an export that never does
    capped: bool = False  # a score above the maximum would be dropped
    delimiter: str = ","
    quoted: bool = False
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Roster:
    lms: str  # whose export has the same first ids; "" for a class list
    rows: list[RosterRow]
    grades: GradeFile | None = None
    header: Sequence[str] = ()  # over the cells of the rows
    pulled: bool = False  # so it lists the whole class
    anonymous: bool = False  # its ids are pseudonyms, good for one assignment

    def column(
        self, *, assignment: str, title: str, column: str | None = None, others: Sequence[str] = ()
    ) -> Column | None:
        """The column that takes the marks; None for a class list. A UserError if it is not clear.

        `column` is what the TA chose, and `others` are the course's other assignments.
        """
        if self.grades is None:
            return None
        columns = self.grades.columns
        if not columns:
            raise UserError("The roster has no column that takes points. Make one, and export it again.")
        fitting = _chosen(columns, column) if column else _named(columns, (assignment, title))
        if not fitting and not column and len(columns) == 1:
            names = (assignment, title, *others, *OTHER_WORK)
            names_something_else = any(_mentions(columns[0].title, name) for name in names)
            fitting = [] if names_something_else else list(columns)
        if len(fitting) != 1:
            choices = "".join(f"\n  {each.header}" for each in fitting or columns)
            raise UserError(
                f"Cannot tell which column of the roster is {column or assignment!r}. "
                f"Pass --column with one of:{choices}"
            )
        _ = fitting[0].maximum  # an unreadable one is better reported before grading than after
        return fitting[0]

    def excused(self, *, assignment: str, title: str, column: str | None) -> set[RosterRow]:
        """The students whom the export excuses from the assignment. Those who were pulled go by the pull instead."""
        try:
            marks = self.column(assignment=assignment, title=title, column=column)
        except UserError:  # it is reported when the grade file is written
            return set()
        if marks is None or self.grades is None:
            return set()
        exported = [row for row in self.rows if row.cells and not row.state.version]
        return {row for row in exported if self.grades.is_excuse(row.cells[marks.index])}


def _named(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """Those whose title is one of the names, or else one of them after a numbering."""
    exact = [column for column in columns if squashed(column.title) in map(squashed, names)]
    return exact or [column for column in columns if any(_is_numbered(column.title, name) for name in names)]


def _chosen(columns: Sequence[Column], typed: str) -> list[Column]:
    return (
        [column for column in columns if column.header == typed]
        or [column for column in columns if squashed(typed) in (squashed(column.title), squashed(column.header))]
        or [column for column in columns if _mentions(column.header, typed)]
    )


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _mentions(header: str, text: str) -> bool:
    return _spaced(text) in _spaced(header)


def _is_numbered(title: str, name: str) -> bool:
    before, found, after = _spaced(title).partition(_spaced(name))
    return bool(found and not after and NUMBERING.fullmatch(before.strip()))


def name_columns(sheet: Sheet) -> list[int]:
    given = sheet.find("first name", "given name", "forename", "vorname")
    family = sheet.find("last name", "family name", "surname", "nachname")
    whole = sheet.find("full name", "name", "student name", "student")
    if family == ABSENT:
        return [given, whole]
    return [given, family] if given != ABSENT or whole == ABSENT else [whole]


def class_list(sheet: Sheet) -> Roster | None:
    """Any table with a column of ids, emails or names."""
    ids = [index for index in map(sheet.find, (*IDS, *EMAILS)) if index != ABSENT]
    names = name_columns(sheet)
    if not ids and set(names) == {ABSENT}:
        return None
    # A student with no id is known by name, in a column added for that. A number keeps namesakes apart.
    lines, seen = [], Counter[str]()
    for cells in sheet.lines:
        name = "" if any(cells[index] for index in ids) else " ".join(cells[index] for index in names).strip()
        seen[name] += 1
        lines.append([*cells, f"{name} ({seen[name]})" if name and seen[name] > 1 else name, ""])
    added = len(sheet.header)
    return Roster("", Sheet([*sheet.header, "", ""], lines).rows([*ids, added], names))
