"""Long lists of floats, such as a path of 20,000 points, as one array and back. Item by item they would be slow."""

from itertools import chain
from typing import Any

import numpy as np

from optkit.values.display import Array

MAX_ROW = 1000  # numbers; longer rows gain nothing
# The type of each row, if there are rows, and of each number.
LAYOUTS = [(row, number) for row in (None, list, tuple, np.ndarray) for number in (float, np.float64)]


def layout_of(items: list[Any]) -> int | None:
    """The number of the layout that all items have, if there is one."""
    row: type | None = type(items[0])
    if len(set(map(type, items))) > 1:
        return None
    if row is np.ndarray:
        alike = len({(item.dtype, item.shape) for item in items}) == 1 and items[0].ndim > 0
        types = {items[0].dtype.type} if alike and items[0].dtype.isnative and 0 < items[0].size < MAX_ROW else set()
    elif row in (list, tuple):
        alike = len(set(map(len, items))) == 1 and len(items[0]) < MAX_ROW
        types = set(map(type, chain.from_iterable(items))) if alike else set()
    else:
        row, types = None, {type(items[0])}
    layout = (row, types.pop()) if len(types) == 1 else None
    return LAYOUTS.index(layout) if layout in LAYOUTS else None


def items_in(array: Array, layout: int) -> int:
    """How many objects `unpack` makes of the rows. The numbers within them are counted by their bytes."""
    row, _ = LAYOUTS[layout]
    fits = array.ndim > 1 if row is np.ndarray else array.ndim == (2 if row else 1)
    if array.dtype != np.float64 or not fits:
        raise ValueError("not a packed list")
    return len(array)


def unpack(array: Array, layout: int) -> list[Any]:
    row, number = LAYOUTS[layout]
    if row is np.ndarray:
        return list(array)
    items = array.tolist() if number is float else list(array)
    return list(map(row, items)) if row else items
