"""A term that stays open while markers work on it.

    desk = Desk(Place(root))
    with desk.reading() as term:
        marks = desk.classes.of(term.book, "training")
    desk.decide("training", "Tam", seen, lambda term: adjust(term, ...))

Reading takes no lock, and commands can be run beside the desk as ever.
"""

import gc
import os
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from optgrade.errors import UserError
from optgrade.gradebook import database
from optgrade.gradebook.store import UNWRITTEN
from optgrade.model import config
from optgrade.model.course import Course
from optgrade.model.decisions import Decision, Kind
from optgrade.services.assignment_files import UPLOAD, Upload
from optgrade.services.desk import progress, steps
from optgrade.services.desk.answers import OpenAnswers, Share, question
from optgrade.services.desk.background import Job, start_helper
from optgrade.services.desk.classes import Classes
from optgrade.services.desk.groups import AlikeAnswers
from optgrade.services.desk.model_answers import ModelAnswers
from optgrade.services.desk.tasks import Place
from optgrade.services.desk.writer import Writer
from optgrade.services.matching import match_class
from optgrade.services.term import Term, locate, open_term

CHANGE_WHO_IS_WHO = (Kind.WITHDRAWAL, Kind.MATCH)
LOOK_SECONDS = 0.3  # between two looks for new results


class Desk:
    def __init__(self, place: Place) -> None:
        self.place, self.classes, self.writer = place, Classes(), Writer(place)
        self.alike, self.model_answers, self.open_answers = AlikeAnswers(), ModelAnswers(), OpenAnswers()
        self.jobs: dict[tuple[str, str], Job] = {}  # the last of each kind, by assignment and kind
        self._settings = ""
        self._turn, self._closed = threading.Lock(), threading.Event()
        self._follow_settings()

    def prepare(self) -> None:
        """Reads ahead what is slow to read, so that the first pages are as quick as the later ones."""
        (starting := threading.Thread(target=start_helper)).start()
        read = self._last_result()
        self._read_ahead()
        starting.join()
        threading.Thread(target=self._follow_grading, args=[read], daemon=True).start()

    @contextmanager
    def reading(self) -> Iterator[Term]:
        """The gradebook as it stands at one moment. Until something is graded, it is an empty one."""
        self._follow_settings()
        with database.snapshot(self._term.folder) as book:
            yield replace(self._term, book=book)

    @contextmanager
    def changing(self) -> Iterator[Term]:
        """One transaction. The files are written soon after it."""
        self._follow_settings()
        with self.writer.aside(), open_term(self._term.course, out=self.place.out, term=self.place.term) as term:
            yield term
            for name in term.stale:
                term.book.set(name, UNWRITTEN, True)

    def decide(self, name: str, marker: str, seen: int, decide: Callable[[Term], list[Decision]]) -> int:
        """Stores a step, unless it replaces a decision that came after `seen`. Returns what the marker has now seen."""
        with self.changing() as term:
            book = term.book
            unseen, last = steps.news(book, name, seen), book.last_decision()
            decisions = decide(term)
            if theirs := steps.clash(decisions, unseen):
                raise steps.Conflict(theirs, book.assignment(name).policy, last)
            steps.remember(book, name, marker, decisions)
            _settle(term, name, decisions)
            return book.last_decision()

    def undo(self, marker: str) -> tuple[steps.Step, list[Decision]]:
        """Takes back the marker's last step. Returns that, and the decisions that are in force in its place."""
        with self.changing() as term:
            if not (theirs := steps.steps_of(term.book, marker)):
                raise UserError("There is nothing of yours to undo.")
            step = theirs[-1]
            restored = steps.undo(term.book, step, marker)
            _settle(term, step.assignment, restored)
            return step, restored

    def start(self, name: str, kind: str, task: Callable[..., Any], *arguments: Any) -> Job:
        with self._turn:
            if (name, kind) in self.jobs and self.jobs[name, kind].running:
                raise UserError("That is running already. Wait for it to finish.")
            self.jobs[name, kind] = Job(task, self.place, name, *arguments, then=self._catch_up)
            return self.jobs[name, kind]

    def write_files(self) -> None:
        """Returns once the files have every change."""
        while self._unwritten():
            self.writer.catch_up()
            self.writer.wait()
            if self.writer.problem:
                raise UserError(self.writer.problem)

    def close(self) -> None:
        self._closed.set()
        for job in self.jobs.values():
            job.stop()  # grading and pushing carry on from where they stopped
            job.wait()
        self.write_files()

    def secret(self, *, renew: bool = False) -> str:
        """It is kept for this user alone, so that the link and the open pages outlast a restart."""
        path = self._term.folder / f".desk-link-{os.getuid()}"
        if renew or not (path.is_file() and path.read_text()):
            _write_privately(path, secrets.token_urlsafe(18))
        return path.read_text()

    def _follow_grading(self, read: int) -> None:
        """Reads ahead again when results have stopped coming in, be they from the desk or from a command."""
        before = read
        while not self._closed.wait(LOOK_SECONDS):
            with suppress(UserError, OSError):  # which the next page will report
                now = self._last_result()
                if now == before != read:
                    read = now
                    self._read_ahead()
                before = now

    def _last_result(self) -> int:
        with database.snapshot(self._term.folder) as book:
            return book.submissions.last_result()

    def _read_ahead(self) -> None:
        with self.reading() as term:
            progress.term_states(term, self.classes)
            progress.term_marks(term, self.classes)
            for name, students in self.classes.every(term.book).items():
                for exercise in students.policy.manual:
                    if (asked := question(term, students, exercise, Share())).unmarked:
                        self.model_answers.of(term, name, exercise)
                        with suppress(UserError):  # a damaged result is for its own page to report
                            self.alike.groups(term, name, asked)
        gc.freeze()  # or a collection would go through every mark of the term, in the middle of a page

    def _catch_up(self) -> None:
        if self._unwritten():
            self.writer.catch_up()

    def _unwritten(self) -> bool:
        with database.snapshot(self._term.folder) as book:
            return bool(book.unwritten())

    def _follow_settings(self) -> None:
        """Reads grading.yml if it has changed, and gives the gradebook any new deadlines."""
        place = self.place
        with self._turn:
            if (text := config.read_text(place.root)) == self._settings:
                return
            course = Course(place.root, text)
            folder, _ = locate(course, None, place.out, place.term or course.config.term)
            begun = (folder / database.FILE).exists() or any(folder.glob(f"*/{database.FILE}"))
            if place.term and not begun:
                raise UserError(f"There is no gradebook of {place.term} in {folder}.")
            with open_term(course, out=place.out, term=place.term, create=True, dry_run=not begun) as term:
                never_written = [
                    name for name in term.book.assignments() if not term.book.setting(name, UPLOAD, Upload)
                ]
                for name in (*term.stale, *never_written):
                    term.book.set(name, UNWRITTEN, True)
            self._term, self._settings = replace(term, dry_run=False, stale=set()), text
        self._catch_up()


def _settle(term: Term, name: str, decisions: list[Decision]) -> None:
    term.stale.add(name)
    if any(decision.kind in CHANGE_WHO_IS_WHO for decision in decisions):
        match_class(term.book, name)


def _write_privately(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.touch(0o600)
    path.write_text(text)
