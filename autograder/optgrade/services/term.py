"""Opening a term's gradebook. Every service for staff works on the `Term` that this gives.

    with open_term(course, "descent") as term:
        override(term, "descent", "ann", "70", None, Signature("marked on paper"))
        reports = publish(term, "descent")

The block is one transaction: if it raises, nothing is stored.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from optgrade.errors import UserError
from optgrade.files import safe_name
from optgrade.gradebook import format_1
from optgrade.gradebook.database import FILE, open_gradebook, read_only
from optgrade.gradebook.store import TERM, Assignment, Gradebook
from optgrade.model.course import Course
from optgrade.model.policy import policy_of
from optgrade.services.matching import match_class


@dataclass
class Term:
    book: Gradebook
    course: Course  # as it is today
    name: str
    folder: Path
    shared: bool  # the folder has one inside it for each assignment; otherwise it is one assignment's --out
    dry_run: bool
    asked: str  # the term that the user meant: the one they named, or else the current one
    stale: set[str] = field(default_factory=set)  # assignments whose marks may have moved since they were written

    @property
    def is_current(self) -> bool:
        return self.name == self.course.config.term

    def outputs(self, assignment: str) -> Path:
        return self.folder / assignment if self.shared else self.folder

    def course_as_it_was(self) -> Course:
        """The settings and checks that this term is graded with."""
        if safe_name(self.asked) != safe_name(self.name):
            raise UserError(
                f"That gradebook is for {self.name}, and this is {self.asked}. "
                f"Use another --out folder, or add --term {self.name} to grade that term again."
            )
        if self.is_current:
            return self.course
        archive = self.course.archive(self.name)
        if not archive.is_dir():
            raise UserError(
                f"To grade {self.name} again, put the course folder as it was then in {archive}: "
                "`optgrade new-term` keeps it there. Overrides and extensions work without it."
            )
        return Course(archive)

    def start(self, assignment: str) -> None:
        """Adds an assignment that has not been graded yet."""
        if assignment not in self.book.assignments():
            course = self.course_as_it_was()
            self.book.set_assignment(Assignment(policy_of(course.config, course.settings(assignment).name)))
            match_class(self.book, assignment)


@contextmanager
def open_term(
    course: Course,
    assignment: str | None = None,
    *,
    out: Path | None = None,
    term: str | None = None,
    create: bool = False,
    dry_run: bool = False,
) -> Iterator[Term]:
    """The current term, another by its name, or the one whose gradebook is in `out`."""
    asked = term or course.config.term
    folder, shared = locate(course, assignment, out, asked)
    old_books = sorted(folder.glob(f"*/{FILE}")) if shared else []
    with open_gradebook(folder, create=create or bool(old_books), dry_run=dry_run) as book:
        for path in old_books:
            _take_in(book, path)
        if book.setting(TERM, "shared", bool):
            shared = True
        elif shared:
            book.set(TERM, "shared", True)
        stored = book.assignments()
        name = next((each.policy.term for each in stored.values()), asked)
        if assignment and stored and not shared and assignment not in stored:
            raise UserError(f"That gradebook is for {', '.join(stored)}, not {assignment}. Use another --out folder.")
        if assignment and assignment not in stored and name == course.config.term:
            course.settings(assignment)  # a slip of the hand is told as one
        opened = Term(book, course, name, folder, shared, dry_run, asked)
        if opened.is_current:  # an earlier term keeps the deadlines that it had
            _follow_settings(opened)
        for migrated in sorted(stored.keys() - book.students.matched_assignments()):
            match_class(book, migrated)
        yield opened


def locate(course: Course, assignment: str | None, out: Path | None, term: str) -> tuple[Path, bool]:
    """The gradebook's folder, and whether it is a term's. `out` may name a term's folder, or an assignment's in it."""
    results = course.root / "results"
    usual = results / safe_name(term)
    if out is None:
        return usual, True
    place = out.resolve()
    if place == usual.resolve() and not (place / FILE).exists():
        return usual, True
    if place.parent.parent != results.resolve() or assignment not in (None, place.name):
        return out, False
    if (place / FILE).exists():
        with read_only(place / FILE) as (_, version):
            in_a_term = version == 1
    else:
        in_a_term = place.parent == usual.resolve() or (place.parent / FILE).exists()
    return (place.parent, True) if in_a_term else (out, False)


def _take_in(book: Gradebook, path: Path) -> None:
    """Format 1 had a gradebook in each assignment's folder. That file stays as it is."""
    if path.parent.name not in book.assignments():
        with read_only(path) as (old, version):
            if version == 1 and format_1.assignment_of(old) == path.parent.name:
                format_1.read_into(book, old)


def _follow_settings(term: Term) -> None:
    """Stores today's deadlines, late rules and weights. The points change only along with the results."""
    config = term.course.config
    for name, assignment in term.book.assignments().items():
        if name not in config.assignments:
            continue
        before, policy = assignment.policy, policy_of(config, name)
        if assignment.stamp:
            policy = replace(policy, points=before.points, manual=before.manual)
        if policy != before:
            term.book.set_assignment(replace(assignment, policy=policy))
            match_class(term.book, name)
            term.stale.update(term.book.assignments())
