"""The hidden checks. An argument such as `point` or `ray` runs over the term's instances in problems.py."""

from contextlib import contextmanager

import drawings
import numpy as np
import pytest
from properties import (
    FUNCTIONS_TAKEN,
    Run,
    as_path,
    as_step,
    assert_converges,
    assert_lowers_f,
    assert_moves,
    assert_starts,
    assert_stops,
    upright,
)
from steps import (
    armijo_steps,
    assert_damped_directions,
    assert_follows,
    assert_uses_curvature,
    fixed_steps,
    momentum_steps,
    newton_steps,
)
from stopping import EDGES, assert_default_max_iter

from optkit.checks import Counted, Portable, assert_close, illustrated, judged_by, matrix, show, suspecting, vector

EXACT = "An exact formula errs only in the last digits, where finite differences and rounded values err by more."
UNCHECKED = "A step is taken without making sure that f falls. Even a damped step can be too long."
HELD_BACK = (
    "It damps or shortens steps where H is positive definite, however slightly. There Newton's own step is best."
)
STAYS_ON = "Damping, or a short step, that was needed early in the run stays on."
RECOVERY_STEPS = 40  # as the lesson says; a λ that is merely halved at each step needs about 20


# Derivatives


def gradient_at(grad, point):
    return vector(grad.once(point.theta, **point.options), 2, "the gradient")


def hessian_at(hessian, point):
    return matrix(hessian.once(point.theta, **point.options), 2, 2, "the Hessian")


def test_grad_first(grad, point):
    """Has the right derivative by θ₀, for any a and b, and for integers too."""
    assert_close(gradient_at(grad, point)[0], point.gradient[0], "the derivative by θ₀", tol=1e-6)


def test_grad_second(grad, point):
    """Has the right derivative by θ₁, for any a and b, and for integers too."""
    assert_close(gradient_at(grad, point)[1], point.gradient[1], "the derivative by θ₁", tol=1e-6)


@pytest.mark.cap(40)
def test_grad_exact(grad, point):
    """Is exact, and not an estimate."""
    assert_close(gradient_at(grad, point), point.gradient, "the gradient", tol=1e-12, why=EXACT)


@pytest.mark.weight(0.2)
def test_grad_zero_parameters(grad):
    """Takes a = 0 and b = 0 as they are."""
    assert_close(vector(grad(np.array([3.0, 2.0]), a=0.0, b=0.0), 2, "the gradient"), [6, 0], "the gradient")


@pytest.mark.weight(0.1)
@pytest.mark.parametrize("tiny", [2.0**-30, -(2.0**-45)])
def test_grad_tiny(grad, tiny):
    """Leaves a tiny derivative as it is."""
    gradient = vector(grad(np.array([3.0, 2.0]), a=3 - tiny, b=0.0), 2, "the gradient")
    assert_close(gradient[0], 2 * tiny, "the derivative by θ₀", tol=abs(tiny) / 4)


def assert_keeps_its_result(answer, *functions):
    """One array, filled anew by each call, would make all the rows of a path the same."""
    earlier = answer(*functions, np.array([3.0, 2.0]))
    as_returned = show(earlier)
    later = answer(*functions, np.array([-1.0, 0.5]))
    with judged_by(None), suspecting("Every call fills and returns the same array. Make a new one in each call."):
        assert show(earlier) == as_returned, f"This call changes what the one before returned, to {show(earlier)}."
    assert show(later) != as_returned, "It returns the same here as at [3, 2]."


@pytest.mark.weight(0.2)
def test_grad_keeps_its_result(grad):
    """Leaves the result of an earlier call as it was."""
    assert_keeps_its_result(grad)


def test_hessian_diagonal(hessian, point):
    """Has the right diagonal, for any a and b, and for integers too."""
    assert_close(np.diag(hessian_at(hessian, point)), np.diag(point.hessian), "the diagonal", tol=1e-6)


def test_hessian_mixed(hessian, point):
    """Has the right mixed derivatives, for any a and b, and for integers too."""
    mixed = hessian_at(hessian, point)[[0, 1], [1, 0]]
    assert_close(mixed, point.hessian[0, 1], "the pair of mixed derivatives", tol=1e-6)


