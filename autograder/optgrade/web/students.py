"""The pages of one student, and what can be decided about them."""

import io
import zipfile

from flask import Blueprint, abort, request, send_file
from werkzeug.wrappers import Response

from optgrade.gradebook.marks import Marks
from optgrade.model.decisions import Decision
from optgrade.pages.feedback import feedback_page
from optgrade.services import decisions, hand_marking, remedies
from optgrade.services.decisions import Signature
from optgrade.services.desk import answers, inbox, progress, work
from optgrade.services.term import Term
from optgrade.web.common import back, decide, desk, marker, paged, reading, show, show_assignment

pages = Blueprint("students", __name__)
WORK = "/assignments/<name>/students/<int:student>"


@pages.get("/students")
def everyone() -> str:
    with desk().reading() as term:
        found = progress.find_students(progress.term_marks(term, desk().classes), request.args.get("q", ""))
        return show("students.html", term, page=paged(found), names=list(term.book.assignments()))


@pages.get("/students/<int:student>")
def history(student: int) -> str:
    with desk().reading() as term:
        marks = [mark for mark in progress.term_marks(term, desk().classes) if mark.student.number == student]
        classes = desk().classes.every(term.book).values()
        histories = [work.history(term, each.entries[student]) for each in classes if student in each.entries]
        return show("history.html", term, mark=marks[0] if marks else abort(404), histories=histories)


@pages.get(WORK)
def submission(name: str, student: int) -> str:
    with reading(name) as (term, students):
        entry = work.entry_of(students, student)
        result = work.result_of(term, entry)
        return show_assignment(
            "work.html",
            term,
            name,
            students,
            entry=entry,
            result=result,
            history=work.history(term, entry),
            answer_lines=work.answer_lines(result.code, students.policy.points),
            bank=answers.bank(desk().classes.every(term.book).values()),
            without_work=inbox.inbox(term, students).without_work if entry.participant.unmatched else [],
        )


@pages.get(f"{WORK}/feedback")
def feedback(name: str, student: int) -> str:
    with reading(name) as (term, students):
        entry = work.entry_of(students, student)
        return feedback_page(entry.mark, work.result_of(term, entry), students.policy)


@pages.get(f"{WORK}/files/<int:number>")
def files(name: str, student: int, number: int) -> Response:
    """Always a zip to save, so that the browser opens nothing of a student's."""
    with reading(name) as (term, students):
        submitted = work.submitted_files(term, work.entry_of(students, student), number)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for file, data in submitted:
            archive.writestr(file, data)
    content.seek(0)
    return send_file(content, as_attachment=True, download_name=f"{name}-submission-{number}.zip")


@pages.post(f"{WORK}/comment")
def comment(name: str, student: int) -> Response:
    form, line = request.form, request.form.get("line", 0, int)
    decide(name, lambda term: hand_marking.comment(term, name, student, form["work"], line, form["text"], marker()))
    return back("Comment saved." if form["text"].strip() else "Comment removed.")


@pages.post(f"{WORK}/<any(accept, override, extend, excuse, unexcuse, withdraw, choose, match):remedy>")
def settle(name: str, student: int, remedy: str) -> Response:
    decide(name, lambda term: _settle(term, name, student, remedy))
    return back("Saved.")


def _settle(term: Term, name: str, student: int, remedy: str) -> list[Decision]:
    form, signature = request.form, Signature(request.form["reason"], marker())
    participant = hand_marking.marking_of(Marks(term.book, name), student, form["work"]).participant
    key = participant.key
    match remedy:
        case "accept":
            return decisions.accept(term, name, [key], signature, cause=form.get("cause"))
        case "override":
            return decisions.override(term, name, key, form["score"].strip(), form.get("exercise"), signature)
        case "extend":
            return decisions.extend(term, name, [key], form["date"].strip(), signature)
        case "excuse" | "unexcuse":
            return decisions.excuse(term, name, [key], signature, undo=remedy == "unexcuse")
        case "withdraw":
            return decisions.withdraw(term, name, key, signature)
        case "choose":
            submitter, _, attempt = form["attempt"].rpartition(" ")
            return remedies.choose_attempt(term, name, submitter, attempt, signature)
        case _:
            return remedies.match(term, name, participant, form["owner"].strip(), signature)
