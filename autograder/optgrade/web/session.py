"""What belongs to one marker: their name, their choices, and their undo."""

from flask import Blueprint, flash, redirect, request, session, url_for
from werkzeug.wrappers import Response

from optgrade.errors import UserError
from optgrade.gradebook.marks import Marks
from optgrade.model.decisions import Kind
from optgrade.web.common import back, desk, marker, render
from optkit.records import printable

MAX_NAME = 60
pages = Blueprint("session", __name__)


@pages.get("/name")
def welcome() -> str:
    return render("welcome.html")


@pages.post("/name")
def sign_in() -> Response:
    name = printable(" ".join(request.form["name"].replace(",", " ").split()), MAX_NAME)
    if not name:
        raise UserError("Type your name.")
    session.permanent, session["marker"] = True, name
    return redirect(url_for("term.overview") + request.form.get("then", "").lstrip("/"), 303)


@pages.post("/names")
def hide_names() -> Response:
    session["anonymous"] = not session.get("anonymous")
    return back()


@pages.post("/undo")
def undo() -> Response:
    step, restored = desk().undo(marker())
    if not restored:
        return back(f"Not undone, as somebody has changed it since: {step.label}.")
    passed_over = step.count - len(restored)
    flash(
        f"Undone: {step.label}"
        + (f", except for {passed_over} that somebody has changed since." if passed_over else ".")
    )
    if restored[0].kind is not Kind.HAND_MARK or len(restored) > 1:
        return back()
    with desk().reading() as term:
        student = Marks(term.book, step.assignment).find(restored[0].student).student
    return redirect(url_for("marking.answer", name=step.assignment, exercise=restored[0].subject, student=student), 303)
