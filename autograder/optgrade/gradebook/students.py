"""The term's students, and who each of them is in each assignment."""

import difflib
import re
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import json
from msgspec.structs import replace

from optgrade.errors import UserError
from optgrade.model.keys import digest
from optgrade.model.students import Participant, Student

Id = tuple[str, str]  # the LMS that it belongs to, or "" for a login, an email or a file's name; and the id


class Students:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def all(self) -> list[Student]:
        return [Student(*row) for row in self.db.execute("SELECT id, key, name, section FROM students ORDER BY key")]

    def participants(self, assignment: str) -> list[Participant]:
        rows = self.db.execute("SELECT record FROM participants WHERE assignment = ? ORDER BY key", [assignment])
        return [json.decode(record, type=Participant) for (record,) in rows]

    def stamp(self, assignment: str) -> str:
        """Changes when any of the assignment's participants does."""
        query = "SELECT group_concat(record) FROM participants WHERE assignment = ?"
        return digest(self.db.execute(query, [assignment]).fetchone())

    def participant(self, assignment: str, student: int) -> Participant | None:
        query = "SELECT record FROM participants WHERE assignment = ? AND student = ?"
        row = self.db.execute(query, [assignment, student]).fetchone()
        return json.decode(row[0], type=Participant) if row else None

    def sharing(self, assignment: str, participant: Participant) -> list[Participant]:
        """All for whom this participant's work counts: their group, or they alone."""
        query = "SELECT record FROM participants WHERE assignment = ? AND submitter = ? ORDER BY key"
        rows = self.db.execute(query, [assignment, participant.submitter])
        return [json.decode(record, type=Participant) for (record,) in rows] or [participant]

    def matched_assignments(self) -> set[str]:
        return {name for (name,) in self.db.execute("SELECT DISTINCT assignment FROM participants")}

    def known_by(self, id: str) -> tuple[Student, list[Id]] | None:
        """The one student of the term who has this id or key, with all their ids."""
        query = """SELECT id, key, name, section FROM students
                   WHERE key = :id OR id IN (SELECT student FROM student_ids WHERE id = :id)"""
        rows = self.db.execute(query, {"id": id}).fetchall()
        if len(rows) != 1:
            return None
        ids = self.db.execute("SELECT DISTINCT lms, id FROM student_ids WHERE student = ?", [rows[0][0]]).fetchall()
        return Student(*rows[0]), ids

    def recognise(self, assignment: str, ids: Sequence[Sequence[Id]]) -> list[int | None]:
        """The student behind each list of ids, going by the other assignments first. No student is given twice."""
        elsewhere: dict[Id, int] = {}
        here: dict[Id, int] = {}
        for student, lms, id, source in self.db.execute("SELECT * FROM student_ids ORDER BY student DESC"):
            (here if source == assignment else elsewhere)[lms, id] = student
        in_any_case = {(lms, id.casefold()): student for (lms, id), student in elsewhere.items()}
        uses = Counter(id for own in ids for id in own)
        found: list[int | None] = [None] * len(ids)
        taken = set()
        for index, spelling in ((elsewhere, str), (in_any_case, str.casefold), (here, str)):
            for rank in range(max(map(len, ids), default=0)):  # everyone's surest id before anyone's next
                for position, own in enumerate(ids):
                    if found[position] is None and rank < len(own) and uses[own[rank]] == 1:
                        lms, id = own[rank]
                        student = index.get((lms, spelling(id)))
                        if student is not None and student not in taken:
                            found[position] = student
                            taken.add(student)
        return found

    def set_participants(self, assignment: str, participants: Sequence[tuple[Participant, Sequence[Id]]]) -> None:
        """Each comes with the ids that last beyond this assignment. One whose `student` is 0 is a new student."""
        for table in ("participants", "student_ids"):
            self.db.execute(f"DELETE FROM {table} WHERE assignment = ?", [assignment])
        elsewhere = dict(self.db.execute("SELECT student, max(submitter IS NOT NULL) FROM participants GROUP BY 1"))
        staying = elsewhere.keys() | {participant.student for participant, _ in participants}
        students = {student.number: student for student in self.all()}
        gone = students.keys() - staying
        self.db.executemany("DELETE FROM students WHERE id = ?", ([number] for number in gone))
        keys = {student.key for student in students.values() if student.number not in gone}
        for participant, ids in participants:
            known = students.get(participant.student)
            # A student keeps their key from another assignment, unless this is their first work, whose id then serves.
            if known and participant.student in elsewhere and (elsewhere[known.number] or not participant.submitter):
                key = known.key
            else:
                keys.discard(known.key if known else "")
                key = _unused(_lasting_key(participant, ids), keys)
                keys.add(key)
            number = self._store_student(key, participant, known)
            self._store_participant(assignment, replace(participant, student=number), ids)

    def _store_student(self, key: str, participant: Participant, known: Student | None) -> int:
        name, section = participant.name, participant.section
        if known is None:
            query = "INSERT INTO students (key, name, section) VALUES (?, ?, ?)"
            return self.db.execute(query, [key, name, section]).lastrowid or 0
        row = (key, name or known.name, section or known.section)
        if row != (known.key, known.name, known.section):
            self.db.execute("UPDATE students SET key = ?, name = ?, section = ? WHERE id = ?", [*row, known.number])
        return known.number

    def _store_participant(self, assignment: str, participant: Participant, ids: Sequence[Id]) -> None:
        student, record = participant.student, json.encode(participant).decode()
        row = [assignment, student, participant.key, participant.submitter, participant.group, record]
        self.db.execute("INSERT INTO participants VALUES (?, ?, ?, ?, ?, ?)", row)
        self.db.executemany("INSERT INTO student_ids VALUES (?, ?, ?, ?)", ((student, *id, assignment) for id in ids))


def _lasting_key(participant: Participant, ids: Sequence[Id]) -> str:
    lasting = [id for _, id in ids]
    return participant.key if participant.key in lasting or not lasting else lasting[0]


def _unused(key: str, taken: set[str]) -> str:
    candidate, number = key, 1
    while candidate in taken:
        number += 1
        candidate = f"{key} ({number})"
    return candidate


def find(participants: Iterable[Participant], typed: str) -> Participant:
    """By any of their ids in any case, or by a name that is theirs alone, with its parts in any order."""
    by_id, by_name = defaultdict(list), defaultdict(list)
    for participant in participants:
        if typed == participant.key:
            return participant
        for id in {id.casefold() for id in (participant.key, *participant.ids)}:
            by_id[id].append(participant)
        by_name[_name_parts(participant.name)].append(participant)
    by_name.pop((), None)
    fitting = by_id.get(typed.casefold()) or by_name.get(_name_parts(typed), [])
    in_the_same_case = [participant for participant in fitting if typed in participant.ids]
    match in_the_same_case or fitting:
        case [participant]:
            return participant
        case []:
            known = by_id | {named[0].name.casefold(): named for named in by_name.values()}
            close = difflib.get_close_matches(typed.casefold(), known, n=1)
            hint = f"Did you mean {close[0]}?" if close else "Use the `student` column of grades.csv."
            raise UserError(f"There is no student {typed!r} in the gradebook. {hint}")
        case several:
            raise UserError(f"{typed!r} could be {' or '.join(each.key for each in several)}. Use one of these.")


def _name_parts(name: str) -> tuple[str, ...]:
    return tuple(sorted(re.findall(r"[^\s,.'’-]+", unicodedata.normalize("NFKC", name).casefold())))