@pytest.mark.cap(40)
def test_hessian_exact(hessian, point):
    """Is exact, and not an estimate."""
    assert_close(hessian_at(hessian, point), point.hessian, "the Hessian", tol=1e-12, why=EXACT)


@pytest.mark.weight(0.2)
def test_hessian_zero_parameters(hessian):
    """Takes a = 0 and b = 0 as they are."""
    H = matrix(hessian(np.array([3.0, 2.0]), a=0.0, b=0.0), 2, 2, "the Hessian")
    assert_close(H, [[2, 0], [0, 0]], "the Hessian")


@pytest.mark.weight(0.1)
@pytest.mark.parametrize("tiny", [2.0**-30, 2.0**-45])
def test_hessian_tiny(hessian, tiny):
    """Leaves a tiny derivative as it is."""
    H = matrix(hessian(np.array([3.0, 2.0]), b=tiny), 2, 2, "the Hessian")
    assert_close(H[1], [-12 * tiny, 2 * tiny], "row 1 of the Hessian", tol=tiny / 4)


@pytest.mark.weight(0.2)
def test_hessian_keeps_its_result(hessian):
    """Leaves the result of an earlier call as it was."""
    assert_keeps_its_result(hessian)


def test_numerical_grad(numerical_grad, probe):
    """Gives the central differences for the given h, in any dimension, and for integers too."""
    n = len(probe.theta)
    ripple = probe.ripple.within(40 * n, "ripple")
    estimate = vector(numerical_grad(ripple, probe.theta, **probe.options), n, "the estimate")
    why = f"Component i must be (f(θ + h eᵢ) − f(θ − h eᵢ)) / 2h, here with h = {probe.options.get('h', 1e-6):.6g}."
    assert_close(estimate, probe.differences, "the estimate", tol=probe.tol, why=why)


@pytest.mark.weight(0.05)
@pytest.mark.parametrize("tiny", [1e-9, 1e-15])
def test_numerical_grad_tiny(numerical_grad, tiny):
    """Leaves a tiny derivative as it is."""
    slope = Counted(lambda theta: tiny * (theta[0] - 2 * theta[1]), 80, "slope")
    estimate = vector(numerical_grad(slope, np.array([3.0, 2.0])), 2, "the estimate")
    assert_close(estimate, [tiny, -2 * tiny], "the estimate", tol=tiny / 100)


@pytest.mark.weight(0.05)
def test_numerical_grad_keeps_its_result(numerical_grad):
    """Leaves the result of an earlier call as it was."""
    assert_keeps_its_result(numerical_grad, square.within(80))


# The line search


def assert_first_acceptable(armijo, ray):
    step = as_step(armijo(ray.f.within(1500, "f"), ray.theta, ray.d, ray.g, **ray.options))
    if abs(step / ray.step - 1) <= 1e-9:
        return
    with illustrated(drawings.line_search, ray, step):
        is_a_trial = np.isclose(step, ray.trial(np.arange(200)), rtol=1e-9, atol=0).any()
        assert is_a_trial, f"{step:.6g} is none of alpha, alpha·rho, alpha·rho², …. It should be {ray.step:.6g}."
        change, bound = ray.change(step), ray.bound(step)
        assert np.isfinite(change), f"At a step of {step:.6g}, f is {change}, which is not accepted."
        assert step < ray.step, f"A step of {step:.6g} changes f by {change:.9g}, above Armijo's bound of {bound:.9g}."
        raise AssertionError(
            f"The earlier trial {ray.step:.6g} already meets the condition: it changes f by "
            f"{ray.change(ray.step):.9g}, and the bound is {ray.bound(ray.step):.9g}."
        )


@pytest.mark.weight(6)
def test_armijo_first_acceptable(armijo, ray):
    """Returns the first trial that lowers f enough, for any direction, alpha, rho and c."""
    assert_first_acceptable(armijo, ray)


@pytest.mark.weight(0.5)
@pytest.mark.cap(75)
def test_armijo_first_trial(armijo, easy_start):
    """Tries alpha itself first."""
    assert_first_acceptable(armijo, easy_start)


