"""Other right answers, named exercise__label. Every one must get full marks."""

# This file is graded below the master, whose armijo and newton_step it may call.
# ruff: noqa: F821

import itertools
import math
from fractions import Fraction

import numpy as np
from scipy.sparse.linalg import cg


def grad__expanded_as_a_list(theta, a=1.0, b=100.0):
    x, y = theta.tolist()
    return [4 * b * x**3 - 4 * b * x * y + 2 * x - 2 * a, 2 * b * y - 2 * b * x * x]


def grad__jacobian_of_residuals(theta, a=1.0, b=100.0):
    residuals = np.array([a - theta[0], theta[1] - theta[0] ** 2])
    return 2 * np.array([[-1, 0], [-2 * theta[0], 1]]).T @ (residuals * [1, b])


def grad__column(theta, a=1.0, b=100.0):
    wall = 2 * b * (theta[1] - theta[0] * theta[0])
    return np.array([[2 * (theta[0] - a - theta[0] * wall)], [wall]])


def grad__fractions(theta, a=1.0, b=100.0):
    x, y, a, b = (Fraction(float(value)) for value in (*theta, a, b))
    return 2 * (x - a) + 4 * b * x * (x * x - y), 2 * b * (y - x * x)


def grad__horner(theta, a=1.0, b=100.0):
    x, y = theta
    return np.array([[np.polyval([4 * b, 0, 2 - 4 * b * y, -2 * a], x), np.polyval([-2 * b, 0, 2 * b * y], x)]])


def hessian__nested_lists(theta, a=1.0, b=100.0):
    x, y = map(float, theta)
    return [[2 + 8 * b * x * x - 4 * b * (y - x * x), -4 * x * b], [-4 * x * b, b + b]]


def hessian__gauss_newton_and_the_rest(theta, a=1.0, b=100.0):
    normal = np.array([-2 * theta[0], 1])
    return 2 * b * np.outer(normal, normal) + np.diag([2 - 4 * b * (theta[1] - theta[0] ** 2), 0])


def hessian__filled_in(theta, a=1.0, b=100.0):
    H = np.full((2, 2), -4.0 * b * theta[0])
    np.fill_diagonal(H, [4 * b * (3 * theta[0] ** 2 - theta[1]) + 2, 2 * b])
    return H


def hessian__tuple_of_rows(theta, a=1.0, b=100.0):
    x, y = theta
    return b * np.array([12 * x * x - 4 * y, -4 * x]) + [2, 0], b * np.array([-4 * x, 2])


def numerical_grad__one_copy_restored(f, theta, h=1e-6):
    point, slopes = theta.astype(float), []
    for i in range(point.size):
        point[i] += h
        ahead = f(point)
        point[i] -= 2 * h
        slopes.append((ahead - f(point)) / 2 / h)
        point[i] += h
    return slopes


def numerical_grad__over_the_true_distance(f, theta, h=1e-6):
    ahead, behind = theta + h * np.eye(theta.size), theta - h * np.eye(theta.size)
    return (np.apply_along_axis(f, 1, ahead) - np.apply_along_axis(f, 1, behind)) / np.diag(ahead - behind)


def numerical_grad__mean_of_both_sides(f, theta, h=1e-6):
    sides = [[(f(theta + s * e) - f(theta)) / s for s in (h, -h)] for e in np.eye(len(theta))]
    return np.mean(sides, axis=1, keepdims=True)


def numerical_grad__on_lists(f, theta, h=1e-6):
    def moved(i, by):
        return f([x + by * (i == j) for j, x in enumerate(theta.tolist())])

    return tuple(0.5 * (moved(i, h) - moved(i, -h)) / h for i in range(len(theta)))


def armijo__exactly_100_powers(f, theta, d, g, alpha=1.0, rho=0.5, c=1e-4):
    if np.dot(g, d) >= 0:
        raise ValueError
    for k in range(100):
        s = alpha * rho**k
        if math.isfinite(f(theta + s * d)) and f(theta + s * d) <= f(theta) + c * s * np.dot(g, d):
            return s
    raise RuntimeError("no step was found")


def armijo__by_the_decrease(f, theta, d, g, alpha=1.0, rho=0.5, c=1e-4):
    class Uphill(ValueError):
        pass

    promised = -np.sum(g * d)
    if not promised > 0:
        raise Uphill
    while not c * promised <= (f(theta) - f(theta + alpha * d)) / alpha < np.inf:
        alpha = alpha * rho
    return np.float64(alpha)


def armijo__recursive(f, theta, d, g, alpha=1.0, rho=0.5, c=1e-4):
    if np.inner(g, d) >= 0:
        raise ValueError("uphill")
    if -np.inf < f(theta + alpha * d) <= f(theta) + (c * alpha * g) @ d:
        return alpha
    return armijo__recursive(f, theta, d, g, alpha * rho, rho, c)


