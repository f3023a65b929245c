"""What the gradebook calls the students of an LMS and their work, and how they stood when they were pulled."""

from datetime import datetime

from optgrade.lms.api.records import Assignment, Attempt, Sent, Student
from optgrade.lms.systems import SYSTEMS
from optgrade.model.keys import digest


def pseudonym(assignment: Assignment, id: str) -> str:
    """An API gives user ids even while marking is anonymous. They must not reach a page or a message."""
    return f"anon-{digest(assignment.id, id)[:8]}"


def student_ids(lms: str, assignment: Assignment, student: Student) -> tuple[str, ...]:
    """The first is the one that the LMS's files know them by, where that is the same in every assignment."""
    if assignment.anonymous:
        return (pseudonym(assignment, student.id),)
    if _files_have_user_ids(lms):
        return (student.id, *student.other_ids)
    return student.other_ids or (f"user-{student.id}",)


def work_id(lms: str, assignment: Assignment, student: Student) -> str:
    """The id under which their attempts are stored. A group's members share it."""
    if student.group_id:
        id = "-".join(filter(None, ("group", student.group_id, student.group_work)))
        return pseudonym(assignment, id) if assignment.anonymous else id
    if assignment.anonymous:
        return pseudonym(assignment, student.id)
    return student.id if _files_have_user_ids(lms) else f"user-{student.id}"


def _files_have_user_ids(lms: str) -> bool:
    return lms in SYSTEMS and SYSTEMS[lms].internal_ids and SYSTEMS[lms].ids_last and SYSTEMS[lms].ids_exported


def files_key(attempt: Attempt) -> str:
    return digest([(file.key, file.name) for file in attempt.files])


def version(student: Student, sent: Sent) -> str:
    """Changes with anything in the LMS that bears on their mark, and with nothing that a push does."""
    attempts = [(files_key(attempt), attempt.submitted) for attempt in student.attempts]
    return digest(attempts, student.group_id, student.due, _is_forgiven(student, sent), student.excused, student.holds)


def effective_deadline(assignment: Assignment, student: Student, own: datetime | None, sent: Sent) -> datetime | None:
    """For one who cannot be late, it is when they handed in. None leaves it to grading.yml."""
    exempt = own is None and assignment.due is not None
    if exempt or _is_forgiven(student, sent):
        return max(filter(None, [own, *(attempt.submitted for attempt in student.attempts)]), default=None)
    return own


def _is_forgiven(student: Student, sent: Sent) -> bool:
    """By staff. A push marks work as not late too, but only so that the LMS does not charge for it again."""
    return student.not_late and sent.waived_attempt != student.attempt_number
