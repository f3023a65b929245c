"""Blackboard: `Lab 1_nquill_attempt_2026-03-03-14-05-09_hw1.ipynb`, and a `.txt` sidecar for each attempt."""

import html
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from optgrade.files import label
from optgrade.lms.names import grouped, id_key
from optgrade.lms.records import RosterRow, UploadMark
from optgrade.lms.roster import Column, GradeFile, Roster
from optgrade.lms.sheet import ABSENT, Sheet, as_text
from optgrade.lms.system import Claim, Context, Folder, System, sidecar_text
from optgrade.lms.times import read_stamp, unread
from optgrade.model.submissions import Submission

# The word "attempt" and the sidecar's labels may be translated.
FILE = re.compile(r"([^/_]*_[^/]+?)_([^_/]+)_(\d{4}-\d\d-\d\d)-(\d\d-\d\d-\d\d)(?:\.txt|_(.+))", re.S)
NAME_LINE = re.compile(r"[^:\n]+: *(.*) \((.+)\)\s*")
LISTED = re.compile(r"^\t[^:\n]+: *(.+?)\r?$", re.M)
GRADE = re.compile(r"(.*?)\s*\[[^\]\d]*(\d[\d.,]*)?[^\]]*\]\s*\|\d+")
IDENTITY = ("Last Name", "First Name", "Username", "Student ID")
FEEDBACK_MARKER = "Feedback from the autograder"


def _claims(folder: Folder, context: Context) -> Iterator[Claim]:
    matches = ((entry, FILE.fullmatch(entry.name)) for entry in folder.entries)
    attempts = grouped((match.groups()[:4], (entry, match[5] or "")) for entry, match in matches if match)
    sidecars = {key: sidecar_text(entry) for key, own in attempts.items() for entry, file in own if not file}
    people = {}  # by `<title>_<username>`, in which both parts may hold underscores
    for (stem, *_), text in sidecars.items():
        if (line := NAME_LINE.fullmatch(text.partition("\n")[0][:500])) and stem.endswith(f"_{line[2]}"):
            people[stem] = line[1], line[2]
    titles = {stem.removesuffix(user) for stem, (_, user) in people.items()}
    common = os.path.commonprefix([stem for stem, *_ in attempts]).rpartition("_")[0] + "_"  # noqa: RUF071
    for key, own in attempts.items():
        stem, word, day, clock = key
        if word != "attempt" and key not in sidecars:
            continue
        title = next((title for title in titles if stem.startswith(title)), common)
        name, user = people.get(stem, ("", stem.removeprefix(title)))
        stamp = f"{day} {clock.replace('-', ':')}"
        time = read_stamp(stamp, context.zone)
        submitted = time and time.replace(tzinfo=context.zone)
        submission = Submission(
            user, BLACKBOARD.name, name, submitted, notes=unread(stamp, time), label=f"{day}-{clock}"
        )
        # The list of files comes last, so it wins over any imitation in the student's comment.
        originals = {stored: original for original, stored in pairwise(LISTED.findall(sidecars.get(key, "")))}
        for entry, file in own:
            yield Claim(entry, submission, file and (label(originals.get(entry.name, "")).rpartition("/")[2] or file))


def _export(sheet: Sheet) -> Roster | None:
    graded = [(i, match) for i, title in enumerate(sheet.header) if (match := GRADE.fullmatch(title))]
    english = sheet.find("Username") != ABSENT
    if not graded and not (english and sheet.find("Last Access") != ABSENT):
        return None
    if not english and graded[0][0] < 3:
        return None
    identity = [sheet.find(title) if english else i for i, title in enumerate(IDENTITY)]
    family, given, user, number = (i if english or i < graded[0][0] else ABSENT for i in identity)
    titles = {i: IDENTITY[n] if english else sheet.header[i] for n, i in enumerate((family, given, user, number))}
    comment = sheet.find("Feedback to Learner")
    comma = not english and any(re.fullmatch(r"\d+,\d+", line[i]) for line in sheet.lines for i, _ in graded)

    def line(column: Column, row: RosterRow, mark: UploadMark, score: str) -> dict[str, str]:
        cells = {title: as_text(row.cells[i]) for i, title in titles.items() if i != ABSENT}
        handed_in = mark.match.submission.id if mark.match.submission else ""
        lost_zeros = handed_in.isdigit() and id_key(handed_in) == row.ids[0]
        cells[titles[user]] = handed_in if lost_zeros else row.cells[user]
        cells[column.header] = score.replace(".", ",") if comma else score
        if comment != ABSENT and len(graded) == 1:
            by_hand = re.split(f"(?:<p>)?{FEEDBACK_MARKER}", row.cells[comment])[0]
            cells |= {
                "Grading Notes": as_text(row.cells[sheet.find("Grading Notes")]),
                "Notes Format": row.cells[sheet.find("Notes Format")] or "SMART_TEXT",
                "Feedback to Learner": as_text(
                    f"{by_hand}<p>{FEEDBACK_MARKER}</p><pre>{html.escape(mark.text())}</pre>"
                ),
                "Feedback Format": "HTML",
            }
        return cells

    calculated = re.compile(r"\[[^\]]*up to", re.I)
    columns = [Column(i, m[0], m[1], m[2] or "") for i, m in graded if not calculated.search(m[0])]
    advice = "Upload it with Work Offline, or Upload Gradebook in Ultra."
    if comment == ABSENT:
        advice += " For it to carry feedback too, export this one column with its comments."
    students = replace(sheet, lines=[line for line in sheet.lines if line[user]])
    grades = GradeFile(columns, line, advice, quoted=True, encoding="utf-8-sig")
    return Roster(BLACKBOARD.name, students.rows([user, number], [given, family]), grades)


BLACKBOARD: System = System("blackboard", _claims, (_export,))
