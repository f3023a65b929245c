"""The trace: the first step or call at which an answer parts from a right one, on the case that its page shows."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from optgrade.grading.assignment import Assignment
from optkit.checks.attempt import Attempt
from optkit.checks.compare import Mismatch
from optkit.checks.trial import Trial
from optkit.records import Finding, Source
from optkit.values import show
from optkit.values.functions import Counted

AGREEMENT = 2  # calls that must agree first: an answer that parts at once may just be going another way
MAX_CALLS = 200  # that are compared, of each function


def trace(attempt: Attempt, assignment: Assignment) -> list[Finding]:
    first = next((each for each in attempt.failed if isinstance(each.error, AssertionError)), None)
    if first is None:
        return []
    text = _first_wrong_row(first.error) if isinstance(first.error, Mismatch) else ""
    if not text and first.callbacks and first.calls.history[-1][:2] == (attempt.suite.name, "call"):
        again = attempt.trial(first.check, first.case, {}, attempt.session.host.limits.cpu_seconds, _recorded)
        text = _first_other_call(again, getattr(assignment.reference, attempt.suite.name))
    return [Finding(Source.TRACE, text)] if text else []


def _first_wrong_row(mismatch: Mismatch) -> str:
    if mismatch.got.ndim == 0 or len(mismatch.got) < 4:
        return ""
    is_close = np.isclose(mismatch.got, mismatch.expected, rtol=1e-9, atol=0).reshape(len(mismatch.got), -1)
    is_right = np.asarray(is_close.all(axis=1))
    row, unit = int(np.argmin(is_right)), "row" if mismatch.got.ndim > 1 else "entry"
    if row == 0 or is_right[row:].any():
        return ""
    return f"In {mismatch.what}, all is right until {unit} {row}, and wrong from there on."


def _first_other_call(trial: Trial, reference: Callable[..., Any]) -> str:
    """Only the right answer's points are quoted: the student's process has seen hidden cases."""
    _, _, args, kwargs = trial.calls.history[-1]
    recorders = [each for each in args if type(each) is Counted]
    ours = {id(each): _Recorder(vars(each.function)["function"]) for each in recorders}
    reference(*(ours.get(id(each)) or copy.copy(each) for each in args), **kwargs)
    for each in recorders:
        theirs = vars(each.function)["points"]
        is_shared = [any(_is_same(point, other) for other in theirs) for point in ours[id(each)].points]
        if False in is_shared and (count := is_shared.index(False)) >= AGREEMENT:
            return (
                f"In the first case below, it calls {each.name} at the first {count} points that a right answer does. "
                f"That goes on to {show(ours[id(each)].points[count])}, and yours never gets there."
            )
    return ""


def _is_same(point: Any, other: Any) -> bool:
    return bool(point.shape == other.shape and np.allclose(point, other, rtol=1e-9, atol=0))


class _Recorder:
    """Notes the different arrays that a function of one array is called with."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.points: list[Any] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        is_point = len(args) == 1 and type(args[0]) is np.ndarray and args[0].dtype.kind in "iuf"
        if is_point and len(self.points) < MAX_CALLS and not any(np.array_equal(args[0], each) for each in self.points):
            self.points.append(args[0].copy())
        return self.function(*args, **kwargs)


def _recorded(argument: Any) -> Any:
    if type(argument) is Counted:
        return Counted(_Recorder(argument.function), argument.budget, argument.name)
    return argument
