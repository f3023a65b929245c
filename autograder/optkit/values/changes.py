"""Carrying a change to a copy back to its original, as if there had been no copy."""

import random
from collections import defaultdict, deque
from typing import Any

import numpy as np

from optkit.values.codec import encode

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
COLLECTIONS = (list, dict, set, bytearray, deque)


def can_change(value: Any) -> bool:
    kind = type(value)
    if kind is tuple:
        return any(map(can_change, value))
    return issubclass(kind, (np.ndarray, *COLLECTIONS, *GENERATORS)) or _is_table(kind)


def is_buffer(value: Any) -> bool:
    """Whether it is an array, a flat list, or a tuple that holds some. These can only change by being overwritten.

    From a copy of a dict of arrays, there is no telling whether an array was overwritten or replaced.
    """
    parts = [part for part in (value if type(value) is tuple else [value]) if can_change(part)]
    return bool(parts) and all(isinstance(part, np.ndarray) or _is_flat_list(part) for part in parts)


def _is_flat_list(value: Any) -> bool:
    return type(value) is list and not any(map(can_change, value))


def _is_table(kind: type) -> bool:
    module = str(kind.__module__)
    return module.startswith("scipy.sparse") or (
        module.startswith("pandas") and kind.__name__ in ("DataFrame", "Series")
    )


def updated(old: Any, new: Any) -> Any:
    """`old`, changed in place to equal `new`. Where that cannot be done, `new` itself."""
    if type(old) is not type(new) or not can_change(old):
        return new
    if isinstance(old, np.ndarray):
        return _updated_array(old, new)
    if isinstance(old, tuple):
        items = _updated_items(old, new)
        return old if len(old) == len(new) and all(a is b for a, b in zip(old, items, strict=True)) else tuple(items)
    if isinstance(old, list):
        old[:] = _reordered(old, new) or _updated_items(old, new)
    elif _is_table(type(old)):
        vars(old).update(vars(new))
    elif isinstance(old, dict):
        entries = {key: updated(old[key], item) if key in old else item for key, item in new.items()}
        old.clear()
        old.update(entries)
    elif isinstance(old, set | bytearray | deque):
        old.clear()
        (old.update if isinstance(old, set) else old.extend)(new)
    elif isinstance(old, np.random.Generator):
        old.bit_generator.state = new.bit_generator.state
    elif isinstance(old, np.random.RandomState):
        old.set_state(new.get_state(legacy=False))
    else:
        old.setstate(new.getstate())
    return old


def _reordered(old: list[Any], new: list[Any]) -> list[Any] | None:
    """The old records in their new order, if only that differs. Updating each in its place would swap their fields."""
    if len(old) != len(new) or not all(type(item) is dict for item in old):
        return None
    records = defaultdict(list)
    for record in reversed(old):
        records[state_of(record)].append(record)
    try:
        return [records[state_of(record)].pop() for record in new]
    except IndexError:
        return None


def state_of(value: Any) -> bytes:
    """Is the same for a value and its copy, until one of them changes."""
    return encode([value], lambda other: ("", (id(other),)))


def _updated_items(old: Any, new: Any) -> list[Any]:
    """An array is updated in its place. Other items are replaced, or sorting a list of lists would mix them up."""
    items = list(new)
    seen = set()
    for position, (before, after) in enumerate(zip(old, new, strict=False)):
        if isinstance(before, np.ndarray | tuple | dict) and len(old) == len(new) and id(before) not in seen:
            seen.add(id(before))
            items[position] = updated(before, after)
    return items


def _updated_array(old: Any, new: Any) -> Any:
    if (old.shape, old.dtype) != (new.shape, new.dtype):
        return new
    was_writeable = old.flags.writeable  # a term's instances are not, so that no check changes one by accident
    try:
        old.flags.writeable = True
    except ValueError:
        return new
    old[...] = new
    old.flags.writeable = was_writeable
    return old
