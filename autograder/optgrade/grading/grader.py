"""Grades submissions of one assignment, one after another, in a sandbox of its own."""

import warnings

from optgrade.grading.assess import Assessment
from optgrade.grading.assignment import Assignment
from optgrade.grading.choose import choose
from optgrade.grading.unpack import Allowance, Files
from optgrade.model.results import Refusal, Result, Status
from optkit.loading.cells import Cell
from optkit.loading.session import Host, Session
from optkit.records import printable

MAX_REPAIRS = 40


def grade_with(host: Host, assignment: Assignment, files: Files) -> Result:
    """Whatever the files hold, this returns a result. An exception is the grader's own fault."""
    try:
        work = choose(list(Allowance(assignment.pack.limits).unpack(files)), assignment.pack)
    except Refusal as refusal:
        return refusal.result()
    session = Session(host, assignment.plan(work.cells, work.helpers))
    assessment = Assessment(assignment, session)
    try:
        with warnings.catch_warnings(action="ignore"):
            previews = assessment.results(hidden=False)
            repairs = [*work.repairs, *session.repairs]  # as they stand before any hidden check
            exercises = assessment.results(hidden=True)
    finally:
        host.discard()
    return Result(
        Status.GRADED,
        exercises=exercises,
        previews=previews,
        file=printable(work.name, 300),
        code=_listing(work.cells),
        repairs=tuple(printable(repair, 600) for repair in repairs[:MAX_REPAIRS]),
        flags=tuple(printable(flag, 900) for flag in work.flags),
    )


def _listing(cells: list[Cell]) -> str:
    return cells[0].source if len(cells) == 1 else "\n\n".join(f"# %% {cell.label}\n{cell.source}" for cell in cells)
