"""Canvas: `quillnora_LATE_4101_880213_hw1.ipynb`, with the student's id and then the file's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from optgrade.errors import UserError
from optgrade.files import Entry
from optgrade.lms.feedback_forms import FORMS
from optgrade.lms.names import grouped, name_keys, squashed
from optgrade.lms.records import Match, RosterRow, UploadMark
from optgrade.lms.roster import Column, GradeFile, Roster
from optgrade.lms.sheet import ABSENT, Sheet, as_text, read_number
from optgrade.lms.system import Context, Feedback, Folder, LmsFile, System
from optgrade.model.submissions import Submission

ANONYMOUS = re.compile(r"(LATE_|late_)?(anon_[A-Za-z0-9]{5})_(?:(\d+)_|(?=(?:text|link)\.html$))(.+)")
IDS = re.compile(r"(?=_([1-9]\d{0,17})_(?:([1-9]\d{2,17})_|(?=(?:text|link)\.html$))(.+))")
NUMBERED_MODULE = re.compile(r"(\w+)-(?:\d+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.py")
ASSIGNMENT = re.compile(r"(.*?)\s*\(\d+\)")
TOTAL = re.compile(r"(Current|Final|Override) (?=Score|Points|Grade)")
NUMERAL = re.compile(r"\d[\d\W]*(E\+\d+)?", re.I)
PASS_FAIL = ("complete", "incomplete", "pass", "fail")
LARGEST_GROUP = 6


@dataclass(frozen=True)
class _Parts:
    """One way to split a file's name."""

    name: str
    late: bool
    user: str
    attachment: str  # empty for typed text or a link
    file: str

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.file).suffix.lower()


def _split(file_name: str) -> list[_Parts]:
    """The likeliest first. A group's name can end with a number, and a file's can begin with one."""
    if match := ANONYMOUS.fullmatch(file_name):
        return [_Parts("", bool(match[1]), match[2], match[3] or "", match[4])]
    splits = []
    for match in IDS.finditer(file_name):
        before = file_name[: match.start()]
        name = re.sub("_(LATE|late)$", "", before)
        if re.fullmatch(r"[^\s./]*", name):
            splits.append(_Parts(name, name != before, match[1], match[2] or "", match[3]))
    return sorted(splits, key=lambda parts: (not parts.late, len(parts.user) < 3))


def _find_files(folder: Folder, context: Context) -> Iterator[LmsFile]:
    splits = {entry: _split(entry.name) for entry in folder.entries if "/" not in entry.name}
    # A number that follows two different names is a year or a date, not a user.
    names = grouped((parts.user, parts.name) for each in splits.values() for parts in each)
    users = {user for user, seen in names.items() if len(set(seen)) == 1}
    splits = {entry: [parts for parts in each if parts.user in users] for entry, each in splits.items()}
    likeliest = {entry: each[0] for entry, each in splits.items() if each}
    by_user: dict[str, list[Entry]] = grouped((parts.user, entry) for entry, parts in likeliest.items())
    attachments = {parts.attachment for parts in likeliest.values()}
    if len(by_user) > LARGEST_GROUP and len(attachments) == 1 and "" not in attachments:
        return  # only a group shares a file, so this is a date or a course's number
    for user, entries in by_user.items():
        for_feedback = min(entries, key=lambda entry: _preference(likeliest[entry]))
        parts, *other_splits = splits[for_feedback]
        submission = Submission(
            user,
            CANVAS.name,
            parts.name,
            marked_late=parts.late,
            attempt=max(int(likeliest[entry].attachment or 0) for entry in entries),
            label=for_feedback.name,
            readings=tuple(other.user for other in other_splits),
        )
        for entry, name in zip(entries, importable_names([likeliest[each].file for each in entries]), strict=True):
            yield LmsFile(entry, submission, name)


def importable_names(names: Sequence[str]) -> list[str]:
    """Canvas numbers a name that was used before, after which a helper module would not import."""
    restored: list[str] = []
    for name in names:
        numbered = NUMBERED_MODULE.fullmatch(name)
        module = f"{numbered[1]}.py" if numbered and len(names) > 1 else name
        restored.append(name if module in names or module in restored else module)
    return restored


def _preference(parts: _Parts) -> tuple[bool, int]:
    """Of the file that the feedback is to stand in for."""
    return not parts.attachment, [*FORMS, parts.suffix].index(parts.suffix)


