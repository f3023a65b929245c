"""When a loss may be the grader's doing: its loading, its versions or its machine. The mark is then held."""

import re
import sys
from collections.abc import Iterator

from optgrade.grading.assess import Assessment
from optgrade.model.results import Hold
from optkit.checks.attempt import Attempt
from optkit.checks.case import missing_name
from optkit.loading.statements import Statement
from optkit.loading.work import Work
from optkit.records import printable
from optkit.values.faults import Fault
from optkit.values.scalars import NOT_A_SCALAR

LOADING, LIBRARY, VERSION, TIME, VARIES = "loading", "library", "version", "time", "varies"
# Syntax that an older Python refuses, and the first version to take it.
NEWER_SYNTAX = {
    r"""\b[rR]?[fF][rR]?(["'])(?:(?!\1).)*\{[^}]*(?:(?:\1|\\).*\}|(?<!\1)(?<!\))$)""": (3, 12),
    r"^\s*(?:async\s+)?(?:def|class)\s+\w+\[.+\]\s*[(:]|^\s*type\s+\w+(?:\[.+\])?\s*=": (3, 12),
    r"^\s*(?:def|class|type)\s+\w+\[[^\]]*=": (3, 13),
    r"""^\s*except\s+[\w.]+\s*,\s*[A-Z][\w., ]*:|\bt(["']).*\{.*\1""": (3, 14),
}
# What worked in the libraries of a few years ago.
OLDER_LIBRARY = re.compile(
    rf"was removed|has been removed|was a deprecated alias|{NOT_A_SCALAR}$"
    r"|module 'numpy' has no attribute '(trapz|in1d|row_stack|product|cumproduct|alltrue|sometrue|round_|msort)'"
    r"|(attribute|import name) '(simps|trapz|cumtrapz|derivative|tostring)'"
    r"|'DataFrame' object has no attribute 'append'"
)
NOT_HERE = ("OSError", "MemoryError", "EOFError", "TooSlow", "Ended")  # files, the network, memory and time


def holds(assessment: Assessment) -> Iterator[Hold]:
    for name, attempt in assessment.kept.items():
        if attempt.is_slow:
            limit = assessment.host.limits.cpu_seconds
            yield Hold(TIME, f"{name} is slow, near its limit of {limit:g} s (cpu_seconds), so the machine decides.")
        if not attempt.passed and attempt.is_attempted and attempt.suite.exercise.points:
            for cause, reason in _doubts(name, attempt, assessment.work):
                yield Hold(cause, printable(f"{name}: {reason}", 600))
                break


def _doubts(name: str, attempt: Attempt, work: Work) -> Iterator[tuple[str, str]]:
    if attempt.session.plan.never_ends:
        yield LOADING, "the file's top-level code did not end, whichever statements were left out."
    touching = work.touching(name)
    lacks_a_name = any(missing_name(fault, name) for fault in attempt.faults) or attempt.suite.is_free_form
    defined = {name}.union(*(statement.uses for statement in touching))
    for error in work.script.errors:
        version = _needed_version(error.text)
        if version and (error.defines in defined or lacks_a_name):
            yield VERSION, f"`{error.text.strip()}` needs Python {version}. Grade it on that version."
    for fault in attempt.faults:
        if cause := _cause(fault):
            yield cause, f"it raised {fault.text}. With the student's own libraries, it may well work."
    for statement, fault in _never_ran(name, work).items():
        matters = statement in touching and (lacks_a_name or not (statement.is_import or statement.sets_any_name))
        if matters and (cause := _cause(fault) or _cause_in_loading(statement, fault)):
            yield cause, f"it may depend on {work.listing.place_of(statement)}, which cannot run here ({fault.text})."
    for check in attempt.checks:
        if check.failure and "Inert" in check.failure.message + check.failure.returned:
            yield LIBRARY, "it computes with a plotting library, which does nothing in the grader."


def _never_ran(name: str, work: Work) -> dict[Statement, Fault]:
    """The statements that failed on each plan that has them."""
    failed: dict[Statement, Fault] = {}
    ran: set[Statement] = set()
    for plan in work.plans(name):
        failed = plan.failed | failed
        if plan.has_loaded and plan.cells is None:
            ran |= set(plan.statements) - plan.failed.keys()
    return {statement: fault for statement, fault in failed.items() if statement not in ran}


def _needed_version(line: str) -> str:
    needed = [version for syntax, version in NEWER_SYNTAX.items() if re.search(syntax, line[:500])]
    return "{}.{}".format(*max(needed)) if needed and max(needed) > sys.version_info else ""


def _cause(fault: Fault) -> str:
    if OLDER_LIBRARY.search(fault.message):
        return VERSION
    return LIBRARY if fault.is_a("ModuleNotFoundError") else ""


def _cause_in_loading(statement: Statement, fault: Fault) -> str:
    if fault.is_a("ImportError"):
        return LIBRARY
    return LOADING if any(map(fault.is_a, NOT_HERE)) or "input" in statement.uses else ""
