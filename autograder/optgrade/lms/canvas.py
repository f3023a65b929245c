"""Canvas: `quillnora_LATE_4101_880213_hw1.ipynb`, with the student's id and then the file's."""

import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from optgrade.errors import UserError
from optgrade.lms.names import grouped, squashed
from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import Column, GradeFile, Roster
from optgrade.lms.sheet import ABSENT, Sheet, as_text
from optgrade.lms.system import Claim, Context, Feedback, Folder, System, write_zip
from optgrade.model.submissions import Submission

ANONYMOUS = re.compile(r"(LATE_|late_)?(anon_[A-Za-z0-9]{5})_(?:(\d+)_|(?=(?:text|link)\.html$))(.+)")
IDS = re.compile(r"(?=_([1-9]\d{0,17})_(?:([1-9]\d{2,17})_|(?=(?:text|link)\.html$))(.+))")
ASSIGNMENT = re.compile(r"(.*?)\s*\(\d+\)")
TOTAL = re.compile(r"(Current|Final|Override) (?=Score|Points|Grade)")
LARGEST_GROUP = 6


@dataclass(frozen=True)
class _Reading:
    name: str
    late: bool
    user: str
    attachment: str  # empty for typed text or a link
    file: str


def _readings(file_name: str) -> list[_Reading]:
    """The likeliest first. A group's name can end with a number, and a file's can begin with one."""
    if match := ANONYMOUS.fullmatch(file_name):
        return [_Reading("", bool(match[1]), match[2], match[3] or "", match[4])]
    readings = []
    for match in IDS.finditer(file_name):
        before = file_name[: match.start()]
        name = re.sub("_(LATE|late)$", "", before)
        if re.fullmatch(r"[^\s./]*", name):
            readings.append(_Reading(name, name != before, match[1], match[2] or "", match[3]))
    return sorted(readings, key=lambda reading: (not reading.late, len(reading.user) < 3))


def _claims(folder: Folder, context: Context) -> Iterator[Claim]:
    files = [(entry, _readings(entry.name)) for entry in folder.entries if "/" not in entry.name]
    # A number that follows two different names is a year or a date, not a user.
    names = grouped((reading.user, reading.name) for _, readings in files for reading in readings)
    users = {user for user, seen in names.items() if len(set(seen)) == 1}
    files = [(entry, [each for each in readings if each.user in users]) for entry, readings in files]
    by_user = grouped((readings[0].user, (entry, readings)) for entry, readings in files if readings)
    attachments = {readings[0].attachment for _, readings in files if readings}
    if len(by_user) > LARGEST_GROUP and len(attachments) == 1 and "" not in attachments:
        return  # only a group shares a file, so this is a date or a course's number
    for user, own in by_user.items():
        carrier, readings = min(own, key=lambda file: _preference(file[1][0]))
        submission = Submission(
            user,
            CANVAS.name,
            readings[0].name,
            marked_late=readings[0].late,
            attempt=max(int(each[0].attachment or 0) for _, each in own),
            label=carrier.name,
            readings=tuple(reading.user for reading in readings[1:]),
        )
        taken = {each[0].file for _, each in own}
        for entry, (reading, *_) in own:
            # Canvas numbers a name that was used before, after which a helper module would not import.
            module = re.sub(r"^(\w+)-\d+\.py$", r"\1.py", reading.file)
            name = module if len(own) > 1 and module not in taken else reading.file
            taken.add(name)
            yield Claim(entry, submission, name)