def _export(sheet: Sheet) -> Roster | None:
    user, section = sheet.find("ID"), sheet.find("Section")
    sis, login = sheet.find("SIS User ID"), sheet.find("SIS Login ID")
    whole_name = sheet.find("Student")
    names = [whole_name] if whole_name != ABSENT else [sheet.find("LastName"), sheet.find("FirstName")]
    graded = sheet.columns_like(ASSIGNMENT)
    if ABSENT in (user, *names) or (login == ABSENT and (section == ABSENT or not graded)):
        return None
    students = replace(sheet, lines=[line for line in sheet.lines if line[user]])
    rows = [_student(row) for row in students.rows([user, sis, login, sheet.find("Integration ID")], names)]
    # The line of maxima has no id. Its label may be translated.
    no_students = [line for line in sheet.lines if not line[user]]
    maxima = next((line for line in no_students if any(NUMERAL.fullmatch(line[index]) for index in graded)), None)
    columns = []
    for index, title in graded.items():
        points = maxima[index] if maxima else ""
        if not points.startswith("("):  # "(read only)"
            columns.append(Column(index, title[0], title[1], points, _column_refusal(students.column(index))))

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        return {  # Canvas knows these columns by their position
            "Student": as_text(", ".join(row.cells[index] for index in names)),
            "ID": row.cells[user],
            "SIS User ID": as_text(row.cells[sis]),
            "SIS Login ID": as_text(row.cells[login]),
            "Section": as_text(row.cells[section]),
            TOTAL.sub(r"\1-", column.header): score,  # or it would be skipped as a total
        }

    advice = "Upload it with Import in the Gradebook."
    return Roster(CANVAS.name, rows, GradeFile(columns, line, advice, _row_refusal, _is_excuse))


def _student(row: RosterRow) -> RosterRow:
    if not row.ids[0].isdigit():
        raise UserError(f"the ID of {row.name} is {row.ids[0]!r}, which is not a number. Export it again.")
    is_test_student = squashed(row.name) == "studenttest"
    return replace(row, internal_ids=1, account=(CANVAS.name, row.ids[0]), placeholder=is_test_student)


def _column_refusal(cells: list[str]) -> str:
    if any(cell.casefold() in PASS_FAIL for cell in cells):
        return "the column is complete/incomplete, where a number erases the mark. Display its grade as Points."
    return ""


def _is_excuse(cell: str) -> bool:
    return cell.casefold() in ("ex", "excused")


def _row_refusal(column: Column, row: RosterRow) -> str:
    cell = row.cells[column.index].casefold()
    if cell == "n/a":
        return "Canvas shows N/A (not assigned, or still anonymous)"
    if _is_excuse(cell):
        return "they are excused in Canvas"
    return "Canvas has a mark for them that is not in points" if cell and read_number(cell) is None else ""


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    splits = _split(submission.label) if submission.lms == CANVAS.name else []
    row = mark.match.row
    users = [row.ids[0], submission.id] if own_roster and row else [submission.id]
    parts = next((each for user in users for each in splits if each.user == user), None)
    if parts is None or not parts.attachment or parts.suffix not in FORMS:
        return {}
    # Canvas takes the first two numbers for the ids, and skips a name whose last part begins with "link".
    name = re.sub(r"^(?=\d+$|anon$)", "group", parts.name.replace("_", ""))
    file_name = "_".join(filter(None, (name, parts.user, parts.attachment, f"feedback{parts.suffix}")))
    return {file_name: partial(FORMS[parts.suffix], mark)}


def _audience(match: Match, submission: Submission, own_roster: bool) -> object:
    """A comment goes to the whole group, even where each member is graded alone."""
    return submission.lms, _joint_id(submission)


def _joint_id(submission: Submission) -> object:
    """The members' copies of a file have one id."""
    return submission.attempt or submission.id


def _is_group_work(match: Match, submission: Submission) -> bool | None:
    """A group's files bear its name, and not that of the member whose id they have."""
    if not (match.row and match.row.name and submission.name):
        return None
    return squashed(submission.name) not in name_keys(match.row.name)


CANVAS: System = System(
    "canvas",
    _find_files,
    (_export,),
    _feedback,
    "upload it with Re-Upload Submissions on the assignment's page. Each upload adds a comment, so do it once.",
    _audience,
    _is_group_work,
    internal_ids=True,
    joint_id=_joint_id,
    one_mark_per_group=True,
)
