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


@dataclass(frozen=True)
class Mistake:
    """A way to get an exercise wrong: replacements in the text of the master's function, and its hint."""

    exercise: str
    hint: str
    edits: Mapping[str, str]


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
    if isinstance(value, list):
        for item in value[:100]:
            yield from _arrays(item)
    elif isinstance(value, np.ndarray | np.generic | int | float):
        yield (np.real(value).astype(float).ravel() if isinstance(value, np.ndarray) else np.real([value]) * 1.0)


def recognise(seen: Fingerprint, known: Sequence[tuple[str, Fingerprint]], cases: int) -> tuple[str, ...]:
    """The hints of the known mistakes that fail the same cases, in the same way, with the same values."""
    alike = [(hint, other) for hint, other in known if seen and _complaints(other) == _complaints(seen)]
    same = [hint for hint, other in alike if all(_close(seen[case], other[case]) for case in seen)]
    if not same and len(seen) <= cases / 2:
        # Where the answer is free to differ (a choice of rule), failing the same few cases is telling enough.
        same = [hint for hint, _ in alike]
    hints = tuple(dict.fromkeys(same))
    return hints if len(hints) <= 2 else ()


def public_part(known: Sequence[tuple[str, Fingerprint]]) -> list[tuple[str, Fingerprint]]:
    """The known mistakes as the public checks see them, without those that they do not catch."""
    parts = [(hint, {c: v for c, v in cases.items() if c.startswith("public:")}) for hint, cases in known]
    return [(hint, cases) for hint, cases in parts if cases]


def _complaints(fingerprint: Fingerprint) -> dict[str, float]:
    return {case: values[0] for case, values in fingerprint.items()}


def _close(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    room = TOLERANCE * (2 + theirs[3] / 4)
    return ours[1] == theirs[1] and all(abs(a - b) <= room for a, b in zip(ours[2:], theirs[2:], strict=True))
