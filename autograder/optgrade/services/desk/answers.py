"""One question across the class: whose answer comes next, and what a marker needs beside it."""

import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from optgrade.errors import UserError
from optgrade.model.decisions import EVERYONE, Decision, Kind, in_force
from optgrade.model.marks import EXCUSED, Remark
from optgrade.model.results import Status, WrittenAnswer
from optgrade.model.rubric import Rubric
from optgrade.model.section import FILE
from optgrade.services.desk.classes import Class, Entry
from optgrade.services.hand_marking import listed_rubric, rubric_of
from optgrade.services.term import Term

MARKERS = "markers"  # the setting with the names of those who share an assignment's answers
OPEN_SECONDS = 120
BANK_SIZE = 100


@dataclass(frozen=True)
class Share:
    """The answers that a marker has taken on: a section's, those dealt to one marker, or with neither, all."""

    section: str = ""
    marker: str = ""

    def has(self, entry: Entry, markers: Sequence[str]) -> bool:
        if self.marker in markers:
            return markers[entry.student % len(markers)] == self.marker  # so late work moves nobody else's
        return not self.section or entry.participant.is_in(self.section)


@dataclass(frozen=True)
class Question:
    exercise: str
    out_of: float
    rubric: Rubric
    answers: list[Entry]  # one for each submission, so a group has one
    listed_rubric_changed: bool  # grading.yml's is no longer the one that marking began with

    @property
    def unmarked(self) -> list[Entry]:
        return [entry for entry in self.answers if entry.awaits(self.exercise)]

    @property
    def marks(self) -> list[Decision]:
        return [mark for entry in self.answers if (mark := entry.marking.hand_marks.get(self.exercise))]

    def uses(self) -> Counter[str]:
        """How many marks have each item."""
        return Counter(id for mark in self.marks for id in mark.items)

    def by_marker(self) -> dict[str, list[float]]:
        """The scores that each has given, which show whether they mark alike."""
        scores = defaultdict(list)
        for mark in self.marks:
            scores[mark.who].append(mark.score or 0)
        return dict(scores)

    def neighbours(self, entry: Entry) -> tuple[Entry | None, Entry | None]:
        submitters = [each.participant.submitter for each in self.answers]
        if entry.participant.submitter not in submitters:  # it is in another's share
            return None, None
        padded, place = [None, *self.answers, None], submitters.index(entry.participant.submitter)
        return padded[place], padded[place + 2]


@dataclass(frozen=True)
class Answer:
    entry: Entry
    written: WrittenAnswer
    digest: str
    mark: Decision | None  # as the marker left it
    earlier: Decision | None  # the mark of an answer that this one has replaced

    def outright_score(self, question: Question) -> float | None:
        """The score that no item explains: one that was typed, or what is left once all its items are removed."""
        if self.mark is None or self.mark.score is not None:
            return self.mark.score if self.mark else None
        if self.mark.items and not question.rubric.chosen(self.mark.items):
            return question.rubric.score((), question.out_of)
        return None


class OpenAnswers:
    """Who is looking at which answer, so that two markers are not sent to the same one."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, str, int, float]] = {}

    def open(self, marker: str, name: str, exercise: str, student: int) -> None:
        self._open[marker] = name, exercise, student, time.monotonic()

    def others(self, marker: str, name: str, exercise: str) -> dict[int, str]:
        """Their names, by the student's number."""
        found = {}
        for other, (assignment, question, student, since) in list(self._open.items()):
            if (
                other != marker
                and (assignment, question) == (name, exercise)
                and time.monotonic() - since < OPEN_SECONDS
            ):
                found[student] = other
        return found


def question(term: Term, students: Class, exercise: str, share: Share, *, shuffled: bool = False) -> Question:
    """`shuffled` is for hidden names, which the alphabet's order would give away."""
    name, policy = students.name, students.policy
    if exercise not in policy.manual:
        raise UserError(f"{name} has no exercise {exercise!r} that is marked by hand.")
    dealt_to = markers(term, name)
    by_submitter: dict[str | None, Entry] = {}
    for entry in students.entries.values():
        if entry.marking.summary.status is Status.GRADED and entry.mark.status != EXCUSED:
            first = by_submitter.setdefault(entry.participant.submitter, entry)
            if first is not entry and entry.awaits(exercise) and not first.awaits(exercise):
                by_submitter[entry.participant.submitter] = entry
    answers = [entry for entry in by_submitter.values() if share.has(entry, dealt_to)]
    if shuffled:
        answers.sort(key=pseudonym)
    log = term.book.decisions(name, [EVERYONE])
    copied = [each.rubric for each in log if each.slot == (Kind.RUBRIC, exercise, "") and each.who == FILE]
    listed = listed_rubric(term, name, exercise)
    changed = bool(copied and listed.items) and copied[0] != listed
    return Question(exercise, policy.points[exercise], rubric_of(term, name, exercise), answers, changed)


def answer(term: Term, entry: Entry, exercise: str) -> Answer:
    digest = entry.marking.answer(exercise)
    marks = [each for each in in_force(entry.marking.log) if each.kind is Kind.HAND_MARK and each.subject == exercise]
    own = next((each for each in marks if each.work == digest), None)
    earlier = max((each for each in marks if each is not own), key=lambda each: each.when, default=None)
    return Answer(entry, written_answer(term, entry, exercise), digest, own, earlier)


def written_answer(term: Term, entry: Entry, exercise: str) -> WrittenAnswer:
    result = term.book.submissions.result(entry.mark.result)
    if result is None:
        raise UserError("That work has no result, or a damaged one. Grade the assignment again.")
    return next((each for each in result.written if each.exercise == exercise), WrittenAnswer(exercise, ""))


def next_unmarked(asked: Question, after: int | None, taken: Iterable[int]) -> Entry | None:
    """It goes round to the start, and passes over those that others have open until only they are left."""
    numbers = [entry.student for entry in asked.answers]
    start = numbers.index(after) + 1 if after in numbers else 0
    waiting = [entry for entry in asked.answers[start:] + asked.answers[:start] if entry.awaits(asked.exercise)]
    taken = set(taken)
    return min(waiting, key=lambda entry: entry.student in taken, default=None)


def pseudonym(entry: Entry) -> str:
    return f"Student {zlib.crc32(f'{entry.marking.policy.assignment} {entry.student}'.encode()) >> 12:05X}"


def markers(term: Term, name: str) -> list[str]:
    return term.book.setting(name, MARKERS, list[str]) or []


def share_out(term: Term, name: str, names: str) -> None:
    """`names` are separated by commas."""
    listed = [" ".join(each.split()) for each in names.split(",") if each.strip()]
    term.book.set(name, MARKERS, list(dict.fromkeys(listed)))


def bank(classes: Iterable[Class], exercise: str = "") -> list[str]:
    """The comments that have been made on this exercise, or with "" on code. The commonest come first."""
    remarks: list[Remark] = [
        each for students in classes for entry in students.entries.values() for each in entry.mark.remarks
    ]
    texts = Counter(remark.text for remark in remarks if remark.text and remark.exercise == exercise)
    return [text for text, _ in texts.most_common(BANK_SIZE)]
