"""The marking arithmetic."""

from collections.abc import Sequence
from fractions import Fraction

from optkit.records import CheckResult

PUBLIC_SHARE = Fraction(1, 5)


def public_points(points: float) -> float:
    return _cents(Fraction(str(points)) * PUBLIC_SHARE)


def score(points: float, checks: Sequence[CheckResult]) -> float:
    """Public checks share a fifth of the points and hidden ones the rest, by weight, then by case.

    Rounds down, so that only an answer that passes everything has full marks.
    """
    public = _passed([check for check in checks if check.public])
    hidden = _passed([check for check in checks if not check.public])
    return _cents(Fraction(str(points)) * (PUBLIC_SHARE * public + (1 - PUBLIC_SHARE) * hidden))


def _passed(checks: Sequence[CheckResult]) -> Fraction:
    if not checks:
        return Fraction(0)
    earned = sum((Fraction(check.weight) * check.passed / check.cases for check in checks), Fraction(0))
    return earned / sum(Fraction(check.weight) for check in checks)


def _cents(points: Fraction) -> float:
    return int(points * 100) / 100
