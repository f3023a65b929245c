"""`optgrade override`, `extend` and `report`."""

import getpass
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click

from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.gradebook.publish import publish
from optgrade.gradebook.register import Register
from optgrade.gradebook.store import open_gradebook
from optgrade.model.course import Course
from optgrade.model.results import DEADLINE, TOTAL, Adjustment, Policy
from optgrade.model.section import parse_number
from optgrade.services.books import adopt_policy, results_folder, tell

WITHDRAW = "none"
Record = Callable[..., Adjustment]  # an Adjustment that lacks only what was decided


def override(student: str, score: str, exercise: str | None, register: Register, record: Record) -> Adjustment:
    seat, points = register.find(student), register.policy.points
    if exercise and exercise not in points:
        raise UserError(f"There is no exercise {exercise!r}. Choose from: {', '.join(points)}.")
    most = points[exercise] if exercise else register.policy.out_of
    value = None if score.lower() == WITHDRAW else parse_number(score)
    if value is not None and value > most:
        raise UserError(f"{exercise or 'The total'} is out of {most:g}, so {value:g} is too much.")
    standing = register.standing(seat)
    if exercise and value is not None and not standing.scores:
        raise UserError(f"{seat.student} has no marks by exercise. Leave out --exercise to give a total.")
    overridden = [each.subject for each in standing.adjustments if each.score is not None]
    if value is None and (exercise or TOTAL) not in overridden:
        theirs = f" They have one of {' and '.join(overridden)}: see --exercise." if overridden else ""
        raise UserError(f"{seat.student} has no override of {exercise or 'the total'} to withdraw.{theirs}")
    submission = register.submission(seat)
    return record(seat.student, exercise or TOTAL, score=value, submission=submission.digest if submission else "")


def extend(student: str, date: str, unlisted: bool, register: Register, record: Record) -> Adjustment:
    usual = register.policy.due
    if usual is None:
        raise UserError(f"{register.policy.assignment} has no due date to extend. Give it one in grading.yml.")
    due = None if date.lower() == WITHDRAW else parse_date(date, register.policy.timezone)
    if due and due <= usual:
        raise UserError(f"That is not after the usual deadline, {register.policy.local(usual)}.")
    try:
        return record(student if unlisted else register.find(student).student, DEADLINE, due=due)
    except UserError as error:
        raise UserError(f"{error} For someone who has yet to hand in, add --unlisted.") from None


def adjust(
    course: Course,
    decide: Callable[[Register, Record], Adjustment],
    assignment: str,
    out: Path | None,
    reason: str,
    by: str | None,
    create: bool = False,
) -> None:
    if not reason.strip():
        raise UserError("Give a --reason: it is kept with the decision, and the student sees it.")
    folder = results_folder(course, assignment, out)
    record = partial(Adjustment, who=by or getpass.getuser(), when=datetime.now(UTC), why=reason)
    with open_gradebook(folder, create=create) as book:
        with book.locked():
            adopt_policy(book, course, assignment)
            try:
                book.add_adjustment(decide(Register(book), record))
            except ValueError as error:
                raise UserError(f"{error}.") from None
        tell(publish(book, folder), folder, briefly=True)


def report(course: Course, name: str, out: Path | None, public: bool) -> None:
    folder = results_folder(course, name, out)
    with open_gradebook(folder) as book:
        with book.locked():
            stored = book.setting("policy", Policy)
            if stored and stored.term == course.config.term:  # an earlier term keeps the deadline that it had
                adopt_policy(book, course, name)
        tell(publish(book, folder, public_pages=public), folder)
    if public:
        click.echo(f"{folder / 'public'} has the pages with the public checks alone.")
