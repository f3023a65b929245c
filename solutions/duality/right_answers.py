"""Other right answers, named exercise__label. Each must score full marks."""

from functools import partial

import cvxpy as cp
import numpy as np
from scipy.optimize import minimize, nnls


def project__plain_solve(c, A, b, solver=None):
    t = cp.Variable(A.shape[1])
    constraints = [b - A @ t >= 0]
    cp.Problem(cp.Minimize(0.5 * cp.sum(cp.square(c - t))), constraints).solve(solver=solver)
    return t.value, constraints[0].dual_value


project__scs = partial(project__plain_solve, solver=cp.SCS)
project__highs = partial(project__plain_solve, solver=cp.HIGHS)


def project__row_by_row_in_lists(c, A, b):
    t = cp.Variable(c.size)
    rows = [a @ t <= limit for a, limit in zip(A, b, strict=True)]
    cp.Problem(cp.Minimize(cp.quad_form(t, np.eye(c.size)) / 2 - c @ t), rows).solve()
    return [list(t.value), [row.dual_value for row in rows]]


def project__distance_rescaled(c, A, b):
    t = cp.Variable(c.size)
    inside = A @ t <= b
    distance = cp.Problem(cp.Minimize(cp.norm(t - c)), [inside]).solve()
    return t.value, inside.dual_value * distance


def project__columns_without_the_half(c, A, b):
    t = cp.Variable((c.size, 1))
    inside = A @ t <= b[:, None]
    cp.Problem(cp.Minimize(cp.norm(t - c[:, None]) ** 2), [inside]).solve()
    return t.value, inside.dual_value / 2


def project__least_distance_by_nnls(c, A, b):
    violation = A @ c - b
    weights, _ = nnls(np.vstack([A.T, violation]), np.append(np.zeros(c.size), 1))
    mu = weights / (1 - violation @ weights)
    return c - mu @ A, mu


def project_dual__plain_solve(c, A, b, solver=None):
    mu = cp.Variable(A.shape[0], nonneg=True)
    best = cp.Problem(cp.Maximize((A @ c - b) @ mu - 0.5 * cp.sum_squares(mu @ A))).solve(solver=solver)
    return c - mu.value @ A, mu.value, best


project_dual__scs = partial(project_dual__plain_solve, solver=cp.SCS)
project_dual__highs = partial(project_dual__plain_solve, solver=cp.HIGHS)


def project_dual__gram_matrix_minimised(c, A, b):
    mu = cp.Variable(b.size)
    negative = cp.quad_form(mu, cp.psd_wrap(A @ A.T)) / 2 + (b - A @ c) @ mu
    lowest = cp.Problem(cp.Minimize(negative), [mu >= 0]).solve()
    return tuple(c - mu.value @ A), mu.value[None, :], np.array([-lowest])


def project_dual__from_the_primal(c, A, b):
    t, mu = project__plain_solve(c, A, b)
    return t, mu, (t - c) @ (t - c) / 2


def project_dual__coordinate_ascent(c, A, b):
    mu = np.zeros(b.size)
    for i in list(range(b.size)) * 300:
        mu[i] = max(0, mu[i] + (A[i] @ (c - mu @ A) - b[i]) / (A[i] @ A[i]))
    push = mu @ A
    return c - push, mu, mu @ (A @ c - b) - push @ push / 2


def project_dual__completed_square(c, A, b):
    mu = cp.Variable(b.size, nonneg=True)
    lowest = cp.Problem(cp.Minimize(cp.norm(c - A.T @ mu) ** 2 / 2 + b @ mu)).solve()
    return c - mu.value @ A, mu.value, c @ c / 2 - lowest


def enclosing_ball__plain_solve(X, solver=None):
    mu = cp.Variable(X.shape[0], nonneg=True)
    objective = cp.Maximize(np.linalg.norm(X, axis=1) ** 2 @ mu - cp.sum_squares(mu @ X))
    best = cp.Problem(objective, [cp.sum(mu) == 1]).solve(solver=solver)
    return mu.value @ X, abs(best) ** 0.5, mu.value


enclosing_ball__scs = partial(enclosing_ball__plain_solve, solver=cp.SCS)
enclosing_ball__highs = partial(enclosing_ball__plain_solve, solver=cp.HIGHS)


def enclosing_ball__gram_matrix_and_support_points(X):
    gram, mu = X @ X.T, cp.Variable(len(X))
    objective = cp.Minimize(cp.quad_form(mu, cp.psd_wrap(gram)) - np.diag(gram) @ mu)
    cp.Problem(objective, [mu >= 0, cp.sum(mu) == 1]).solve()
    z = mu.value @ X
    return z, np.linalg.norm(X[mu.value > 1e-5] - z, axis=1).mean(), mu.value


def enclosing_ball__primal_point_by_point(X):
    z, squared_radius = cp.Variable(X.shape[1]), cp.Variable()
    holds = [cp.sum_squares(x - z) <= squared_radius for x in X]
    cp.Problem(cp.Minimize(squared_radius), holds).solve()
    return z.value, np.sqrt(squared_radius.value.clip(0)), [each.dual_value for each in holds]


