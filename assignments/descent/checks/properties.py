"""Costs to try the methods on, and what the lesson states about every path."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from optkit.checks import Counted, Portable, assert_close, forgive, judged_by, matrix, number, show

# Functions of one variable: the value, then the first and second derivatives. Each is written so that it is
# exactly 0 at its minimum, where rounding would otherwise hide the last decreases from a line search.
PROFILES = {
    "bowl": (lambda u: u * u / 2, lambda u: u, lambda u: np.ones_like(u)),
    "quartic": (lambda u: u**4 / 4, lambda u: u**3, lambda u: 3 * u * u),
    "wells": (lambda u: (u * u - 1) ** 2 / 4, lambda u: u * (u * u - 1), lambda u: 3 * u * u - 1),
    "funnel": (lambda u: u * u / (1 + np.hypot(1, u)), lambda u: u / np.hypot(1, u), lambda u: np.hypot(1, u) ** -3),
    "shelf": (lambda u: (u - 1) ** 2 * (u * u + 2 * u + 3) / 4, lambda u: u**3 - 1, lambda u: 3 * u * u),
    "barrier": (lambda u: u - 1 - np.log(u), lambda u: 1 - 1 / u, lambda u: u**-2),
    # For plain Newton, which has no search and goes from 0 to 1 and back for ever.
    "trap": (lambda u: u**4 / 4 - u * u + 2 * u, lambda u: u**3 - 2 * u + 2, lambda u: 3 * u * u - 2),
}
FUNCTIONS_TAKEN = {
    "gradient_descent": ("f", "grad_f"),
    "newton": ("grad_f", "hess_f"),
    "momentum": ("grad_f",),
    "damped_newton": ("f", "grad_f", "hess_f"),
}
DEFAULT_MAX_ITER = {"gradient_descent": 20000, "newton": 100, "momentum": 20000, "damped_newton": 200}


def _value(theta, derivative, weights, mix, centre, base):
    return derivative((theta - centre) @ mix.T) @ weights + base


def _gradient(theta, derivative, weights, mix, centre):
    return (derivative((theta - centre) @ mix.T) * weights) @ mix


def _hessian(theta, derivative, weights, mix, centre):
    return (mix.T * (derivative((theta - centre) @ mix.T) * weights)[..., None, :]) @ mix


@dataclass(frozen=True)
class Landscape:
    """The cost base + Σ weightᵢ · profile(uᵢ), with u = mix · (θ − centre). It takes a point, or a whole path."""

    profile: str
    weights: np.ndarray
    mix: np.ndarray
    centre: np.ndarray
    base: float = 0.0

    @cached_property
    def f(self):
        return self._portable(_value, 0, base=self.base)

    @cached_property
    def grad_f(self):
        return self._portable(_gradient, 1)

    @cached_property
    def hess_f(self):
        return self._portable(_hessian, 2)

    def _portable(self, function, order, **more):
        """A method calls these thousands of times, and gains nothing by reading them: each of its steps is judged."""
        derivative = Portable(PROFILES[self.profile][order])
        return Portable(function, derivative=derivative, weights=self.weights, mix=self.mix, centre=self.centre, **more)

    def __str__(self):
        return f"{self.profile}{len(self.weights)}d"


@cache
def upright(profile, *weights, centre=0.0):
    """The cost Σ weightᵢ · profile(θᵢ − centre)."""
    return Landscape(profile, np.array(weights, float), np.eye(len(weights)), np.full(len(weights), centre))


@dataclass(frozen=True)
class Run:
    """One call of a method. `options` are its optional arguments."""

    cost: Landscape
    theta0: np.ndarray
    options: dict = field(default_factory=dict)
    expected: np.ndarray | None = None  # a right path, for pictures

    @property
    def tol(self):
        return self.options.get("tol", 1e-3)

    def path_of(self, method):
        # The budgets only end endless loops. They leave room for the most lavish search for a step or for λ.
        enough = 40 if self.expected is None else 20 + 10 * len(self.expected)
        steps = min(self.options.get("max_iter", 200), enough)
        budgets = {"f": 2000 + 100 * steps, "grad_f": 500 + 50 * steps, "hess_f": 2000 + 100 * steps}
        functions = []
        for name in FUNCTIONS_TAKEN[method.name]:
            function, budget, label = getattr(self.cost, name), budgets[name], f"{self.cost}.{name}"
            is_secret = not isinstance(function, Portable)
            functions.append(Counted(function, budget, label) if is_secret else function.within(budget, label))
        return as_path(method(*functions, self.theta0, **self.options), self.theta0)

    def gradient_norms(self, path):
        return np.linalg.norm(self.cost.grad_f(path), axis=1)


def as_step(returned):
    if isinstance(returned, tuple) and len(returned) > 1:
        forgive("It returns several things. The exercise asks for the step alone.")
        returned = returned[0]
    return number(returned, "the step")


def as_path(returned, theta0):
    """The path, also if it comes with other things or is transposed. Such a slip costs a part of the mark."""
    n = len(theta0)
    items = list(returned.values()) if isinstance(returned, dict) else returned
    if isinstance(items, tuple | list) and len(items) < 6:
        paths = [item for item in items if len(_shape(item)) == 2 and _shape(item)[1] == n]
        if paths and (isinstance(returned, dict) or not _shape(returned)):
            forgive("It returns the path together with other things. The exercise asks for the path alone.")
            returned = paths[0]
    shape = _shape(returned)
    if len(shape) == 2 and shape[0] == n != shape[1] > 0 and np.array_equal(np.array(returned)[:, 0], theta0):
        forgive("The path is transposed: each point should be a row.")
        returned = np.transpose(returned)
    path = matrix(returned, None, n, "the path")
    largest = np.abs(path).max()
    assert largest < 1e30, f"The path runs away, to entries of size {largest:.3g}. Do the steps lead downhill?"
    with judged_by(np.array_equal(path[0], theta0)):
        assert len(path) == 1 or (path != path[0]).any(), f"All {len(path)} rows of the path are the same point."
    return path


def _shape(value):
    """Empty for anything that is not an array of numbers."""
    try:
        return np.array(value, float).shape
    except (TypeError, ValueError):
        return ()


def first(flags):
    """The index of the first true flag, or None."""
    return int(np.argmax(flags)) if np.any(flags) else None


def assert_starts(run, path):
    assert_close(path[0], run.theta0, "the first row", tol=1e-14, why="A path begins with theta0.")


def assert_moves(path):
    assert len(path) > 1, "The path has no step, although the gradient at theta0 is above tol."


def assert_stops(method, run, path):
    """The path ends at the first point within tol, or after max_iter steps."""
    norms, steps = run.gradient_norms(path), len(path) - 1
    max_iter = run.options.get("max_iter", DEFAULT_MAX_ITER[method.name])
    row = first(norms[:-1] <= run.tol)
    if row is not None:
        with judged_by(min(steps - row, 2)):
            raise AssertionError(
                f"It should stop at row {row}, where ‖gradient‖₂ = {norms[row]:.6g} ≤ tol = {run.tol:.6g}, "
                f"but it goes on to row {steps}."
            )
    with judged_by(min(abs(steps - max_iter), 2)):
        assert steps <= max_iter, f"It takes {steps} steps, but max_iter is {max_iter}."
        assert steps == max_iter or norms[-1] <= run.tol, (
            f"It stops after {steps} of the {max_iter} steps allowed, "
            f"although ‖gradient‖₂ = {norms[-1]:.6g} is still above tol = {run.tol:.6g}."
        )


def assert_converges(run, path, within):
    norms = run.gradient_norms(path[: within + 1])
    assert norms.min() <= run.tol, (
        f"It should reach tol = {run.tol:g} within {within} steps here, "
        f"but after {len(norms) - 1} steps ‖gradient‖₂ is still {norms[-1]:.3g}."
    )


def assert_lowers_f(run, path):
    values = run.cost.f(path)
    row = first(~(np.diff(values) <= 1e-12 * (1 + np.abs(values[:-1]))))
    with judged_by(None):  # the rule for λ is free, and with it the path
        assert row is None, (
            f"Every step must lower f, but step {row + 1}, from {show(path[row])}, "
            f"takes it from {values[row]:.6g} to {values[row + 1]:.6g}."
        )
