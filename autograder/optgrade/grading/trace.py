"""The trace: the first step or call at which an answer parts from a right one, on the case that its page shows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optgrade.grading.assignment import Assignment
from optkit.checks.attempt import Attempt
from optkit.checks.calls import Calls
from optkit.checks.compare import Mismatch
from optkit.records import Finding, Source
from optkit.values import show
from optkit.values.functions import Counted

MAX_CALLS = 200  # that are compared, of each function


def trace(attempt: Attempt, assignment: Assignment) -> list[Finding]:
    first = next((each for each in attempt.failed if isinstance(each.error, AssertionError)), None)
    if first is None:
        return []
    text = _first_wrong_row(first.error) if isinstance(first.error, Mismatch) else ""
    if not text and first.callbacks and first.calls.history[-1][:2] == (attempt.suite.name, "call"):
        again = attempt.trial(first.check, first.case, {}, attempt.session.host.limits.cpu_seconds, _Recording)
        text = _first_other_call(again.calls, getattr(assignment.reference, attempt.suite.name))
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


def _first_other_call(calls: Calls, reference: Callable[..., Any]) -> str:
    """Only the right answer's points are quoted: the student's process has seen hidden cases."""
    _, _, args, kwargs = calls.history[-1]
    given = [_recorded(each.function.function) if _is_recorded(each) else each for each in args]
    reference(*(np.array(each) if type(each) is np.ndarray else each for each in given), **kwargs)
    pairs: list[tuple[Any, Any]] = [pair for pair in zip(args, given, strict=True) if _is_recorded(pair[0])]
    for theirs, ours in pairs:
        for count, point in enumerate(ours.function.points):
            if not any(_is_same(point, other) for other in theirs.function.points):
                missed = f"a right answer calls {theirs.name} at {show(point)}, and yours never does"
                return f"In the first case below, {missed}." + (
                    f" Up to there, {count} of its calls agree." * (count > 1)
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


def _recorded(function: Callable[..., Any], budget: int = 10**5, name: str = "") -> Counted:
    return Counted(_Recorder(function), budget, name)


def _is_recorded(argument: Any) -> bool:
    return type(argument) is Counted and isinstance(argument.function, _Recorder)


class _Recording(Calls):
    def perform(self, name: str, operation: str, args: tuple[Any, ...], kwargs: dict[str, Any], **how: Any) -> Any:
        args, kwargs = self._with_counters(args, kwargs)
        recorded = tuple(
            _recorded(each.function, each.budget, each.name) if type(each) is Counted else each for each in args
        )
        return super().perform(name, operation, recorded, kwargs, **how)
