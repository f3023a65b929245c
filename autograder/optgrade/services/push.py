"""`optgrade push`: sends ready marks and their feedback to the LMS, and reads them back.

    plan = preview(term, "descent")
    pushed = push(term, "descent", progress, approved=plan)

The LMS is the record of what has arrived. So a request that got no answer, or a push that was killed, is never
simply repeated: the LMS is read again, and only what it lacks is sent.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from msgspec import structs

from optgrade.errors import UserError
from optgrade.lms.api.parallel import in_parallel
from optgrade.lms.api.plan import (
    Case,
    Change,
    Decided,
    LeftOut,
    Plan,
    change,
    decide,
    describe,
    has_feedback,
    has_mark,
    overtaken,
)
from optgrade.lms.api.records import Deduction, NoAnswer, Refused, Sent, Student, Update
from optgrade.services.grade import Progress
from optgrade.services.lms_link import PULLED, Link, linked
from optgrade.services.push_cases import Cases
from optgrade.services.term import Term
from optgrade.services.uploading import remember_uploaded

MOST_ROUNDS = 4
Updates = list[tuple[Case, Update]]


@dataclass
class Pushed:
    plan: Plan
    sent: list[Change] = field(default_factory=list)  # and read back
    failed: list[LeftOut] = field(default_factory=list)


def was_pulled(term: Term, name: str) -> bool:
    return term.book.setting(name, PULLED, int) is not None


def preview(term: Term, name: str, *, reopen: bool = False) -> Plan:
    """Sends nothing. `reopen` allows marks that may open a new attempt."""
    with linked(term, name) as link:
        return describe(link.assignment, _decide(_cases(term, link), None, reopen))


def push(
    term: Term,
    name: str,
    progress: Progress,
    *,
    approved: Plan | None = None,
    reopen: bool = False,
    announce: Callable[[Plan], None] = lambda plan: None,
) -> Pushed:
    """With `approved`, nothing is sent that is not in it. `announce` is told the plan before anything is sent."""
    with linked(term, name) as link:
        cases = _cases(term, link)
        decided = _decide(cases, approved, reopen)
        pushed = Pushed(describe(link.assignment, decided))
        announce(pushed.plan)
        failures = _deliver(term, cases, decided.updates, reopen, progress)
    for case, update in decided.updates:
        if reason := failures.get(case.student.id):
            pushed.failed.append(LeftOut(case.key, case.name, reason))
        else:
            pushed.sent.append(change(case, update))
    return pushed


def _cases(term: Term, link: Link) -> Cases:
    name = link.settings.name
    if link.assignment.refusal:
        raise UserError(f"No mark can be sent to {link.assignment.name!r}: {link.assignment.refusal}.")
    if term.book.setting(name, PULLED, int) != link.assignment.id:
        raise UserError(f"Run `optgrade pull {name}` first, to learn who is who in {link.assignment.name!r}.")
    return Cases(term, link)


def _decide(cases: Cases, approved: Plan | None, reopen: bool) -> Decided:
    assignment = cases.link.assignment
    students = cases.link.client.students(assignment)
    updates = decide(assignment, cases.of(students), reopen=reopen).updates
    cases.check_deadlines([case for case, _ in updates])
    agreed = set(approved.changes) if approved else None
    surprises = {case.key for case, update in updates if agreed is not None and change(case, update) not in agreed}
    surprise = "Something has changed since the preview. Push again."
    now = [replace(case, obstacle=surprise) if case.key in surprises else case for case in cases.of(students)]
    decided = decide(assignment, now, reopen=reopen)
    decided.left_out += cases.strangers
    return decided


def _deliver(term: Term, cases: Cases, updates: Updates, reopen: bool, progress: Progress) -> dict[str, str]:
    """By the student's id in the LMS, returns why theirs did not take, or "" if it did."""
    link = cases.link
    failures = {case.student.id: "The LMS no longer lists them." for case, _ in updates}
    for _ in range(MOST_ROUNDS):
        if not updates:
            break
        errors = _send(term, link, updates, progress)
        now = cases.of(link.client.students(link.assignment))
        sent = {case.student.id: case for case, _ in updates}
        arrived = []
        for case in now:
            id = case.student.id
            if id in sent:
                read_back = replace(sent[id], student=case.student, sent=case.sent)
                failures[id] = _fault(link, read_back, errors.get(id))
                if not failures[id]:
                    arrived.append(read_back)
        _confirm(term, link, arrived)
        unanswered = {_unit(sent[id]) for id, error in errors.items() if isinstance(error, NoAnswer)}
        again = decide(link.assignment, now, reopen=reopen).updates
        updates = [
            (case, update) for case, update in again if failures.get(case.student.id) and _unit(case) in unanswered
        ]
    return failures


def _unit(case: Case) -> str:
    """A group's mark may be sent through one member, so a request for one concerns them all."""
    return f"group {case.student.group_id}" if case.student.group_id else case.student.id


def _send(term: Term, link: Link, updates: Updates, progress: Progress) -> dict[str, UserError]:
    book, name = term.book, link.settings.name
    intents = {}
    with book.transaction():  # stored first: after a kill, these marks must not be taken for somebody else's
        for case, update in updates:
            there = [] if case.student.mark is None else [case.student.mark]
            waived = case.student.attempt_number if update.waive_deduction else case.sent.waived_attempt
            intents[case.student.id] = Sent((*there, update.mark), case.sent.feedback, waived)
            book.set_sent(name, case.student.id, intents[case.student.id])
        remember_uploaded(book, name, {case.key: update.mark for case, update in updates})
    errors: dict[str, UserError] = {}
    with progress(len(updates)) as advance:
        for update, error in in_parallel(partial(_try_to_send, link), [update for _, update in updates]):
            id = update.student.id
            if error:
                errors[id] = error
            else:
                book.set_sent(name, id, structs.replace(intents[id], feedback=update.feedback.digest))
            advance()
    return errors


def _try_to_send(link: Link, update: Update) -> Refused | NoAnswer | None:
    """Neither LMS can make a write depend on what is there, so the student is read once more just before it."""
    try:
        if reason := overtaken(update, _reread(link, update.student)):
            return Refused(reason)
        link.client.send(link.assignment, update)
    except (Refused, NoAnswer) as error:
        return error
    return None


def _reread(link: Link, student: Student) -> Student:
    try:
        return link.client.reread(link.assignment, student)
    except Refused:  # a token may be limited to some calls; what the push read at its start then stands
        return student


def _fault(link: Link, case: Case, error: UserError | None) -> str:
    """Empty if the LMS has what was sent."""
    still_deducts = case.waives and case.student.deduction is not Deduction.NONE
    if has_mark(case) and has_feedback(link.assignment, case) and not still_deducts:
        return ""
    if error:
        return str(error)
    if not has_mark(case):
        there = "no mark" if case.student.mark is None else f"{case.student.mark:g}"
        return f"The LMS has {there}, not {case.mark:g}. Is the grade locked, overridden, or set by a rubric?"
    return "The LMS still deducts for lateness." if still_deducts else "The mark arrived, but not the feedback."


def _confirm(term: Term, link: Link, arrived: list[Case]) -> None:
    """From now on the mark that was there before is no longer ours."""
    with term.book.transaction():
        for case in arrived:
            term.book.set_sent(
                link.settings.name, case.student.id, structs.replace(case.sent, marks=case.sent.marks[-1:])
            )
