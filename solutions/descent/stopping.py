"""The edges of the stopping rule, which the four methods share. Each scenario also holds a run that must move."""

import numpy as np
from properties import DEFAULT_MAX_ITER, Run, assert_moves, assert_starts, assert_stops, upright


def checked_path(method, cost, theta0, **options):
    run = Run(cost, np.array(theta0), options)
    path = run.path_of(method)
    assert_starts(run, path)
    assert_stops(method, run, path)
    return path


def no_step_and_one(method, **options):
    for max_iter in (0, 1):
        checked_path(method, upright("quartic", 0.1, 0.2), [1.5, -1.0], max_iter=max_iter, **options)


def start_with_zero_gradient(method, **options):
    # At these points no step can even be computed: H is singular, or no direction leads downhill.
    checked_path(method, upright("quartic", 1, 2), [0.0, 0.0], max_iter=2, **options)
    checked_path(method, upright("wells", 1, 2), [0.0, 1.0], tol=0.0, max_iter=2, **options)
    checked_path(method, upright("quartic", 1), [1e-3], tol=0.0, max_iter=1, **options)


def tie_at_the_start(method, **options):
    # The gradient is (3, 4): its 2-norm is exactly 5, and no other norm is within these bounds.
    for tol in (5.0, 5 - 1e-9):
        checked_path(method, upright("bowl", 0.5, 0.5, centre=16.0), [22.0, 24.0], tol=tol, max_iter=2, **options)


def tie_on_the_way(method, **options):
    # In one dimension every way to compute a norm is exact, so the answer's own path supplies a tie.
    cost = upright("quartic", 0.1, centre=4.0)
    path = checked_path(method, cost, [5.5], max_iter=2, **options)
    assert_moves(path)
    reached = float(abs(cost.grad_f(path[1])[0]))
    for tol in (reached, reached * (1 - 1e-9)):
        checked_path(method, cost, [5.5], tol=tol, max_iter=3, **options)


def default_tol(method, **options):
    for norm in (0.999e-3, 1.001e-3):
        checked_path(method, upright("bowl", 0.5, centre=1.0), [1 + 2 * norm], max_iter=2, **options)


EDGES = [no_step_and_one, start_with_zero_gradient, tie_at_the_start, tie_on_the_way, default_tol]


def assert_default_max_iter(method, path):
    expected, steps = DEFAULT_MAX_ITER[method.name], len(path) - 1
    assert steps == expected, f"This run needs more steps than the default max_iter of {expected}, but took {steps}."
