"""The public checks: values that can be worked out on paper, and properties that the lesson states."""

import numpy as np
import pytest
from properties import (
    Run,
    as_step,
    assert_converges,
    assert_lowers_f,
    assert_moves,
    assert_starts,
    assert_stops,
    upright,
)

from optkit.checks import Advice, Counted, Portable, assert_close, judged_by, matrix, show, vector

ADVICE = [
    Advice(
        r"Singular matrix",
        "That matrix has an eigenvalue of 0, so it has no inverse. "
        "If you damp it, add to the diagonal alone, and lift the lowest eigenvalue above 0 with a margin.",
        line=r"eye|ident|lam|damp|shift|reg|mod",
    ),
    Advice(
        r"not positive definite", "Cholesky's factorisation needs a positive definite matrix, and H need not be one."
    ),
    Advice(r"is read-only", "This line changes an array that grad_f or hess_f returned. Make a new one instead."),
]

BOWL = upright("bowl", 1, 2)  # ½ θ₀² + θ₁²
MOVED_BOWL = upright("bowl", 1, 2, centre=-3.0)
WELLS = upright("wells", 1, 1)  # a saddle at (0, 1), between minima at (±1, 1)


def assert_path(path, expected):
    assert_close(path[0], expected[0], "the first row", why="A path begins with theta0.")
    for row, (got, wanted) in enumerate(zip(np.diff(path, axis=0), np.diff(expected, axis=0), strict=False), 1):
        assert_close(got, wanted, "the step", why=f"That is step {row}, which should lead to {show(expected[row])}.")
    with judged_by(len(path)):
        assert len(path) == len(expected), f"The path should have {len(expected)} rows, but has {len(path)}."


def assert_runs_to_tol(method, run, within):
    path = run.path_of(method)
    assert_starts(run, path)
    assert_stops(method, run, path)
    assert_converges(run, path, within)


@pytest.mark.parametrize(
    ("theta", "options", "expected"),
    [
        ([-0.7, 0.4], {}, [-28.6, -18]),
        ([0.5, -0.5], {}, [149, -150]),
        ([1.5, 2.0], {"a": 3.0, "b": 10.0}, [12, -5]),
        ([2, 1], {"a": 0.25, "b": 0.75}, [21.5, -4.5]),
    ],
)
def test_grad_values(grad, theta, options, expected):
    """Gives the known gradient at four points."""
    assert_close(vector(grad(np.array(theta), **options), 2, "the gradient"), expected, "the gradient")


@pytest.mark.parametrize(
    ("theta", "options", "expected"),
    [
        ([-0.7, 0.4], {}, [[430, 280], [280, 200]]),
        ([0.5, -0.5], {}, [[502, -200], [-200, 200]]),
        ([1.5, 2.0], {"a": 3.0, "b": 10.0}, [[192, -60], [-60, 20]]),
        ([2, 1], {"a": 0.25, "b": 0.75}, [[35, -6], [-6, 1.5]]),
    ],
)
def test_hessian_values(hessian, theta, options, expected):
    """Gives the known Hessian at four points."""
    assert_close(matrix(hessian(np.array(theta), **options), 2, 2, "the Hessian"), expected, "the Hessian")


def sum_of_cubes(theta):
    return np.sum(theta**3)


@pytest.mark.parametrize(
    ("theta", "options", "expected"),
    [
        ([1.0, -2.0], {}, [3, 12]),
        ([1, 2, -3], {}, [3, 12, 27]),
        ([1.0, -2.0], {"h": 0.5}, [3.25, 12.25]),
    ],
)
def test_numerical_grad_values(numerical_grad, theta, options, expected):
    """Gives the central differences of a sum of cubes, which are 3θᵢ² + h²."""
    estimate = numerical_grad(Counted(sum_of_cubes, 200), np.array(theta), **options)
    assert_close(vector(estimate, len(theta), "the estimate"), expected, "the estimate", tol=1e-7)


@Portable
def square(theta):
    return theta @ theta


@Portable
def square_or_nan(theta):
    return theta @ theta if theta[0] > 0 else np.nan


def step_from_one(armijo, f, d, **options):
    """The step that armijo takes from θ = 1, where the gradient of the square is 2."""
    return as_step(armijo(f.within(1000), np.array([1.0]), np.array([d]), np.array([2.0]), **options))


@pytest.mark.parametrize(
    ("d", "options", "expected"),
    [
        (-0.5, {}, 1.0),
        (-6.0, {}, 0.25),
        (-6.0, {"c": 0.6}, 0.125),
        (-1.0, {"alpha": 15.0, "rho": 0.1}, 1.5),
    ],
)
def test_armijo_values(armijo, d, options, expected):
    """Finds the first acceptable step on f(θ) = θ²."""
    step = step_from_one(armijo, square, d, **options)
    assert_close(step, expected, "the step", why="That is the first trial to meet Armijo's condition.")


def test_armijo_nan(armijo):
    """Does not accept a step where f is NaN."""
    assert_close(step_from_one(armijo, square_or_nan, -6.0), 0.125, "the step", why="At longer trials f is NaN.")


