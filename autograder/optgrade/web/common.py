"""What the desk's views share."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from flask import abort, current_app, flash, redirect, request, session, url_for
from werkzeug.wrappers import Response

from optgrade.model.decisions import Decision
from optgrade.services.desk import progress, steps
from optgrade.services.desk.classes import Class
from optgrade.services.desk.desk import Desk
from optgrade.services.term import Term

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    """The part of a long list that the address asks for."""

    rows: Sequence[T]
    total: int
    number: int
    last: int


def desk() -> Desk:
    found: Desk = current_app.extensions["desk"]
    return found


def marker() -> str:
    return str(session.get("marker", ""))


def paged(rows: Sequence[T], size: int = 50) -> Page[T]:
    last = max(1, math.ceil(len(rows) / size))
    number = min(max(1, request.args.get("page", 1, int)), last)
    return Page(rows[(number - 1) * size : number * size], len(rows), number, last)


def with_query(**changes: object) -> str:
    return "?" + urlencode({key: value for key, value in (request.args.to_dict() | changes).items() if value})


def render(template: str, **context: Any) -> str:
    return str(current_app.extensions["templates"].get_template(template).render(context, marker=marker()))


def show(template: str, term: Term, **context: Any) -> str:
    """A page with the desk's bar."""
    return render(
        template,
        term=term,
        seen=term.book.last_decision(),
        steps=steps.steps_of(term.book, marker()),
        problem=desk().writer.problem if term.book.unwritten() else "",
        anonymous=session.get("anonymous", False),
        **context,
    )


def show_assignment(template: str, term: Term, name: str, students: Class | None, **context: Any) -> str:
    """A page with the assignment's tabs too."""
    if name not in progress.assignment_names(term):
        abort(404)
    state = progress.state(term, name, students)
    return show(template, term, name=name, state=state, policy=state.policy, **context)


@contextmanager
def reading(name: str) -> Iterator[tuple[Term, Class]]:
    """An assignment that has not been graded has only the page on which to grade it."""
    with desk().reading() as term:
        if name not in term.book.assignments():
            abort(redirect(url_for("jobs.grading", name=name)))
        yield term, desk().classes.of(term.book, name)


def decide(name: str, service: Callable[[Term], list[Decision]]) -> int:
    return desk().decide(name, marker(), request.form.get("seen", 0, int), service)


def back(message: str = "") -> Response:
    """To the page that the form was on."""
    if message:
        flash(message)
    own = request.referrer and request.referrer.startswith(request.url_root)
    return redirect(request.referrer if own and request.referrer else url_for("term.overview"), 303)
