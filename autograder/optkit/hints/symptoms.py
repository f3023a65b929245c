"""How a case failed, in a few numbers: which assertion it broke, and with what values. Wording has no part."""

import traceback
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from optkit.values import Array
from optkit.values.faults import fault_of

# The assertion; the words and the count among the values; how far the sums may be off; three sums of the numbers.
Symptom = Sequence[float]
# Values must agree about as closely as the check asks: for two solvers that is far less close than for two formulas.
TIGHTEST, LOOSEST = 1e-4, 0.01
MAX_ITEMS, MAX_DEPTH = 100, 4  # of a list or a dict, that are summed up
KIT = str(Path(__file__).parents[1])


@contextmanager
def judged_by(value: Any) -> Iterator[None]:
    """If an assertion in the block fails, known mistakes are compared by this value and not by the whole result.

    with judged_by(len(path) - max_iter):  # the same for all who take a step too many, wherever their steps lead
        assert len(path) <= max_iter + 1
    """
    try:
        yield
    except AssertionError as failure:
        vars(failure).setdefault("got", value)
        raise


@contextmanager
def suspecting(mistake: str) -> Iterator[None]:
    """If an assertion in the block fails on several cases, and nothing else explains that, this is the hint.

    It is for exercises that leave choices open, where two answers with the same mistake have different values.
    """
    try:
        yield
    except AssertionError as failure:
        vars(failure).setdefault("suspicion", mistake)
        raise


def symptom(error: BaseException, returned: Any) -> list[float]:
    """A crash or a stopped call has no values, only its message. The exception's class has no part."""
    if not isinstance(error, AssertionError) or fault_of(error):
        fault = fault_of(error)
        return [_checksum(fault.message if fault else "stopped")]
    found = list(leaves(vars(error).get("got", returned)))
    words = [leaf for leaf in found if isinstance(leaf, str)]
    numbers = np.concatenate([[], *(leaf for leaf in found if not isinstance(leaf, str))])
    numbers = np.arcsinh(np.nan_to_num(numbers).clip(-1e30, 1e30) * 10)  # so that no one value rules
    sums = [numbers.sum(), np.abs(numbers).sum(), numbers @ np.cos(np.arange(numbers.size))]
    scale = max(numbers.size, 1) ** 0.5
    room = np.clip(10 * vars(error).get("tol", LOOSEST), TIGHTEST, LOOSEST) * (2 + sums[1] / scale / 4)
    summary = [round(float(each), 4) for each in (room, *np.divide(sums, scale))]
    return [_checksum(_assertion(error)), _checksum(words, numbers.size), *summary]


def has_values(symptom: Symptom) -> bool:
    return len(symptom) > 1


def alike(ours: Symptom, theirs: Symptom) -> bool:
    if list(ours[:2]) != list(theirs[:2]):
        return False
    return all(abs(a - b) <= theirs[2] for a, b in zip(ours[3:], theirs[3:], strict=True))


def _checksum(*parts: object) -> int:
    return zlib.crc32(ascii(parts).encode()) % 10**6


def _assertion(error: BaseException) -> tuple[str, int]:
    """The innermost line of the checks' own code."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not frame.f_code.co_filename.startswith(KIT) and frame.f_globals.get("__package__") == "":
            return frame.f_code.co_name, line - frame.f_code.co_firstlineno
    return "", 0


def leaves(value: Any, depth: int = MAX_DEPTH) -> Iterator[Array | str]:
    """The numbers in a value, array by array, and a word for each thing else."""
    kind = type(value)
    if issubclass(kind, dict):
        value, kind = sorted(value.items(), key=lambda item: str(item[0]) if type(item[0]) in (str, int) else ""), list
    if issubclass(kind, list | tuple) and depth:
        for item in value[:MAX_ITEMS]:
            yield from leaves(item, depth - 1)
    elif issubclass(kind, np.ndarray | np.generic | int | float) and np.asarray(value).dtype.kind in "biufc":
        yield np.real(np.asarray(value)).astype(float).ravel()
    else:
        yield value if kind is str else kind.__name__
