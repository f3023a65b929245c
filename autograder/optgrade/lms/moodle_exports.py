"""Moodle's grading worksheet, and the export of its course gradebook."""

import html
import re
from dataclasses import dataclass, replace

from optgrade.errors import UserError
from optgrade.lms.moodle_status import read_states
from optgrade.lms.names import squashed
from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import EMAILS, IDS, Column, GradeFile, Roster, class_list
from optgrade.lms.sheet import ABSENT, GROUP, Sheet, as_text, read_number

PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)")
MODIFIED = re.compile(r"(.+?)\s*[(（]\D+[)）]\W*")
TIME = re.compile(r"\d[:.h ]+\d\d")
STATUS = re.compile(
    r"stat(us|ut|o)|estado|sta[vn]|tila|durum|статус|состояние|状态|狀態|ステータス|상태|الحالة|حالة|מצב"
)
ENGLISH = {squashed(title): title for title in ("Identifier", "Full name", "Grade", "Last modified (grade)")}
GRADEBOOK_ITEM = re.compile(r"Assignment: (.*) \(Real\)", re.I)


@dataclass(frozen=True)
class _Layout:
    """Where the worksheet's columns are. Its headers are translated, so some are found by their place."""

    identifier: int
    name: int
    status: int
    due: int
    group: int
    grade: int
    maximum: int
    submitted: int
    graded: int


def read_worksheet(sheet: Sheet) -> Roster | None:
    if len(sheet.columns_like(MODIFIED)) < 2 and sheet.find("Last modified (grade)") == ABSENT:
        return None
    identifier = max(sheet.find("Identifier"), 0)
    students = replace(sheet, lines=[line for line in sheet.lines if PARTICIPANT.fullmatch(line[identifier])])
    if len(students.lines) * 2 <= len(sheet.lines) or not (at := _layout(students, identifier)):
        return None
    points = next(filter(None, students.column(at.maximum)), "")
    if not points:
        raise UserError("it gives no maximum grade. Set the assignment's grade type to Point in Moodle.")
    emails = [index for index in range(at.grade) if any("@" in cell for cell in students.column(index))]
    rows = students.rows([identifier, *map(sheet.find, (*IDS, *EMAILS)), *emails], [at.name])
    states = read_states([row.cells for row in rows], status=at.status, submitted=at.submitted, due=at.due)
    for position, (row, state) in enumerate(zip(rows, states, strict=True)):
        number = re.sub(r"\D", "", row.ids[0])
        group = html.unescape(row.cells[at.group])
        rows[position] = replace(row, ids=(number, *row.ids), internal_ids=2, group=group, state=state)
    changeable = sheet.find("Grade can be changed", "Bewertung kann geändert werden")

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        # Without the column of comments Moodle leaves them as they are; an empty cell would erase one.
        cells = {identifier: row.cells[identifier], at.name: as_text(row.name), at.grade: score}
        cells[at.graded] = row.cells[at.graded] or "-"
        return {_title(sheet, index): cell for index, cell in cells.items() if index != ABSENT}

    def refusal(column: Column, row: RosterRow) -> str:
        return "Moodle has locked the grade" if squashed(row.cells[changeable]) in ("no", "nein") else ""

    advice = (
        "Upload it first, with Upload grading worksheet. If Moodle already has marks or feedback, tick "
        "the box that allows updating records modified more recently."
    )
    column = Column(at.grade, sheet.header[at.grade], sheet.header[at.grade], points)
    return Roster("moodle", rows, GradeFile([column], line, advice, refusal, capped=True))


def _title(sheet: Sheet, index: int) -> str:
    """As Moodle wrote it, since it compares headers byte for byte."""
    return ENGLISH.get(squashed(sheet.header[index]), sheet.exact_header[index])


def _layout(sheet: Sheet, identifier: int) -> _Layout | None:
    submitted, graded = sheet.find("Last modified (submission)"), sheet.find("Last modified (grade)")
    if graded == ABSENT:
        times = [index for index in list(sheet.columns_like(MODIFIED))[-2:] if _holds_times(sheet, index)]
        if len(times) != 2:
            return None
        submitted, graded = times
    maximum = sheet.find("Maximum grade")
    if maximum == ABSENT:
        constant = [index for index in range(2, submitted) if len(set(sheet.column(index))) == 1]
        maximum = next((index for index in reversed(constant) if read_number(sheet.lines[0][index])), ABSENT)
    grade = sheet.find("Grade") if sheet.find("Grade") != ABSENT else maximum - 1
    status, name = sheet.find_like(STATUS), sheet.find("Full name")
    if name == ABSENT and status != 1 and grade > 2:  # an anonymous sheet has no names
        name = 1
    # With an override, the status is followed by the opening, due and cut-off dates.
    due = sheet.find("Due date")
    if due == ABSENT and status != ABSENT and status + 3 < grade:
        due = status + 2 if all(_holds_times(sheet, status + offset) for offset in (1, 2, 3)) else ABSENT
    return _Layout(identifier, name, status, due, sheet.find_like(GROUP), grade, maximum, submitted, graded)


def _holds_times(sheet: Sheet, index: int) -> bool:
    return all(cell in ("", "-") or TIME.search(cell) for cell in sheet.column(index))


def read_gradebook(sheet: Sheet) -> Roster | None:
    """For sites that have the worksheet turned off. It has no participant ids, and no maxima."""
    key = sheet.find("Email address", "ID number", "Username")
    if ABSENT in (key, sheet.find("Last downloaded from this course")) or not (roster := class_list(sheet)):
        return None
    grades = GradeFile(
        [Column(index, title[0], title[1], "") for index, title in sheet.columns_like(GRADEBOOK_ITEM).items()],
        lambda column, row, mark, score: {sheet.header[key]: row.cells[key], column.header: score},
        "Upload it with Import in the course's gradebook, mapping its two columns by hand.",
        lambda column, row: "" if row.cells[key] else f"they have no {sheet.header[key]}",
        states_maximum=False,
    )
    return Roster("moodle-gradebook", roster.rows, grades)
