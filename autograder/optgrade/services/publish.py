"""Writing the output files. All of them follow from the gradebook, and they change as one set."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from optgrade.gradebook.store import TERM, UNWRITTEN
from optgrade.gradebook.totals import graded_policies, term_marks, weights
from optgrade.lms.systems import SYSTEMS
from optgrade.model.marks import TermMark
from optgrade.outputs import Outputs, check, commit
from optgrade.pages import tables
from optgrade.pages.rendering import file_names
from optgrade.pages.term import term_page
from optgrade.services.assignment_files import GRADES, REPORT, AssignmentFiles, Report, old_outputs
from optgrade.services.matching import match_class
from optgrade.services.term import Term


@dataclass
class Published:
    reports: list[Report]  # the assignment that was asked for, and any other in which something changed
    term_marks: list[TermMark]  # empty unless the term's own files were written


def publish(term: Term, assignment: str | None, *, public: bool = False) -> Published:
    """Writes an assignment's files, or with None the term's. Whatever else has gone out of date is written too."""
    book, published = term.book, Published([], [])
    assignments = book.assignments()
    if assignment:
        book.assignment(assignment)  # refuses one that has not been graded
    if assignment is None:
        term.stale.update(assignments)
    unwritten = book.unwritten()
    term.stale.update(unwritten)
    if public and assignment:
        book.set(assignment, "public", True)
    matched = {name: match_class(book, name) for name in assignments if name == assignment or name in term.stale}
    with ExitStack() as stack:
        folders = []
        slip_days_moved = False  # which may move the marks of the assignments after it
        for name in assignments:
            if name not in matched and not slip_days_moved:
                continue
            files = AssignmentFiles(term, name)
            slip_days_moved |= files.slip_days_moved()
            if name == assignment or name in unwritten or not files.are_current():
                outputs = None if term.dry_run else stack.enter_context(_outputs(term, name))
                published.reports.append(files.write(outputs, matched.get(name) or match_class(book, name)))
                folders += [outputs] if outputs else []
            files.remember()
            book.set(name, UNWRITTEN, None)
        if assignment is None:
            book.set(TERM, "reported", True)  # from now on the term's files are kept current
        if term.shared and book.setting(TERM, "reported", bool) and not term.dry_run:
            published.term_marks = term_marks(book)
            folders.append(stack.enter_context(Outputs(term.folder)))
            _write_term(term, folders[-1], published.term_marks)
        commit(*folders)
    term.stale.clear()
    return published


def check_outputs(term: Term, name: str) -> None:
    """Refuses now, before any grading, if a file that is not ours is in the way."""
    if term.dry_run:
        return
    folder = term.outputs(name)
    pages = file_names(participant.key for participant in term.book.students.participants(name)).values()
    others = [f"{subfolder}/{page}" for subfolder in ("feedback", "code") for page in pages]
    others += [f"upload/{path.name}" for system in SYSTEMS for path in folder.glob(f"upload/{system}-*")]
    with Outputs(folder, within=(), unrecorded=partial(old_outputs, term, name)) as outputs:
        foreign = [file for file in others if not outputs.keep(file) and (folder / file).exists()]
        for file in (GRADES, REPORT, *foreign):
            outputs.write(file, "")
        check(outputs)


def _outputs(term: Term, name: str) -> Outputs:
    return Outputs(term.outputs(name), unrecorded=partial(old_outputs, term, name))


def _write_term(term: Term, outputs: Outputs, marks: Sequence[TermMark]) -> None:
    policies = graded_policies(term.book)
    listed = term.course.config.assignments if term.is_current else ()
    columns = list(dict.fromkeys([*listed, *(policy.assignment for policy in policies)]))
    outputs.write(GRADES, tables.term_table(marks, columns))
    outputs.write(REPORT, term_page(term.name, policies, weights(policies), marks))
