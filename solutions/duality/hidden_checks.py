"""The hidden checks, on this term's instances. An exercise's checks share one call for each instance."""

import re

import pytest
from drawings import ball_picture, projection_picture, robust_picture

from optkit.checks import illustrated

weight = pytest.mark.weight


@weight(2)
def test_projection_kkt(project, polytope):
    """t and mu together satisfy the KKT conditions."""
    got = polytope.primal(project)
    with illustrated(projection_picture, polytope, got.t):
        polytope.assert_kkt(got.t, got.mu)


@weight(5)
def test_nearest_point(project, polytope):
    """t is the nearest point of the polytope, whatever the shape of A."""
    polytope.assert_point(polytope.primal(project).t)


@weight(4)
def test_projection_multipliers(project, polytope):
    """mu holds the multipliers of A t ≤ b."""
    polytope.assert_multipliers(polytope.primal(project).mu)


def test_point_already_inside(project, interior):
    """A point that is already inside stays where it is, and no wall pushes."""
    got = interior.primal(project)
    interior.assert_point(got.t)
    interior.assert_multipliers(got.mu)


def test_point_far_off(project, far_off):
    """Neither t nor mu has a bound, beyond those of the exercise."""
    got = far_off.primal(project)
    far_off.assert_point(got.t)
    far_off.assert_multipliers(got.mu)


@weight(2)
def test_dual_kkt(project_dual, polytope):
    """t and mu together satisfy the KKT conditions."""
    got = polytope.dual(project_dual)
    with illustrated(projection_picture, polytope, got.t):
        polytope.assert_kkt(got.t, got.mu)


@weight(4)
def test_dual_maximiser(project_dual, polytope):
    """mu maximises the dual function over μ ≥ 0, whatever the shape of A."""
    polytope.assert_multipliers(polytope.dual(project_dual).mu)


@weight(2)
def test_point_follows_from_mu(project_dual, polytope):
    """t is c − Aᵀμ for the mu that is returned, be that right or wrong."""
    got = polytope.dual(project_dual)
    assert got.mu.max() > polytope.tol, "c is outside the polytope, so some multiplier should be positive."
    polytope.assert_stationary(got.t, got.mu)


@weight(2)
def test_point_from_dual(project_dual, polytope):
    """t is the nearest point of the polytope."""
    polytope.assert_point(polytope.dual(project_dual).t)


@weight(3)
def test_dual_value(project_dual, polytope):
    """value is the dual's maximum, which closes the duality gap."""
    polytope.assert_value(polytope.dual(project_dual).value)


def test_dual_already_inside(project_dual, interior):
    """For a point that is already inside, t is c, and mu and value are zero."""
    got = interior.dual(project_dual)
    interior.assert_point(got.t)
    interior.assert_multipliers(got.mu)
    interior.assert_value(got.value)


def test_dual_far_off(project_dual, far_off):
    """mu has no upper bound, and nor have t and value."""
    got = far_off.dual(project_dual)
    far_off.assert_multipliers(got.mu)
    far_off.assert_point(got.t)
    far_off.assert_value(got.value)


@weight(2)
def test_ball_kkt(enclosing_ball, cloud):
    """The ball holds every point and, with mu, satisfies the KKT conditions with no duality gap."""
    got = cloud.hard(enclosing_ball)
    with illustrated(ball_picture, cloud, got.z, got.r):
        cloud.assert_kkt(got.z, got.r, got.mu)


@weight(3)
def test_ball_centre(enclosing_ball, cloud):
    """z is the centre of the smallest ball, whatever the shape of X."""
    cloud.assert_centre(cloud.hard(enclosing_ball).z)


@weight(3)
def test_ball_radius(enclosing_ball, cloud):
    """r is the radius of the smallest ball."""
    cloud.assert_radius(cloud.hard(enclosing_ball).r)


@weight(3)
def test_ball_multipliers(enclosing_ball, cloud):
    """mu maximises the dual function over the simplex."""
    cloud.assert_multipliers(cloud.hard(enclosing_ball).mu)


@weight(0.5)
def test_ball_of_one_point(enclosing_ball, lone_point):
    """The ball of a single point is that point, with radius 0."""
    got = lone_point.hard(enclosing_ball)
    lone_point.assert_centre(got.z)
    lone_point.assert_kkt(got.z, got.r, got.mu)  # it judges r², as a root would magnify a solver's error


