"""The Flask application: its pages, its templates, and what it answers when something is refused."""

from pathlib import Path

import jinja2
from flask import Flask, Response, get_flashed_messages, make_response, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from optgrade.errors import UserError
from optgrade.pages import markup, rendering
from optgrade.services.desk import answers, classes, groups, inbox
from optgrade.services.desk.desk import Desk
from optgrade.services.desk.steps import Conflict
from optgrade.web import jobs, marking, session, students, term
from optgrade.web.common import marker, render, with_query
from optgrade.web.guard import HEADERS, Guard

MAX_DROP_BYTES = 2 * 1024**3
MAX_DROPPED_FILES = 10_000


def create_app(desk: Desk, secret: str) -> Flask:
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secret,
        SESSION_COOKIE_PATH=f"/{secret}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_NAME="optgrade",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=365 * 24 * 3600,
        MAX_FORM_PARTS=MAX_DROPPED_FILES,
    )
    app.extensions.update(desk=desk, templates=_templates())
    for module in (session, term, students, marking, jobs):
        app.register_blueprint(module.pages)
    app.before_request(_ask_for_a_name)
    app.after_request(_add_headers)
    for kind in (UserError, OSError, HTTPException):
        app.register_error_handler(kind, _refuse)
    app.wsgi_app = Guard(app.wsgi_app, secret)  # type: ignore[method-assign]
    return app


def _templates() -> jinja2.Environment:
    """The desk's own, on top of those of the files."""
    own = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    shared = rendering.environment()
    templates = shared.overlay(loader=jinja2.ChoiceLoader([own, jinja2.FileSystemLoader(rendering.HERE / "templates")]))
    templates.filters = shared.filters | {
        "markdown": markup.markdown,
        "code_lines": markup.code_lines,
        "differences": groups.differences,
        "group_size": groups.size,
        "unmarked_in": groups.unmarked_in,
        "likely_owner": inbox.likely_owner,
        "pseudonym": answers.pseudonym,
    }
    templates.globals = shared.globals | {
        "url_for": url_for,
        "with_query": with_query,
        "messages": get_flashed_messages,
        "request": request,
        "STAGES": classes.STAGES,
    }
    for name in own.list_templates():  # compiled now, and not while a marker waits
        templates.get_template(name)
    return templates


def _ask_for_a_name() -> ResponseReturnValue | None:
    if marker() or request.endpoint in ("static", "session.welcome", "session.sign_in"):
        return None
    if request.method != "GET":
        raise UserError("The desk does not know your name yet. Reload the page.")
    return redirect(url_for("session.welcome", then=request.full_path.removesuffix("?")))


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refuse(error: Exception) -> Response:
    """The page's script shows the answer to a form beside that form, so what was typed is kept."""
    status, message = 409 if isinstance(error, Conflict) else 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.code or 500, "There is no such page." if error.code == 404 else error.name
    if status == 500:
        message = "The desk met a fault of its own, and stored nothing of this. Its terminal has the details."
    if request.method == "GET":
        return make_response(render("refusal.html", message=message), status)
    headers = {"Seen": str(error.seen)} if isinstance(error, Conflict) else {}
    return Response(message, status, headers, mimetype="text/plain")
