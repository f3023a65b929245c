"""The marking arithmetic."""

from collections.abc import Sequence
from fractions import Fraction

from optkit.records import CheckResult


def exact(number: float) -> Fraction:
    """The number as it was typed: 0.1 is a tenth, and 1 / 3 a third."""
    return Fraction(number).limit_denominator(10**6)


def share(checks: Sequence[CheckResult], public_share: Fraction) -> Fraction:
    """Public checks share their part of the points and hidden ones the rest, by weight, then by case."""
    public = _passed([check for check in checks if check.public])
    hidden = [check for check in checks if not check.public]
    earned = public_share * public + (1 - public_share) * _passed(hidden)
    at_stake = 1 if hidden else public_share
    return min([earned, *(at_stake * exact(check.cap) / 100 for check in checks if check.caps_the_mark)])


def in_points(earned: Fraction, points: float) -> float:
    """Rounds down, so that only an answer that passes everything has full marks."""
    return int(earned * exact(points) * 100) / 100


def _passed(checks: Sequence[CheckResult]) -> Fraction:
    total = sum(exact(check.weight) for check in checks)
    earned = sum(exact(check.weight) * check.passed / check.cases for check in checks)
    return Fraction(earned) / total if total else Fraction(0)
