"""Brightspace: `31877-90412 - Nora Quill - Mar 3, 2026 205 PM/hw1.ipynb`, with an id that no export has."""

import re
from collections.abc import Iterator

from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import EMAILS, Column, GradeFile, Roster, name_columns
from optgrade.lms.sheet import ABSENT, Sheet
from optgrade.lms.system import Claim, Context, Feedback, Folder, System
from optgrade.lms.times import read_wall_time, unread
from optgrade.model.submissions import Submission

FIELD = r"(?:(?! - )[^/])"  # a name may hold " - ", a date does not
FILE = re.compile(
    rf"(?P<label>(?P<user>\d+)-\d+ - (?P<name>[^/]+?) ?- (?P<day>{FIELD}*?\d{{4}}{FIELD}*?)\s"
    r"(?P<hour>\d\d?)(?:[:_.h]| h )?(?P<minute>\d\d)(?P<half>\s?[^\d/-]{0,6}?))(?:/| - )(?P<file>.+)",
    re.S,
)
GRADE = re.compile(r"(.*) Points Grade\s*(?:<(?:.*?Max ?Points:\s*([\d.,]+))?.*>)?", re.I)
END = "End-of-Line Indicator"


def _claims(folder: Folder, context: Context) -> Iterator[Claim]:
    for entry in folder.entries:
        if entry.name == "index.html":
            yield Claim(entry)
        elif match := FILE.fullmatch(entry.name):
            # The colon is put back first: `115 PM` is a quarter past one.
            text = f"{match['day'].replace('_', '/')} {match['hour']}:{match['minute']}{match['half']}"
            time = read_wall_time(text, context.zone)
            notes = unread(text, time)
            submission = Submission(
                match["user"], BRIGHTSPACE.name, match["name"], time, notes=notes, label=match["label"]
            )
            yield Claim(entry, submission, match["file"])


def _export(sheet: Sheet) -> Roster | None:
    keys = {title: i for title in ("OrgDefinedId", "Username") if (i := sheet.find(title)) != ABSENT}
    graded = [(i, match) for i, title in enumerate(sheet.header) if (match := GRADE.fullmatch(title))]
    if not keys or not (graded or sheet.find(END) != ABSENT):
        return None

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        return {title: row.cells[i] for title, i in keys.items()} | {column.header: score, END: "#"}

    return Roster(
        BRIGHTSPACE.name,
        sheet.rows([*keys.values(), sheet.find(*EMAILS)], name_columns(sheet)),
        GradeFile(
            [Column(i, match[0], match[1], match[2] or "") for i, match in graded],
            line,
            "Upload it with Import under Grades. If the item is linked to the assignment, that publishes them.",
        ),
    )


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    return {f"{submission.label}/feedback.html": mark.page} if submission.lms == BRIGHTSPACE.name else {}


BRIGHTSPACE: System = System(
    "brightspace",
    _claims,
    (_export,),
    _feedback,
    "upload it with Add Feedback Files on the assignment's list of submissions.",
    internal_ids=True,
    ids_exported=False,
    partial_attempts=True,
)
