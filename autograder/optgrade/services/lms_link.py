"""The connection between an assignment here and its counterpart in the LMS."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from optgrade.errors import UserError
from optgrade.lms.api.clients import connect, find_assignment
from optgrade.lms.api.records import Assignment, Client, Refused, Sent, Student
from optgrade.model.config import Settings
from optgrade.services.term import Term

PULLED = "pulled"  # the setting that says which assignment of the LMS this one was pulled from


@dataclass(frozen=True)
class Link:
    """An assignment, here and in the LMS."""

    lms: str
    client: Client
    assignment: Assignment
    settings: Settings


@contextmanager
def linked(term: Term, name: str) -> Iterator[Link]:
    """In the block others may write to the gradebook, and whatever is stored stays stored."""
    course = term.course_as_it_was()
    settings, lms = course.settings(name), course.config.lms
    if lms is None:
        example = 'lms: {kind: canvas, url: "https://lms.example.edu", course: 7}'
        raise UserError(f"grading.yml names no LMS. Add a line such as: {example}")
    with connect(lms) as client, term.book.unlocked():
        assignment = find_assignment(client, settings)
        if term.book.setting(name, PULLED, int) not in (None, assignment.id) and term.book.sent(name, Sent):
            raise UserError(
                f"{name} has been pushed to lms_id {term.book.setting(name, PULLED, int)}, and grading.yml now says "
                f"{assignment.id}. Put that back, or keep the other assignment's gradebook apart with --out."
            )
        yield Link(lms.kind, client, assignment, settings)


def own_deadline(link: Link, student: Student) -> datetime | Refused | None:
    try:
        return link.client.deadline(link.assignment, student)
    except Refused as refusal:
        return refusal
