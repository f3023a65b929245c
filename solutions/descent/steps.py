"""Each method's step, judged from the path's own previous point, so that rounding cannot pile up."""

import numpy as np
from properties import assert_moves, first

from optkit.checks import assert_close, judged_by, show, suspecting

HALVINGS = 0.5 ** np.arange(100)
UNDERDAMPED = (
    "Some steps do not come from a positive definite H + λI. Is λ always large enough, is the test for that sound, "
    "and is λ added to the diagonal alone?"
)
ALLOWED_MISS = 2e-5  # an iterative solver, such as SciPy's cg, stops at a relative residual of 1e-5


def fixed_steps(run, path):
    return -run.options["alpha"] * run.cost.grad_f(path)


def armijo_margins(cost, path):
    """By point and trial step: how far f lies below Armijo's bound, with the default parameters."""
    g = cost.grad_f(path)
    reached = cost.f(path[:, None] - HALVINGS[:, None] * g[:, None])
    return cost.f(path)[:, None] - 1e-4 * np.outer(np.sum(g * g, axis=1), HALVINGS) - reached


def armijo_steps(run, path):
    accepted = np.argmax(armijo_margins(run.cost, path) >= 0, axis=1)
    return -HALVINGS[accepted, None] * run.cost.grad_f(path)


def newton_steps(run, path):
    curvatures, axes = np.linalg.eigh(run.cost.hess_f(path))  # a solve would raise at a singular point
    return -np.einsum("kij,kj->ki", axes, _along(axes, run.cost.grad_f(path)) / curvatures)


def momentum_steps(run, path):
    velocities = np.diff(path, axis=0, prepend=path[:1])
    return run.options.get("beta", 0.9) * velocities - run.options.get("alpha", 1e-3) * run.cost.grad_f(path)


RULES = {
    fixed_steps: "−alpha times the gradient there",
    armijo_steps: "−s times the gradient there, with s from a fresh armijo search with its defaults",
    newton_steps: "the d with H d = −g there, in full",
    momentum_steps: "β times the previous step (0 at the start), minus α times the gradient there",
}


def assert_follows(rule, run, path, tol=1e-10):
    assert_moves(path)
    path = path[: run.options.get("max_iter", 20000) + 1]  # further rows are the stopping rule's affair
    taken, expected = np.diff(path, axis=0), rule(run, path[:-1])
    row = first(~(np.abs(taken - expected).max(axis=1) / (1 + np.abs(expected).max(axis=1)) <= tol))
    if row is not None:
        why = f"Step {row + 1}, from {show(path[row])}, must be {RULES[rule]}."
        assert np.isfinite(expected[row]).all(), f"{why} No such step exists from that point."
        assert_close(taken[row], expected[row], "the step", tol=tol, why=why)


def assert_damped_directions(run, path):
    """Every step goes along −(H + λI)⁻¹g, for some λ ≥ 0 that makes the matrix positive definite."""
    assert_moves(path)
    path = path[: run.options.get("max_iter", 200) + 1]
    points, steps = path[:-1], np.diff(path, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    row = first(lengths == 0)
    with judged_by(None), suspecting("A trial that is rejected is recorded as a step. Try again until f falls."):
        assert row is None, f"Step {row + 1} stays at {show(path[row])}. A rejected trial is not a step."
    curvatures, axes = np.linalg.eigh(run.cost.hess_f(points))
    misses = _least_misses(curvatures, _along(axes, run.cost.grad_f(points)), _along(axes, steps))
    rounding = 1e-12 * (1 + np.abs(points).max(axis=1)) / lengths  # a step is a difference of two rows
    row = first(~(misses <= ALLOWED_MISS + rounding))
    # The length of a step is free, and so are the later points.
    with judged_by(None if row != 0 else _unit(steps[0])), suspecting(UNDERDAMPED):
        assert row is None, (
            f"Step {row + 1}, from {show(path[row])}, is {_degrees(misses[row]):.3g}° away from every direction "
            "−(H + λI)⁻¹g with λ ≥ 0 and H + λI positive definite. "
            f"There H has the eigenvalues {show(curvatures[row])}."
        )


def assert_uses_curvature(run, path):
    """−g is the limit of the damped directions, so it takes a far finer comparison to tell it from them."""
    miss = np.linalg.norm(_unit(path[1] - path[0]) + _unit(run.cost.grad_f(path[0])))
    with judged_by(None):
        assert not miss < 1e-11, "Step 1 goes exactly along −g. Here no λ makes that the direction of −(H + λI)⁻¹g."


def _least_misses(curvatures, gradients, steps):
    """By step: how far its direction is from the nearest allowed one, with everything in H's own axes.

    A direct solver gives an exact direction. An iterative one gives a small residual, (H + λI) d + g, which is
    another thing where the matrix is ill-conditioned. Either will do.
    """
    least_damped = (curvatures - np.minimum(curvatures[:, :1], 0))[:, None]
    downhill, steps = -gradients[:, None], steps[:, None]

    def in_direction(damping):
        return _unit(downhill / (least_damped + damping)) - _unit(steps)

    def in_residual(damping):
        return _unit((least_damped + damping) * steps) - _unit(downhill)

    misses = _least_over_damping(in_direction, len(steps))
    if (misses <= ALLOWED_MISS).all():
        return misses
    return np.where(_least_over_damping(in_residual, len(steps)) <= ALLOWED_MISS, 0, misses)


def _least_over_damping(difference, count):
    """As λ grows, the allowed direction turns steadily towards −g. So a grid over log λ that closes in on its best
    point finds the nearest, even where H + λI is almost singular and a fit of λ would be lost in rounding.
    """
    best, reach = np.zeros(count), 48.0
    for _ in range(7):
        logs = best[:, None] + np.linspace(-reach, reach, 25)
        misses = np.linalg.norm(difference(np.exp(logs)[..., None]), axis=2)
        best, reach = logs[np.arange(count), misses.argmin(axis=1)], reach / 12
    return misses.min(axis=1)


def _along(axes, vectors):
    return np.einsum("kij,ki->kj", axes, vectors)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _degrees(chord):
    return np.degrees(2 * np.arcsin(min(chord / 2, 1)))
