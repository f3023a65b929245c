"""Functions whose code travels to the student's process, where a call costs no round trip."""

import copy
import marshal
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from optkit.values.codec import decode, encode
from optkit.values.functions import Counted

Function = Callable[..., Any]
MAX_REMEMBERED = 2**13  # bytes in a recipe: what is remembered counts towards the student's memory


class Portable:
    """A function that is sent to the student's code, which can read it. So it must give away no answer.

    It may use only its arguments, builtins and `np`. `fixed` gives further arguments: data, or other Portables.

    bowl = Portable(lambda x, centre: np.sum((x - centre) ** 2), centre=np.ones(3))
    assert bowl(minimise(bowl.within(5000), np.zeros(3))) < 1e-6
    """

    def __init__(self, function: Any, **fixed: Any) -> None:
        self.name = self.__name__ = str(function.__name__).strip("<>")
        self.function, self.fixed = function, fixed

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **self.fixed | kwargs)

    def within(self, budget: int, name: str = "") -> Counted:
        """With a budget, which ends an endless loop soon. The student's process counts, so rest no mark on `calls`."""
        counted = Counted(self, budget, name)
        counted.travels = True
        return counted

    @cached_property
    def recipe(self) -> bytes:
        return encode([self], _parts)

    def __str__(self) -> str:
        return self.name


def assemble(recipe: bytes) -> Function:
    """The function that a Portable's recipe describes."""
    return _with_own_data(_read_again(recipe) if len(recipe) <= MAX_REMEMBERED else _read(recipe))


def travelled(refuse: Function, recipe: bytes, budget: int, name: str, takes_arrays: bool) -> Counted:
    """The copy, in the student's process, of what `Portable.within` gives."""
    function = assemble(recipe)

    def evaluate(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (FloatingPointError, RuntimeWarning):  # the student's `np.seterr` is for their own code
            with np.errstate(all="ignore"):
                return function(*args, **kwargs)

    counted = Counted(evaluate, budget, name)
    vars(counted).update(takes_arrays=takes_arrays, refuse=lambda calls: refuse([calls]))
    return counted


def _parts(value: Any) -> tuple[str, Sequence[Any]]:
    if type(value) is not Portable:
        raise TypeError(f"a Portable cannot carry a {type(value).__name__}")
    outline = marshal.dumps((value.function.__code__, tuple(value.fixed)))
    return "portable", (outline, value.function.__defaults__, *value.fixed.values())


def _from_parts(_: str, parts: Iterator[Any]) -> Portable:
    outline, defaults, *values = parts
    code, names = marshal.loads(outline)
    function = FunctionType(code, {"np": np, "__builtins__": __builtins__}, None, defaults)
    return Portable(function, **dict(zip(names, values, strict=True)))


def _read(recipe: bytes) -> Portable:
    portable: Portable = decode(recipe, _from_parts)[0]
    return portable


_read_again = lru_cache(maxsize=256)(_read)  # many cases share one function


def _with_own_data(portable: Portable) -> Function:
    """It may return its data, and what an answer then does to that must not reach a later case."""
    fixed = {}
    for name, value in portable.fixed.items():
        fixed[name] = _with_own_data(value) if type(value) is Portable else copy.deepcopy(value)
    return partial(portable.function, **fixed)
