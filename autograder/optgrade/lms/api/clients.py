"""The LMSs whose API is known, and finding an assignment in one."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from optgrade.errors import UserError
from optgrade.lms.api.canvas import Canvas
from optgrade.lms.api.connection import Connection
from optgrade.lms.api.moodle import Moodle
from optgrade.lms.api.records import Assignment, Client
from optgrade.model.config import Lms, Settings

CLIENTS: dict[str, Callable[[Connection, int], Client]] = {"canvas": Canvas, "moodle": Moodle}


@contextmanager
def connect(lms: Lms) -> Iterator[Client]:
    if lms.kind not in CLIENTS:
        raise UserError(f"lms.kind in grading.yml should be {' or '.join(CLIENTS)}. Other systems work through files.")
    with closing(Connection(lms.url)) as connection:
        yield CLIENTS[lms.kind](connection, lms.course)


def find_assignment(client: Client, settings: Settings) -> Assignment:
    """It is never chosen by its name: marks in the wrong assignment are hard to take back."""
    if settings.lms_id is not None and (found := client.assignment(settings.lms_id)):
        return found
    cause = "is missing" if settings.lms_id is None else f"is {settings.lms_id}, which the course does not have"
    candidates = "".join(f"\n  lms_id: {each.id}  # {each.name}" for each in client.assignments())
    remedy = f"Give it one of these:{candidates}" if candidates else "The course in the LMS has no assignments."
    raise UserError(f"assignments.{settings.name}.lms_id in grading.yml {cause}. {remedy}")
