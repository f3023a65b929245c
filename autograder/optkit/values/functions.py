"""Functions that a check hands to the student's code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

DEFAULT_BUDGET = 20_000


class Stopped(BaseException):
    """Ends a call from outside. Not an Exception, so that a student's `except Exception` lets it pass."""

    def __init__(self, reason: str, *, out_of_time: bool = False) -> None:
        super().__init__(reason)
        self.out_of_time = out_of_time


class OverBudget(Stopped):
    """The first notice of too many calls. It is raised in the student's code, so their process can go on."""


class Counted:
    """A function that stays with the check, which counts its calls and stops at the budget.

    f = Counted(lambda x: x @ x, budget=100)
    minimise(f, np.ones(3))
    assert f.calls < 50
    """

    def __init__(self, function: Callable[..., Any], budget: int = DEFAULT_BUDGET, name: str = "") -> None:
        self.function = function
        self.budget = budget
        self.name = self.__name__ = name or getattr(function, "__name__", "function").strip("<>")
        self.calls = 0
        self.takes_arrays = False  # where the answer was given arrays, it may hand on a list of numbers as one
        self.travels = False  # see `Portable.within`

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.calls += 1
        if self.calls > self.budget:
            self.refuse(self.calls)
        if self.takes_arrays and (kwargs or len(args) != 1 or type(args[0]) is not np.ndarray):
            args = tuple(map(_as_array, args))
            kwargs = {name: _as_array(value) for name, value in kwargs.items()}
        return self.function(*args, **kwargs)

    def refuse(self, calls: int) -> None:
        """Ends a call that is over the budget. A copy that has travelled comes back here for that."""
        is_first = calls == self.budget + 1
        self.calls = self.budget + (1 if is_first else 2)
        raise (OverBudget if is_first else Stopped)(self._complaint())

    def lowered(self, budget: int) -> "Counted":
        """With a budget that is no higher than this."""
        if budget >= self.budget:
            return self
        lower = Counted(self.function if self.travels else self, budget, self.name)
        lower.travels = self.travels
        return lower

    def enforce_budget(self) -> None:
        if self.calls > self.budget:
            raise Stopped(self._complaint())

    def _complaint(self) -> str:
        return (
            f"It called {self.name} more than {self.budget:,} times, far more than this case needs, "
            "and was stopped. Does every loop end?"
        )

    def __repr__(self) -> str:
        return self.name


def _as_array(argument: Any) -> Any:
    if type(argument).__name__ in ("list", "tuple", "matrix", "Series"):
        with suppress(ValueError, TypeError):
            if (array := np.array(argument)).dtype.kind in "biufc":
                return array
    return argument
