"""Moodle: `Nora Quill_52817_assignsubmission_file/hw1.ipynb`, with an id that only its worksheet repeats."""

import re
from collections.abc import Iterator

from optgrade.lms.moodle_exports import read_gradebook, read_worksheet
from optgrade.lms.names import squashed, words
from optgrade.lms.records import Match, RosterRow, UploadMark
from optgrade.lms.system import Context, Feedback, Folder, LmsFile, System
from optgrade.model.submissions import Submission

# The number is a participant's or a group's. Students in no group share a folder without one.
FILE = re.compile(r"([^/]*?)(?:_(\d+))?_assignsubmission_[a-z0-9]+(?:_?/|_)(.+)", re.S)
ESCAPE = re.compile(r"amp;|lt;|gt;|quot;|#0?39;")  # the group R&D is escaped for HTML, and then loses its "&"


def _find_files(folder: Folder, context: Context) -> Iterator[LmsFile]:
    for entry in folder.entries:
        if match := FILE.fullmatch(entry.name):
            name, number, file = match.groups()
            yield LmsFile(entry, Submission(number or name, MOODLE.name, ESCAPE.sub("", name), label=name), file)


def _same_student(submission: Submission, row: RosterRow) -> bool:
    """A group's number can equal a participant's, so the name, or the word that hides it, must fit too."""
    label = squashed(submission.name)
    hidden_name = squashed(row.ids[1]).removesuffix(row.ids[0]) if row.internal_ids > 1 else None
    return _bears_name(submission, row) or label == hidden_name


def _bears_name(submission: Submission, row: RosterRow) -> bool:
    return bool(row.name) and all(word in squashed(submission.name) for word in words(row.name))


def _feedback_number(match: Match, submission: Submission, own_roster: bool) -> str:
    """The number by which Moodle finds the recipient; empty if there is none.

    In a group assignment it is the group's, which only the download has. A participant's would be taken for
    that of another group.
    """
    if submission.lms == MOODLE.name:
        return submission.id if submission.id.isdigit() else ""
    row = match.row
    return row.ids[0] if own_roster and row and row.internal_ids and not row.group else ""


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    number = _feedback_number(mark.match, submission, own_roster)
    name = submission.label if submission.lms == MOODLE.name else mark.match.name
    name = re.sub(r"[_/\\]", " ", name).lstrip(".~ ") or "Participant"
    return {f"{name}_{number}_assignsubmission_file_/feedback.html": mark.page} if number else {}


def _audience(match: Match, submission: Submission, own_roster: bool) -> object:
    return _feedback_number(match, submission, own_roster) or (submission.id,)


def _is_group_work(match: Match, submission: Submission) -> bool | None:
    row = match.row
    if row is None:
        return None
    if row.group and squashed(row.group) == squashed(submission.name):
        return True
    return False if submission.lms != MOODLE.name or _same_student(submission, row) else None


MOODLE: System = System(
    "moodle",
    _find_files,
    (read_worksheet, read_gradebook),
    _feedback,
    "upload it after the marks, with Upload multiple feedback files in a zip.",
    _audience,
    _is_group_work,
    internal_ids=True,
    ids_last=False,
    same_student=_same_student,
)
