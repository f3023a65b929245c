"""The types that cross as copies, besides those that the codec writes itself: how each is taken apart and rebuilt.

Only the very type counts. An instance of a student's subclass has behaviour of its own, so it stays where it is.
"""

import builtins
import inspect
import io
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path
from types import EllipsisType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from optkit.values import tables

MAX_IMPLIED = 10**6  # items that a few bytes may stand for, as in a range
MAX_FRACTION_BITS = 100_000  # cancelling takes quadratic time
NUMPY_SCALARS = {kind for kind in np.sctypeDict.values() if kind not in (np.void, np.object_)}
BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")
TYPES: dict[str, type] = {kind.__name__: kind for kind in (bool, int, float, complex, str, tuple, list, set, dict)}
TYPES |= {f"numpy.{kind.__name__}": kind for kind in NUMPY_SCALARS}
TYPES |= {name: kind for name, kind in vars(builtins).items() if name.endswith("Error")}
TYPE_NAMES = {kind: name for name, kind in TYPES.items()}

Build = Callable[[Iterator[Any]], Any]


class Kind(NamedTuple):
    parts: Callable[[Any], Iterable[Any] | None]  # None for a value that has to stay behind a proxy
    build: Build


def _from(function: Callable[..., Any], *types: type | tuple[type, ...]) -> Build:
    """Builds by calling the function on parts of these types, so that no proxy is ever asked to act as one."""

    def build(parts: Iterator[Any]) -> Any:
        arguments = list(parts)
        for argument, kind in zip(arguments, types, strict=True):
            if not issubclass(type(argument), kind):
                raise TypeError("a part of the wrong type")
        return function(*arguments)

    return build


