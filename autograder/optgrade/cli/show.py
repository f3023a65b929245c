"""Printing what the services return."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from optgrade.gradebook.rules import UNMARKED
from optgrade.model.decisions import Decision
from optgrade.model.marks import HELD, Mark
from optgrade.model.results import Status
from optgrade.services.assignment_files import Report
from optgrade.services.publish import Published
from optgrade.services.term import Term
from optkit.records import printable

if TYPE_CHECKING:  # grading is slow to import, and a decision does without it
    from optgrade.services.grade import Graded

MAX_LISTED = 25


def say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line, 1500))


@contextmanager
def progress_bar(count: int, doing: str = "Grading") -> Iterator[Callable[[], object]]:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as the workers are about to be forked
    with tqdm(desc=doing, total=count, leave=False, disable=None, unit="") as bar:
        yield bar.update


def grading(graded: "Graded") -> Iterator[str]:
    for id in graded.outdated:
        yield f"{id}: kept the later attempt that is already in the gradebook."
    yield f"{graded.assignment}: {graded.run} of {graded.submissions} submissions to grade."


def decided(term: Term, assignment: str, decisions: Sequence[Decision]) -> list[str]:
    policy = term.book.assignment(assignment).policy
    lines = [": ".join(filter(None, [decision.student, decision.describe(policy)])) for decision in decisions]
    return list(_first(lines, ""))


def outcome(term: Term, assignment: str | None, published: Published, *, briefly: bool = False) -> Iterator[str]:
    for report in published.reports:
        name = report.overview.policy.assignment
        if report.moves:
            where = "" if name == assignment else f" in {name}"
            yield f"Marks that {'would move' if term.dry_run else 'moved'}{where} ({len(report.moves)}):"
        for move in report.moves:
            yield f"  {move.student}: {move.before} → {move.after}"
            yield from (f"    {cause}" for cause in move.causes)
        if name == assignment and not briefly:
            yield from _summary(report)
    if term.dry_run:
        yield "This was a dry run: nothing was stored."
    elif assignment or not term.shared:
        folder = term.outputs(assignment or "")
        yield f"Results are in {folder}: start with report.html; grades.csv has the marks, feedback/ a page each."
    else:
        waiting = sum(bool(mark.unsettled) for mark in published.term_marks)
        yield f"{len(published.term_marks)} students in {term.name}; {waiting} with a mark still to settle."
        yield f"The term is in {term.folder}: report.html has each student's history, and grades.csv the totals."


def _summary(report: Report) -> Iterator[str]:
    overview = report.overview
    marks, spread = [line.mark for line in overview.lines], overview.spread()
    statuses = Counter(mark.status for mark in marks)
    yield f"{len(marks)} in all: " + ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    if spread.totals:
        yield f"Mean {spread.mean:.1f}, median {spread.median:.1f}, out of {spread.out_of:g}."
    if attention := [*overview.loose_ends, *_attention(line.mark for line in overview.attention())]:
        yield f"To look at ({len(attention)}):"
        yield from _first(attention, "  ")
    if statuses[HELD]:
        causes = Counter(cause for mark in marks for cause in dict.fromkeys(hold.cause for hold in mark.holds))
        listed = ", ".join(f"{count} for {cause}" for cause, count in causes.most_common())
        yield f"Held marks are in no upload ({listed}). Settle each, or release it with `optgrade accept`."
        if causes[UNMARKED]:
            yield "To mark the written answers, run `optgrade serve`."
    yield from report.upload_notes


def _attention(marks: Iterable[Mark]) -> Iterator[str]:
    """A line for each student. The absent share one, and those who only wait for hand marks are counted elsewhere."""
    absent = []
    for mark in marks:
        has_more = len(mark.attention) > 1
        if mark.status == Status.NO_SUBMISSION and not has_more:
            absent.append(mark.label)
        elif has_more or [hold.cause for hold in mark.holds] != [UNMARKED]:
            yield f"{mark.label}: {' '.join(mark.attention)}"
    if absent:
        yield f"No submission from {'; '.join(absent)}."


def _first(lines: Sequence[str], indent: str) -> Iterator[str]:
    yield from (indent + line for line in lines[:MAX_LISTED])
    if len(lines) > MAX_LISTED:
        yield f"{indent}… and {len(lines) - MAX_LISTED} more in report.html"
