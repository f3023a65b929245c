"""Moodle: `Nora Quill_52817_assignsubmission_file/hw1.ipynb`, with an id that only its worksheet repeats."""

import re
from collections.abc import Iterator
from dataclasses import replace

from optgrade.errors import UserError
from optgrade.lms.names import squashed, words
from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import EMAILS, IDS, Column, GradeFile, Roster, class_list
from optgrade.lms.sheet import ABSENT, Sheet, as_text, read_number
from optgrade.lms.system import Claim, Context, Feedback, Folder, System
from optgrade.model.submissions import Submission

# The number is a participant's or a group's. Students in no group share a folder without one.
FILE = re.compile(r"([^/]*?)(?:_(\d+))?_assignsubmission_[a-z0-9]+(?:_?/|_)(.+)", re.S)
PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)")
MODIFIED = re.compile(r"(.+?)\s*[(（]\D+[)）]")
STATUS = re.compile(r"stat(us|ut|o)|estado|tila|статус|状态|ステータス")
WARNINGS = {
    "draft|entwurf": "Moodle shows this as a draft that was never submitted.",
    "extension granted|verlänger": "Moodle shows an extension. It counts only once `optgrade extend` records it.",
}
ENGLISH = {squashed(title): title for title in ("Identifier", "Full name", "Grade", "Last modified (grade)")}


def _claims(folder: Folder, context: Context) -> Iterator[Claim]:
    for entry in folder.entries:
        if match := FILE.fullmatch(entry.name):
            name, number, file = match.groups()
            yield Claim(entry, Submission(number or name, MOODLE.name, name, label=name), file)


def _worksheet(sheet: Sheet) -> Roster | None:
    """Its headers are translated, so a column whose English one is missing is found by its place."""
    who = max(sheet.find("Identifier"), 0)
    lines = [line for line in sheet.lines if PARTICIPANT.fullmatch(line[who])]
    times = [i for i, title in enumerate(sheet.header) if MODIFIED.fullmatch(title)][-2:]
    times = [i for i in times if all(re.search(r"^-?$|\d[:.h ]+\d\d", line[i]) for line in lines)]
    submitted, graded = sheet.find("Last modified (submission)"), sheet.find("Last modified (grade)")
    if graded == ABSENT and len(times) == 2:
        submitted, graded = times
    if graded == ABSENT or len(lines) * 2 <= len(sheet.lines):
        return None
    maximum = sheet.find("Maximum grade")
    if maximum == ABSENT:
        same = [i for i in range(2, submitted) if len({line[i] for line in lines}) == 1]
        maximum = next((i for i in reversed(same) if read_number(lines[0][i])), ABSENT)
    if not (points := next((line[maximum] for line in lines if line[maximum]), "")):
        raise UserError("it gives no maximum grade. Set the assignment's grade type to Point in Moodle.")
    grade = sheet.find("Grade") if sheet.find("Grade") != ABSENT else maximum - 1
    status = next((i for i, title in enumerate(sheet.header) if STATUS.fullmatch(squashed(title))), ABSENT)
    name = sheet.find("Full name")
    if name == ABSENT and status != 1 and grade > 2:  # an anonymous sheet has no names
        name = 1
    emails = [i for i in range(grade) if any("@" in line[i] for line in lines)]
    ids = [who, *(sheet.find(title) for title in (*IDS, *EMAILS)), *emails]
    changeable = sheet.find("Grade can be changed", "Bewertung kann geändert werden")

    def student(row: RosterRow) -> RosterRow:
        return replace(
            row,
            ids=(re.sub(r"\D", "", row.ids[0]), *row.ids),
            submitted=row.cells[submitted].strip("-"),
            notes=tuple(note for sign, note in WARNINGS.items() if re.search(sign, row.cells[status], re.I)),
        )

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        # Without the column of comments Moodle leaves them as they are; an empty cell would erase one.
        cells = {who: row.cells[who], name: as_text(row.name), grade: score, graded: row.cells[graded] or "-"}
        titles = {i: ENGLISH.get(squashed(sheet.header[i]), sheet.header[i]) for i in cells if i != ABSENT}
        return {title: cells[i] for i, title in titles.items()}

    def refusal(column: Column, row: RosterRow) -> str:
        return "Moodle has locked the grade" if squashed(row.cells[changeable]) in ("no", "nein") else ""

    return Roster(
        MOODLE.name,
        [student(row) for row in replace(sheet, lines=lines).rows(ids, [name])],
        GradeFile(
            [Column(grade, sheet.header[grade], sheet.header[grade], points)],
            line,
            "Upload it first, with Upload grading worksheet. If Moodle already has marks or feedback, tick "
            "the box that allows updating records modified more recently.",
            refusal,
            capped=True,
        ),
    )


def _gradebook(sheet: Sheet) -> Roster | None:
    """The course's export, for sites that have the worksheet turned off. It has no participant ids."""
    keys = [i for title in ("Email address", "ID number", "Username") if (i := sheet.find(title)) != ABSENT]
    if not keys or sheet.find("Last downloaded from this course") == ABSENT or not (roster := class_list(sheet)):
        return None
    items = [(i, re.fullmatch(r"Assignment: (.*) \(Real\)", title, re.I)) for i, title in enumerate(sheet.header)]
    grades = GradeFile(
        [Column(i, match[0], match[1], "") for i, match in items if match],
        lambda column, row, mark, score: {sheet.header[keys[0]]: row.cells[keys[0]], column.header: score},
        "Upload it with Import in the course's gradebook, mapping its two columns by hand.",
        lambda column, row: "" if row.cells[keys[0]] else f"they have no {sheet.header[keys[0]]}",
    )
    return Roster("moodle-gradebook", roster.rows, grades)


def _confirms(submission: Submission, row: RosterRow) -> bool:
    """A group's number can equal a participant's, so the name, or the word that hides it, must fit too."""
    label = squashed(submission.name)
    named = bool(row.name) and all(word in label for word in words(row.name))
    return named or label == squashed(row.ids[1]).removesuffix(row.ids[0])


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    row = mark.match.row
    number = (row.ids[0] if row else "") if own_roster else submission.id
    own_work = own_roster or not row or not row.group or squashed(row.group) != squashed(submission.name)
    if not (number.isdigit() and own_work):
        return {}
    name = re.sub(r"[_/\\]", " ", mark.match.name).lstrip(".~ ") or "Participant"
    return {f"{name}_{number}_assignsubmission_file_/feedback.html": mark.page}


MOODLE: System = System(
    "moodle",
    _claims,
    (_worksheet, _gradebook),
    _feedback,
    "upload it after the marks, with Upload multiple feedback files in a zip. "
    "For group work it is right only if --roster is the grading worksheet.",
    internal_ids=True,
    ids_last=False,
    confirms=_confirms,
)
