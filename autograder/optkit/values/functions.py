"""Functions that a check hands to the student's code."""

import marshal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FunctionType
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

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.calls += 1
        if self.calls > self.budget:
            raise (OverBudget if self.calls == self.budget + 1 else Stopped)(self._complaint())
        if self.takes_arrays:
            args = tuple(map(_as_array, args))
            kwargs = kwargs and {name: _as_array(value) for name, value in kwargs.items()}
        return self.function(*args, **kwargs)

    def enforce_budget(self) -> None:
        if self.calls > self.budget:
            raise Stopped(self._complaint())

    def _complaint(self) -> str:
        return (
            f"It called {self.name} more than {self.budget:,} times, far more than this case needs, "
            "and was stopped. Does every loop end?"
        )

    def __str__(self) -> str:
        return self.name


def _as_array(argument: Any) -> Any:
    if type(argument).__name__ in ("list", "tuple", "matrix", "Series"):
        with suppress(ValueError, TypeError):
            if (array := np.array(argument)).dtype.kind in "biufc":
                return array
    return argument


class Portable:
    """A function whose code travels to the student's process, where a call costs no round trip.

    It is for long runs. The student's code can read it, so it must be no secret, and its calls cannot be
    counted. It may use only its arguments, builtins and `np`; `fixed` gives values for further arguments.
    """

    def __init__(self, function: Any, **fixed: Any) -> None:
        self.name: str = function.__name__.strip("<>")
        self.recipe = (marshal.dumps(function.__code__), list(function.__defaults__ or ()), fixed)

    def __str__(self) -> str:
        return self.name


def assemble(code: bytes, defaults: list[Any], fixed: dict[str, Any]) -> Callable[..., Any]:
    """The function that a Portable's recipe describes."""
    function = FunctionType(marshal.loads(code), {"np": np, "__builtins__": __builtins__}, None, tuple(defaults))
    return partial(function, **fixed) if fixed else function