def enclosing_ball__primal_in_norms(X):
    z, r = cp.Variable((1, X.shape[1])), cp.Variable(1)
    holds = cp.norm(X - z, axis=1) <= r
    cp.Problem(cp.Minimize(r), [holds]).solve()
    return z.value, r.value, holds.dual_value


def enclosing_ball__scipy_and_farthest_point(X):
    centred = X - X.mean(axis=0)
    lengths = (centred**2).sum(axis=1)
    mu = minimize(
        lambda mu: np.sum((mu @ centred) ** 2) - mu @ lengths,
        np.full(len(X), 1 / len(X)),
        bounds=[(0, 1)] * len(X),
        constraints={"type": "eq", "fun": lambda mu: mu.sum() - 1},
    ).x
    return list(mu @ X), np.linalg.norm(X - mu @ X, axis=1).max(), list(mu)


def _require_bounded(X, C):
    if len(X) * C <= 1:
        raise ValueError("C is too small")


def soft_ball__dual(X, C, solver=None):
    _require_bounded(X, C)
    mu = cp.Variable(len(X))
    objective = cp.Maximize((X * X).sum(axis=1) @ mu - cp.sum_squares(mu @ X))
    cp.Problem(objective, [mu >= 0, mu <= C, cp.sum(mu) == 1]).solve(solver=solver)
    z = mu.value @ X
    squared = ((X - z) ** 2).sum(axis=1)
    squared_radius = squared[mu.value < C - 1e-4].max()
    return z, squared_radius**0.5, np.maximum(squared - squared_radius, 0), mu.value


soft_ball__dual_scs = partial(soft_ball__dual, solver=cp.SCS)
soft_ball__dual_highs = partial(soft_ball__dual, solver=cp.HIGHS)


def soft_ball__primal_vectorised(X, C, solver=None):
    _require_bounded(X, C)
    z, squared_radius, xi = cp.Variable((1, X.shape[1])), cp.Variable(nonneg=True), cp.Variable(len(X), nonneg=True)
    holds = cp.sum(cp.square(X - z), axis=1) - xi <= squared_radius
    cp.Problem(cp.Minimize(squared_radius + C * cp.sum(xi)), [holds]).solve(solver=solver)
    return z.value, np.sqrt(squared_radius.value), xi.value, holds.dual_value


soft_ball__primal_scs = partial(soft_ball__primal_vectorised, solver=cp.SCS)


def soft_ball__primal_point_by_point(X, C):
    _require_bounded(X, C)
    z, squared_radius, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(X))
    holds = [cp.sum_squares(x - z) <= squared_radius + xi[i] for i, x in enumerate(X)]
    cp.Problem(cp.Minimize(squared_radius + C * cp.sum(xi)), [xi >= 0, *holds]).solve()
    return list(z.value), float(squared_radius.value) ** 0.5, list(xi.value), [each.dual_value for each in holds]


def soft_ball__slacks_from_the_duals_multipliers(X, C):
    _require_bounded(X, C)
    gram, mu = X @ X.T, cp.Variable(len(X), nonneg=True)
    cap = mu <= C
    objective = cp.Maximize(np.diag(gram) @ mu - cp.quad_form(mu, cp.psd_wrap(gram)))
    best = cp.Problem(objective, [cap, cp.sum(mu) == 1]).solve()
    return mu.value @ X, np.sqrt(best - C * cap.dual_value.sum()), cap.dual_value, mu.value[:, None]


def robust_ball__plain_solves(X, C, solver=None, threshold=1e-3):
    kept = ~(soft_ball__dual(X, C, solver)[2] > threshold)
    return *enclosing_ball__plain_solve(X[kept], solver)[:2], kept


robust_ball__scs = partial(robust_ball__plain_solves, solver=cp.SCS)
robust_ball__highs = partial(robust_ball__plain_solves, solver=cp.HIGHS)
robust_ball__narrower_threshold = partial(robust_ball__plain_solves, threshold=1e-4)


def robust_ball__primal_in_lists(X, C):
    kept = [bool(slack < 1e-6) for slack in soft_ball__primal_point_by_point(X, C)[2]]
    z, r, _ = enclosing_ball__primal_point_by_point(np.compress(kept, X, axis=0))
    return [list(z), r, kept]


def robust_ball__hinge_and_minimax(X, C):
    z, squared_radius = cp.Variable((1, X.shape[1])), cp.Variable()
    fines = cp.pos(cp.sum(cp.square(X - z), axis=1) - squared_radius)
    cp.Problem(cp.Minimize(squared_radius + C * cp.sum(fines))).solve()
    kept = fines.value <= 1e-3
    r = cp.Problem(cp.Minimize(cp.max(cp.norm(X[kept] - z, axis=1)))).solve()
    return z.value, r, kept[:, None]


def robust_ball__soft_ball_twice(X, C):
    z, r, _, _ = soft_ball__primal_vectorised(X, C)
    kept = np.linalg.norm(X - z, axis=1) <= r + 1e-3
    return *soft_ball__primal_vectorised(X[kept], 1)[:2], kept
