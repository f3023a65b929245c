"""The pages for marking by hand: one answer at a time, or a group at once."""

from flask import Blueprint, abort, flash, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

from optgrade.model.results import WrittenAnswer
from optgrade.pages.feedback import IMAGE_TYPES
from optgrade.services import hand_marking
from optgrade.services.desk import answers, groups, work
from optgrade.services.desk.answers import Question, Share
from optgrade.services.desk.classes import Class
from optgrade.services.hand_marking import Verdict
from optgrade.services.term import Term
from optgrade.web.common import back, decide, desk, marker, paged, reading, show_assignment

pages = Blueprint("marking", __name__, url_prefix="/assignments/<name>")
QUESTION = "/questions/<exercise>"


@pages.get("/questions")
def questions(name: str) -> str:
    with reading(name) as (term, students):
        manual = students.policy.manual
        return show_assignment(
            "questions.html",
            term,
            name,
            students,
            questions=[_question(term, students, exercise) for exercise in manual],
            whole_class={exercise: answers.question(term, students, exercise, Share()) for exercise in manual},
            markers=answers.markers(term, name),
            sections=sorted({entry.mark.section for entry in students.entries.values()} - {""}),
            share=_share(name),
        )


@pages.post("/share")
def share(name: str) -> Response:
    kind, _, which = request.form["share"].partition(":")
    session[f"share of {name}"] = {kind: which} if kind in ("section", "marker") else {}
    return back()


@pages.post("/markers")
def markers(name: str) -> Response:
    with desk().changing() as term:
        answers.share_out(term, name, request.form["markers"])
    return back("The answers are shared out.")


@pages.get(f"{QUESTION}/next")
def next_unmarked(name: str, exercise: str) -> Response:
    with reading(name) as (term, students):
        taken = desk().open_answers.others(marker(), name, exercise)
        entry = answers.next_unmarked(_question(term, students, exercise), request.args.get("after", type=int), taken)
    if entry is None:
        flash(f"Every answer to {exercise} in your share is marked.")
        return redirect(url_for(".questions", name=name))
    return redirect(url_for(".answer", name=name, exercise=exercise, student=entry.student))


@pages.get(f"{QUESTION}/<int:student>")
def answer(name: str, exercise: str, student: int) -> str:
    with reading(name) as (term, students):
        question = _question(term, students, exercise)
        desk().open_answers.open(marker(), name, exercise, student)
        return show_assignment(
            "answer.html",
            term,
            name,
            students,
            question=question,
            answer=answers.answer(term, work.entry_of(students, student), exercise),
            model=desk().model_answers.of(term, name, exercise),
            bank=answers.bank([students], exercise),
            also_open=desk().open_answers.others(marker(), name, exercise).get(student),
            share=_share(name),
        )


@pages.post(f"{QUESTION}/marks")
def mark(name: str, exercise: str) -> ResponseReturnValue:
    """Each `answer` is an answer's digest, and then the numbers of the students who gave it."""
    form = request.form
    chosen = []
    for given in form.getlist("answer"):
        digest, *numbers = given.split(" ")
        chosen += [(int(number), digest) for number in numbers if number.isdecimal()]
    verdict = Verdict(form.getlist("item"), form.get("score", ""), form.get("comment", ""))
    seen = decide(name, lambda term: hand_marking.mark_answers(term, name, exercise, chosen, verdict, marker()))
    if "group" not in form:
        return "", 204, {"Seen": str(seen)}
    flash(f"Saved for {len(chosen)} answers.")
    return redirect(url_for(".alike", name=name, exercise=exercise), 303)


@pages.post(f"{QUESTION}/rubric")
def rubric(name: str, exercise: str) -> Response:
    form = request.form
    rows = list(zip(form.getlist("id"), form.getlist("text"), form.getlist("points"), strict=False))
    decide(name, lambda term: hand_marking.set_rubric(term, name, exercise, rows, form["start"] == "full", marker()))
    return back("The rubric is saved, and every mark follows it.")


@pages.get(f"{QUESTION}/alike")
def alike(name: str, exercise: str) -> str:
    with reading(name) as (term, students):
        question = _question(term, students, exercise)
        found = desk().alike.groups(term, name, question)
        if "group" not in request.args:
            return show_assignment("alike.html", term, name, students, question=question, page=paged(found, 20))
        wanted = [group for group in found if any(each.digest == request.args["group"] for each in group)]
        group = wanted[0] if wanted else abort(404)
        return show_assignment(
            "alike_group.html",
            term,
            name,
            students,
            question=question,
            first=group[0].written,
            page=paged(groups.unmarked_first(group, exercise), 30),
            model=desk().model_answers.of(term, name, exercise),
            bank=answers.bank([students], exercise),
        )


@pages.get(f"{QUESTION}/<int:student>/pictures/<int:number>")
def picture(name: str, exercise: str, student: int, number: int) -> Response:
    with reading(name) as (term, students):
        return _picture(answers.written_answer(term, work.entry_of(students, student), exercise), number)


@pages.get(f"{QUESTION}/model/pictures/<int:number>")
def model_picture(name: str, exercise: str, number: int) -> Response:
    with desk().reading() as term:
        output = desk().model_answers.of(term, name, exercise).output
    return _picture(output.result if output and output.result else abort(404), number)


@pages.get("/mistakes")
def mistakes(name: str) -> str:
    with reading(name) as (term, students):
        found = groups.mistakes(term, students, request.args.get("exercise", ""))
        return show_assignment("mistakes.html", term, name, students, page=paged(found, 20))


@pages.post("/mistakes")
def adjust(name: str) -> Response:
    exercise, mistake, points, text = (request.form[field] for field in ("exercise", "mistake", "points", "text"))
    mistake = mistake.replace("\r\n", "\n")  # as a form sends it
    decide(name, lambda term: hand_marking.adjust(term, name, exercise, mistake, points, text, marker()))
    return back("Saved for everyone with this mistake.")


def _share(name: str) -> Share:
    return Share(**session.get(f"share of {name}", {}))


def _question(term: Term, students: Class, exercise: str) -> Question:
    return answers.question(term, students, exercise, _share(students.name), shuffled=session.get("anonymous", False))


def _picture(written: WrittenAnswer, number: int) -> Response:
    """Nothing in it runs, even if it is opened in a tab of its own."""
    kind, content = written.images[number] if number < len(written.images) else abort(404)
    headers = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
    return Response(content, headers=headers, mimetype=kind if kind in IMAGE_TYPES else abort(404))
