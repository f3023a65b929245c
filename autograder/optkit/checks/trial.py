"""One case of a check, run once, and what the hints need to know of it."""

from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from optkit.checks.calls import Calls
from optkit.checks.case import complaint, run_case
from optkit.checks.suite import Check
from optkit.hints.symptoms import Symptom, symptom
from optkit.values.functions import Counted, Stopped

CHANGED = (
    "Inputs must be left unchanged, but it changes {}. `x += step` and `x[i] = …` change the caller's array, "
    "and np.asarray makes no copy: np.array does."
)
DELIBERATE = ("AssertionError", "Exception", "RuntimeError", "NotImplementedError")  # seldom raised by accident
_forgiven: ContextVar[list[str]] = ContextVar("forgiven")


class Flaw(AssertionError):
    """A fault of form, beside results that may well be right. It caps the mark, and fails no other check."""


def forgive(message: str) -> None:
    """Notes a slip in how the result is packaged, so that the check can put it right and judge the rest.

    if isinstance(result, tuple):
        forgive("It returns a tuple. Return the path alone.")
        result = result[0]
    """
    _forgiven.get([]).append(message)


@dataclass
class Trial:
    check: Check
    case: str
    calls: Calls
    error: BaseException | None = None  # as `run_case` gives it
    flaw: Flaw | None = None
    seconds: float = 0.0

    def run(self, values: tuple[str, ...], seconds: float) -> "Trial":
        """`values` are the exercises whose answer is a value."""
        host = self.calls.session.host
        host.seconds_left = seconds
        slips: list[str] = []
        token = _forgiven.set(slips)
        try:
            self.error = run_case(self.check, self.check.cases[self.case], self.calls, values)
        finally:
            _forgiven.reset(token)
        if self.calls.changed:
            # The student's process supplies the name, and could put hidden cases in its place.
            sources = self.calls.session.plan.listing.sources.values()
            is_genuine = any(self.calls.changed in text for _, text in sources)
            slips.append(CHANGED.format(self.calls.changed if is_genuine else "one of them"))
        self.flaw = Flaw(slips[0]) if slips else None
        self.seconds = seconds - host.seconds_left
        return self

    def forget_values(self) -> None:
        """Frees what came back. An assertion's traceback holds that too."""
        self.calls.reply = None
        if isinstance(self.error, AssertionError):
            self.error = AssertionError(complaint(self.error))

    @property
    def problem(self) -> BaseException | None:
        return self.error or self.flaw

    @property
    def was_run(self) -> bool:
        return bool(self.calls.history)

    @property
    def is_out_of_time(self) -> bool:
        return isinstance(self.error, Stopped) and self.error.out_of_time

    @property
    def is_out_of_room(self) -> bool:
        fault = self.calls.reply and self.calls.reply.fault
        return bool(self.error and fault and (fault.is_a("MemoryError") or fault.is_a("TooLarge")))

    @property
    def is_endless(self) -> bool:
        """Whether it was stopped by the clock, or by the budget of a function that it calls."""
        return self.is_out_of_time or any(each.calls > each.budget for each in self.arguments if type(each) is Counted)

    @property
    def returned(self) -> Any:
        return self.calls.reply.value if self.calls.reply else None

    @property
    def returned_none(self) -> bool:
        """Where the check wanted something else."""
        is_call = self.was_run and self.calls.history[-1][1] == "call"
        complains = isinstance(self.error, AssertionError) and "None" in ascii(self.error.args[:1])
        return is_call and complains and self.returned is None

    @property
    def not_refused(self) -> str:
        """The exception that the latest call should have raised, if it went on instead, to a result or to a crash."""
        request, kind = self.calls.must_raise or (-1, "")
        fault = self.calls.reply and self.calls.reply.fault
        is_deliberate = fault and (fault.is_a(kind) or fault.kind in DELIBERATE)
        return kind if self.error and request == len(self.calls.history) - 1 and not is_deliberate else ""

    @property
    def arguments(self) -> list[Any]:
        return [each for _, _, args, kwargs in self.calls.history for each in (*args, *kwargs.values())]

    @property
    def sizes(self) -> dict[tuple[int, int], int]:
        """Of the arrays in its first call, by the argument's position and the axis."""
        args = self.calls.history[0][2] if self.was_run else ()
        shapes = {position: each.shape for position, each in enumerate(args) if type(each) is np.ndarray}
        return {(position, axis): size for position in shapes for axis, size in enumerate(shapes[position])}

    @property
    def callbacks(self) -> int:
        return sum(each.calls for each in self.arguments if type(each) is Counted)

    @property
    def has_integers(self) -> bool:
        return any(map(is_integers, self.arguments))

    @cached_property
    def symptom(self) -> Symptom:
        if self.not_refused:
            return symptom(AssertionError(), "not refused")
        result = (self.returned, self.calls.heard) if self.calls.heard else self.returned
        return symptom(self.error, result) if self.error else symptom(Flaw(), str(self.flaw))


def is_integers(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "iu"
