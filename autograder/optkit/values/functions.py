"""Functions that a check hands to the student's code."""

import marshal
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from optkit.values import plain

DEFAULT_BUDGET = 20_000


class Stopped(BaseException):
    """Ends a call from outside. Not an Exception, so that a student's `except Exception` lets it pass."""

    def __init__(self, reason: str, *, out_of_time: bool = False) -> None:
        super().__init__(reason)
        self.out_of_time = out_of_time


class Counted:
    """A function that stays with the check, which counts its calls and stops at the budget."""

    def __init__(self, function: Callable[..., Any], budget: int = DEFAULT_BUDGET, name: str = "") -> None:
        self.function = function
        self.budget = budget
        self.name = self.__name__ = name or getattr(function, "__name__", "function").strip("<>")
        self.calls = 0

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.calls += 1
        self.enforce_budget()
        value = self.function(*map(_own, args), **{key: _own(item) for key, item in kwargs.items()})
        return value.copy() if isinstance(value, np.ndarray) else value

    def enforce_budget(self) -> None:
        if self.calls > self.budget:
            raise Stopped(
                f"It called {self.name} more than {self.budget:,} times, far more than this case needs, "
                "and was stopped. Does every loop end?"
            )

    def __str__(self) -> str:
        return self.name


def _own(argument: Any) -> Any:
    if isinstance(argument, list | tuple):
        argument = plain(argument)
    return np.array(argument) if isinstance(argument, np.ndarray | list) else argument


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
