"""What staff decide about marks. Each function stores its decisions, and returns them."""

import getpass
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.gradebook.history import withdrawals
from optgrade.gradebook.lateness import deadline
from optgrade.gradebook.marks import Marks
from optgrade.gradebook.rules import NOT_ACCEPTABLE
from optgrade.lms.names import listed
from optgrade.model.decisions import EVERYONE, Decision, Kind, in_force
from optgrade.model.policy import Policy
from optgrade.model.results import Status
from optgrade.model.section import parse_number
from optgrade.model.students import Participant, same_section
from optgrade.services.term import Term

NONE = "none"  # as a score or a date, it takes the decision back
T = TypeVar("T")


@dataclass(frozen=True)
class Signature:
    """Why, and who decided. Without a name it is the user's login."""

    reason: str
    by: str | None = None

    def decide(self, kind: Kind, student: str, subject: str = "", **details: Any) -> Decision:
        if not self.reason.strip():
            raise UserError("Give a --reason: it is kept with the decision, and the student sees it.")
        return Decision(kind, student, subject, self.by or getpass.getuser(), datetime.now(UTC), self.reason, **details)


def record(term: Term, assignment: str, decisions: list[Decision]) -> list[Decision]:
    for decision in decisions:
        term.book.add_decision(assignment, decision)
    return decisions


def override(
    term: Term, assignment: str, student: str, score: str, exercise: str | None, signature: Signature
) -> list[Decision]:
    """Sets the total or one exercise's score. For an exercise that is marked by hand, it marks this answer."""
    marks = Marks(term.book, assignment)
    participant, subject = marks.find(student), exercise or ""
    marking = marks.marking(participant)
    most = _points(marks.policy, subject) if subject else marks.policy.out_of
    value = _unless_none(score, parse_number)
    kind, work = Kind.OVERRIDE, marking.work
    if subject in marks.policy.manual:
        kind, work = Kind.HAND_MARK, marking.answer(subject)
    if value is None:
        set_so_far = [each.subject for each in marking.decisions if each.kind is kind]
        if subject not in set_so_far:
            others = " and ".join(name or "the total" for name in set_so_far)
            theirs = f" They have one of {others}: see --exercise." if others else ""
            raise UserError(f"{participant.key} has no {kind} of {subject or 'the total'} to withdraw.{theirs}")
    elif value > most:
        raise UserError(f"{subject or 'The total'} is out of {most:g}, so {value:g} is too much.")
    elif subject and marking.summary.status is not Status.GRADED:
        raise UserError(f"{participant.key} has no marks by exercise. Leave out --exercise to give a total.")
    details = {"score": value, "out_of": most, "work": work, "undoes": value is None}
    return record(term, assignment, [signature.decide(kind, participant.key, subject, **details)])


def extend(
    term: Term,
    assignment: str,
    students: Sequence[str],
    date: str,
    signature: Signature,
    *,
    sections: Sequence[str] = (),
    unlisted: bool = False,
) -> list[Decision]:
    """A section's extension also covers those who join it later. `unlisted` allows ids that nobody has yet."""
    term.start(assignment)
    marks = Marks(term.book, assignment)
    policy = marks.policy
    due = _unless_none(date, lambda text: parse_date(text, policy.timezone))
    if not students and not sections:
        raise UserError("Name a student before the date, or a --section.")
    decisions = []
    for typed in sections:
        section, member = _find_section(marks, typed)
        _check_later(due, member, policy)
        decisions.append(signature.decide(Kind.EXTENSION, EVERYONE, section, due=due, undoes=due is None))
    for student in students:
        participant = _find(marks, student, unlisted)
        _check_later(due, participant, policy)
        decisions.append(signature.decide(Kind.EXTENSION, participant.key, due=due, undoes=due is None))
    return record(term, assignment, decisions)


def excuse(
    term: Term, assignment: str, students: Sequence[str], signature: Signature, *, undo: bool = False
) -> list[Decision]:
    """An excused student has no mark, and the assignment is left out of their total for the term."""
    term.start(assignment)
    marks = Marks(term.book, assignment)
    decisions = []
    for participant in map(marks.find, students):
        if undo and not any(each.kind is Kind.EXCUSE for each in in_force(marks.decisions(participant))):
            if participant.excused:
                raise UserError(f"{participant.key} is excused in the LMS. Lift it there, then pull or export again.")
            raise UserError(f"{participant.key} has not been excused here, so there is nothing to undo.")
        decisions.append(signature.decide(Kind.EXCUSE, participant.key, undoes=undo))
    return record(term, assignment, decisions)


def award(term: Term, assignment: str, exercise: str, signature: Signature, *, undo: bool = False) -> list[Decision]:
    """Gives an exercise's points to everyone whose work is graded, now or later."""
    _points(term.book.assignment(assignment).policy, exercise)
    awarded = [
        each.subject for each in in_force(term.book.decisions(assignment, [EVERYONE])) if each.kind is Kind.AWARD
    ]
    if undo and exercise not in awarded:
        raise UserError(f"The points of {exercise} have not been awarded, so there is nothing to undo.")
    return record(term, assignment, [signature.decide(Kind.AWARD, EVERYONE, exercise, undoes=undo)])


