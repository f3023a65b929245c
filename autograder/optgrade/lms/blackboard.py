"""Blackboard: `Lab 1_nquill_attempt_2026-03-03-14-05-09_hw1.ipynb`, and a `.txt` sidecar for each attempt."""

import html
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from optgrade.files import Entry, label
from optgrade.lms.names import id_key
from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import Column, GradeFile, Roster
from optgrade.lms.sheet import ABSENT, Sheet, as_text
from optgrade.lms.system import Context, Folder, LmsFile, System, sidecar_text
from optgrade.lms.times import doubts_of_time, read_stamp
from optgrade.model.submissions import Submission

# The word "attempt" and the sidecar's labels may be translated.
FILE = re.compile(r"([^/_]*_[^/]+?)_([^_/]+)_(\d{4}-\d\d-\d\d)-(\d\d-\d\d-\d\d)(?:\.txt|_(.+))", re.S)
NAME_LINE = re.compile(r"[^:\n]+: *(?P<name>.*) \((?P<user>.+)\)\s*")
LISTED = re.compile(r"^\t[^:\n]+: *(.+?)\r?$", re.M)
GRADE = re.compile(r"(?P<title>.*?)\s*\[[^\]\d]*(?P<points>\d[\d.,]*)?[^\]]*\]\s*\|\d+")
CALCULATED = re.compile(r"\[[^\]]*up to", re.I)
IDENTITY = ("Last Name", "First Name", "Username", "Student ID")
FEEDBACK_MARKER = "Feedback from the autograder"


class _Attempt(NamedTuple):
    stem: str  # `<title>_<username>`, in which both parts may hold underscores
    word: str
    day: str
    clock: str


def _find_files(folder: Folder, context: Context) -> Iterator[LmsFile]:
    attempts: dict[_Attempt, list[tuple[Entry, str]]] = {}
    sidecars: dict[_Attempt, str] = {}
    for entry in folder.entries:
        if match := FILE.fullmatch(entry.name):
            attempt, file = _Attempt(*match.groups()[:4]), match[5] or ""
            attempts.setdefault(attempt, []).append((entry, file))
            if not file:
                sidecars[attempt] = sidecar_text(entry)
    people = _people(sidecars)
    titles = {stem.removesuffix(user) for stem, (_, user) in people.items()}
    common_title = os.path.commonprefix([attempt.stem for attempt in attempts]).rpartition("_")[0] + "_"  # noqa: RUF071
    for attempt, files in attempts.items():
        if attempt.word != "attempt" and attempt not in sidecars:
            continue
        title = next((title for title in titles if attempt.stem.startswith(title)), common_title)
        name, user = people.get(attempt.stem, ("", attempt.stem.removeprefix(title)))
        submission = _submission(attempt, name, user, context)
        # The list of files comes last, so it wins over any imitation in the student's comment.
        originals = {stored: original for original, stored in pairwise(LISTED.findall(sidecars.get(attempt, "")))}
        for entry, file in files:
            original = label(originals.get(entry.name, "")).rpartition("/")[2]
            yield LmsFile(entry, submission, (original or file) if file else "")


def _people(sidecars: dict[_Attempt, str]) -> dict[str, tuple[str, str]]:
    """The name and the username behind each stem."""
    people = {}
    for attempt, text in sidecars.items():
        line = NAME_LINE.fullmatch(text.partition("\n")[0][:500])
        if line and attempt.stem.endswith(f"_{line['user']}"):
            people[attempt.stem] = line["name"], line["user"]
    return people


def _submission(attempt: _Attempt, name: str, user: str, context: Context) -> Submission:
    stamp = f"{attempt.day} {attempt.clock.replace('-', ':')}"
    time = read_stamp(stamp, context.zone)
    submitted = time and time.replace(tzinfo=context.zone)
    return Submission(
        user,
        BLACKBOARD.name,
        name,
        submitted,
        label=f"{attempt.day}-{attempt.clock}",
        holds=doubts_of_time(stamp, time),
    )


def _export(sheet: Sheet) -> Roster | None:
    graded = sheet.columns_like(GRADE)
    english = sheet.find("Username") != ABSENT
    if english and (graded or sheet.find("Last Access") != ABSENT):
        identity = [sheet.find(title) for title in IDENTITY]
    elif graded and min(graded) >= 3:  # translated, so they are found by their place
        identity = [index if index < min(graded) else ABSENT for index in range(len(IDENTITY))]
    else:
        return None
    family, given, user, number = identity
    titles = dict(zip(identity, IDENTITY if english else [sheet.header[index] for index in identity], strict=True))
    takes_comments = sheet.find("Feedback to Learner") != ABSENT
    marks = [cell for index in graded for cell in sheet.column(index)]
    decimal_comma = not english and any(re.fullmatch(r"\d+,\d+", cell) for cell in marks)

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        cells = {title: as_text(row.cells[index]) for index, title in titles.items() if index != ABSENT}
        handed_in = mark.match.submission.id if mark.match.submission else ""
        lost_zeros = handed_in.isdigit() and id_key(handed_in) == row.ids[0]
        cells[titles[user]] = handed_in if lost_zeros else row.cells[user]
        cells[column.header] = score.replace(".", ",") if decimal_comma else score
        if takes_comments and len(graded) == 1:
            cells |= _comment_cells(sheet, row, mark)
        return cells

    columns = [
        Column(index, header[0], header["title"], header["points"] or "")
        for index, header in graded.items()
        if not CALCULATED.search(header[0])
    ]
    advice = "Upload it with Work Offline, or Upload Gradebook in Ultra."
    if not takes_comments:
        advice += " For it to carry feedback too, export this one column with its comments."
    students = replace(sheet, lines=[line for line in sheet.lines if line[user]])
    grades = GradeFile(columns, line, advice, quoted=True, encoding="utf-8-sig")
    return Roster(BLACKBOARD.name, students.rows([user, number], [given, family]), grades)


def _comment_cells(sheet: Sheet, row: RosterRow, mark: UploadMark) -> dict[str, str]:
    """Our feedback follows what staff wrote, and takes the place of our last."""
    by_staff = re.split(f"(?:<p>)?{FEEDBACK_MARKER}", row.cells[sheet.find("Feedback to Learner")])[0]
    return {
        "Grading Notes": as_text(row.cells[sheet.find("Grading Notes")]),
        "Notes Format": row.cells[sheet.find("Notes Format")] or "SMART_TEXT",
        "Feedback to Learner": as_text(f"{by_staff}<p>{FEEDBACK_MARKER}</p><pre>{html.escape(mark.text())}</pre>"),
        "Feedback Format": "HTML",
    }


BLACKBOARD: System = System("blackboard", _find_files, (_export,))
