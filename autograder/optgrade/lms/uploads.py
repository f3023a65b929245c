"""The files that carry marks and feedback back to the LMS."""

from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

from optgrade.lms.names import grouped, some
from optgrade.lms.records import UploadMark, Uploads
from optgrade.lms.roster import Column, GradeFile, Roster
from optgrade.lms.sheet import read_number, write_table
from optgrade.lms.system import Feedback, System, write_zip
from optgrade.lms.systems import SYSTEMS


def build_uploads(
    roster: Roster | None,
    marks: Sequence[UploadMark],
    *,
    assignment: str,
    title: str,
    out_of: float,
    column: str | None,
) -> Uploads:
    uploads = Uploads()
    marks = [mark for mark in marks if mark.match.submission or mark.total is not None]
    used = {mark.match.submission.lms for mark in marks if mark.match.submission} | {roster.lms if roster else ""}
    systems = [system for name, system in SYSTEMS.items() if name in used]
    target = roster and roster.column(assignment=assignment, title=title, column=column)
    if roster and roster.grades and target:
        _add_grades(uploads, f"{roster.lms}-grades.csv", roster.grades, target, marks, out_of)
    elif any(system.exports for system in systems):
        uploads.notes.append("For a grade file to upload, pass the LMS's own grade export as --roster.")
    for system in systems:
        _add_feedback(uploads, system, marks, own_roster=roster is not None and roster.lms == system.name)
    return uploads


def _add_grades(
    uploads: Uploads, name: str, form: GradeFile, column: Column, marks: Sequence[UploadMark], out_of: float
) -> None:
    maximum = column.maximum or out_of
    scored, remarks = [], []
    for mark in marks:
        row, student = mark.match.row, mark.match.student
        if row is None:
            remarks.append((f"Left out of {name}, as they are not matched to a student in the roster", student))
        elif row.dropped or not row.cells:
            remarks.append((f"Left out of {name}, as the LMS's latest export does not list them", student))
        elif mark.total is None:  # an empty cell or a 0 would replace a mark given by hand
            remarks.append((f"Left out of {name}, as they have no mark", student))
        elif refusal := form.refusal(column, row):
            remarks.append((f"Left out of {name}, as {refusal}", student))
        else:
            score = round(mark.total * maximum / out_of if out_of else mark.total, 2)
            if form.capped and score > maximum:
                score = maximum
                remarks.append((f"Lowered to {maximum:g} in {name}, as the LMS takes no more", student))
            if read_number(row.cells[column.index]) not in (None, score):
                remarks.append((f"Already marked otherwise in the roster, which {name} would replace", student))
            scored.append((row, mark, f"{score:.2f}".rstrip("0").rstrip(".")))

    def write(file: BinaryIO) -> None:
        lines = (form.line(column, *each) for each in scored)
        write_table(lines, file, quoted=form.quoted, encoding=form.encoding)

    if scored:
        uploads.grade_files[name] = write
        scale = "" if column.maximum else " (the roster gives no maximum to scale to)"
        uploads.notes.append(
            f"{name} has {len(scored)} of the marks for {column.title!r}, out of {maximum:g}{scale}. {form.advice}"
        )
    uploads.notes += [f"{remark}: {some(students)}." for remark, students in grouped(remarks).items()]


def _add_feedback(uploads: Uploads, system: System, marks: Sequence[UploadMark], own_roster: bool) -> None:
    if system.feedback is None:
        return
    name, missed = f"{system.name}-feedback.zip", []
    files: Feedback = {}
    # Where a group gets one file, it is that of the member who handed in.
    for mark in sorted(
        marks, key=lambda mark: bool(mark.match.submission and mark.match.submission.id == mark.match.student)
    ):
        match = mark.match
        if match.submission is None or not (own_roster or match.submission.lms == system.name):
            continue
        own = system.feedback(mark, match.submission, own_roster)
        files |= own
        if not own and match.submission.lms == system.name:
            missed.append(match.student)
    if files:
        uploads.feedback_files[name] = partial(write_zip, files)
        uploads.notes.append(f"{name}: {system.feedback_advice}")
    if missed:
        uploads.notes.append(
            f"Left out of {name}, as the LMS has no place for a file that they could open: {some(missed)}. "
            "Send them their page from feedback/."
        )
