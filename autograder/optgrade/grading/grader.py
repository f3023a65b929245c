"""From a submission's files to its result."""

import warnings
from collections.abc import Collection

from msgspec.structs import replace

from optgrade.grading import doubts
from optgrade.grading.assess import Assessment
from optgrade.grading.assignment import Assignment
from optgrade.grading.choose import Choice, choose
from optgrade.grading.hints import Depth, with_hints
from optgrade.grading.reuse import Reuse, Unproved
from optgrade.grading.unpack import Allowance, Files
from optgrade.grading.written import written_answers
from optgrade.model.results import Hold, Refusal, Result, Status
from optgrade.sandbox.host import SandboxHost
from optkit.loading.cells import Cell
from optkit.records import ExerciseResult, printable

MAX_REPAIRS = 40


def grade_with(
    host: SandboxHost, assignment: Assignment, files: Files, only: Collection[str] = (), passes: Collection[str] = ()
) -> Result:
    """Whatever the files hold, this returns a result. An exception is the grader's own fault.

    `verify` names `only` the exercises that it wants. It then gets no previews, pictures or repair search.
    `passes` are those of the student's earlier result, which save time and change nothing.
    """
    try:
        files = list(Allowance(assignment.pack.limits).unpack(files))
        choices = choose(files, assignment)
    except Refusal as refusal:
        return refusal.result()
    with assignment.in_its_folder(), warnings.catch_warnings(action="ignore"):
        try:
            result = _grade(host, assignment, choices, only, passes)
        except Unproved:
            result = _grade(host, assignment, choices, only, ())
        finally:
            host.discard()
        return replace(result, written=written_answers(assignment.pack, files))


def _grade(
    host: SandboxHost, assignment: Assignment, choices: list[Choice], only: Collection[str], passes: Collection[str]
) -> Result:
    result, assessments = _assess(host, assignment, choices, only, Reuse(passes))
    is_unsteady = any(attempt.is_unsteady for each in assessments for attempt in each.kept.values())
    if is_unsteady and not result.holds:  # it keeps state, which is its own fault, or it depends on the clock
        again, _ = _assess(host, assignment, choices, only, Reuse(passes))
        if again.total != result.total:
            reason = f"It scored {result.total:g} on one run and {again.total:g} on another."
            result = replace(result, holds=(Hold(doubts.VARIES, reason),))
    # The marks are settled, so nothing that is run for a hint can change one.
    depth = Depth.PROBES if only else Depth.SEARCH
    return replace(result, exercises=with_hints(result.exercises, assessments, depth))


def _assess(
    host: SandboxHost, assignment: Assignment, choices: list[Choice], only: Collection[str], reuse: Reuse
) -> tuple[Result, list[Assessment]]:
    host.start_submission()
    works = [assignment.work(choice.cells, choice.helpers, choice.notebook) for choice in choices]
    assessments = [Assessment(assignment, host, work, only, reuse.attempt) for work in works]
    for assessment in assessments:
        assessment.run(hidden=False)
    previews = () if only else with_hints(_results(assessments, assignment), assessments, Depth.PUBLIC)
    early = _repairs(choices, assessments)
    for assessment in assessments:
        assessment.run(hidden=True)
    for assessment in () if only else assessments:
        assessment.retell()
    holds = [hold for assessment in assessments for hold in doubts.holds(assessment)]
    holds += [Hold(doubts.LOADING, doubt) for choice in choices for doubt in choice.doubts]
    if host.is_overdue:
        holds = [Hold(doubts.TIME, f"It was not finished after {host.limits.wall_seconds:g} s (wall_seconds).")]
    result = Result(
        Status.GRADED,
        exercises=_results(assessments, assignment),
        previews=previews,
        file=printable(", ".join(choice.name for choice in choices if choice.name), 300),
        code="\n\n".join(_listing(choice.cells) for choice in choices),
        repairs=tuple(dict.fromkeys(early + _repairs(choices, assessments)))[:MAX_REPAIRS],
        public_repairs=len(early),
        flags=tuple(printable(flag, 900) for choice in choices for flag in choice.flags),
        holds=tuple(holds),
        passes=reuse.passes(attempt for each in assessments for attempt in each.kept.values()),
    )
    return result, assessments


def _results(assessments: list[Assessment], assignment: Assignment) -> tuple[ExerciseResult, ...]:
    found = {name: result for assessment in assessments for name, result in assessment.results().items()}
    return tuple(found[name] for name in assignment.settings.exercises if name in found)


def _repairs(choices: list[Choice], assessments: list[Assessment]) -> list[str]:
    repairs = [repair for choice in choices for repair in choice.repairs]
    repairs += [repair for assessment in assessments for repair in assessment.repairs()]
    return list(dict.fromkeys(printable(repair, 600) for repair in repairs))


def _listing(cells: list[Cell]) -> str:
    return cells[0].source if len(cells) == 1 else "\n\n".join(f"# %% {cell.label}\n{cell.source}" for cell in cells)
