from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optgrade.gradebook.lateness import days_late, penalty
from optgrade.model.config import Late
from optkit.checks import mask, matrix, number, parts, vector
from optkit.checks.compare import Mismatch, find_pattern
from optkit.checks.marks import exact, in_points, share
from optkit.records import CheckResult

POINTS = st.integers(1, 10_000).map(lambda cents: cents / 100)
LATE = Late(grace_minutes=15, percent_per_day=10, max_percent=50)


def score(points, results):
    return in_points(share(results, exact(0.2)), points)


@st.composite
def checks(draw):
    def one(public):
        cases = draw(st.integers(1, 30))
        return CheckResult("", public, draw(st.sampled_from([0.1, 1, 3])), cases, draw(st.integers(0, cases)))

    return [one(public) for public in [True, False, *draw(st.lists(st.booleans(), max_size=6))]]


@given(POINTS, checks())
def test_full_marks_need_every_case(points, results):
    assert 0 <= score(points, results) <= points
    assert (score(points, results) == points) == all(check.passed == check.cases for check in results)
    assert score(points, [replace(check, passed=check.cases) for check in results]) == points


@given(POINTS, checks())
def test_passing_more_never_costs(points, results):
    for position, check in enumerate(results):
        better = [*results[:position], replace(check, passed=check.cases), *results[position + 1 :]]
        assert score(points, better) >= score(points, results)


@given(POINTS, checks())
def test_public_checks_carry_at_most_a_quarter(points, results):
    assert score(points, [replace(check, passed=check.cases * check.public) for check in results]) <= points / 4


@given(POINTS, st.integers(0, 400))
def test_a_penalty_grows_to_its_cap(earned, days):
    assert 0 <= penalty(earned, days, LATE) <= penalty(earned, days + 1, LATE) <= earned / 2 + 0.006
    assert penalty(earned, 0, LATE) == 0


@pytest.mark.parametrize(("minutes", "days"), [(-60, 0), (15, 0), (16, 1), (24 * 60, 1), (24 * 60 + 1, 2)])
def test_days_late(minutes, days):
    due = datetime(2027, 2, 5, 23, 59, tzinfo=ZoneInfo("UTC"))
    assert days_late(due + timedelta(minutes=minutes), due, LATE) == days


def test_a_day_is_24_hours_when_the_clocks_change():
    zone = ZoneInfo("Europe/Zurich")
    assert days_late(datetime(2027, 3, 28, 12, 30, tzinfo=zone), datetime(2027, 3, 27, 12, tzinfo=zone), LATE) == 1


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        ([1, -1], "the second component has the wrong sign"),
        ([2, 2], "it is twice too large"),
        ([-0.5, 1], "the first component has the wrong sign and is half of what it should be"),
    ],
)
def test_signs_and_factors_are_named(factors, words):
    points = np.array([[1.0, 2.0], [3.0, -5.0], [0.5, 7.0]])
    assert words in find_pattern([Mismatch("", "it", point * factors, point) for point in points])


def test_no_pattern_is_claimed_from_one_number():
    assert find_pattern([Mismatch("", "it", np.array([1.0, 4.0]), np.array([1.0, 2.0]))]) == ""


@pytest.mark.parametrize("value", [[1, 2], (1.0, 2.0), np.array([[1], [2]]), np.array([[1, 2]]), [np.array([1.0]), 2]])
def test_containers_count_as_vectors(value):
    assert vector(value, 2, "x").tolist() == [1, 2]


@pytest.mark.parametrize(
    "value", [None, "12", [1, None], [1, 2, 3], np.eye(2), [1, np.nan], [1, 2j], {1: 2}, len, [[1], [2, 3]]]
)
def test_a_wrong_kind_is_the_answers_failure(value):
    for ask in (
        lambda v: vector(v, 2, "x"),
        lambda v: number(v, "x"),
        lambda v: mask(v, 2, "x"),
        lambda v: matrix(v, 3, 2, "x"),
        lambda v: parts(v, *"abcd"),
    ):
        with pytest.raises(AssertionError):
            ask(value)


def test_a_case_with_large_values_does_not_hide_the_others():
    small, large = np.array([1.5, 0.5]), np.array([0.0, 3000.0])
    doubled = Mismatch("", "it", 2 * large, large)
    assert "twice too large" in find_pattern([doubled, Mismatch("", "it", 2 * small, small)])
    spread = np.array([1000.0, 3000.0])
    assert find_pattern([Mismatch("", "it", 2 * spread, spread), Mismatch("", "it", small + 1, small)]) == ""
