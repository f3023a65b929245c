"""The files that carry marks and feedback back to the LMS."""

from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

from optgrade.lms.names import grouped, listed
from optgrade.lms.records import RosterRow, UploadMark, Uploads
from optgrade.lms.roster import Column, GradeFile, Roster
from optgrade.lms.scores import same_score, scaled
from optgrade.lms.sheet import read_number, write_table
from optgrade.lms.system import Feedback, System, write_zip
from optgrade.lms.systems import SYSTEMS

KEPT = "their mark in the LMS is not one of ours (to replace it, empty its cell in the roster)"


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
    submissions = [mark.match.submission for mark in marks if mark.match.submission]
    pulled = any(mark.match.row and mark.match.row.state.work for mark in marks)
    used = {submission.lms for submission in submissions} | {roster.lms if roster else ""}
    systems = [system for name, system in SYSTEMS.items() if name in used]
    target = roster and roster.column(assignment=assignment, title=title, column=column)
    if pulled:
        uploads.notes.append(f"To send the marks and the feedback, run `optgrade push {assignment}`.")
    if roster and roster.grades and target:
        _add_grades(uploads, f"{roster.lms}-grades.csv", roster.grades, target, marks, out_of)
    elif not pulled and any(system.exports for system in systems):
        uploads.notes.append("For a grade file to upload, pass the LMS's own grade export as --roster.")
    for system in systems:
        _add_feedback(uploads, system, marks, own_roster=roster is not None and roster.lms == system.name)
    return uploads


def _add_grades(
    uploads: Uploads, name: str, form: GradeFile, column: Column, marks: Sequence[UploadMark], out_of: float
) -> None:
    if form.states_maximum and column.maximum is None:
        uploads.notes.append(
            f"There is no {name}: the roster gives no maximum for {column.title!r}, so the marks cannot be scaled. "
            "Give the assignment its points in the LMS, and export the roster again."
        )
        return
    if column.refusal:
        uploads.notes.append(f"There is no {name}: {column.refusal}")
        return
    maximum = column.maximum or out_of
    lines: list[tuple[RosterRow, UploadMark, float]] = []
    remarks = []  # each with the student that it is about
    blocked_groups = set()
    for mark in marks:
        match, row = mark.match, mark.match.row
        if mark.withheld or (match.submission is None and mark.total is None):
            continue
        score = scaled(mark.total or 0, out_of, maximum)
        if form.capped and score > maximum:
            score = maximum
            remarks.append((f"Lowered to {maximum:g} in {name}, as the LMS takes no more", match.label))
        reason, student = _why_left_out(mark, form, column), match.label
        if row and not reason:
            cell = row.cells[column.index]
            there = read_number(cell)
            is_marked = any(map(str.isdigit, cell))  # and not "-" or "Needs Grading"
            if not is_marked or any(same_score(there, ours) for ours in (score, *mark.uploaded)):
                lines.append((row, mark, score))
                continue
            theirs = cell[:20] if there is None else f"{there:g}"
            reason, student = KEPT, f"{student} ({theirs} there, {score:g} here)"
            if match.one_mark_per_group:
                blocked_groups.add(match.submission)
        remarks.append((f"Left out of {name}, as {reason}", student))
    for _, mark, _ in lines:
        if mark.match.submission in blocked_groups:
            remarks.append((f"Left out of {name}, as it would replace another member's mark", mark.match.label))
    lines = [(row, mark, score) for row, mark, score in lines if mark.match.submission not in blocked_groups]

    def write(file: BinaryIO) -> None:
        cells = (form.line(column, row, mark, f"{score:.2f}".rstrip("0").rstrip(".")) for row, mark, score in lines)
        write_table(cells, file, delimiter=form.delimiter, quoted=form.quoted, encoding=form.encoding)

    if lines:
        uploads.grade_files[name] = write
        uploads.scores = {mark.match.student: score for _, mark, score in lines}
        uploads.before = {mark.match.student: read_number(row.cells[column.index]) for row, mark, _ in lines}
        scale = "" if column.maximum else " (the roster gives no maximum to scale to)"
        uploads.notes.append(
            f"{name} has {len(lines)} of the marks for {column.title!r}, out of {maximum:g}{scale}. {form.advice}"
        )
    uploads.notes += [f"{remark}: {listed(students)}." for remark, students in grouped(remarks).items()]


def _why_left_out(mark: UploadMark, form: GradeFile, column: Column) -> str:
    row = mark.match.row
    if row is None:
        return "they are not matched to a student in the roster"
    if row.dropped or not row.cells:
        return "the latest export does not list them"
    if mark.total is None:  # an empty cell or a 0 would replace a mark given by hand
        return "they have no mark"
    if row.state.lms_deducts and mark.personal:
        return "the LMS would charge their lateness again, which `optgrade push` avoids"
    return form.refusal(column, row)


def _add_feedback(uploads: Uploads, system: System, marks: Sequence[UploadMark], own_roster: bool) -> None:
    if system.feedback is None:
        return
    name, missed = f"{system.name}-feedback.zip", []
    files: Feedback = {}
    recipients = []
    for mark in marks:
        submission = mark.match.submission
        if submission and not submission.pulled and (own_roster or submission.lms == system.name):
            recipients.append((system.audience(mark.match, submission, own_roster), (mark, submission)))
    for readers in grouped(recipients).values():
        ready = [(mark, submission) for mark, submission in readers if not mark.withheld]
        if not ready or any(mark.held for mark, _ in readers):
            continue
        mark, submission = ready[0]
        in_group = len(readers) > 1 or system.is_group_work(mark.match, submission)
        if in_group or (in_group is None and mark.personal):
            mark = mark.for_group()
        own = system.feedback(mark, submission, own_roster)
        files |= own
        if not own and submission.lms == system.name:
            missed += [reader.match.label for reader, _ in ready]
    if files:
        uploads.feedback_files[name] = partial(write_zip, files)
        uploads.notes.append(f"{name}: {system.feedback_advice}")
    if missed:
        uploads.notes.append(
            f"Left out of {name}, as the LMS has no place for a file that they could open: {listed(missed)}. "
            "Send them their page from feedback/."
        )