@pytest.mark.cap(40)
def test_armijo_enough(armijo, slight_fall):
    """Asks that f falls by enough, and not merely that it falls."""
    assert_first_acceptable(armijo, slight_fall)


@pytest.mark.weight(2)
def test_armijo_close_calls(armijo, close_call):
    """Applies the condition exactly: a tie passes, and a near miss does not."""
    assert_first_acceptable(armijo, close_call)


@pytest.mark.weight(2)
def test_armijo_not_finite(armijo, cliff):
    """Accepts no step where f is NaN, +∞ or −∞."""
    assert_first_acceptable(armijo, cliff)


def test_armijo_long_search(armijo, long_search):
    """Goes on for at least 100 trials."""
    assert_first_acceptable(armijo, long_search)


@Portable
def square(theta):
    return theta @ theta


@pytest.mark.weight(2)
@pytest.mark.parametrize("d", [[3.0, -1.0], [2.0, -1.0], [0.0, 0.0], [1e-20, 0.0]])
def test_armijo_refuses(armijo, d):
    """Raises ValueError just if gᵀd ≥ 0."""
    theta, g = np.array([1.0, 2.0]), np.array([2.0, 4.0])
    assert armijo.raises(ValueError, square.within(1500), theta, np.array(d), g), (
        f"Here gᵀd = {g @ d:g} ≥ 0, so it should raise ValueError."
    )
    step = as_step(armijo(square.within(1500), theta, np.array([1.0, -7.0]), g))
    assert_close(step, 0.5, "the step", why="This direction leads downhill.")


# The four methods


@contextmanager
def path_from(method, run):
    """The path whose steps are to be judged. The feedback draws it if an assertion in the block fails."""
    path = run.path_of(method)
    has_start = (abs(path[0] - run.theta0) <= 1e-14 * abs(run.theta0)).all()  # other checks charge for leaving it out
    with illustrated(drawings.paths, run, path):
        yield path if has_start else np.vstack([run.theta0, path])


def assert_falls(run, path):
    with illustrated(drawings.values, run, path), suspecting(UNCHECKED):
        assert_lowers_f(run, path)


def assert_whole_run(method, run, slack=2):
    """It starts and stops by the rule, and where a right path converges, so does it, in a like number of steps."""
    path = run.path_of(method)
    with illustrated(drawings.paths, run, path):
        assert_starts(run, path)
        assert_stops(method, run, path)
        if run.gradient_norms(run.expected)[-1] <= run.tol:
            assert_converges(run, path, within=slack * len(run.expected))


def assert_long_run(method, functions, rule, *, alphas):
    """An answer whose signature has the right default needs only a run that is longer than any other limit at hand.

    Otherwise the run would converge a little after the default max_iter, so that an answer with no limit ends too.
    """
    is_as_given = method.defaults.get("max_iter") == 20000
    run = Run(upright("bowl", 1), np.ones(1), {"alpha": max(alphas) if is_as_given else min(alphas)})
    path = as_path(method(*functions, run.theta0, **run.options), run.theta0)
    assert_follows(rule, run, path)
    assert_stops(method, run, path)


def assert_leaves_results_alone(method, theta0, **options):
    """The functions give arrays that cannot be written to, as if they were their owner's only copy."""
    functions = [READ_ONLY[name] for name in FUNCTIONS_TAKEN[method.name]]
    assert_moves(as_path(method(*functions, np.array(theta0), max_iter=2, **options), theta0))


# These go to the student's process: they are called thousands of times, or their arrays must not be copied.
# Like the others, they take a list as well.
HALF_SQUARE = Portable(lambda theta: np.dot(theta, theta) / 2)
ITS_GRADIENT = Portable(lambda theta: np.positive(theta))
EXP = Portable(lambda theta: np.exp(theta[0]))
EXP_GRADIENT, EXP_HESSIAN = Portable(lambda theta: np.exp(theta)), Portable(lambda theta: np.diag(np.exp(theta)))
READ_ONLY = {  # for two wells along each axis
    "f": Portable(lambda theta: np.sum((np.square(theta) - 1) ** 2) / 4),
    "grad_f": Portable(lambda theta: np.broadcast_to(np.power(theta, 3) - theta, np.shape(theta))),
    "hess_f": Portable(lambda theta: np.broadcast_to(np.diag(3 * np.square(theta) - 1), 2 * np.shape(theta))),
}
starts = pytest.mark.parametrize("theta0", [[0.3, 1.5], [2.0, -1.5, 1.25]])


