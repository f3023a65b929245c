"""Plain data: what a student's value is reduced to, and how a check asks for its kind and shape."""

import numbers
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optkit.records import printable

Array = NDArray[Any]
MAX_DEPTH = 6
MAX_ITEMS = 500_000
NUMERIC = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64, "c": np.complex128}


class Opaque:
    """Stands for a value that is not plain data. Only the name of its type is kept."""

    def __init__(self, kind: str) -> None:
        self.kind = kind


def plain(value: Any, *, functions: bool = False, depth: int = 0) -> Any:
    """A copy made of None, numbers, strings, lists and numeric arrays: nothing with behaviour of its own."""
    if value is None or type(value) in (bool, float):
        return value
    if isinstance(value, list | tuple):
        if depth == MAX_DEPTH or len(value) > MAX_ITEMS:
            return Opaque("list that is too long or too deeply nested")
        if len(value) > 8 and (stacked := _stack(value)) is not None:  # a long path, in one step
            return stacked
        return [plain(item, functions=functions, depth=depth + 1) for item in value]
    if isinstance(value, str):
        return printable(value, 1000)
    if type(value) is int and abs(value) < 2**63:
        return value
    if hasattr(type(value), "__array__") and (array := _stack(value)) is not None:
        return array[()]
    if isinstance(value, numbers.Real | Decimal | complex):
        return np.complex128(value) if isinstance(value, complex) else float(value)
    if functions and callable(value):
        return value
    package = str(type(value).__module__).partition(".")[0]
    return Opaque("CVXPY expression" if package == "cvxpy" else printable(type(value).__name__, 60))


def _stack(value: Any) -> Array | None:
    try:
        array = np.array(value)
        if array.dtype == object and all(isinstance(item, numbers.Real) for item in array.flat):
            array = array.astype(float)
    except Exception:
        return None
    kind = NUMERIC.get(array.dtype.kind)
    return None if kind is None or array.size > MAX_ITEMS else array.astype(kind, copy=False)


def show(value: Any, digits: int = 6) -> str:
    """A short rendering of a value, as a student would type it."""
    if isinstance(value, Opaque):
        return f"<{printable(value.kind, 60)}>"
    if isinstance(value, np.ndarray) and value.ndim > 3:
        return f"<array of shape {value.shape}>"
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim):
        items = [*value[:3], ..., *value[-2:]] if len(value) > 6 else value
        return f"[{', '.join('…' if item is ... else show(item, digits) for item in items)}]"
    if isinstance(value, float):
        text = f"{value:.{digits}g}"
        return f"{text}.0" if text.lstrip("-").isdigit() else text
    return printable(repr(value) if isinstance(value, str) else str(value), 200)


def number(value: Any, what: str) -> float:
    """The value as one finite number. A one-element array counts."""
    array = _numbers(value, what, "a number")
    assert array.size == 1, f"{capital(what)} should be one number, but has shape {array.shape}."
    return float(_finite(array, what).item())


def vector(value: Any, length: int, what: str) -> Array:
    """The value as a finite vector. A list, a row and a column all count."""
    return _finite(_flat(value, length, what), what)


def mask(value: Any, length: int, what: str) -> Array:
    """The value as a vector of booleans."""
    array = _flat(value, length, what)
    assert array.dtype == bool, f"{capital(what)} should hold True and False, but holds numbers."
    return array


def matrix(value: Any, rows: int | None, columns: int, what: str) -> Array:
    """The value as a finite matrix. With `rows=None`, any number of rows from one up will do."""
    shape = f"({rows or 'any number of rows'}, {columns})"
    array = _numbers(value, what, f"an array of shape {shape}")
    if array.ndim == 3 and 1 in array.shape[1:]:  # each row given as a row or column matrix
        array = array.reshape(len(array), array.shape[1] * array.shape[2])
    fits = array.ndim == 2 and len(array) > 0 and array.shape == (rows or len(array), columns)
    assert fits, f"{capital(what)} should have shape {shape}, but has shape {array.shape}."
    return _finite(array, what)


def parts(value: Any, *names: str) -> list[Any]:
    """The several things that a function returns, such as `parts(result, "t", "mu")`."""
    wanted = f"The function should return {len(names)} things ({', '.join(names)})"
    several = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    assert several, f"{wanted}, but returned {_kind(value)}"
    assert len(value) == len(names), f"{wanted}, but returned {len(value)}."
    return list(value)


def capital(what: str) -> str:
    """Starts a sentence with "the step" or with a variable's name, whose case must stay."""
    return f"T{what[1:]}" if what.startswith("the ") else what


def _flat(value: Any, length: int, what: str) -> Array:
    array = _numbers(value, what, f"a vector of {length} numbers")
    fits = array.size == length == max(array.shape, default=1)
    assert fits, f"{capital(what)} should have shape ({length},), but has shape {array.shape}."
    return array.reshape(length)


def _numbers(value: Any, what: str, wanted: str) -> Array:
    array = _stack(value)
    if array is None and isinstance(value, list):  # items of one size in several shapes, as CVXPY gives them
        array = _stack([np.squeeze(item) if (item := _stack(raw)) is not None else raw for raw in value])
    assert array is not None, f"{capital(what)} should be {wanted}, but is {_kind(value)}"
    if array.dtype.kind == "c":
        assert not array.imag.any(), f"{capital(what)} should be real, but holds complex numbers."
        return array.real
    return array


def _finite(array: Array, what: str) -> Array:
    assert np.isfinite(array).all(), f"{capital(what)} should be finite, but holds NaN or infinity."
    return array.astype(float)


def _kind(value: Any) -> str:
    if value is None:
        return (
            "None. A function returns None if it has no `return`; a solver leaves None in `.value` "
            "and `.dual_value` until it has solved the problem, and if that is infeasible or unbounded."
        )
    if isinstance(value, Opaque):
        return f"of type {show(value)}." + (" Return its `.value`." if "CVXPY" in value.kind else "")
    if isinstance(value, list):
        return f"{show(value)}, whose items are not all numbers or rows of one length."
    return f"{show(value)}."
