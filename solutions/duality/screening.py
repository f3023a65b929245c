"""Solves instances exactly, and tries them on every solver in several formulations. Only drawing imports this."""

from dataclasses import replace
from functools import partial
from itertools import product

import cvxpy as cp
import numpy as np
from properties import Ball, Projection

CONIC = (cp.CLARABEL, cp.SCS)
QUADRATIC = (cp.OSQP, cp.HIGHS, *CONIC)
EXACTLY = {"solver": cp.CLARABEL, "tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}
MARGIN = 5  # every way tried here must be this many times more accurate than the checks ask
NOISE = 1e-5  # the most that may stand for a zero slack or weight, so that any sane threshold works


def exact_projection(c, A, b):
    t, mu = _primal_projection(c, A, b, **EXACTLY)
    return Projection(c, A, b, t.round(8), mu.round(8))


def exact_ball(X, C=None):
    z, r, _, mu = _dual_ball(X, C, **EXACTLY)
    return Ball(X, C, z.round(8), round(r, 8), mu.round(8))


def projection_is_easy(case):
    strict = replace(case, tol=case.tol / MARGIN)
    ways = [partial(_primal_projection, solver=solver) for solver in QUADRATIC]
    ways += [partial(_projection_by_distance, solver=solver) for solver in CONIC]
    ways += [partial(_dual_projection, gram=gram, solver=solver) for gram, solver in product((False, True), QUADRATIC)]

    def judge(way):
        t, mu = way(case.c, case.A, case.b)
        strict.assert_point(t)
        strict.assert_multipliers(mu)
        strict.assert_kkt(t, mu)

    return _all_pass(judge, ways)


def _ways_to_a_ball():
    ways = [partial(_dual_ball, gram=gram, solver=solver) for gram, solver in product((False, True), QUADRATIC)]
    ways += [partial(_lifted_ball, solver=solver) for solver in QUADRATIC]
    ways += [partial(_primal_ball, norms=norms, solver=solver) for norms, solver in product((False, True), CONIC)]
    return ways


def ball_is_easy(case):
    strict = replace(case, tol=case.tol / MARGIN)

    def judge(way):
        z, r, xi, mu = way(case.X, case.C)
        strict.assert_centre(z)
        strict.assert_slacks(xi)
        strict.assert_multipliers(mu)
        strict.assert_kkt(z, r, mu, xi)
        for radius in (r, *np.linalg.norm(case.X - z, axis=1)[on_boundary(case)]):
            strict.assert_radius(radius)
        assert np.all(xi[case.xi < NOISE] < 10 * NOISE), "a zero slack is too noisy"
        assert np.all(mu[case.excess(case.z, case.r) < -NOISE] < NOISE), "a zero weight is too noisy"

    return _all_pass(judge, _ways_to_a_ball())


def free_radius_is_easy(case):
    strict = replace(case, tol=case.tol / MARGIN)

    def judge(way):
        z, r, xi, mu = way(case.X, case.C)
        strict.assert_centre(z)
        strict.assert_kkt(z, r, mu, xi)

    return _all_pass(judge, _ways_to_a_ball())


def slacks_are_easy(case):
    """Whether every way finds the slacks so exactly that any threshold from 1e-4 to 3e-3 picks the same points."""

    def judge(way):
        xi = way(case.X, case.C)[2]
        assert np.abs(xi - case.xi).max() < 1e-3, "a slack is too far off"
        assert np.all(xi[case.xi < NOISE] < 10 * NOISE), "a zero slack is too noisy"

    return _all_pass(judge, _ways_to_a_ball())


def root_needs_a_guard(case):
    """Whether the dual's value, r², comes out below 0 in each solver that rounds it. HiGHS finds it exactly."""
    return all(_solve_dual(case.X, None, solver=solver)[0] < 0 for solver in (cp.OSQP, *CONIC))


def on_boundary(case):
    return np.abs(case.excess(case.z, case.r)) < NOISE


def _all_pass(judge, ways):
    try:
        for way in ways:
            judge(way)
    except (AssertionError, cp.SolverError):
        return False
    return True


def _solve(objective, constraints, options):
    problem = cp.Problem(objective, constraints)
    problem.solve(**options)
    if problem.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        raise cp.SolverError(problem.status)
    return problem.value


def _squared_length(M, weights, gram):
    """‖Mᵀ weights‖², directly or through the Gram matrix."""
    return cp.quad_form(weights, cp.psd_wrap(M @ M.T)) if gram else cp.sum_squares(M.T @ weights)


def _primal_projection(c, A, b, **options):
    t = cp.Variable(len(c))
    walls = A @ t <= b
    _solve(cp.Minimize(cp.sum_squares(t - c) / 2), [walls], options)
    return t.value, walls.dual_value


def _projection_by_distance(c, A, b, **options):
    t = cp.Variable(len(c))
    walls = A @ t <= b
    distance = _solve(cp.Minimize(cp.norm(t - c)), [walls], options)
    return t.value, distance * walls.dual_value


def _dual_projection(c, A, b, gram, **options):
    mu = cp.Variable(len(b), nonneg=True)
    _solve(cp.Maximize(mu @ (A @ c - b) - _squared_length(A, mu, gram) / 2), [], options)
    return c - mu.value @ A, mu.value


def _solve_dual(X, C, gram=False, **options):
    mu = cp.Variable(len(X))
    constraints = [mu >= 0, cp.sum(mu) == 1, *([mu <= C] if C else [])]
    return _solve(cp.Maximize(mu @ np.sum(X**2, axis=1) - _squared_length(X, mu, gram)), constraints, options), mu


def _dual_ball(X, C, **options):
    _, mu = _solve_dual(X, C, **options)
    z = mu.value @ X
    squared = np.sum((X - z) ** 2, axis=1)
    R = np.sort(squared)[-1 - int(1 / C if C else 0)]  # the ball shrinks until more than 1/C points would be fined
    return z, np.sqrt(R), np.maximum(squared - R, 0), mu.value


def _primal_ball(X, C, norms, **options):
    z, R = cp.Variable(X.shape[1]), cp.Variable()
    xi, fines = _slacks(X, C)
    offsets = X - z[None, :]
    within = (cp.norm(offsets, axis=1) ** 2 if norms else cp.sum(cp.square(offsets), axis=1)) <= R + xi
    _solve(cp.Minimize(R + fines), [within], options)
    return z.value, np.sqrt(R.value), xi.value, within.dual_value


def _lifted_ball(X, C, **options):
    """With s = r² − ‖z‖² as the unknown, the primal is a quadratic programme too."""
    z, s = cp.Variable(X.shape[1]), cp.Variable()
    xi, fines = _slacks(X, C)
    within = np.sum(X**2, axis=1) - 2 * X @ z <= s + xi
    _solve(cp.Minimize(s + cp.sum_squares(z) + fines), [within], options)
    return z.value, np.sqrt(s.value + z.value @ z.value), xi.value, within.dual_value


def _slacks(X, C):
    xi = cp.Variable(len(X), nonneg=True) if C else cp.Constant(np.zeros(len(X)))
    return xi, (C or 0) * cp.sum(xi)