def accept(
    term: Term, assignment: str, students: Sequence[str], signature: Signature, *, cause: str | None = None
) -> list[Decision]:
    """Releases held marks as they stand: these students', or with none named, all that are held for `cause`."""
    marks = Marks(term.book, assignment)
    chosen = [marks.of(marks.find(student)) for student in students] or marks.all()
    held_for = {hold.cause for mark in chosen for hold in mark.holds}
    causes = f"Marks are held for: {', '.join(sorted(held_for))}." if held_for else "No mark is held."
    if not students and cause not in held_for:
        fault = f"No mark is held for {cause}." if cause else "Name the students, or a --cause."
        raise UserError(f"{fault} {causes}" if held_for else causes)
    decisions = []
    for mark in chosen:
        holds = [hold for hold in mark.holds if cause in (None, hold.cause)]
        acceptable = dict.fromkeys(hold.cause for hold in holds if hold.cause not in NOT_ACCEPTABLE)
        if holds and not acceptable:
            raise UserError(f"The mark of {mark.student} cannot be accepted as it stands. {holds[0].reason}")
        if students and not holds:
            raise UserError(f"The mark of {mark.student} is not held{f' for {cause}' if cause else ''}.")
        details = {"work": mark.work, "score": mark.provisional, "out_of": marks.policy.out_of}
        decisions += [signature.decide(Kind.ACCEPTANCE, mark.student, each, **details) for each in acceptable]
    return record(term, assignment, decisions)


def withdraw(term: Term, assignment: str, student: str, signature: Signature, *, undo: bool = False) -> list[Decision]:
    """Sets aside the submission that counts, so that the one before it does; or a stray file, by its name."""
    marks = Marks(term.book, assignment)
    if undo:
        return record(term, assignment, [_restore(marks, student, signature)])
    if student in term.book.strays(assignment):
        return record(term, assignment, [signature.decide(Kind.WITHDRAWAL, EVERYONE, student)])
    participant = marks.find(student)
    stored = marks.marking(participant).stored
    if stored is None:
        raise UserError(f"{participant.key} has no submission to withdraw.")
    decision = signature.decide(Kind.WITHDRAWAL, stored.submission.id, stored.key, work=stored.digest)
    return record(term, assignment, [decision])


def _restore(marks: Marks, typed: str, signature: Signature) -> Decision:
    withdrawn = sorted(withdrawals(marks.book.decisions(marks.name)), key=lambda decision: decision.when)
    theirs = [each for each in withdrawn if typed == (each.student or each.subject)]
    if not theirs:
        participant = marks.find(typed)
        theirs = [each for each in withdrawn if each.student in (participant.submitter, *participant.ids)]
    if not theirs:
        ids = ", ".join(sorted({each.student or each.subject for each in withdrawn})) or "none"
        raise UserError(f"No submission of {typed} is withdrawn. Those that are: {ids}.")
    return signature.decide(Kind.WITHDRAWAL, theirs[-1].student, theirs[-1].subject, undoes=True)


def _find(marks: Marks, student: str, unlisted: bool) -> Participant:
    try:
        return marks.find(student)
    except UserError as error:
        if unlisted and student.strip():
            return Participant(student.strip())
        raise UserError(f"{error} For someone who has yet to hand in, add --unlisted.") from None


def _find_section(marks: Marks, typed: str) -> tuple[str, Participant]:
    """Its name as the roster spells it, and one of its students."""
    participants = marks.book.students.participants(marks.name)
    member = next((each for each in participants if each.is_in(typed)), None)
    if member is None:
        known = sorted({each.section for each in participants} - {""})
        choices = f"The roster has: {listed(known)}." if known else "Sections come from the roster's Section column."
        raise UserError(f"No student is in section {typed!r}. {choices}")
    # A new extension replaces an earlier one only under the same spelling, and a later roster may have another.
    extended = [each.subject for each in marks.book.decisions(marks.name, [EVERYONE]) if each.kind is Kind.EXTENSION]
    return next(name for name in (*extended, *member.sections) if same_section(name, typed)), member


def _check_later(due: datetime | None, participant: Participant, policy: Policy) -> None:
    usual = deadline(participant, policy, [])
    if usual is None and not policy.due_by_section:
        raise UserError(f"{policy.assignment} has no due date to extend. Give it one in grading.yml.")
    if due and usual and due <= usual:
        raise UserError(f"That is not after the usual deadline of {participant.key}, {policy.local(usual)}.")


def _points(policy: Policy, exercise: str) -> float:
    if exercise not in policy.points:
        raise UserError(f"There is no exercise {exercise!r}. Choose from: {', '.join(policy.points)}.")
    return policy.points[exercise]


def _unless_none(text: str, parse: Callable[[str], T]) -> T | None:
    try:
        return None if text.lower() == NONE else parse(text)
    except ValueError as error:
        raise UserError(f"{error}.") from None
