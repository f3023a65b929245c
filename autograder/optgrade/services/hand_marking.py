"""What markers decide about the work itself: hand marks, rubrics, comments, and adjustments for a mistake."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from optgrade.errors import UserError
from optgrade.gradebook.hand_marks import NO_RUBRIC, rubrics_of
from optgrade.gradebook.marks import Marks
from optgrade.gradebook.rules import Marking
from optgrade.model.decisions import EVERYONE, Decision, Kind, in_force
from optgrade.model.results import Status
from optgrade.model.rubric import Item, Rubric
from optgrade.model.section import FILE, parse_points, parse_signed_points
from optgrade.services.decisions import record
from optgrade.services.term import Term

MAX_TEXT = 5000
MAX_ITEMS = 50


@dataclass(frozen=True)
class Verdict:
    """A marker's view of an answer. With neither items nor a score, the answer is not marked."""

    items: Sequence[str] = ()
    score: str = ""  # as typed; it takes the place of what the items come to
    comment: str = ""


def rubric_of(term: Term, name: str, exercise: str) -> Rubric:
    """The gradebook's, or until there is one, that in grading.yml."""
    stored = rubrics_of(in_force(term.book.decisions(name, [EVERYONE])))
    return stored.get(exercise) or listed_rubric(term, name, exercise)


def listed_rubric(term: Term, name: str, exercise: str) -> Rubric:
    settings = term.course.config.assignments.get(name) if term.is_current else None
    return settings.rubrics.get(exercise, NO_RUBRIC) if settings else NO_RUBRIC


def mark_answers(
    term: Term, name: str, exercise: str, answers: Sequence[tuple[int, str]], verdict: Verdict, by: str
) -> list[Decision]:
    """`answers` has each student's number, and the digest of the answer that the marker has read."""
    marks = Marks(term.book, name)
    out_of = _manual_points(marks, exercise)
    score = _typed(verdict.score, parse_points)
    if score is not None and score > out_of:
        raise UserError(f"{exercise} is out of {out_of:g}, so {score:g} is too much.")
    if not answers:
        raise UserError("No answer is chosen. Tick at least one.")
    items = tuple(item.id for item in _kept_rubric(term, name, exercise).chosen(verdict.items))
    if len(items) < len(set(verdict.items)):
        raise UserError("That item has been taken out of the rubric. Reload the page.")
    comment = _text(verdict.comment)
    details = {"score": score, "out_of": out_of, "items": items, "undoes": score is None and not items and not comment}
    decisions = []
    for student, answer in answers:
        marking = marking_of(marks, student)
        if marking.answer(exercise) != answer or marking.summary.status is not Status.GRADED:
            raise UserError("Other work has been handed in since this page was opened. Reload it.")
        for member in term.book.students.sharing(name, marking.participant):
            decisions.append(_decision(Kind.HAND_MARK, member.key, exercise, by, comment, work=answer, **details))
    return record(term, name, decisions)


def set_rubric(
    term: Term, name: str, exercise: str, rows: Sequence[tuple[str, str, str]], from_full: bool, by: str
) -> list[Decision]:
    """Each row has an item's id, text and points. A new item has no id, and an empty row is left out."""
    _manual_points(Marks(term.book, name), exercise)
    _kept_rubric(term, name, exercise)
    items = []
    for id, text, typed in rows:
        text, points = " ".join(_text(text).split()), _typed(typed, parse_signed_points)
        if text and points is not None:
            items.append(Item(id or secrets.token_hex(6), text, points))
        elif text or points is not None:
            raise UserError(f"Give the item {text or typed!r} both a text and points, which may be 0.")
    if len(items) > MAX_ITEMS:
        raise UserError(f"A rubric may have {MAX_ITEMS} items, and this has {len(items)}.")
    rubric = Rubric(tuple(items), from_full)
    if items and from_full and all(item.points > 0 for item in items):
        raise UserError("From full marks, these items would change nothing. Put a minus before their points.")
    if items and not from_full and all(item.points < 0 for item in items):
        raise UserError("From 0, these items would change nothing. Let answers start from full marks.")
    return record(term, name, [_decision(Kind.RUBRIC, EVERYONE, exercise, by, "", rubric=rubric)])


def comment(term: Term, name: str, student: int, work: str, line: int, text: str, by: str) -> list[Decision]:
    """On a line of a submission's code, or with 0 on the whole of it. An empty text takes the comment away."""
    marking = marking_of(Marks(term.book, name), student, work)
    result = term.book.submissions.result(marking.stored.result) if marking.stored else None
    lines = ["", *(result.code.split("\n") if result else [])]
    if not 0 <= line < len(lines):
        raise UserError(f"That work has no line {line}.")
    text, subject = _text(text), str(line or "")
    details = {"work": work, "quote": lines[line].strip()[:MAX_TEXT], "undoes": not text}
    members = term.book.students.sharing(name, marking.participant)
    return record(term, name, [_decision(Kind.COMMENT, each.key, subject, by, text, **details) for each in members])


def adjust(term: Term, name: str, exercise: str, mistake: str, points: str, text: str, by: str) -> list[Decision]:
    """For all whose work has this mistake, now or later. With no points and no text, it takes that back."""
    out_of = term.book.assignment(name).policy.points.get(exercise)
    change, text = _typed(points, parse_signed_points) or 0, _text(text)
    if out_of is None:
        raise UserError(f"There is no exercise {exercise!r}.")
    if abs(change) > out_of:
        raise UserError(f"{exercise} is out of {out_of:g}, so {change:+g} is too much.")
    if change and not text:
        raise UserError("Say why in the comment: the students see it beside the points.")
    details = {"score": change, "work": mistake, "undoes": not text}
    return record(term, name, [_decision(Kind.ADJUSTMENT, EVERYONE, exercise, by, text, **details)])


def marking_of(marks: Marks, student: int, work: str | None = None) -> Marking:
    """A student's case. With `work`, it refuses unless that is still the submission that counts."""
    participant = marks.book.students.participant(marks.name, student)
    if participant is None:
        raise UserError(f"That student is not in {marks.name}. They may have been matched to another since.")
    marking = marks.marking(participant)
    if work not in (None, marking.work):
        raise UserError("Other work has been handed in since this page was opened. Reload it.")
    return marking


def _kept_rubric(term: Term, name: str, exercise: str) -> Rubric:
    """At its first use the rubric of grading.yml is copied, as marks must not lose items that are reworded there."""
    rubric = rubric_of(term, name, exercise)
    if rubric.items and exercise not in rubrics_of(in_force(term.book.decisions(name, [EVERYONE]))):
        record(term, name, [_decision(Kind.RUBRIC, EVERYONE, exercise, FILE, "", rubric=rubric)])
    return rubric


def _manual_points(marks: Marks, exercise: str) -> float:
    if exercise not in marks.policy.manual:
        raise UserError(f"{marks.name} has no exercise {exercise!r} that is marked by hand.")
    return marks.policy.points[exercise]


def _decision(kind: Kind, student: str, subject: str, by: str, text: str, **details: Any) -> Decision:
    return Decision(kind, student, subject, by, datetime.now(UTC), text, **details)


def _text(typed: str) -> str:
    if len(typed) > MAX_TEXT:
        raise UserError(f"That text has {len(typed):,} characters, and the limit is {MAX_TEXT:,}.")
    return typed.replace("\r\n", "\n").strip()


def _typed(text: str, parse: Callable[[str], float]) -> float | None:
    try:
        return parse(text.strip()) if text.strip() else None
    except ValueError as error:
        raise UserError(f"{error}.") from None