def _export(sheet: Sheet) -> Roster | None:
    user, section = sheet.find("ID"), sheet.find("Section")
    sis, login = sheet.find("SIS User ID"), sheet.find("SIS Login ID")
    whole = sheet.find("Student")
    names = [whole] if whole != ABSENT else [sheet.find("LastName"), sheet.find("FirstName")]
    graded = [(i, match) for i, title in enumerate(sheet.header) if (match := ASSIGNMENT.fullmatch(title))]
    if ABSENT in (user, *names) or (login == ABSENT and (section == ABSENT or not graded)):
        return None
    points = next((line for line in sheet.lines if "points possible" in map(str.lower, line)), None)
    columns = [Column(i, match[0], match[1], points[i] if points else "") for i, match in graded]
    students = replace(sheet, lines=[line for line in sheet.lines if line[user]])
    rows = students.rows([user, sis, login, sheet.find("Integration ID")], names)
    if odd := next((row for row in rows if not row.ids[0].isdigit()), None):
        raise UserError(f"the ID of {odd.name} is {odd.ids[0]!r}, which is not a number. Export it again.")

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        return {  # Canvas knows these columns by their position
            "Student": as_text(", ".join(row.cells[i] for i in names)),
            "ID": row.cells[user],
            "SIS User ID": as_text(row.cells[sis]),
            "SIS Login ID": as_text(row.cells[login]),
            "Section": as_text(row.cells[section]),
            TOTAL.sub(r"\1-", column.header): score,  # or it would be skipped as a total
        }

    return Roster(
        CANVAS.name,
        [replace(row, placeholder=squashed(row.name) == "studenttest") for row in rows],
        GradeFile(
            [column for column in columns if not column.points.startswith("(")],  # "(read only)"
            line,
            "Upload it with Import in the Gradebook.",
            _refusal,
        ),
    )


def _refusal(column: Column, row: RosterRow) -> str:
    cell = row.cells[column.index].casefold()
    if cell == "n/a":
        return "Canvas shows N/A (not assigned, or still anonymous)"
    return "they are excused in Canvas" if cell in ("ex", "excused") else ""


def _notebook(mark: UploadMark) -> str:
    data = {"text/html": mark.page(), "text/plain": mark.text()}
    shown = {"output_type": "display_data", "metadata": {}, "data": data}
    source = "# Your feedback is below. Running this cell would clear it."
    cell: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "source": source,
        "outputs": [shown],
    }
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}, indent=1)


def _comments(mark: UploadMark) -> str:
    lines = ["Feedback", "", *mark.text().replace("\0", "").splitlines()]  # line 1 or 2 could set an encoding
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def _zipped(mark: UploadMark) -> bytes:
    write_zip({"feedback.html": mark.page}, buffer := io.BytesIO())
    return buffer.getvalue()


# Canvas shows feedback under the name of the student's own file, so it has to be of that type.
FORMS: dict[str, Callable[[UploadMark], str | bytes]] = {
    ".ipynb": _notebook,
    ".html": lambda mark: mark.page(),
    ".htm": lambda mark: mark.page(),
    ".py": _comments,
    ".zip": _zipped,
    ".txt": lambda mark: mark.text(),
    ".md": lambda mark: mark.text(),
    ".json": lambda mark: json.dumps(mark.text().splitlines(), indent=1, ensure_ascii=False),
    "": lambda mark: mark.text(),
}


def _suffix(reading: _Reading) -> str:
    return PurePosixPath(reading.file).suffix.lower()


def _preference(reading: _Reading) -> tuple[bool, int]:
    return not reading.attachment, [*FORMS, _suffix(reading)].index(_suffix(reading))


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    readings = _readings(submission.label) if submission.lms == CANVAS.name else []
    users = [*(mark.match.row.ids[:1] if own_roster and mark.match.row else ()), submission.id]
    reading = next((each for user in users for each in readings if each.user == user), None)
    if reading is None or not reading.attachment or _suffix(reading) not in FORMS:
        return {}
    # Canvas takes the first two numbers for the ids, and skips a name whose last part begins with "link".
    name = re.sub(r"^(?=\d+$|anon$)", "group", reading.name.replace("_", ""))
    parts = filter(None, (name, reading.user, reading.attachment, f"feedback{_suffix(reading)}"))
    return {"_".join(parts): partial(FORMS[_suffix(reading)], mark)}


CANVAS: System = System(
    "canvas",
    _claims,
    (_export,),
    _feedback,
    "upload it with Re-Upload Submissions on the assignment's page. Each upload adds a comment, so do it once.",
    internal_ids=True,
)
