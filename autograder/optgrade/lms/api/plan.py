"""Decides what a push sends, given our marks and what the LMS has now. Nothing here reads or writes anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from msgspec import Struct

from optgrade.lms.api.records import Assignment, Deduction, Feedback, Sent, Student, Update
from optgrade.lms.names import grouped
from optgrade.lms.scores import same_score

STALE = "Their work, deadline or group has changed in the LMS. Run `optgrade pull` first."


class Change(Struct, frozen=True):
    student: str  # as in grades.csv
    name: str
    before: float | None  # on the LMS's scale
    after: float
    visible: bool  # they see it at once
    feedback: str  # its digest


class LeftOut(Struct, frozen=True):
    student: str
    name: str
    reason: str


class Plan(Struct, frozen=True):
    """What a push would do."""

    title: str  # of the assignment in the LMS
    maximum: float
    changes: list[Change]
    left_out: list[LeftOut]
    unchanged: int
    notices: list[str]  # who will see what when, and whatever else to know before agreeing


@dataclass(frozen=True)
class Case:
    """One student, here and there."""

    key: str
    name: str
    student: Student
    sent: Sent
    mark: float | None = None  # on the LMS's scale; None if there is nothing to send
    out_of: float = 0  # our own scale, which `override` takes
    feedback: Feedback | None = None
    waives: bool = False  # grading.yml has dealt with their lateness, so the LMS must not
    uploaded: Sequence[float] = ()  # in grade files
    obstacle: str = ""  # why nothing may be sent


@dataclass
class Decided:
    updates: list[tuple[Case, Update]] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    unchanged: int = 0


def decide(assignment: Assignment, cases: Sequence[Case], *, reopen: bool) -> Decided:
    cases = [replace(case, obstacle=case.obstacle or _obstacle(assignment, case, reopen)) for case in cases]
    decided = Decided()
    for together in grouped((_marked_with(assignment, case), case) for case in cases).values():
        agreed = all(not case.obstacle and same_score(case.mark, together[0].mark) for case in together)
        mark_is_due = any(map(_needs_mark, together))
        for case in together:
            if case.obstacle:
                decided.left_out.append(LeftOut(case.key, case.name, case.obstacle))
            elif case.mark is None or case.feedback is None:
                continue
            elif _is_current(assignment, case):
                decided.unchanged += 1
            elif not agreed and _needs_mark(case):
                reason = "Their mark would go to the whole group, and another member's is not ready or not the same."
                decided.left_out.append(LeftOut(case.key, case.name, reason))
            else:
                send_mark = case.waives or (mark_is_due and _needs_mark(case))
                mark_is_due = mark_is_due and not send_mark
                decided.updates.append((case, Update(case.student, case.mark, case.feedback, send_mark, case.waives)))
    return decided


def _marked_with(assignment: Assignment, case: Case) -> tuple[str, str]:
    student = case.student
    if assignment.one_mark_per_group and student.group_id and not student.excused:
        return "group", student.group_id
    return "student", student.id


def _obstacle(assignment: Assignment, case: Case, reopen: bool) -> str:
    student = case.student
    if case.mark is None or _is_current(assignment, case):
        return ""
    ours = [case.mark, *(case.sent.marks or case.uploaded)]
    if student.mark is not None and not any(same_score(student.mark, mark) for mark in ours):
        on_our_scale = student.mark * case.out_of / assignment.maximum
        return (
            f"Somebody gave {student.mark:g} in the LMS, which is kept; here it is {case.mark:g}. "
            f"Record theirs with `optgrade override` as {on_our_scale:g} of {case.out_of:g}, or erase it there."
        )
    if student.reopened:
        return "A new attempt is open, with nothing handed in. A mark for the one before would not count."
    if student.mark_reopens and not reopen:
        return "A mark may open a new attempt. Have attempts granted manually in the LMS, or add --reopen."
    return ""


def overtaken(update: Update, now: Student) -> str:
    """Why an update must no longer be sent, if staff have dealt with the student since it was decided."""
    if now.excused and not update.student.excused:  # a mark would lift the excuse
        return "Somebody excused them in the LMS during this push."
    expected = (update.student.mark, update.mark)  # ours may have come through another member of the group
    if now.mark is not None and not any(same_score(now.mark, mark) for mark in expected):
        return f"Somebody gave {now.mark:g} in the LMS during this push, which is kept."
    return ""


def _needs_mark(case: Case) -> bool:
    return case.mark is not None and (not has_mark(case) or case.student.mark_is_stale or case.waives)


def has_mark(case: Case) -> bool:
    return same_score(case.student.mark, case.mark)


def has_feedback(assignment: Assignment, case: Case) -> bool:
    """Whether they have this feedback, and no other of ours."""
    if case.feedback is None or not assignment.takes_feedback:
        return True
    there = case.student.feedback if assignment.lists_feedback else (case.sent.feedback,)
    return there == (case.feedback.digest,)


def _is_current(assignment: Assignment, case: Case) -> bool:
    return not _needs_mark(case) and has_feedback(assignment, case)


def change(case: Case, update: Update) -> Change:
    return Change(case.key, case.name, case.student.mark, update.mark, case.student.visible, update.feedback.digest)


def describe(assignment: Assignment, decided: Decided) -> Plan:
    return Plan(
        assignment.name,
        assignment.maximum,
        sorted((change(case, update) for case, update in decided.updates), key=lambda each: each.student),
        sorted(decided.left_out, key=lambda each: each.student),
        decided.unchanged,
        list(_notices(assignment, [case for case, _ in decided.updates])),
    )


def _notices(assignment: Assignment, cases: list[Case]) -> Iterator[str]:
    if not cases:
        return
    at_once = sum(case.student.visible for case in cases)
    if at_once:
        yield f"{_students(at_once)} will see this at once."
    if at_once < len(cases):
        yield f"{_students(len(cases) - at_once)} will see nothing until {assignment.hidden_until}."
    if not assignment.takes_feedback:
        yield "The assignment has neither feedback files nor comments turned on, so only marks are sent."
    if unseen := sum(case.student.feedback_unseen for case in cases):
        yield f"Feedback that is held back cannot be read, so any that staff left for {_students(unseen)} is replaced."
    if waived := sum(case.waives for case in cases):
        yield f"{_students(waived)} will show as not late, so that the LMS adds no penalty to that of grading.yml."
    if any(case.student.deduction is not Deduction.NONE and not case.waives for case in cases):
        yield "The LMS deducts for lateness itself, so it gets marks with no penalty taken off."
    if reopened := sum(case.student.mark_reopens for case in cases):
        yield f"{_students(reopened)} may get a new attempt."


def _students(count: int) -> str:
    return "1 student" if count == 1 else f"{count} students"
