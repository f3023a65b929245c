"""One SQLite file. Submissions, results and staff decisions are only ever added to."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import json, msgpack

from optgrade.errors import UserError
from optgrade.model.results import Adjustment, Result, Status
from optgrade.model.submissions import Submission as Handin

FILE = "gradebook.db"
FORMAT = 1
SCHEMA = """
    CREATE TABLE settings (key TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE files (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE submissions (
        id INTEGER PRIMARY KEY, student TEXT NOT NULL, handin TEXT NOT NULL, digest TEXT NOT NULL, files TEXT);
    CREATE INDEX submissions_by_student ON submissions (student);
    CREATE TABLE results (
        id INTEGER PRIMARY KEY, digest TEXT NOT NULL, stamp TEXT NOT NULL, status TEXT NOT NULL, result BLOB NOT NULL);
    CREATE INDEX results_by_digest ON results (digest);
    CREATE TABLE adjustments (id INTEGER PRIMARY KEY, adjustment TEXT NOT NULL);
    CREATE TABLE reported (student TEXT PRIMARY KEY, result INTEGER, total REAL)
"""
# A report handed in afterwards, or the wrong assignment's download, does not replace a student's code.
NO_CODE = (Status.OTHER_ASSIGNMENT, Status.PDF, Status.HTML, Status.EMPTY, Status.NO_ANSWERS)
T = TypeVar("T")


class Submission(NamedTuple):
    """One of a student's, with its latest result."""

    id: int
    handin: Handin
    digest: str
    kept: bool  # its files are stored; those refused unread are not
    result: int | None
    stamp: str | None
    status: str | None
    passed_over: str | None = None  # the status of a later one, which holds no code

    def needs_grading(self, stamp: str) -> bool:
        return self.kept and (self.stamp != stamp or self.status == Status.GRADER_ERROR)


class Gradebook:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One transaction, which other writers wait for."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def setting(self, key: str, kind: type[T]) -> T | None:
        row = self.db.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
        return msgpack.decode(row[0], type=kind) if row else None

    def set(self, key: str, value: object) -> None:
        self.db.execute("REPLACE INTO settings VALUES (?, ?)", [key, msgpack.encode(value)])

    def submissions(self, student: str | None = None) -> list[Submission]:
        """Each student's that counts: the latest with code in it, or else the latest."""
        counting = []
        for history in self._histories(student):
            counts = next((each for each in history if each.status not in NO_CODE), history[0])
            counting.append(counts if counts is history[0] else counts._replace(passed_over=history[0].status))
        return counting

    def _histories(self, student: str | None) -> Iterator[list[Submission]]:
        """Each student's submissions, the latest first."""
        rows = self.db.execute(
            f"""SELECT s.id, s.handin, s.digest, s.files IS NOT NULL, r.id, r.stamp, r.status FROM submissions s
                LEFT JOIN results r ON r.id = (SELECT max(id) FROM results WHERE digest = s.digest)
                {"" if student is None else "WHERE s.student = :student"} ORDER BY s.student, s.id DESC""",
            {"student": student},
        )
        found = [Submission(row[0], json.decode(row[1], type=Handin), *row[2:]) for row in rows]
        return (list(history) for _, history in groupby(found, lambda each: each.handin.id))

    def add_submission(self, handin: Handin, work: list[tuple[str, bytes]] | Result) -> None:
        """Stores the files, or the refusal to read them, unless this is the student's latest already."""
        if isinstance(work, Result):
            listing, digest = None, _digest(msgpack.encode([handin.id, work]))
        else:
            parts = [(name, _digest(content)) for name, content in work]
            listing = json.encode(parts).decode()
            digest = _digest(listing.encode())
        if [(latest.handin, latest.digest) for latest, *_ in self._histories(handin.id)] == [(handin, digest)]:
            return
        if isinstance(work, Result):
            self.add_result(digest, "", work)
        else:
            for (_, key), (_, content) in zip(parts, work, strict=True):
                if not self.db.execute("SELECT 1 FROM files WHERE digest = ?", [key]).fetchone():
                    self.db.execute("INSERT INTO files VALUES (?, ?)", [key, zlib.compress(content, 1)])
        row = [handin.id, json.encode(handin).decode(), digest, listing]
        self.db.execute("INSERT INTO submissions (student, handin, digest, files) VALUES (?, ?, ?, ?)", row)

    def files(self, submission: Submission) -> list[tuple[str, bytes]]:
        listing = json.decode(self._one("SELECT files FROM submissions WHERE id = ?", submission.id))
        return [
            (name, zlib.decompress(self._one("SELECT content FROM files WHERE digest = ?", key)))
            for name, key in listing
        ]

    def add_result(self, digest: str, stamp: str, result: Result) -> None:
        row = [digest, stamp, result.status.value, zlib.compress(result.encode(), 1)]
        self.db.execute("INSERT INTO results (digest, stamp, status, result) VALUES (?, ?, ?, ?)", row)

    def result(self, number: int) -> Result:
        return msgpack.decode(
            zlib.decompress(self._one("SELECT result FROM results WHERE id = ?", number)), type=Result
        )

    def earlier_mark(self, student: str) -> float | None:
        """The total of the last of this student's results that earned something."""
        query = """SELECT r.id FROM submissions s JOIN results r USING (digest)
                   WHERE s.student = ? AND r.status = ? ORDER BY s.id DESC, r.id DESC"""
        rows = self.db.execute(query, [student, Status.GRADED.value]).fetchall()
        return next(filter(None, (self.result(number).total for (number,) in rows)), None)

    def add_adjustment(self, adjustment: Adjustment) -> None:
        self.db.execute("INSERT INTO adjustments (adjustment) VALUES (?)", [json.encode(adjustment).decode()])

    def adjustments(self) -> list[Adjustment]:
        """Oldest first."""
        return [
            json.decode(row[0], type=Adjustment)
            for row in self.db.execute("SELECT adjustment FROM adjustments ORDER BY id")
        ]

    def reported(self) -> dict[str, tuple[int | None, float | None]]:
        """Each student's result and total as last written out, so that a resumed run still tells what moved."""
        return {student: (result, total) for student, result, total in self.db.execute("SELECT * FROM reported")}

    def set_reported(self, student: str, result: int | None, total: float | None) -> None:
        self.db.execute("REPLACE INTO reported VALUES (?, ?, ?)", [student, result, total])

    def _one(self, query: str, key: object) -> Any:
        return self.db.execute(query, [key]).fetchall()[0][0]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


@contextmanager
def open_gradebook(folder: Path, *, create: bool = False, rehearsal: bool = False) -> Iterator[Gradebook]:
    """With `rehearsal`, a temporary copy: nothing is stored."""
    path = folder / FILE
    if not path.exists() and not create:
        raise UserError(f"There is no gradebook in {folder}. Grade a download first, or name its folder with --out.")
    if not rehearsal:
        folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect("" if rehearsal else path, timeout=600, isolation_level=None)) as db:
        book = Gradebook(db)
        try:
            if rehearsal and path.exists():
                with closing(sqlite3.connect(path, timeout=600)) as original:
                    original.backup(db)
            with book.locked():
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in [*SCHEMA.split(";"), f"PRAGMA user_version = {FORMAT}"]:
                        db.execute(statement)
                elif version != FORMAT:
                    raise UserError(f"{path} has format {version}, and this optgrade reads {FORMAT}. Upgrade optgrade.")
            yield book
        except sqlite3.Error as error:
            raise UserError(
                f"{path}: {error}. What was stored is safe; once that is put right, run this again."
            ) from error
