"""Reads a gradebook of format 1, which held one assignment, into a term's."""

import sqlite3
from datetime import datetime
from typing import Any

from msgspec import Struct, json, msgpack
from msgspec.structs import replace

from optgrade.gradebook.schema import create_tables
from optgrade.gradebook.store import Assignment, Gradebook
from optgrade.gradebook.submissions import unpack
from optgrade.model.decisions import Decision, Kind
from optgrade.model.marks import Reported
from optgrade.model.policy import Policy
from optgrade.model.results import Result

TABLES = ("settings", "files", "submissions", "results", "adjustments", "reported")
OLD_UPLOADS = "uploads of format 1"  # a setting that stays until the outputs are first written again
OLD_TIMES = "times of format 1"  # those that marks were already given by


class _Adjustment(Struct):
    student: str
    subject: str  # an exercise, "(total)" or "(deadline)"
    who: str
    when: datetime
    why: str
    score: float | None = None
    due: datetime | None = None
    submission: str = ""


def convert(book: Gradebook, old: sqlite3.Connection) -> None:
    """Turns the file itself into the next format."""
    for table in TABLES:
        book.db.execute(f"DROP TABLE {table}")
    create_tables(book.db)
    if assignment_of(old):
        read_into(book, old)


def assignment_of(old: sqlite3.Connection) -> str | None:
    """None if its first command failed, so that it holds nothing."""
    row = old.execute("SELECT value FROM settings WHERE key = 'policy'").fetchone()
    return msgpack.decode(row[0], type=Policy).assignment if row else None


def read_into(book: Gradebook, old: sqlite3.Connection) -> None:
    settings = dict(old.execute("SELECT key, value FROM settings"))

    def setting(key: str, default: Any) -> Any:
        return msgpack.decode(settings[key]) if key in settings else default

    policy = msgpack.decode(settings["policy"], type=Policy)
    name = policy.assignment
    book.db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?)", old.execute("SELECT digest, content FROM files"))
    book.db.executemany(
        "INSERT INTO submissions (assignment, submitter, record, digest, files, modified) VALUES (?, ?, ?, ?, ?, 0)",
        old.execute("SELECT ?, student, handin, digest, files FROM submissions ORDER BY id", [name]),
    )
    numbers = {}
    for number, digest, stamp, packed in old.execute("SELECT id, digest, stamp, result FROM results ORDER BY id"):
        if result := unpack(packed, Result):  # a damaged one is made again
            numbers[number] = book.submissions.add_result(name, digest, stamp, result)
    book.set_assignment(Assignment(policy, setting("stamp", ""), book.submissions.last_result()))
    for (record,) in old.execute("SELECT adjustment FROM adjustments ORDER BY id"):
        book.add_decision(name, _decision(json.decode(record, type=_Adjustment), policy))
    reported = old.execute("SELECT student, result, total FROM reported")
    book.set_reported(name, [Reported(student, total, numbers.get(result)) for student, result, total in reported])
    if roster := setting("roster", None):
        book.add_roster(name, *roster)
    book.add_strays(name, setting("strays", []))
    book.set(name, "column", setting("column", None))
    book.set(name, "times", {student: {work: time} for student, (work, time) in setting("times", {}).items()})
    book.set(name, OLD_TIMES, {student: time for student, (_, time) in setting("times", {}).items()})
    book.set(name, OLD_UPLOADS, setting("uploads", []))


def _decision(old: _Adjustment, policy: Policy) -> Decision:
    decision = Decision(Kind.OVERRIDE, old.student, "", old.who, old.when, old.why, work=old.submission)
    if old.subject == "(deadline)":
        return replace(decision, kind=Kind.EXTENSION, due=old.due, undoes=old.due is None)
    subject = "" if old.subject == "(total)" else old.subject
    out_of = policy.points.get(subject, policy.out_of)
    return replace(decision, subject=subject, score=old.score, out_of=out_of, undoes=old.score is None)