def pairs(parts: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    return zip(parts, parts, strict=True)


def flat(mapping: Any) -> Iterable[Any]:
    return chain.from_iterable(mapping.items())


def _range(start: int, stop: int, step: int) -> range:
    if not _is_short(found := range(start, stop, step)):
        raise ValueError("too long a range")
    return found


def _is_short(numbers: range) -> bool:
    return max(abs(numbers.start), abs(numbers.stop), abs(numbers.step)) < 2**62 and len(numbers) <= MAX_IMPLIED


def _fraction(numerator: int, denominator: int) -> Fraction:
    if not _can_cancel(numerator, denominator):
        raise ValueError("too long a fraction")
    return Fraction(numerator, denominator)


def _can_cancel(numerator: int, denominator: int) -> bool:
    return numerator.bit_length() + denominator.bit_length() <= MAX_FRACTION_BITS


def _array_parts(array: Any) -> Iterable[Any] | None:
    """For the dtypes whose bytes are no copy: objects, NumPy's strings of any length, and records."""
    if array.dtype.names:
        return "records", array.shape, {name: array[name] for name in array.dtype.names}
    if array.dtype.kind in "OT":
        return array.dtype.kind, array.shape, list(array.flat)
    return None


def _array(kind: str, shape: tuple[int, ...], content: Any) -> Any:
    if np.prod([max(length, 1) for length in shape], dtype=float) > MAX_IMPLIED:
        raise ValueError("too large an array")
    if kind != "records":
        items = np.fromiter(content, object, len(content)).reshape(shape)
        return items.astype("T") if kind == "T" and all(type(item) is str for item in content) else items
    if any(type(field) is not np.ndarray or field.shape[: len(shape)] != shape for field in content.values()):
        raise ValueError("fields of several shapes")
    records = np.empty(shape, [(name, field.dtype, field.shape[len(shape) :]) for name, field in content.items()])
    for name, field in content.items():
        records[name] = field
    return records


def _bit_generator(state: dict[str, Any]) -> Any:
    if state["bit_generator"] not in BIT_GENERATORS:
        raise ValueError("no such generator")
    # NumPy takes these on trust, and would read outside its buffer.
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("a position outside the state")
    generator = getattr(np.random, state["bit_generator"])(0)
    generator.state = state
    return generator


def _random_state(state: dict[str, Any]) -> Any:
    legacy = np.random.RandomState(_bit_generator(state))
    legacy.set_state(state)
    return legacy


def _random(state: tuple[Any, ...]) -> random.Random:
    generator = random.Random(0)
    generator.setstate(state)
    return generator


@lru_cache(maxsize=64)
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    if len(fields) > 255:
        raise ValueError("too many fields")
    return namedtuple(name, fields, rename=True)


@lru_cache(maxsize=64)
def _is_plain_named_tuple(kind: type) -> bool:
    if kind.__bases__ != (tuple,) or not hasattr(kind, "_fields"):
        return False
    for member in vars(kind).values():
        if isinstance(member, property) or (inspect.isfunction(member) and member.__module__ != "collections"):
            return False
    return True


KINDS: dict[type, Kind] = {
    set: Kind(iter, set),
    frozenset: Kind(iter, frozenset),
    complex: Kind(lambda z: (z.real, z.imag), _from(complex, float, float)),
    range: Kind(lambda r: (r.start, r.stop, r.step) if _is_short(r) else None, _from(_range, int, int, int)),
    slice: Kind(lambda s: (s.start, s.stop, s.step), _from(slice, object, object, object)),
    bytearray: Kind(lambda data: [bytes(data)], _from(bytearray, bytes)),
    EllipsisType: Kind(lambda _: (), _from(lambda: ...)),
    type: Kind(lambda kind: [TYPE_NAMES[kind]] if kind in TYPE_NAMES else None, _from(TYPES.__getitem__, str)),
    type({}.keys()): Kind(iter, lambda keys: dict.fromkeys(keys).keys()),
    type({}.values()): Kind(iter, lambda values: dict(enumerate(values)).values()),
    type({}.items()): Kind(chain.from_iterable, lambda parts: dict(pairs(parts)).items()),
    OrderedDict: Kind(flat, lambda parts: OrderedDict(pairs(parts))),
    Counter: Kind(flat, lambda parts: Counter(dict(pairs(parts)))),
    defaultdict: Kind(lambda d: (d.default_factory, *flat(d)), lambda parts: defaultdict(next(parts), pairs(parts))),
    deque: Kind(lambda d: (list(d), d.maxlen), _from(deque, list, (int, type(None)))),
    SimpleNamespace: Kind(lambda space: [vars(space)], _from(lambda names: SimpleNamespace(**names), dict)),
    Fraction: Kind(
        lambda q: q.as_integer_ratio() if _can_cancel(*q.as_integer_ratio()) else None, _from(_fraction, int, int)
    ),
    Decimal: Kind(lambda d: [str(d)], _from(Decimal, str)),
    date: Kind(lambda day: [day.isoformat()], _from(date.fromisoformat, str)),
    datetime: Kind(lambda moment: [moment.isoformat()], _from(datetime.fromisoformat, str)),
    timedelta: Kind(lambda t: (t.days, t.seconds, t.microseconds), _from(timedelta, int, int, int)),
    type(Path()): Kind(lambda path: [str(path)], _from(Path, str)),
    io.StringIO: Kind(lambda file: [file.getvalue()[file.tell() :]], _from(io.StringIO, str)),
    random.Random: Kind(lambda generator: [generator.getstate()], _from(_random, tuple)),
    np.ndarray: Kind(_array_parts, _from(_array, str, tuple, (list, dict))),
    np.matrix: Kind(lambda matrix: [matrix.A], _from(np.asmatrix, np.ndarray)),
    np.random.RandomState: Kind(lambda legacy: [legacy.get_state(legacy=False)], _from(_random_state, dict)),
    np.random.Generator: Kind(
        lambda generator: [generator.bit_generator.state],
        _from(lambda state: np.random.Generator(_bit_generator(state)), dict),
    ),
}
BUILDERS: dict[str, Build] = {kind.__name__: entry.build for kind, entry in KINDS.items()}
BUILDERS["namedtuple"] = _from(lambda name, fields, items: _named_tuple(name, fields)(*items), str, tuple, tuple)
BUILDERS["dtype"] = _from(lambda empty: empty.dtype, np.ndarray)
BUILDERS["table"] = _from(tables.build, str, tuple)


def take_apart(value: Any) -> tuple[str, Sequence[Any]] | None:
    """The name of the value's kind and its parts, or None if it is not data."""
    kind: Any = type(value)
    if kind in KINDS:
        parts = KINDS[kind].parts(value)
        return None if parts is None else (kind.__name__, tuple(parts))
    if _is_plain_named_tuple(kind):
        return "namedtuple", (kind.__name__, kind._fields, tuple(value))
    if issubclass(kind, np.dtype):
        return "dtype", [np.empty(0, value)]
    table = tables.take_apart(value)
    return None if table is None else ("table", table)


def builder(name: str) -> Build | None:
    return BUILDERS.get(name)


def implied_bytes(value: Any) -> int:
    """The room that a value takes when it is used, where its few parts do not show that."""
    name = type(value).__name__
    if type(value) is range:
        return 8 * len(value) if _is_short(value) else 0
    if name in tables.COMPACT and str(type(value).__module__).startswith(("scipy.sparse", "pandas")):
        per_row = 128 if name.startswith("lil") else 8
        return int(per_row * max(value.shape) + (value.data.nbytes if name.startswith("dia") else 0))
    return 0
