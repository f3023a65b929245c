"""Values as short text, for feedback."""

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optkit.records import printable

Array = NDArray[Any]
SHOWN = 6  # items of a collection
MAX_DEPTH = 4


def show(value: Any, digits: int = 6, depth: int = 0) -> str:
    """A short rendering of a value, as a student would type it. It never asks a proxy's object for anything."""
    kind = type(value)
    if hasattr(kind, "_label"):
        return f"<{printable(value._label, 60)}>"
    if issubclass(kind, float | np.floating):
        text = f"{value:.{digits}g}"
        return f"{text}.0" if text.lstrip("-").isdigit() else text
    if issubclass(kind, np.ndarray):
        return _array(np.asarray(value), digits, depth)
    if issubclass(kind, list | tuple | set | frozenset | dict):
        return "…" if depth == MAX_DEPTH else _collection(value, digits, depth + 1)
    if kind.__name__ in ("dict_keys", "dict_values", "dict_items"):
        return f"{kind.__name__}({show(list(value), digits, depth)})"
    if kind is int and value.bit_length() > 600:
        return f"<an integer of {value.bit_length():,} bits>"
    if issubclass(kind, str | bytes):
        return printable(repr(value[:200]), 200)
    if kind.__module__.startswith(("pandas", "scipy.sparse")) and hasattr(value, "shape"):
        return f"<{kind.__name__} of shape {value.shape}>"
    if kind.__module__.startswith(("numpy.random", "random", "collections", "types")) or kind is slice:
        return f"<{kind.__name__}>"
    try:
        return printable(getattr(value, "__name__", None) or str(value), 200)
    except ValueError:  # more digits than Python will print
        return f"<{kind.__name__}>"


def _array(array: Array, digits: int, depth: int) -> str:
    if array.ndim > 3 or array.dtype.names or depth >= MAX_DEPTH:
        return f"<array of shape {array.shape}>"
    return _sequence(array, digits, depth + 1, "[]") if array.ndim else show(array[()], digits, depth + 1)


def _collection(value: Any, digits: int, depth: int) -> str:
    if isinstance(value, list):
        return _sequence(value, digits, depth, "[]")
    if isinstance(value, tuple):
        return _sequence(value, digits, depth, "()") if len(value) != 1 else f"({show(value[0], digits, depth)},)"
    items = [show(item, digits, depth) for item in islice(value, SHOWN)]
    if isinstance(value, dict):
        items = [f"{key}: {show(item, digits, depth)}" for key, item in zip(items, value.values(), strict=False)]
    elif not items:
        return "set()"
    return "{" + ", ".join([*items, "…"] if len(value) > SHOWN else items) + "}"


def _sequence(items: Any, digits: int, depth: int, brackets: str) -> str:
    if len(items) > SHOWN:
        texts = [show(item, digits, depth) for item in (*items[:3], *items[-2:])]
        texts.insert(3, "…")
    else:
        texts = [show(item, digits, depth) for item in items]
    return brackets[0] + ", ".join(texts) + brackets[1]


def capital(what: str) -> str:
    """Starts a sentence with "the step" or with a variable's name, whose case must stay."""
    return f"T{what[1:]}" if what.startswith("the ") else what
