"""The pages of the term and of an assignment as a whole."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from optgrade.pages.overview import Spread
from optgrade.services import decisions
from optgrade.services.decisions import Signature
from optgrade.services.desk import inbox, progress
from optgrade.web.common import back, decide, desk, marker, paged, reading, show, show_assignment

pages = Blueprint("term", __name__)


@pages.get("/")
def overview() -> str:
    with desk().reading() as term:
        marks = progress.term_marks(term, desk().classes)
        return show(
            "overview.html",
            term,
            states=progress.term_states(term, desk().classes),
            marks=marks,
            spread=Spread([mark.total for mark in marks if mark.total is not None], 100),
            sections=progress.sections(((mark.student.section, mark.total) for mark in marks), 100),
        )


@pages.get("/assignments/<name>")
def assignment(name: str) -> str:
    with reading(name) as (term, students):
        totals = [(entry.mark.section, entry.mark.total) for entry in students.entries.values()]
        return show_assignment(
            "assignment.html",
            term,
            name,
            students,
            exercises=progress.exercises(students),
            sections=progress.sections(totals, students.policy.out_of),
            page=paged(progress.find_entries(students, request.args.get("q", ""), request.args.get("stage", ""))),
        )


@pages.get("/assignments/<name>/needs")
def needs(name: str) -> str:
    with reading(name) as (term, students):
        return show_assignment("needs.html", term, name, students, inbox=inbox.inbox(term, students), paged=paged)


@pages.post("/assignments/<name>/needs/accept")
def accept_all(name: str) -> Response:
    """Those who were on the marker's page, and not any who have been held since."""
    form, signature = request.form, Signature(request.form["reason"], marker())
    decide(name, lambda term: decisions.accept(term, name, form.getlist("student"), signature, cause=form["cause"]))
    return back("Accepted.")


@pages.post("/assignments/<name>/needs/set-aside")
def set_aside(name: str) -> Response:
    signature = Signature("It is no submission.", marker())
    decide(name, lambda term: decisions.withdraw(term, name, request.form["file"], signature))
    return back("Set aside.")


@pages.post("/write")
def write_again() -> Response:
    desk().write_files()
    return back("The files are written.")