@weight(2)
def test_soft_kkt(soft_ball, fined):
    """z, r, xi and mu together satisfy the KKT conditions with no duality gap."""
    got = fined.soft(soft_ball)
    with illustrated(ball_picture, fined, got.z, got.r):
        fined.assert_kkt(got.z, got.r, got.mu, got.xi)


@weight(4)
def test_soft_centre(soft_ball, fined):
    """z is the soft ball's centre, for any C from just above 1/n to above 1."""
    fined.assert_centre(fined.soft(soft_ball).z)


@weight(4)
def test_soft_radius(soft_ball, fined):
    """r is the soft ball's radius."""
    fined.assert_radius(fined.soft(soft_ball).r)


@weight(3)
def test_slacks(soft_ball, fined):
    """xi holds each point's slack, in squared distance."""
    fined.assert_slacks(fined.soft(soft_ball).xi)


@weight(3)
def test_soft_multipliers(soft_ball, fined):
    """mu holds the multipliers of the ball constraints."""
    fined.assert_multipliers(fined.soft(soft_ball).mu)


def test_whole_number_of_outliers(soft_ball, free_radius):
    """Finds one of the best balls when 1/C is whole, and no multiplier lies strictly between 0 and C."""
    got = free_radius.soft(soft_ball)
    free_radius.assert_centre(got.z)
    free_radius.assert_kkt(got.z, got.r, got.mu, got.xi)


@weight(1.5)
@pytest.mark.parametrize("times", [1, 0.99, 0, -2])
def test_limit_on_C(soft_ball, barely_fined, times):
    """Accepts a C just above 1/n, and raises ValueError at 1/n and below."""
    X, C = barely_fined.X, times / len(barely_fined.X)
    barely_fined.soft(soft_ball)
    assert soft_ball.raises(ValueError, X, C), (
        f"C = {C:g} is not above 1/n = {1 / len(X):g}, so it should raise ValueError."
    )


@weight(0.5)
def test_no_margin_on_C(soft_ball, barely_fined):
    """Does not refuse a C that is above 1/n by a hair."""
    X, limit = barely_fined.X, 1 / len(barely_fined.X)
    barely_fined.soft(soft_ball)
    refusal = complaint(soft_ball, X, limit / 2)
    # So near the limit a solver may fail in ways of its own. Only the answer's own refusal counts.
    assert refusal is None or complaint(soft_ball, X, limit * (1 + 1e-12)) != refusal, "This C is valid."


def complaint(soft_ball, X, C):
    """The words of the ValueError that the call raises, or None."""
    try:
        soft_ball.once(X, C)
    except Exception as error:
        return re.sub(r"[^A-Za-df-z]", "", str(error)) if isinstance(error, ValueError) else None
    return None


@weight(3)
def test_robust_centre(robust_ball, tainted):
    """z is the centre of the hard ball around the points that remain."""
    got = tainted.robust(robust_ball)
    with illustrated(robust_picture, tainted, got.z, got.r):
        tainted.assert_centre(got.z)


@weight(3)
def test_robust_radius(robust_ball, tainted):
    """r is the radius of the hard ball around the points that remain."""
    got = tainted.robust(robust_ball)
    with illustrated(robust_picture, tainted, got.z, got.r):
        tainted.assert_radius(got.r)


@weight(0.5)
@pytest.mark.cap(40)
def test_second_fit(robust_ball, tainted):
    """Fits a second ball, to the points that remain."""
    got = tainted.robust(robust_ball)
    try:
        tainted.assert_centre(got.z)
    except AssertionError:  # a slip may spoil the centre or the radius, but seldom both
        tainted.assert_radius(got.r)


@weight(4)
def test_kept(robust_ball, tainted):
    """kept marks the points that the soft ball does not leave outside."""
    tainted.assert_kept(tainted.robust(robust_ball).kept)


@weight(0.5)
def test_threshold(robust_ball, by_a_hair):
    """Drops a point whose slack is small, but above 1e-3."""
    by_a_hair.assert_kept(by_a_hair.robust(robust_ball).kept)


@weight(1.5)
def test_no_outliers(robust_ball, spotless):
    """Where the soft ball leaves no point outside, all are kept and the ball is their hard ball."""
    got = spotless.robust(robust_ball)
    with illustrated(robust_picture, spotless, got.z, got.r):
        spotless.assert_kept(got.kept)
        spotless.assert_centre(got.z)
        spotless.assert_radius(got.r)
