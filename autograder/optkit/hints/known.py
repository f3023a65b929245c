"""Recognising a known mistake by how it behaves. Hints never change a mark."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from optkit.values import Array

# For each case that failed: which complaint it drew, then a few numbers that sum up what came back.
Fingerprint = Mapping[str, Sequence[float]]
TOLERANCE = 0.01  # wide enough for two solvers, or two orders of arithmetic, to agree
UNSTABLE = 1 / 6  # the share of failing cases that may differ: in a run that blows up, rounding decides how


@dataclass(frozen=True)
class Mistake:
    """A way to get an exercise wrong: replacements in the text of the master's function, and its hint."""

    exercise: str
    hint: str
    edits: Mapping[str, str]


def mistakes_in(exercise: str, table: Mapping[str, Mapping[str, str] | list[Mapping[str, str]]]) -> list[Mistake]:
    """From a table of each hint's edits. A list holds several ways to make the same mistake."""
    return [
        Mistake(exercise, hint, edits)
        for hint, ways in table.items()
        for edits in (ways if isinstance(ways, list) else [ways])
    ]


def symptom(complaint: str, returned: Any) -> list[float]:
    wording = re.sub(r"[^a-df-z]", "", re.sub(r"\[.*\]|nan|inf", "", complaint))  # no numbers: 1e-3 has an e
    values = np.concatenate([[], *_arrays(returned)])
    values = np.arcsinh(np.nan_to_num(values, posinf=1e30, neginf=-1e30) * 10)  # so that no one value rules
    ramp = np.cos(np.arange(values.size))
    sums = [values.sum(), np.abs(values).sum(), values @ ramp]
    return [
        zlib.crc32(wording.encode()),
        values.size,
        *(round(s / max(values.size, 1) ** 0.5, 3) for s in sums),
    ]


def _arrays(value: Any) -> Iterator[Array]:
    if isinstance(value, list | tuple):
        for item in value[:100]:
            yield from _arrays(item)
    elif isinstance(value, np.ndarray | np.generic | int | float) and np.asarray(value).dtype.kind in "biufc":
        yield np.real(np.asarray(value)).astype(float).ravel()


def recognise(seen: Fingerprint, known: Sequence[tuple[str, Fingerprint]], cases: int) -> tuple[str, ...]:
    """The hints of the known mistakes that fail the same cases, in the same way, with the same values."""
    if not seen:
        return ()
    distances = [(_cases_apart(seen, other), hint) for hint, other in known]
    least = min(distances, default=(cases, ""))[0]
    nearest = [hint for distance, hint in distances if distance == least <= UNSTABLE * len(seen)]
    if not nearest and len(seen) <= cases / 3:
        # Where the answer is free to differ (a choice of rule), failing the same few cases is telling enough.
        nearest = [hint for hint, other in known if _complaints(other) == _complaints(seen)]
    hints = tuple(dict.fromkeys(nearest))
    return hints if len(hints) <= 2 else ()


def _cases_apart(ours: Fingerprint, theirs: Fingerprint) -> int:
    return len({*ours, *theirs}) - sum(_close(ours[case], theirs[case]) for case in ours if case in theirs)


def public_part(known: Sequence[tuple[str, Fingerprint]]) -> list[tuple[str, Fingerprint]]:
    """The known mistakes as the public checks see them, without those that they do not catch."""
    parts = [(hint, {c: v for c, v in cases.items() if c.startswith("public:")}) for hint, cases in known]
    return [(hint, cases) for hint, cases in parts if cases]


def _complaints(fingerprint: Fingerprint) -> dict[str, float]:
    return {case: values[0] for case, values in fingerprint.items()}


def _close(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    room = TOLERANCE * (2 + theirs[3] / 4)
    return list(ours[:2]) == list(theirs[:2]) and all(
        abs(a - b) <= room for a, b in zip(ours[2:], theirs[2:], strict=True)
    )