def armijo__all_trials_at_once(f, theta, d, g, alpha=1.0, rho=0.5, c=1e-4):
    if g @ d >= 0:
        raise ValueError("uphill")
    trials = alpha * rho ** np.arange(120.0)
    values = np.array([f(theta + s * d) for s in trials])
    return trials[np.isfinite(values) & (values <= f(theta) + c * trials * (g @ d))][:1]


def _walk(advance, grad_f, theta0, tol, max_iter):
    rows = [theta0 * 1.0]
    while len(rows) <= max_iter and math.hypot(*grad_f(rows[-1])) > tol:
        rows.append(advance(rows[-1]))
    return rows


def _halved(f, theta, d, wanted=0.0):
    """The first of d, d/2, d/4, … that lowers f by more than its share of `wanted`."""
    s = 1.0
    while not f(theta + s * d) < f(theta) - s * wanted:
        s /= 2
    return theta + s * d


def gradient_descent__own_search(f, grad_f, theta0, alpha=None, tol=1e-3, max_iter=20000):
    def advance(theta):
        g = grad_f(theta)
        return _halved(f, theta, -g, 1e-4 * g @ g) if alpha is None else theta - alpha * g

    return _walk(advance, grad_f, theta0, tol, max_iter)


def gradient_descent__preallocated(f, grad_f, theta0, alpha=None, tol=1e-3, max_iter=20000):
    rows = np.empty((max_iter + 1, theta0.size))
    rows[0] = theta0
    for k in range(max_iter):
        g = grad_f(rows[k])
        if g @ g <= tol * tol:
            return rows[: k + 1]
        s = armijo(f, rows[k], d=-g, g=g) if alpha is None else alpha
        rows[k + 1] = rows[k] - s * g
    return rows


def gradient_descent__in_place_with_lists(f, grad_f, theta0, alpha=None, tol=1e-3, max_iter=20000):
    theta = theta0.astype(float)
    rows, d = [theta.tolist()], -grad_f(theta)
    while np.sqrt(np.sum(d**2)) > tol and len(rows) - 1 < max_iter:
        theta += d * (alpha if alpha is not None else armijo(f, theta, d, -d, 1.0, 0.5, 1e-4))
        rows.append(theta.tolist())
        d = -grad_f(theta)
    return rows


def gradient_descent__generator_of_columns(f, grad_f, theta0, alpha=None, tol=1e-3, max_iter=20000):
    def points(theta):
        yield theta[:, None]
        while np.linalg.norm(g := grad_f(theta)) > tol:
            theta = theta - g * (armijo(f, theta, -g, g) if alpha is None else alpha)
            yield theta[:, None]

    return tuple(itertools.islice(points(theta0), max_iter + 1))


def newton_step__inverse_as_a_column(g, H):
    return -np.linalg.inv(H) @ g[:, None]


def newton_step__eigenvectors_as_a_list(g, H):
    curvatures, axes = np.linalg.eigh(H)
    return list(-axes @ (axes.T @ g / curvatures))


def newton_step__cramer(g, H):
    replaced = [np.where(np.arange(len(g)) == i, -g[:, None], H) for i in range(len(g))]
    return np.linalg.det(replaced) / np.linalg.det(H)


def newton_step__least_squares(g, H):
    return np.linalg.lstsq(H, -g)[0]


def newton_step__qr(g, H):
    Q, R = np.linalg.qr(H)
    return -np.linalg.solve(R, Q.T @ g)


def newton__by_inverse(grad_f, hess_f, theta0, tol=1e-3, max_iter=100):
    return _walk(lambda theta: theta - np.linalg.inv(hess_f(theta)) @ grad_f(theta), grad_f, theta0, tol, max_iter)


def newton__recursive(grad_f, hess_f, theta0, tol=1e-3, max_iter=100):
    if max_iter == 0 or np.linalg.norm(grad_f(theta0)) <= tol:
        return [list(theta0)]
    following = theta0 + np.ravel(newton_step(grad_f(theta0), hess_f(theta0)))
    return [list(theta0), *newton__recursive(grad_f, hess_f, following, tol, max_iter - 1)]


def newton__solving_for_the_point(grad_f, hess_f, theta0, tol=1e-3, max_iter=100):
    def advance(theta):
        H = hess_f(theta)
        return np.linalg.solve(H, H @ theta - grad_f(theta))

    return np.vstack(_walk(advance, grad_f, theta0, tol, max_iter))


def newton__stacked(grad_f, hess_f, theta0, tol=1e-3, max_iter=100):
    rows = np.atleast_2d(theta0)
    while len(rows) <= max_iter and np.sum(grad_f(rows[-1]) ** 2) ** 0.5 > tol:
        rows = np.vstack([rows, rows[-1] + np.ravel(newton_step(H=hess_f(rows[-1]), g=grad_f(rows[-1])))])
    return rows


