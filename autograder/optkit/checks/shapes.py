"""How a check asks for a value's kind and shape. These are lenient: a list counts as a vector."""

import numbers
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from optkit.values import Array, capital, show
from optkit.values.proxy import is_proxy, label_of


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
    if is_proxy(value) and hasattr(type(value), "__getitem__") and hasattr(type(value), "__iter__"):
        value = list(islice(value, len(names) + 1))  # such as a tuple of the student's own class
    several = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    assert several, f"{wanted}, but returned {_kind(value)}"
    assert len(value) == len(names), f"{wanted}, but returned {len(value)}."
    return list(value)


def _flat(value: Any, length: int, what: str) -> Array:
    array = _numbers(value, what, f"a vector of {length} numbers")
    fits = array.size == length == max(array.shape, default=1)
    assert fits, f"{capital(what)} should have shape ({length},), but has shape {array.shape}."
    return array.reshape(length)


def _numbers(value: Any, what: str, wanted: str) -> Array:
    array = _as_array(value)
    if array is None and isinstance(value, list | tuple):  # items of one size in several shapes
        items = [_as_array(item) for item in value]
        array = _as_array([None if item is None else item.squeeze() for item in items])
    assert array is not None, f"{capital(what)} should be {wanted}, but is {_kind(value)}"
    if array.dtype.kind == "c":
        assert not array.imag.any(), f"{capital(what)} should be real, but holds complex numbers."
        return array.real
    return array


def _holds_text(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "SUV"
    if isinstance(value, (list, tuple)) and not is_proxy(value):
        return any(map(_holds_text, value))
    return isinstance(value, (str, bytes))


def _as_array(value: Any) -> Array | None:
    if _holds_text(value):  # NumPy would make every item as long as the longest text
        return None
    try:
        array = np.array(value)
        if array.dtype == object and all(isinstance(item, numbers.Real | Decimal) for item in array.flat):
            array = array.astype(float)
    except Exception:
        return None
    return array if array.dtype.kind in "biufc" else None


def _finite(array: Array, what: str) -> Array:
    assert np.isfinite(array).all(), f"{capital(what)} should be finite, but holds NaN or infinity."
    return array.astype(float)


def _kind(value: Any) -> str:
    if value is None:
        return "None."
    if is_proxy(value):
        return f"of type {label_of(value)}."
    if isinstance(value, list | tuple):
        return f"{show(value)}, whose items are not all numbers or rows of one length."
    return f"the {type(value).__name__} {show(value)}."
