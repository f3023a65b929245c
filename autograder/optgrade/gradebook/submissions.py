"""Stored submissions, their files and their results."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from msgspec import DecodeError, Raw, Struct, json, msgpack

from optgrade.errors import UserError
from optgrade.model.keys import content_digest, digest
from optgrade.model.results import Hold, Result, Status
from optgrade.model.submissions import Submission
from optkit.records import Outcome
from optkit.text import causes

T = TypeVar("T")
Files = list[tuple[str, bytes]]


class Summary(Struct, frozen=True, omit_defaults=True):
    """What a mark needs of a result. It is far smaller, so a whole term's marks are quick to read."""

    status: Status
    detail: str = ""
    scores: dict[str, float] = {}
    answers: dict[str, str] = {}  # for each exercise that is marked by hand, the digest of the answer
    untouched: bool = False
    only_crashes: bool = False
    holds: tuple[Hold, ...] = ()
    flags: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    mistakes: dict[str, list[str]] = {}  # for each exercise that failed
    earlier_mistakes: dict[str, list[str]] = {}  # all that earlier runs on the same files found in those exercises
    code: str = ""  # its digest

    @property
    def total(self) -> float | None:
        return round(sum(self.scores.values()), 2) if self.status is Status.GRADED else None


class StoredSubmission(Struct, frozen=True):
    """A submission with its latest result."""

    number: int
    submission: Submission
    digest: str  # of its files
    kept: bool  # its files are stored; those refused unread are not
    modified: float  # the time of its newest file, or 0
    result: int | None
    stamp: str | None  # of the checks that made the result
    summary: Summary | None

    @property
    def key(self) -> str:
        """The same whenever this attempt is downloaded."""
        submitted = self.submission.submitted
        return digest(self.digest, submitted and submitted.timestamp(), self.submission.attempt)

    def needs_grading(self, stamp: str) -> bool:
        if self.summary is None or self.summary.status is Status.GRADER_ERROR:
            return self.kept
        return self.kept and self.stamp != stamp


