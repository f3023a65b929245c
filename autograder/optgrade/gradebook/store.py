"""A term's gradebook: its assignments, rosters and decisions, and what was reported."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from msgspec import Struct, json, msgpack

from optgrade.errors import UserError
from optgrade.gradebook.students import Students
from optgrade.gradebook.submissions import Submissions
from optgrade.model.decisions import Decision
from optgrade.model.marks import Reported
from optgrade.model.policy import Policy

TERM = ""  # in place of an assignment, for a setting of the whole term
UNWRITTEN = "unwritten"
T = TypeVar("T")


class Assignment(Struct, frozen=True):
    policy: Policy
    stamp: str = ""  # of the checks in force; "" before the first grading
    regrade_from: int = 0  # the last result that was made before they came into force
    timed: bool = False  # some of its submissions have a time
    unknown_sections: tuple[str, ...] = ()  # those with a deadline of their own, but no student


class Gradebook:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.students = Students(db)
        self.submissions = Submissions(db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """Stores the transaction so far. Inside the block others may write, and each statement is stored at once."""
        self.db.commit()
        yield
        self.db.execute("BEGIN IMMEDIATE")

    def setting(self, assignment: str, key: str, kind: type[T]) -> T | None:
        query = "SELECT value FROM settings WHERE assignment = ? AND key = ?"
        row = self.db.execute(query, [assignment, key]).fetchone()
        return msgpack.decode(row[0], type=kind) if row else None

    def set(self, assignment: str, key: str, value: object) -> None:
        """None takes the setting away."""
        self.db.execute("DELETE FROM settings WHERE assignment = ? AND key = ?", [assignment, key])
        if value is not None:
            self.db.execute("INSERT INTO settings VALUES (?, ?, ?)", [assignment, key, msgpack.encode(value)])

    def unwritten(self) -> list[str]:
        """The assignments with changes that were stored without writing the files, as the marking desk does."""
        return [name for (name,) in self.db.execute("SELECT assignment FROM settings WHERE key = ?", [UNWRITTEN])]

    def assignments(self) -> dict[str, Assignment]:
        """In the order of their deadlines."""
        found = [
            json.decode(record, type=Assignment) for (record,) in self.db.execute("SELECT record FROM assignments")
        ]
        found.sort(key=lambda each: (_deadline(each.policy), each.policy.assignment))
        return {assignment.policy.assignment: assignment for assignment in found}

    def assignment(self, name: str) -> Assignment:
        row = self.db.execute("SELECT record FROM assignments WHERE name = ?", [name]).fetchone()
        if row is None:
            raise UserError(f"Nothing of {name} has been graded into this gradebook yet. Run `optgrade grade` first.")
        return json.decode(row[0], type=Assignment)

    def set_assignment(self, assignment: Assignment) -> None:
        self.db.execute("REPLACE INTO assignments VALUES (?, ?)", [assignment.policy.assignment, _json(assignment)])

    def add_roster(self, assignment: str, name: str, content: bytes) -> None:
        """Unless it is the one that was given last."""
        latest = self.db.execute("SELECT assignment, content FROM rosters ORDER BY id DESC LIMIT 1").fetchone()
        if latest != (assignment, content):
            query = "INSERT INTO rosters (assignment, name, content) VALUES (?, ?, ?)"
            self.db.execute(query, [assignment, name, content])

    def rosters(self) -> list[tuple[str, str, bytes]]:
        """Each with the assignment that it was given for, and its file's name. Oldest first."""
        return self.db.execute("SELECT assignment, name, content FROM rosters ORDER BY id").fetchall()

    def add_strays(self, assignment: str, names: Iterable[str]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO strays VALUES (?, ?)", ((assignment, name) for name in names))

    def strays(self, assignment: str) -> list[str]:
        """The files of its downloads that belong to no student."""
        query = "SELECT name FROM strays WHERE assignment = ? ORDER BY name"
        return [name for (name,) in self.db.execute(query, [assignment])]

    def add_decision(self, assignment: str, decision: Decision) -> None:
        query = "INSERT INTO decisions (assignment, student, record) VALUES (?, ?, ?)"
        self.db.execute(query, [assignment, decision.student, _json(decision)])

    def decisions(self, assignment: str, ids: Collection[str] | None = None) -> list[Decision]:
        """All of them, or those for these ids. Oldest first."""
        only = "" if ids is None else f"AND student IN ({', '.join('?' * len(ids))})"
        query = f"SELECT record FROM decisions WHERE assignment = ? {only} ORDER BY id"
        return [json.decode(record, type=Decision) for (record,) in self.db.execute(query, [assignment, *(ids or ())])]

    def decided_ids(self, assignment: str) -> frozenset[str]:
        query = "SELECT DISTINCT student FROM decisions WHERE assignment = ?"
        return frozenset(id for (id,) in self.db.execute(query, [assignment]))

    def last_decision(self) -> int:
        """Decisions are numbered through the term, so this tells whether there are new ones."""
        return self.db.execute("SELECT max(id) FROM decisions").fetchone()[0] or 0

    def decisions_after(self, number: int, assignments: Collection[str]) -> list[tuple[str, Decision]]:
        """Each with its assignment."""
        rows = self.db.execute("SELECT assignment, record FROM decisions WHERE id > ? ORDER BY id", [number])
        return [(name, json.decode(record, type=Decision)) for name, record in rows if name in assignments]

    def reported(self, assignment: str) -> dict[str, Reported]:
        rows = self.db.execute("SELECT key, record FROM reported WHERE assignment = ?", [assignment])
        return {key: json.decode(record, type=Reported) for key, record in rows}

    def set_reported(self, assignment: str, marks: Iterable[Reported]) -> None:
        self.db.execute("DELETE FROM reported WHERE assignment = ?", [assignment])
        self.db.executemany("INSERT INTO reported VALUES (?, ?, ?)", ((assignment, m.key, _json(m)) for m in marks))

    def sent(self, assignment: str, kind: type[T]) -> dict[str, T]:
        """What was last sent to the LMS, by the student's id there."""
        rows = self.db.execute("SELECT lms_id, record FROM sent WHERE assignment = ?", [assignment])
        return {lms_id: json.decode(record, type=kind) for lms_id, record in rows}

    def set_sent(self, assignment: str, lms_id: str, record: object) -> None:
        self.db.execute("REPLACE INTO sent VALUES (?, ?, ?)", [assignment, lms_id, _json(record)])


def _deadline(policy: Policy) -> float:
    due = policy.due or min(policy.due_by_section.values(), default=None)
    return due.timestamp() if due else float("inf")


def _json(record: object) -> str:
    return json.encode(record).decode()