def momentum__from_the_last_two_points(grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000):
    rows = [theta0, theta0]
    while len(rows) - 2 < max_iter and np.linalg.norm(g := grad_f(rows[-1])) > tol:
        rows.append((1 + beta) * rows[-1] - beta * rows[-2] - alpha * g)
    return rows[1:]


def momentum__sum_of_gradients(grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000):
    total = 0

    def advance(theta):
        nonlocal total
        total = beta * total + grad_f(theta)
        return theta - alpha * total

    return _walk(advance, grad_f, theta0, tol, max_iter)


def momentum__in_place(grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000):
    rows, v, k = np.tile(theta0.astype(float), (max_iter + 1, 1)), np.zeros(theta0.shape), 0
    while k < max_iter and (g := grad_f(rows[k])) @ g > tol**2:
        v *= beta
        v -= alpha * g
        rows[k + 1] = rows[k] + v
        k += 1
    return rows[: k + 1]


def momentum__moving_average_rescaled(grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000):
    average = np.zeros(len(theta0))

    def advance(theta):
        average[:] += (1 - beta) * (grad_f(theta) - average)
        return theta - alpha / (1 - beta) * average

    return tuple(map(tuple, _walk(advance, grad_f, theta0, tol, max_iter)))


def momentum__idling_once_done(grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000):
    rows, v = [theta0], 0
    for _ in range(max_iter):
        if np.linalg.norm(grad_f(rows[-1])) > tol:
            v = v * beta - grad_f(rows[-1]) * alpha
            rows += [rows[-1] + v]
    return rows


def _is_positive_definite(H):
    try:
        np.linalg.cholesky(H)
    except np.linalg.LinAlgError:
        return False
    return True


def _damped(H, damping, g):
    return np.linalg.solve(H + damping * np.eye(len(g)), -g)


def _with_rule(rule, search=_halved):
    """A damped Newton method whose λ is rule(H, its lowest eigenvalue)."""

    def method(f, grad_f, hess_f, theta0, tol=1e-3, max_iter=200):
        def advance(theta):
            H = hess_f(theta)
            return search(f, theta, _damped(H, rule(H, np.linalg.eigvalsh(H).min()), grad_f(theta)))

        return _walk(advance, grad_f, theta0, tol, max_iter)

    return method


def _levenberg_marquardt(initial, up, down):
    def method(f, grad_f, hess_f, theta0, tol=1e-3, max_iter=200):
        damping = initial

        def advance(theta):
            nonlocal damping
            g, H = grad_f(theta), hess_f(theta)
            while not (
                _is_positive_definite(H + damping * np.eye(len(g))) and f(theta + _damped(H, damping, g)) < f(theta)
            ):
                damping = max(damping * up, 1e-6)
            d, damping = _damped(H, damping, g), damping * down
            return theta + d

        return _walk(advance, grad_f, theta0, tol, max_iter)

    return method


def damped_newton__conjugate_gradients(f, grad_f, hess_f, theta0, tol=1e-3, max_iter=200):
    def advance(theta):
        H = hess_f(theta)
        damping = max(0, 1e-3 - np.linalg.eigvalsh(H).min())
        return _halved(f, theta, cg(H + damping * np.eye(len(H)), -grad_f(theta))[0])

    return _walk(advance, grad_f, theta0, tol, max_iter)


def _doubling(H, lowest):
    damping = 0.0
    while not _is_positive_definite(H + damping * np.eye(len(H))):
        damping = max(2 * damping, 1e-3)
    return damping


def _gershgorin(H, lowest):
    return 0 if lowest > 0 else 0.1 + (np.abs(H).sum(axis=1) - np.abs(np.diag(H)) - np.diag(H)).max()


def _best_of_many(f, theta, d):
    return min((theta + s * d for s in 2.0 ** np.arange(3, -30, -1)), key=f)


damped_newton__tiny_margin = _with_rule(lambda H, lowest: max(0, 1e-8 - lowest))
damped_newton__floor_on_the_eigenvalues = _with_rule(lambda H, lowest: max(0, 0.1 - lowest))
damped_newton__always_a_trace = _with_rule(lambda H, lowest: max(0, -lowest) + 1e-3)
damped_newton__huge_margin = _with_rule(lambda H, lowest: 0 if lowest > 0 else 1000 - 10 * lowest)
damped_newton__cholesky_doubling = _with_rule(_doubling)
damped_newton__gershgorin = _with_rule(_gershgorin)
damped_newton__longer_steps_too = _with_rule(lambda H, lowest: 0 if lowest > 0 else 1 - lowest, _best_of_many)
damped_newton__marquardt_by_tens = _levenberg_marquardt(1e-3, up=10, down=0.1)
damped_newton__marquardt_by_halves = _levenberg_marquardt(1.0, up=2, down=0.5)
damped_newton__marquardt_reset = _levenberg_marquardt(0.0, up=4, down=0)