def test_armijo_uphill(armijo):
    """Raises ValueError for a direction that leads uphill, and not for one that leads down."""
    refused = armijo.raises(ValueError, square.within(1000), np.array([1.0]), np.array([3.0]), np.array([2.0]))
    assert refused, "Here gᵀd = 6 ≥ 0, so it should raise ValueError."
    assert_close(step_from_one(armijo, square, -3.0), 0.5, "the step")


def test_gradient_descent_fixed(gradient_descent):
    """Takes three fixed steps on ½θ₀² + θ₁²."""
    run = Run(BOWL, np.array([4.0, 2.0]), {"alpha": 0.25, "max_iter": 3})
    assert_path(run.path_of(gradient_descent), [[4, 2], [3, 1], [2.25, 0.5], [1.6875, 0.25]])


def test_gradient_descent_searched(gradient_descent):
    """Takes three Armijo steps on ½θ₀² + 3θ₁², from integers."""
    run = Run(upright("bowl", 1, 6), np.array([8, 1]), {"max_iter": 3})
    assert_path(run.path_of(gradient_descent), [[8, 1], [4, -2], [3, 1], [2.25, -0.5]])


def test_gradient_descent_stops(gradient_descent):
    """Stops at the first point within tol."""
    run = Run(MOVED_BOWL, np.array([1.0, -1.0]), {"alpha": 0.4, "tol": 0.05, "max_iter": 50})
    assert_runs_to_tol(gradient_descent, run, within=15)


@pytest.mark.parametrize(
    ("g", "H", "expected"),
    [
        ([1.0, 8.0], [[2.0, 1.0], [1.0, 3.0]], [1, -3]),
        ([1, -1], [[1, 3], [3, 1]], [0.5, -0.5]),
        ([2.0, 3.0, -8.0], [[2.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 4.0]], [-1, 3, 2]),
    ],
)
def test_newton_step_values(newton_step, g, H, expected):
    """Solves three small systems, two of them indefinite."""
    d = vector(newton_step(np.array(g), np.array(H)), len(g), "the direction")
    assert_close(d, expected, "the direction", why="It must satisfy H d = −g.")


def test_newton_quadratic(newton):
    """Solves a quadratic in one step, from integers."""
    assert_path(Run(MOVED_BOWL, np.array([4, 2])).path_of(newton), [[4, 2], [-3, -3]])


def test_newton_quartic(newton):
    """Takes three steps on θ⁴/4, each of which removes a third of θ."""
    run = Run(upright("quartic", 1), np.array([27.0]), {"max_iter": 3})
    assert_path(run.path_of(newton), [[27], [18], [12], [8]])


def test_newton_stops(newton):
    """Stops at the first point within tol."""
    run = Run(upright("quartic", 1, 2, centre=-3.0), np.array([1, -1]), {"tol": 0.05})
    assert_runs_to_tol(newton, run, within=10)


@pytest.mark.parametrize("kind", [float, int])
def test_momentum_steps(momentum, kind):
    """Takes three steps on ½θ₀² + θ₁², from floats and from integers."""
    run = Run(BOWL, np.array([4, 2], kind), {"alpha": 0.25, "beta": 0.5, "max_iter": 3})
    assert_path(run.path_of(momentum), [[4, 2], [3, 1], [1.75, 0], [0.6875, -0.5]])


def test_momentum_stops(momentum):
    """Stops at the first point within tol."""
    run = Run(MOVED_BOWL, np.array([1.0, -1.0]), {"alpha": 0.3, "beta": 0.2, "tol": 0.05, "max_iter": 50})
    assert_runs_to_tol(momentum, run, within=15)


def test_damped_newton_quadratic(damped_newton):
    """Solves a convex quadratic to tol 1e-8 in at most 10 steps."""
    run = Run(upright("bowl", 1, 30, centre=-3.0), np.array([1, -1]), {"tol": 1e-8})
    assert_runs_to_tol(damped_newton, run, within=10)


def test_damped_newton_saddle(damped_newton):
    """Turns away from a saddle that attracts plain Newton."""
    run = Run(WELLS, np.array([0.2, 1.5]), {"max_iter": 3})
    path = run.path_of(damped_newton)
    assert_starts(run, path)
    assert_moves(path)
    with judged_by(None):
        assert path[1, 0] > 0.2, (
            f"The first step takes θ₀ from 0.2 to {path[1, 0]:.3g}, up towards the saddle at 0. "
            "With H + λI positive definite, θ₀ would grow."
        )
    assert_lowers_f(run, path)
    assert_stops(damped_newton, run, path)


def test_damped_newton_overshoot(damped_newton):
    """Lowers f at every step, on a convex cost where a full Newton step overshoots."""
    run = Run(upright("funnel", 1, 2, centre=9.0), np.array([12.0, 7.0]), {"max_iter": 2})
    path = run.path_of(damped_newton)
    assert_moves(path)
    assert_lowers_f(run, path)
