"""The pages for work that takes a while: grading, looking for copies, and sending."""

import io

from flask import Blueprint, abort, redirect, request, send_file, url_for
from werkzeug.wrappers import Response

from optgrade.errors import UserError
from optgrade.services import push
from optgrade.services.desk import drops, progress, sending, tasks
from optgrade.web.common import back, desk, paged, reading, show_assignment

pages = Blueprint("jobs", __name__, url_prefix="/assignments/<name>")
GRADING, COPYING, PUSHING = "grading", "copying", "pushing"


@pages.get("/grade")
def grading(name: str) -> str:
    with desk().reading() as term:
        students = desk().classes.of(term.book, name) if name in term.book.assignments() else None
        return show_assignment("grading.html", term, name, students, job=desk().jobs.get((name, GRADING)))


@pages.post("/grade")
def grade(name: str) -> Response:
    files = [(file.filename, file.stream) for file in request.files.getlist("files") if file.filename]
    desk().start(name, GRADING, tasks.grade_files, drops.receive(files, request.form.get("column", "")))
    return redirect(url_for(".grading", name=name), 303)


@pages.post("/pull")
def pull(name: str) -> Response:
    desk().start(name, GRADING, tasks.pull_work)
    return redirect(url_for(".grading", name=name), 303)


@pages.get("/copying")
def copying(name: str) -> str:
    with reading(name) as (term, students):
        job = desk().jobs.get((name, COPYING))
        return show_assignment("copying.html", term, name, students, job=job, earlier=progress.other_terms(term, name))


@pages.post("/copying")
def compare(name: str) -> Response:
    desk().start(name, COPYING, tasks.find_copies, request.form.getlist("earlier"))
    return back()


@pages.get("/copying/<int:rank>")
def pair(name: str, rank: int) -> str:
    job = desk().jobs.get((name, COPYING))
    if not (job and job.result and 1 <= rank <= len(job.result.pairs)):
        abort(redirect(url_for(".copying", name=name)))
    with reading(name) as (term, students):
        return show_assignment("pair.html", term, name, students, pairs=job.result.pairs, rank=rank)


@pages.get("/send")
def send(name: str) -> str:
    with reading(name) as (term, students):
        outgoing = sending.outgoing(term, students)
        if not outgoing.current and not desk().writer.problem:
            desk().writer.catch_up()
        return show_assignment(
            "send.html",
            term,
            name,
            students,
            outgoing=outgoing,
            page=paged(outgoing.changes),
            pulled=push.was_pulled(term, name),
            job=desk().jobs.get((name, PUSHING)),
        )


@pages.get("/send/<file>")
def download(name: str, file: str) -> Response:
    return send_file(io.BytesIO(sending.download(desk(), name, file)), as_attachment=True, download_name=file)


@pages.post("/preview")
def preview(name: str) -> Response:
    desk().start(name, PUSHING, tasks.preview_push)
    return back()


@pages.post("/push")
def send_marks(name: str) -> Response:
    """Only what was in the preview that this marker has read is sent."""
    job = desk().jobs.get((name, PUSHING))
    if not (job and job.result and job.task is tasks.preview_push and job.id == request.form["preview"]):
        raise UserError("That preview is no longer the latest. Reload the page.")
    desk().start(name, PUSHING, tasks.push_marks, job.result)
    return back()
