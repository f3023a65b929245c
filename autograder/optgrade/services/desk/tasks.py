"""What the desk does in the background. Each opens the gradebook for itself, as a command would."""

import os
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from optgrade.authoring.model_output import model_output
from optgrade.gradebook.store import UNWRITTEN
from optgrade.lms.api.plan import Plan
from optgrade.model.course import Course, Pack
from optgrade.model.results import WrittenAnswer
from optgrade.services import push
from optgrade.services.grade import Graded, Options, Progress, grade
from optgrade.services.moves import Move
from optgrade.services.publish import publish
from optgrade.services.pull import pull
from optgrade.services.similar import Similarity, similar
from optgrade.services.term import Term, open_term
from optgrade.temporary import remove


@dataclass(frozen=True)
class Place:
    """Which gradebook the desk is for, and how it grades."""

    root: Path
    out: Path | None = None
    term: str | None = None
    no_sandbox: bool = False

    def open(self, name: str | None = None, *, create: bool = False) -> AbstractContextManager[Term]:
        return open_term(Course(self.root), name, out=self.out, term=self.term, create=create)


@dataclass(frozen=True)
class Dropped:
    """Files that a marker has sent to the desk. They are in a temporary folder, which grading removes."""

    folder: Path | None = None
    downloads: list[Path] = field(default_factory=list)
    roster: Path | None = None
    column: str | None = None


@dataclass(frozen=True)
class Run:
    graded: Graded
    moves: list[Move]
    notes: list[str]


def write_files(progress: Progress, place: Place, pause: float) -> None:
    """The pause lets a marker's next key come first."""
    os.nice(5)
    time.sleep(pause)
    with place.open() as term:
        term.book.db.execute("PRAGMA cache_spill = OFF")  # writing to the file early would lock readers out
        if unwritten := term.book.unwritten():
            publish(term, unwritten[0])


def grade_files(progress: Progress, place: Place, name: str, dropped: Dropped) -> Run:
    """With no downloads, it grades what the gradebook has."""
    options = Options(dropped.roster, dropped.column, no_sandbox=place.no_sandbox, progress=progress)
    try:
        with place.open(name, create=bool(dropped.downloads)) as term:
            return _grade(term, name, dropped.downloads, options, [])
    finally:
        remove(*filter(None, [dropped.folder]))


def pull_work(progress: Progress, place: Place, name: str) -> Run:
    with place.open(name, create=True) as term:
        pulled = pull(term, name, progress)
        failures = [f"The work of {id} could not be fetched: {why}" for id, why in pulled.failures.items()]
        options = Options(no_sandbox=place.no_sandbox, progress=progress)
        return _grade(term, name, [], options, [*failures, *pulled.notes])


def preview_push(progress: Progress, place: Place, name: str) -> Plan:
    with place.open(name) as term:
        return push.preview(term, name)


def push_marks(progress: Progress, place: Place, name: str, approved: Plan) -> push.Pushed:
    with place.open(name) as term:
        return push.push(term, name, progress, approved=approved)


def find_copies(progress: Progress, place: Place, name: str, earlier: list[str]) -> Similarity:
    with place.open(name) as term, term.book.unlocked():
        return similar(term, name, earlier=earlier)


def run_model_answer(progress: Progress, pack: Pack, exercise: str) -> WrittenAnswer:
    return model_output(pack, exercise)


def _grade(term: Term, name: str, paths: list[Path], options: Options, notes: list[str]) -> Run:
    term.book.set(name, UNWRITTEN, True)  # in case the run is stopped halfway
    graded = grade(term, name, paths, options)
    moves = [move for report in publish(term, name).reports for move in report.moves]
    outdated = [f"{id}: kept the later attempt that is already in the gradebook." for id in graded.outdated]
    return Run(graded, moves, [*notes, *outdated])