@pytest.mark.weight(4)
def test_gradient_descent_fixed(gradient_descent, fixed_run):
    """With a number for alpha, steps by −alpha times the gradient."""
    with path_from(gradient_descent, fixed_run) as path:
        assert_follows(fixed_steps, fixed_run, path)


@pytest.mark.weight(4)
def test_gradient_descent_searched(gradient_descent, searched_run):
    """With alpha=None, takes each step's length from a fresh armijo search."""
    with path_from(gradient_descent, searched_run) as path:
        assert_follows(armijo_steps, searched_run, path)


@pytest.mark.weight(2)
def test_gradient_descent_stops(gradient_descent, descent_to_end):
    """Starts at theta0, and stops at the first point within tol or after max_iter steps."""
    assert_whole_run(gradient_descent, descent_to_end)


@pytest.mark.weight(1.5)
@pytest.mark.parametrize("alpha", [0.5, None])
@pytest.mark.parametrize("edge", EDGES)
def test_gradient_descent_edges(gradient_descent, edge, alpha):
    """Keeps the stopping rule at its edges: ties, the default tol, no step at all."""
    edge(gradient_descent, alpha=alpha)


@pytest.mark.weight(0.5)
def test_gradient_descent_default_limit(gradient_descent):
    """Keeps to its rule for a long run, and stops after 20000 steps by default."""
    assert_long_run(gradient_descent, [HALF_SQUARE, ITS_GRADIENT], fixed_steps, alphas=(6e-3, 3e-4))


@pytest.mark.weight(0.5)
@pytest.mark.parametrize("alpha", [0.1, None])
def test_gradient_descent_results_alone(gradient_descent, alpha):
    """Leaves the arrays that grad_f returns unchanged."""
    assert_leaves_results_alone(gradient_descent, [0.3, 1.5], alpha=alpha)


def test_newton_step(newton_step, system):
    """Solves H d = −g for any invertible H: indefinite, tiny, badly scaled or of integers."""
    d = vector(newton_step(system.g, system.H), len(system.g), "the direction")
    assert_close(d, system.d, "the direction", tol=1e-7, why="It must satisfy H d = −g.")


@pytest.mark.weight(7)
@pytest.mark.cap(40)
def test_newton_steps(newton, newton_run):
    """Takes the full Newton step, even uphill or towards a saddle."""
    with path_from(newton, newton_run) as path:
        assert_follows(newton_steps, newton_run, path, tol=1e-8)


@pytest.mark.weight(2)
def test_newton_stops(newton, newton_to_end):
    """Starts at theta0, and stops at the first point within tol or after max_iter steps."""
    assert_whole_run(newton, newton_to_end)


@pytest.mark.weight(1.5)
@pytest.mark.parametrize("edge", EDGES)
def test_newton_edges(newton, edge):
    """Keeps the stopping rule at its edges: ties, the default tol, no step at all."""
    edge(newton)


@pytest.mark.weight(0.5)
def test_newton_default_limit(newton):
    """Stops after 100 steps by default."""
    assert_default_max_iter(newton, as_path(newton(EXP_GRADIENT, EXP_HESSIAN, np.array([120.0])), [120]))


@pytest.mark.weight(0.5)
@starts
def test_newton_results_alone(newton, theta0):
    """Leaves the arrays that grad_f and hess_f return unchanged."""
    assert_leaves_results_alone(newton, theta0)


@pytest.mark.weight(7)
@pytest.mark.cap(40)
def test_momentum_steps(momentum, momentum_run):
    """Follows v ← βv − α∇f(θ), θ ← θ + v from v = 0, for any alpha and beta."""
    with path_from(momentum, momentum_run) as path:
        assert_follows(momentum_steps, momentum_run, path)


@pytest.mark.weight(2)
def test_momentum_stops(momentum, momentum_to_end):
    """Starts at theta0, and stops at the first point within tol or after max_iter steps."""
    assert_whole_run(momentum, momentum_to_end)


