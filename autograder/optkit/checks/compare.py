"""Comparing numbers, and naming what wrong ones have in common."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from optkit.values import Array, capital, show

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
FIT = 2e-3  # how closely a constant must explain the values, relative to their size


class Mismatch(AssertionError):
    def __init__(self, message: str, what: str, got: Array, expected: Array, tol: float = 1e-9) -> None:
        super().__init__(message)
        self.what, self.got, self.expected, self.tol = what, got, expected, tol


def assert_close(got: ArrayLike, expected: ArrayLike, what: str, *, tol: float = 1e-9, why: str = "") -> None:
    """Fails unless the two differ by at most tol · (1 + the largest expected value).

    `what` names the quantity ("the gradient"), and `why` states the property that fixes it.
    """
    got, expected = np.asarray(got, float), np.asarray(expected, float)
    error = np.abs(got - expected).max(initial=0)
    allowed = tol * (1 + np.abs(expected).max(initial=0))
    if not error <= allowed:
        got, expected = np.broadcast_arrays(got, expected)
        digits = 14 if show(got[()]) == show(expected[()]) else 6
        message = (
            f"{capital(what)} is {show(got[()], digits)} but should be {show(expected[()], digits)}: "
            f"off by {error:.3g}, where {allowed:.1g} is allowed. {why}"
        )
        raise Mismatch(message.strip(), what, got, expected, tol)


def find_pattern(mismatches: Sequence[Mismatch]) -> str:
    """Fits a constant to the first wrong quantity: to the whole of it, or else to each component."""
    if not mismatches:
        return ""
    what = mismatches[0].what
    alike = [mismatch for mismatch in mismatches if mismatch.what == what]
    # Each case at its own scale, as it was judged, or one with large values would hide all others.
    scales = np.concatenate([np.full(each.got.size, 1 + np.abs(each.expected).max(initial=0)) for each in alike])
    got = np.concatenate([mismatch.got.ravel() for mismatch in alike]) / scales
    expected = np.concatenate([mismatch.expected.ravel() for mismatch in alike]) / scales
    if fault := _fault(got, expected):
        return f"Wherever it is wrong, {what} {fault}."
    shape = alike[0].got.shape
    if any(mismatch.got.shape != shape for mismatch in alike) or alike[0].got.size > len(ORDINALS):
        return ""
    got, expected = got.reshape(len(alike), -1), expected.reshape(len(alike), -1)
    findings = []
    for column, index in enumerate(np.ndindex(shape)):
        if fault := _fault(got[:, column], expected[:, column]):
            place = f"the {ORDINALS[column]} component" if len(index) == 1 else f"entry {list(index)}"
            findings.append(f"{place} {fault}")
    return f"In {what}, {', and '.join(findings)}." if findings else ""


def _fault(got: Array, expected: Array) -> str:
    size = np.abs(expected).max(initial=0)
    if len(np.unique(np.abs(expected[np.abs(expected) > FIT * size]))) < 2:
        return ""  # some constant fits any single number
    factor = float(got @ expected / (expected @ expected))
    if not np.abs(got - factor * expected).max() <= FIT * size * abs(factor) or abs(factor - 1) < 0.01:
        return ""
    if factor == 0:
        return "is zero"
    scale = "" if abs(abs(factor) - 1) < 0.01 else _scale(abs(factor))
    return " and ".join(filter(None, ["has the wrong sign" if factor < 0 else "", scale]))


def _scale(factor: float) -> str:
    ratio = Fraction(factor).limit_denominator(8) if factor < 1e6 else Fraction(0)
    if abs(ratio - factor) > 0.005 * factor:
        return f"is {factor:.3g} times what it should be"
    words = {Fraction(2): "is twice too large", Fraction(1, 2): "is half of what it should be"}
    return words.get(ratio, f"is {ratio} times what it should be")
