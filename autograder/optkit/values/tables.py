"""SciPy's sparse arrays and pandas' objects as plain parts. A library is imported only when its type is met."""

import sys
from typing import Any

import numpy as np

SPARSE_FORMATS = ("csr", "csc", "coo", "bsr", "dia", "dok", "lil")
SPARSE_TYPES = {f"{layout}_{kind}" for layout in SPARSE_FORMATS for kind in ("array", "matrix")}
COMPACT = SPARSE_TYPES | {"RangeIndex"}
MAX_SIDE = 10**7  # of a sparse array or a RangeIndex: some formats keep a number for every row
MAX_DIAGONAL_CELLS = 10**7
NULLABLE = {f"{kind}{bits}" for kind in ("Int", "UInt", "Float") for bits in (8, 16, 32, 64)}
NULLABLE |= {"boolean", "str", "string"}

Parts = tuple[str, tuple[Any, ...]]


def take_apart(value: Any) -> Parts | None:
    module = str(type(value).__module__)
    if module.startswith("scipy.sparse") and type(value).__name__ in SPARSE_TYPES:
        entries = value.tocoo()
        return type(value).__name__, (value.shape, entries.data, tuple(entries.coords))
    if module.partition(".")[0] == "pandas":
        return _pandas_parts(value, sys.modules["pandas"])
    return None


def build(name: str, parts: tuple[Any, ...]) -> Any:
    if name in SPARSE_TYPES:
        return _sparse(name, *parts)
    import pandas as pd

    return _pandas_object(name, parts, pd)


def _sparse(name: str, shape: tuple[int, ...], data: Any, coordinates: tuple[Any, ...]) -> Any:
    """By way of coordinates, which SciPy checks. It would take the index arrays of other formats on trust."""
    import scipy.sparse

    side = MAX_SIDE // 100 if name.startswith("lil") else MAX_SIDE  # which keeps two lists a row
    if max(shape) > side or any(type(part) is not np.ndarray for part in (data, *coordinates)):
        raise ValueError("not a sparse array")
    if name.startswith("dia") and len(np.unique(coordinates[1] - coordinates[0])) * shape[1] > MAX_DIAGONAL_CELLS:
        raise ValueError("too many diagonals")
    return getattr(scipy.sparse, name)(scipy.sparse.coo_array((data, coordinates), shape))


def _pandas_parts(value: Any, pd: Any) -> Parts | None:
    kind = type(value)
    if kind is pd.DataFrame:
        columns = [_column(value.iloc[:, position]) for position in range(value.shape[1])]
        return "DataFrame", (columns, value.index, value.columns)
    if kind is pd.Series:
        return "Series", (_column(value), value.index, value.name)
    if kind is pd.RangeIndex:
        return "RangeIndex", (value.start, value.stop, value.step, value.name)
    if kind is pd.MultiIndex:
        return "MultiIndex", tuple(value.get_level_values(level) for level in range(value.nlevels))
    if issubclass(kind, pd.Index):
        return "Index", (_column(value), value.name, getattr(value, "freqstr", None))
    if issubclass(kind, pd.api.extensions.ExtensionArray):
        return _extension_parts(value, pd)
    if value is pd.NA or value is pd.NaT:
        return "missing", (value is pd.NA,)
    if kind is pd.Timestamp:
        return "Timestamp", (value.asm8, value.tz and str(value.tz))
    if kind is pd.Timedelta:
        return "Timedelta", (value.asm8,)
    if kind is pd.Interval:
        return "Interval", (value.left, value.right, value.closed)
    if kind is pd.Period:
        return "Period", (value.ordinal, value.freqstr)
    return None


def _column(values: Any) -> Any:
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def _extension_parts(array: Any, pd: Any) -> Parts:
    if isinstance(array.dtype, pd.CategoricalDtype):
        return "Categorical", (array.codes, array.categories, array.ordered)
    name = str(array.dtype)
    return "array", (array.tolist(), name if name in NULLABLE else None)  # pandas infers the others from the items


def _pandas_object(name: str, parts: tuple[Any, ...], pd: Any) -> Any:
    def series(column: Any) -> Any:
        if not issubclass(type(column), np.ndarray | pd.api.extensions.ExtensionArray):
            raise ValueError("not a column")
        return pd.Series(column, dtype=column.dtype)

    match name, parts:
        case "DataFrame", (list(columns), pd.Index() as index, pd.Index() as labels):
            if any(len(column) != len(index) for column in columns):
                raise ValueError("columns of several lengths")
            frame = pd.DataFrame(dict(enumerate(map(series, columns))), index=range(len(index)))
            return frame.set_axis(index).set_axis(labels, axis=1)
        case "Series", (column, pd.Index() as index, label):
            values = series(column).set_axis(index)
            values.name = label
            return values
        case "RangeIndex", (int(start), int(stop), int(step), label) if len(range(start, stop, step)) <= MAX_SIDE:
            return pd.RangeIndex(start, stop, step, name=label)
        case "MultiIndex", levels if all(isinstance(level, pd.Index) for level in levels):
            return pd.MultiIndex.from_arrays(levels)
        case "Index", (column, label, frequency):
            index = pd.Index(series(column), dtype=column.dtype, name=label, tupleize_cols=False)
            return type(index)(index, freq=str(frequency)) if frequency else index
        case "Categorical", (np.ndarray() as codes, pd.Index() as categories, ordered):
            return pd.Categorical.from_codes(codes, categories, bool(ordered))
        case "array", (list(items), dtype) if dtype is None or dtype in NULLABLE:
            return pd.array(np.fromiter(items, object, len(items)), dtype)
        case "missing", (is_na,):
            return pd.NA if is_na else pd.NaT
        case "Timestamp", (np.datetime64() as moment, str() | None as zone) if "dateutil" not in str(zone):
            return pd.Timestamp(moment, tz="UTC").tz_convert(zone) if zone else pd.Timestamp(moment)
        case "Timedelta", (np.timedelta64() as duration,):
            return pd.Timedelta(duration)
        case "Interval", (left, right, str(closed)):
            return pd.Interval(left, right, closed)
        case "Period", (int(ordinal), str(frequency)):
            return pd.Period(ordinal=ordinal, freq=frequency)
    raise ValueError("not a pandas object")