@pytest.mark.weight(1.5)
@pytest.mark.parametrize("edge", EDGES)
def test_momentum_edges(momentum, edge):
    """Keeps the stopping rule at its edges: ties, the default tol, no step at all."""
    edge(momentum, alpha=0.5)


@pytest.mark.weight(0.5)
def test_momentum_default_limit(momentum):
    """Keeps to its rule for a long run, and stops after 20000 steps by default."""
    assert_long_run(momentum, [ITS_GRADIENT], momentum_steps, alphas=(6e-4, 3e-5))


@pytest.mark.weight(0.5)
@starts
def test_momentum_results_alone(momentum, theta0):
    """Leaves the arrays that grad_f returns unchanged."""
    assert_leaves_results_alone(momentum, theta0)


@pytest.mark.weight(4)
@pytest.mark.cap(40)
def test_damped_newton_saddles(damped_newton, saddle_run):
    """Where H is not positive definite, goes along −(H + λI)⁻¹g with enough damping."""
    with path_from(damped_newton, saddle_run) as path:
        assert_damped_directions(saddle_run, path)
        assert_uses_curvature(saddle_run, path)


@pytest.mark.weight(2)
def test_damped_newton_saddles_lower(damped_newton, saddle_run):
    """Where H is not positive definite, lowers f at every step."""
    with path_from(damped_newton, saddle_run) as path:
        assert_moves(path)
        assert_falls(saddle_run, path)


@pytest.mark.weight(3)
def test_damped_newton_awkward(damped_newton, awkward_run):
    """Lowers f at every step, also where a full step overshoots or H is singular."""
    with path_from(damped_newton, awkward_run) as path:
        assert_falls(awkward_run, path)
        assert_damped_directions(awkward_run, path)


@pytest.mark.weight(4)
def test_damped_newton_quadratics(damped_newton, quadratic_run):
    """Solves a convex quadratic to tol 1e-8 in at most 10 steps."""
    with path_from(damped_newton, quadratic_run) as path:
        with suspecting(HELD_BACK):
            assert_converges(quadratic_run, path, within=10)
        assert_damped_directions(quadratic_run, path)


@pytest.mark.weight(4)
def test_damped_newton_recovers(damped_newton, recovery_run):
    """Regains Newton's speed once H is positive definite: early damping does not stay on."""
    with path_from(damped_newton, recovery_run) as path:
        assert_damped_directions(recovery_run, path)
        assert_falls(recovery_run, path)
        # How fast a rule crosses the region that needs damping is its own affair.
        unfinished = path[recovery_run.gradient_norms(path) > recovery_run.tol]
        convex = int(np.sum(np.linalg.eigvalsh(recovery_run.cost.hess_f(unfinished))[:, 0] > 0))
        with judged_by(None), suspecting(STAYS_ON):
            assert convex <= RECOVERY_STEPS, (
                f"It spends {convex} steps where H is positive definite. "
                f"Newton's speed finishes in under 10 of them, and {RECOVERY_STEPS} are allowed."
            )


@pytest.mark.weight(2.5)
def test_damped_newton_stops(damped_newton, damped_to_end):
    """Starts at theta0, and stops at the first point within tol or after max_iter steps."""
    assert_whole_run(damped_newton, damped_to_end, slack=10)


@pytest.mark.weight(2)
@pytest.mark.parametrize("edge", EDGES)
def test_damped_newton_edges(damped_newton, edge):
    """Keeps the stopping rule at its edges: ties, the default tol, no step at all."""
    edge(damped_newton)


@pytest.mark.weight(0.5)
def test_damped_newton_default_limit(damped_newton):
    """Stops after 200 steps by default."""
    path = as_path(damped_newton(EXP, EXP_GRADIENT, EXP_HESSIAN, np.array([210.0])), [210])  # higher up, g·Hg overflows
    if path[-1, 0] > np.log(1e-3) or len(path) > 200:  # a search that lengthens its steps may converge in time
        assert_default_max_iter(damped_newton, path)


@pytest.mark.weight(0.5)
@starts
def test_damped_newton_results_alone(damped_newton, theta0):
    """Leaves the arrays that grad_f and hess_f return unchanged."""
    assert_leaves_results_alone(damped_newton, theta0)
