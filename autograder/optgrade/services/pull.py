"""`optgrade pull`: stores the class and its work as the LMS has them now."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from msgspec import json

from optgrade.errors import UserError
from optgrade.lms.api import identities
from optgrade.lms.api.parallel import in_parallel
from optgrade.lms.api.records import Deduction, Refused, Sent, Student
from optgrade.lms.pulled import PulledRoster, PulledStudent
from optgrade.model.results import Hold
from optgrade.model.submissions import LATENESS
from optgrade.services.grade import Progress
from optgrade.services.lms_link import PULLED, Link, linked, own_deadline
from optgrade.services.pull_work import fetch_work
from optgrade.services.term import Term

WAS_ANONYMOUS = "was anonymous"


@dataclass
class Pulled:
    title: str  # of the assignment in the LMS
    students: int
    marked: int  # how many of them have a mark there
    attempts: int = 0  # that were new
    failures: dict[str, str] = field(default_factory=dict)  # why, by the id of the work that could not be fetched
    notes: list[str] = field(default_factory=list)


def pull(term: Term, name: str, progress: Progress) -> Pulled:
    """Each student's work is stored as it arrives, so a pull can be resumed. Grade afterwards."""
    book = term.book
    with linked(term, name) as link:
        students = link.client.students(link.assignment)
        if not students:
            raise UserError(f"The LMS shows you no students for {link.assignment.name!r}.")
        pulled = Pulled(link.assignment.name, len(students), sum(each.mark is not None for each in students))
        with book.transaction():
            term.start(name)
        pulled.attempts, pulled.failures = fetch_work(term, link, students, progress)
        with_work = [student for student in students if student.attempts]
        deadlines = {student.id: own for student, own in in_parallel(partial(own_deadline, link), with_work)}
    if link.assignment.anonymous:
        book.set(name, WAS_ANONYMOUS, True)
    sent, was_anonymous = book.sent(name, Sent), bool(book.setting(name, WAS_ANONYMOUS, bool))
    rows = [
        _row(link, each, deadlines.get(each.id), sent.get(each.id, Sent()), pulled, was_anonymous) for each in students
    ]
    rows.sort(key=lambda row: row.ids)
    roster = PulledRoster(link.lms, rows, link.assignment.anonymous, link.assignment.one_mark_per_group)
    content = json.encode(roster)
    earlier = [given for assignment, _, given in book.rosters() if assignment == name]
    if not earlier or content != earlier[-1]:
        book.add_roster(name, link.lms, content)
        term.stale.update(book.assignments())
    book.set(name, PULLED, link.assignment.id)
    pulled.notes += _notes(term, link)
    return pulled


def _row(
    link: Link, student: Student, own: datetime | Refused | None, sent: Sent, pulled: Pulled, was_anonymous: bool
) -> PulledStudent:
    assignment, work = link.assignment, identities.work_id(link.lms, link.assignment, student)
    holds, notes = list(student.holds), []
    if isinstance(own, Refused):
        holds.append(Hold(LATENESS, f"Their own deadline is not known: {own} Clear the filters of its grading table."))
        own = assignment.due
    if work in pulled.failures:
        notes.append(f"Their latest work could not be fetched: {pulled.failures[work]} Pull again.")
        holds.append(Hold("download", "This mark is for earlier work."))
    ids = identities.student_ids(link.lms, assignment, student)
    if was_anonymous:  # what was decided under their pseudonym still holds
        ids = tuple(dict.fromkeys([*ids, identities.pseudonym(assignment, student.id)]))
    hidden = assignment.anonymous
    return PulledStudent(
        ids,
        user="" if hidden else student.id,
        name="" if hidden else student.name,
        work=work,
        version=identities.version(student, sent),
        section="" if hidden else student.section,
        group=work if hidden and student.group else student.group,
        due=identities.effective_deadline(assignment, student, own, sent),
        excused=student.excused,
        holds=tuple(holds),
        notes=tuple(notes),
        lms_deducts=student.deduction is not Deduction.NONE,
    )


def _notes(term: Term, link: Link) -> Iterator[str]:
    policy, due = term.book.assignment(link.settings.name).policy, link.assignment.due
    if due and policy.due and abs((due - policy.due).total_seconds()) > 60:
        yield f"The LMS's deadline counts: {policy.local(due)}. grading.yml has {policy.local(policy.due)}."
    if link.assignment.anonymous:
        yield "Marking is anonymous, so students go by pseudonyms. Pull again once the LMS shows their names."
    if link.assignment.refusal:
        yield f"Marks cannot be pushed to it: {link.assignment.refusal}."
