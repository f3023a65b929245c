"""Brightspace: `31877-90412 - Nora Quill - Mar 3, 2026 205 PM/hw1.ipynb`, with an id that no export has."""

import re
from collections.abc import Iterator

from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import EMAILS, Column, GradeFile, Roster, name_columns
from optgrade.lms.sheet import ABSENT, Sheet
from optgrade.lms.system import Context, Feedback, Folder, LmsFile, System
from optgrade.lms.times import doubts_of_time, read_wall_time
from optgrade.model.submissions import Submission

# Sites differ in what they put between the parts, so a name is known by the date that follows it.
FILE = re.compile(
    r"""(?P<label>
        (?P<user>\d+)-\d+\ -\ (?P<name>[^/]+?)
        (?:\ ?-\ | [-_](?=[^\W\d_]+\.?\ \d\d?,?\ \d{4}\ | \d\d?\.?\ [^\W\d_]+\.?,?\ \d{4}\ ))
        (?P<day> (?:(?!-\ )[^/])*? \d{4} (?:(?!-\ )[^/])*? ) \s
        (?P<hour>\d\d?) (?:[:_.h]|\ h\ )? (?P<minute>\d\d)
        (?P<half> \s?[AaPp]\.?\s?[Mm]\.? | \s?[^\d/_-]{0,6}?(?=/|\ -\ ) | )
    ) (?:/|\ -\ |[-_\ ]) (?P<file>.+)""",
    re.S | re.X,
)
GRADE = re.compile(r"(?P<title>.*) Points Grade\s*(?:<(?:.*?Max ?Points:\s*(?P<points>[\d.,]+))?.*>)?", re.I)
END = "End-of-Line Indicator"


def _find_files(folder: Folder, context: Context) -> Iterator[LmsFile]:
    for entry in folder.entries:
        if entry.name == "index.html":
            yield LmsFile(entry)
        elif match := FILE.fullmatch(entry.name):
            # The colon is put back first: `115 PM` is a quarter past one.
            text = f"{match['day'].replace('_', '/')} {match['hour']}:{match['minute']}{match['half']}"
            time = read_wall_time(text, context.zone)
            name = match["name"] if " " in match["name"] else match["name"].replace("_", " ")
            submission = Submission(
                match["user"], BRIGHTSPACE.name, name, time, label=match["label"], holds=doubts_of_time(text, time)
            )
            yield LmsFile(entry, submission, match["file"])


def _export(sheet: Sheet) -> Roster | None:
    keys = {title: sheet.find(title) for title in ("OrgDefinedId", "Username") if sheet.find(title) != ABSENT}
    graded = sheet.columns_like(GRADE)
    if not keys or not (graded or sheet.find(END) != ABSENT):
        return None

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        return {title: row.cells[index] for title, index in keys.items()} | {column.header: score, END: "#"}

    columns = [Column(index, header[0], header["title"], header["points"] or "") for index, header in graded.items()]
    advice = "Upload it with Import under Grades. If the item is linked to the assignment, that publishes them."
    rows = sheet.rows([*keys.values(), sheet.find(*EMAILS)], name_columns(sheet))
    return Roster(BRIGHTSPACE.name, rows, GradeFile(columns, line, advice))


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    return {f"{submission.label}/feedback.html": mark.page} if submission.lms == BRIGHTSPACE.name else {}


BRIGHTSPACE: System = System(
    "brightspace",
    _find_files,
    (_export,),
    _feedback,
    "upload it with Add Feedback Files on the assignment's list of submissions.",
    internal_ids=True,
    ids_exported=False,
    partial_attempts=True,
)