class Submissions:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def histories(self, assignment: str, submitter: str | None = None) -> dict[str, list[StoredSubmission]]:
        """Each submitter's submissions, or one submitter's. The last to be stored comes first."""
        rows = self.db.execute(
            f"""SELECT s.id, s.record, s.digest, s.files IS NOT NULL, s.modified, r.id, r.stamp, r.summary
                FROM submissions s LEFT JOIN results r
                ON r.id = (SELECT max(id) FROM results WHERE assignment = s.assignment AND digest = s.digest)
                WHERE s.assignment = :assignment {"" if submitter is None else "AND s.submitter = :submitter"}
                ORDER BY s.submitter, s.id DESC""",
            {"assignment": assignment, "submitter": submitter},
        )
        histories = defaultdict(list)
        for number, record, files, kept, modified, result, stamp, packed in rows:
            submission, summary = json.decode(record, type=Submission), unpack(packed, Summary)
            stored = StoredSubmission(number, submission, files, bool(kept), modified, result, stamp, summary)
            histories[submission.id].append(stored)
        return dict(histories)

    def exist(self, assignment: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM submissions WHERE assignment = ?", [assignment]).fetchone())

    def add(self, assignment: str, submission: Submission, work: Files | Result, modified: float = 0) -> None:
        """Stores the files, or the refusal to read them, unless this attempt is stored already."""
        history = self.histories(assignment, submission.id).get(submission.id, [])
        if isinstance(work, Result):
            listing, key = None, self._add_refusal(assignment, submission, work, history)
        else:
            listing = json.encode([(name, self._add_file(content)) for name, content in work]).decode()
            key = content_digest(listing.encode())
        # With no time or number, work that comes again after other work may be a new attempt.
        known = history if submission.submitted or submission.attempt else history[:1]
        if not any(stored.submission == submission and stored.digest == key for stored in known):
            self.db.execute(
                "INSERT INTO submissions (assignment, submitter, record, digest, files, modified) VALUES (?,?,?,?,?,?)",
                [assignment, submission.id, json.encode(submission).decode(), key, listing, modified],
            )

    def _add_refusal(self, assignment: str, new: Submission, result: Result, history: list[StoredSubmission]) -> str:
        """Returns what stands for the digest of the files."""
        for stored in history:
            if not stored.kept and stored.summary == summarise(result):
                return stored.digest
        key = digest(new.id, result.status, result.detail)
        self.add_result(assignment, key, "", result)
        return key

    def _add_file(self, content: bytes) -> str:
        key = content_digest(content)
        if not self.db.execute("SELECT 1 FROM files WHERE digest = ?", [key]).fetchone():
            self.db.execute("INSERT INTO files VALUES (?, ?)", [key, zlib.compress(content, 1)])
        return key

    def files(self, stored: StoredSubmission) -> Files:
        (listing,) = self.db.execute("SELECT files FROM submissions WHERE id = ?", [stored.number]).fetchone()
        files = []
        for name, key in json.decode(listing):
            (packed,) = self.db.execute("SELECT content FROM files WHERE digest = ?", [key]).fetchone()
            try:
                files.append((name, zlib.decompress(packed)))
            except zlib.error:
                raise UserError(
                    f"The gradebook's copy of {name}, by {stored.submission.id}, is damaged. "
                    "Restore the gradebook from a backup, or withdraw that submission."
                ) from None
        return files

    def add_result(self, assignment: str, work: str, stamp: str, result: Result) -> int:
        """`work` is the digest of the files. Returns the result's number."""
        summary = summarise(result, self._summaries(assignment, work))
        packed = [zlib.compress(content, 1) for content in (msgpack.encode(summary), result.encode())]
        query = "INSERT INTO results (assignment, digest, stamp, summary, result) VALUES (?, ?, ?, ?, ?)"
        return self.db.execute(query, [assignment, work, stamp, *packed]).lastrowid or 0

    def result(self, number: int | None) -> Result | None:
        row = self.db.execute("SELECT result FROM results WHERE id = ?", [number]).fetchone()
        return unpack(row[0], Result) if row else None

    def newest(self, assignment: str) -> list[int | None]:
        """The numbers of its last submission and its last result."""
        queries = [f"SELECT max(id) FROM {table} WHERE assignment = ?" for table in ("submissions", "results")]
        return [self.db.execute(query, [assignment]).fetchone()[0] for query in queries]

    def last_result(self) -> int:
        return self.db.execute("SELECT max(id) FROM results").fetchone()[0] or 0

    def earlier_total(self, assignment: str, work: str) -> float | None:
        """What these files scored in the last run that gave them a mark."""
        return next((summary.total for summary in self._summaries(assignment, work) if summary.total), None)

    def _summaries(self, assignment: str, work: str) -> list[Summary]:
        """Of every run on these files, the last first."""
        query = "SELECT summary FROM results WHERE assignment = ? AND digest = ? ORDER BY id DESC"
        summaries = [unpack(packed, Summary) for (packed,) in self.db.execute(query, [assignment, work])]
        return [summary for summary in summaries if summary]

    def find_damaged(self, assignment: str) -> None:
        query = """SELECT id, result FROM results
                   WHERE id IN (SELECT max(id) FROM results WHERE assignment = ? GROUP BY digest)"""
        damaged = [number for number, packed in self.db.execute(query, [assignment]) if unpack(packed, Raw) is None]
        for number in damaged:
            self.mark_damaged(number)

    def mark_damaged(self, number: int) -> None:
        """Without its summary a result gives no mark, and is made again."""
        self.db.execute("UPDATE results SET summary = x'' WHERE id = ?", [number])


def unpack(packed: bytes | None, kind: type[T]) -> T | None:
    """None if it is damaged, which zlib's checksum shows."""
    try:
        return msgpack.decode(zlib.decompress(packed or b""), type=kind)
    except (zlib.error, DecodeError, TypeError):
        return None


def summarise(result: Result, earlier: Sequence[Summary] = ()) -> Summary:
    attempted = [exercise for exercise in result.exercises if exercise.outcome is not Outcome.NOT_ATTEMPTED]
    failures = [check.failure for exercise in attempted for check in exercise.failed_checks]
    written = any(answer.text or answer.images for answer in result.written)
    mistakes = {exercise.name: causes(exercise) for exercise in attempted if exercise.outcome is Outcome.FAILED}
    earlier_mistakes = {
        name: sorted({cause for summary in earlier for cause in summary.mistakes.get(name, ())}) for name in mistakes
    }
    return Summary(
        status=result.status,
        detail=result.detail,
        scores={exercise.name: float(exercise.score) for exercise in result.exercises},
        answers={answer.exercise: digest(answer.text, answer.output, answer.images) for answer in result.written},
        untouched=result.status is Status.GRADED and not attempted and not written,
        only_crashes=bool(failures) and all(failure and failure.where for failure in failures),
        holds=result.holds,
        flags=result.flags,
        repairs=result.repairs,
        mistakes=mistakes,
        earlier_mistakes=earlier_mistakes if earlier else {},
        code=digest(result.code) if result.code else "",
    )
