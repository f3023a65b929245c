"""The term's hidden instances. Those on which rounding could change a right answer's decisions are redrawn."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from properties import FUNCTIONS_TAKEN, Landscape, Run, upright
from steps import armijo_margins, newton_steps

from optkit.checks import Portable

CLEAR = 1e-6  # the least relative distance of any decision from a tie


def _valley(theta, a, b):
    x, y = theta[..., 0], theta[..., 1]
    return (a - x) ** 2 + b * (y - x * x) ** 2


@dataclass(frozen=True)
class Valley:
    """Rosenbrock's function, with a Landscape's methods. Its derivatives are answers, so they stay with the checks."""

    a: float = 1.0
    b: float = 100.0

    @cached_property
    def f(self):
        return Portable(_valley, a=self.a, b=self.b)

    def grad_f(self, theta):
        x, y = theta.T
        wall = 2 * self.b * (y - x * x)
        return np.array([2 * (x - self.a - x * wall), wall]).T

    def hess_f(self, theta):
        x, y = theta.T
        return 2 * self.b * np.array([[1 / self.b + 6 * x * x - 2 * y, -2 * x], [-2 * x, 1 + 0 * x]]).T

    def __str__(self):
        return "valley"


@dataclass(frozen=True)
class Point:
    theta: np.ndarray
    options: dict
    gradient: np.ndarray
    hessian: np.ndarray


@dataclass(frozen=True)
class Probe:
    """A call of numerical_grad, on a ripple whose higher derivatives show which formula and h were used."""

    waves: np.ndarray
    theta: np.ndarray
    options: dict
    tol: float
    differences: np.ndarray | None = None

    @cached_property
    def ripple(self):
        return Portable(lambda theta, waves: np.sin(waves @ theta + 1).sum(), waves=self.waves)


def _with_hole(theta, f, start, hole, value):
    return value if hole[0] < np.linalg.norm(theta - start) < hole[1] else f(theta)


@dataclass(frozen=True)
class Ray:
    """A call of armijo. At distances from theta within `hole`, f has the value `in_hole`."""

    cost: Landscape
    theta: np.ndarray
    d: np.ndarray
    g: np.ndarray
    options: dict
    hole: list | None = None
    in_hole: str = "nan"  # as text, since JSON has no such numbers
    step: float = 0.0

    @cached_property
    def f(self):
        if not self.hole:
            return self.cost.f
        return Portable(_with_hole, f=self.cost.f, start=self.theta, hole=self.hole, value=np.float64(self.in_hole))

    @property
    def rho(self):
        return self.options.get("rho", 0.5)

    def trial(self, number):
        return self.options.get("alpha", 1.0) * self.rho**number

    def change(self, step):
        return self.f(self.theta + step * self.d) - self.f(self.theta)

    def bound(self, step):
        return self.options.get("c", 1e-4) * step * (self.g @ self.d)


@dataclass(frozen=True)
class System:
    g: np.ndarray
    H: np.ndarray
    d: np.ndarray


def draw(rng, reference):
    with np.errstate(all="ignore"):
        return {
            "point": points(rng, reference),
            "probe": probes(rng, reference),
            "system": systems(rng),
            **rays(rng, reference),
            **gradient_descent_runs(rng, reference),
            **newton_runs(rng, reference),
            **momentum_runs(rng, reference),
            **damped_newton_runs(rng, reference),
        }


def screened(make, *wishes):
    """The first instance from `make` that meets every wish."""
    for _ in range(5000):
        instance = make()
        if all(wish(instance) for wish in wishes):
            return instance
    raise RuntimeError(f"no instance meets {[wish.__name__ for wish in wishes]}")


def signed(rng, low, high, size=None):
    return rng.uniform(low, high, size) * rng.choice([-1, 1], size)


def rotation(rng, n):
    return np.linalg.qr(rng.normal(size=(n, n)))[0]


def landscape(rng, profile, weights, base=0.0):
    """Turned and moved, so that H is full and neither an axis nor the origin is special."""
    n = len(weights)
    return Landscape(profile, np.array(weights, float), rotation(rng, n), signed(rng, 0.5, 2, n), base)


def point_at(cost, u):
    return cost.centre + np.linalg.solve(cost.mix, u)


def points(rng, reference):
    def point(theta, **options):
        return Point(theta, options, reference.grad(theta, **options), reference.hessian(theta, **options))

    def off_the_floor(scale=1):
        # On the valley's floor large terms cancel, and right formulas differ by more than their last digit.
        return screened(lambda: scale * signed(rng, 0.3, 2, 2), lambda t: abs(t[1] - t[0] ** 2) > 0.5)

    shared = off_the_floor()  # used with several parameters, in case an answer remembers it
    return [
        point(shared),
        point(off_the_floor() * [-1, 1] - [0, 4]),
        point(np.array([-rng.uniform(100, 300), rng.uniform(100, 300)])),
        point(np.array([rng.integers(2, 5), -rng.integers(1, 5)])),
        point(np.array([signed(rng, 0.3, 0.6), rng.uniform(2, 4)])),  # H is indefinite here
        point(shared, a=rng.uniform(2, 3)),
        point(shared, b=rng.uniform(3, 30)),
        point(np.array([rng.uniform(0.5, 2), -rng.uniform(0.5, 2)]), a=-rng.uniform(1, 3), b=rng.uniform(200, 500)),
        point(np.array([-rng.integers(2, 5), rng.integers(1, 4)]), a=rng.uniform(0.1, 0.4), b=rng.uniform(1.1, 1.4)),
    ]


def probes(rng, reference):
    def probe(theta, frequency=1.0, tol=1e-10, **options):
        def make():
            made = Probe(frequency * signed(rng, 0.4, 1.2, (2, len(theta))), theta, options, tol)
            return replace(made, differences=reference.numerical_grad(made.ripple, theta, **options))

        return screened(make, lambda made: np.abs(made.differences).min() > 0.1 * frequency)

    return [
        probe(signed(rng, 0.3, 3, 2), tol=1e-7),
        probe(signed(rng, 0.3, 3, 7), tol=1e-7),
        probe(signed(rng, 0.3, 3, 1), tol=1e-7),
        probe(rng.integers(1, 5, 3) * [1, -1, 1], tol=1e-7),
        probe(signed(rng, 1e-6, 3e-6, 2), frequency=1e6, tol=1e-7),  # so fine a ripple that the default h shows
        probe(signed(rng, 1e-9, 3e-9, 2), frequency=1e9, tol=1e-7, h=1e-9),
        probe(signed(rng, 0.1, 0.9, 2), h=rng.uniform(0.2, 0.5)),
        probe(signed(rng, 3, 9, 4) * [1, 0, 1, 1], h=rng.uniform(0.05, 0.2)),
        probe(rng.integers(1, 5, 2) * [-1, 1], h=3),
    ]


def systems(rng):
    def system(H, length=1.0):
        d = length * signed(rng, 0.5, 3, len(H))
        return System(-H @ d, H, d)

    def turned(*curvatures):
        axes = rotation(rng, len(curvatures))
        H = axes * (curvatures * rng.uniform(0.8, 1.2, len(curvatures))) @ axes.T
        return (H + H.T) / 2

    whole, g = np.array([[0, 3, 1], [3, 0, 2], [1, 2, -5]]), 2 * rng.integers(1, 5, 3) + [0, 1, 0]
    return [
        system(turned(1, 8)),
        system(turned(0.01, 1, 3, 10, 30, 100)),
        system(turned(-3, 2)),
        system(turned(-9, -1, 2, 5)),
        system(turned(-4)),
        system(1e-10 * turned(1, 2, 5), length=1e8),  # small is not singular
        system(np.diag([1e5, 1e-6])),  # nor is badly scaled
        System(g, whole, np.linalg.solve(whole, -g)),  # integers, and a zero in the first pivot
    ]


def rays(rng, reference):
    def solved(ray):
        return replace(ray, step=reference.armijo(ray.f, ray.theta, ray.d, ray.g, **ray.options))

    def ray(profile, n, base=0.0, hole=None, in_hole="nan", **options):
        def make():
            cost = landscape(rng, profile, rng.uniform(1, 4, n), base)
            theta = point_at(cost, signed(rng, 0.3, 2, n))
            g = cost.grad_f(theta)
            d = rng.normal(0, 8, n)
            return solved(Ray(cost, theta, -np.sign(g @ d) * d, g, options, hole, in_hole))

        def is_telling(made):
            """It backtracks, and each thing that sets it apart from a plain search changes the step."""
            plainer = [replace(made, options={k: v for k, v in options.items() if k != key}) for key in options]
            plainer += [replace(made, hole=None)] if hole else []
            return 1e-3 < made.step < made.trial(1) and all(solved(other).step != made.step for other in plainer)

        def starts_outside_the_hole(made):
            return not hole or hole[1] > 100 or np.linalg.norm(made.d) > 2 * hole[1]

        def is_clear(made):
            trials = [s for s in map(made.trial, range(100)) if s > made.step * made.rho]
            return not any(abs(made.change(s) - made.bound(s)) < CLEAR for s in trials)

        return screened(make, is_telling, starts_outside_the_hole, is_clear)

    def parabola(d, weight=2.0, **options):
        """From θ = 1 on ½·weight·θ², where a step passes just if s·|d| ≤ 2(1 − c)."""
        return solved(Ray(upright("bowl", weight), np.ones(1), np.array([d]), np.array([weight]), options))

    def from_integers(theta, d, **options):
        return solved(Ray(upright("bowl", 2, 2), np.array(theta), np.array(d), 2 * np.array(theta), options))

    # Trial 2 lands in the far well and passes, trial 3 on the ridge between the wells and fails.
    wells, start = upright("wells", 1), np.array([1.25])
    over_the_ridge = solved(Ray(wells, start, np.array([-4.5]), wells.grad_f(start), {}))
    return {
        "ray": [
            ray("bowl", 2),
            ray("wells", 5, base=-50.0),
            ray("quartic", 3, c=0.3),
            ray("bowl", 4, base=20.0, c=0.8),
            ray("wells", 2, rho=rng.uniform(0.6, 0.8)),
            ray("funnel", 1, alpha=rng.uniform(2.2, 3.6)),
            ray("quartic", 2, alpha=rng.uniform(0.6, 0.9), rho=rng.uniform(0.2, 0.4), c=0.45),
            from_integers([3, -2], [-7, 1], alpha=3, rho=0.4),
            over_the_ridge,
        ],
        "easy_start": [
            parabola(-0.01, alpha=rng.uniform(3, 9)),  # longer trials would pass too
            parabola(-rng.uniform(0.2, 0.4)),
            from_integers([5, -3], [-1, 2]),
        ],
        "slight_fall": [  # a trial lowers f, by less than the default c asks
            parabola(-2 * (1 - 0.3e-4)),
            parabola(-4 * (1 - 0.5e-4), weight=rng.uniform(3, 9)),
            parabola(-16 * (1 - 0.4e-4), weight=rng.uniform(0.2, 0.8)),
        ],
        "close_call": [
            parabola(-4.0, c=0.5),  # exact ties: every number is a short binary fraction
            from_integers([2, 4], [-12, -24], alpha=0.5, c=0.25),
            parabola(-4 * (1 + 1e-9), c=0.5),
            parabola(-4 * (1 - 1.02e-4)),  # these two hold the default c between them
            parabola(-4 * (1 - 0.98e-4)),
            parabola(-6.0, weight=1e-20),  # a tiny slope is still downhill
            parabola(-6.0, weight=1e150),  # and a huge f is still finite
            parabola(-4.4, c=0.5),  # f rises a little, as a bound with the wrong sign would allow
        ],
        "cliff": [
            *(ray("bowl", 2, hole=[0.4, 1e9], in_hole=value) for value in ("nan", "inf", "-inf")),
            *(ray("bowl", 3, hole=[0.4, 3], in_hole=value, rho=0.6) for value in ("nan", "-inf")),  # past finite trials
        ],
        "long_search": [parabola(-1.5 * 2.0**99)],  # trial 100 is the first to pass
    }


class Runs:
    """Draws runs of one method, each with the reference's path."""

    def __init__(self, rng, reference, name):
        self.rng, self.name, self.method = rng, name, getattr(reference, name)

    def solved(self, cost, theta0, **options):
        theta0, functions = np.array(theta0), [getattr(cost, name) for name in FUNCTIONS_TAKEN[self.name]]
        return Run(cost, theta0, options, self.method(*functions, theta0, **options))

    def drawn(self, profile, weights, u, *wishes, base=0.0, integers=False, **options):
        """A run on a random landscape, from near the point whose coordinates in the landscape's axes are ±u."""

        def make():
            cost = landscape(self.rng, profile, weights * self.rng.uniform(1, 1.1, len(u)), base)
            signs = 1 if profile == "barrier" else self.rng.choice([-1, 1], len(u))
            theta0 = point_at(cost, signs * self.rng.uniform(0.9, 1.1, len(u)) * u)
            return self.solved(cost, theta0.round().astype(int) if integers else theta0, **options)

        return screened(make, moves, stops_clearly, *wishes)


def moves(run):
    return len(run.expected) > 1


def stops_clearly(run):
    return np.abs(run.gradient_norms(run.expected) / run.tol - 1).min() > 1e-3


def converges(run):
    return run.gradient_norms(run.expected)[-1] <= run.tol


def runs_out(run):
    return not converges(run)


def needs_the_two_norm(run):
    """The largest component would be within tol sooner."""
    return converges(run) and np.abs(run.cost.grad_f(run.expected[-2])).max() < run.tol


def searches_clearly(run):
    points = run.expected[:-1]
    margins = armijo_margins(run.cost, points)
    tried = np.arange(margins.shape[1]) <= np.argmax(margins >= 0, axis=1)[:, None]
    return not (np.abs(margins) < 1e-9 * np.abs(run.cost.f(points))[:, None])[tried].any()


def lengthens_its_step(run):
    """A search that starts from the previous step would go wrong."""
    sizes = np.linalg.norm(np.diff(run.expected, axis=0), axis=1) / run.gradient_norms(run.expected[:-1])
    return (sizes[1:] > 1.5 * sizes[:-1]).any()


def climbs(run):
    return (np.diff(run.cost.f(run.expected)) > 1e-3).any()


def is_well_conditioned(run):
    return np.linalg.cond(run.cost.hess_f(run.expected)).max() < 1e4


def gradient_descent_runs(rng, reference):
    runs = Runs(rng, reference, "gradient_descent")
    run, clearly = runs.drawn, searches_clearly
    return {
        "fixed_run": [
            runs.solved(Valley(), [-1.0, 0.0], alpha=1e-3, max_iter=8),
            run("wells", [1, 2, 3, 1, 2], [0.5, 1.4, 0.7, 1.2, 0.3], base=-1e4, alpha=0.07, max_iter=6),
            run("funnel", [2], [3], alpha=rng.uniform(0.3, 0.6), max_iter=5),
            run("bowl", [0.2, 0.5, 0.7], [4, 3, 5], integers=True, alpha=2, max_iter=5),
            run("bowl", [1, 5], [2, 1], climbs, alpha=3.0, max_iter=6),  # too long a step is still the step
            runs.solved(upright("bowl", 1), [3e7], alpha=0.3, max_iter=2),  # nor is a huge gradient clipped
        ],
        "searched_run": [
            runs.solved(Valley(), [-1.0, 0.0], max_iter=3),
            run("bowl", [1, 6], [4, 1], clearly, lengthens_its_step, alpha=None, max_iter=7),
            run("wells", [1, 2, 3, 2], [0.5, 1.8, 0.7, 1.4], clearly, lengthens_its_step, base=-1e4, max_iter=5),
            run("bowl", [0.1, 0.2, 0.3], [4, 3, 5], clearly, integers=True, max_iter=4),
            run("barrier", [8, 5], [3, 2], clearly, max_iter=3),  # the first trial leaves the domain
            runs.solved(upright("bowl", 1.3 * 2.0**60), [1.0], max_iter=1),  # 61 trials
            runs.solved(upright("bowl", 2 * (1 - 1.02e-4)), [1.0], max_iter=1),  # these two pin down c
            runs.solved(upright("bowl", 2 * (1 - 0.98e-4)), [1.0], max_iter=1),
        ],
        "descent_to_end": [
            run("bowl", [1, 1.5, 2, 2.5], [0.1, 0.1, 0.1, 0.1], needs_the_two_norm, alpha=0.4, max_iter=60),
            run("bowl", [150, 200], [1, 2], converges, alpha=5e-3, tol=1e-7, max_iter=60),
            run("bowl", [0.5, 0.7, 1.3], [3, 2, 2], clearly, needs_the_two_norm, base=-5.0, tol=0.05, max_iter=40),
            runs.solved(upright("bowl", 1e15), [1e-16], alpha=7e-16, max_iter=30),  # tiny steps are no reason to stop
            run("quartic", [1, 2], [1, 1], runs_out, alpha=0.1, max_iter=4),
            run("bowl", [1, 5], [2, 1], climbs, alpha=100.0, max_iter=6),  # blowing up is no reason to stop
            runs.solved(upright("bowl", 1), [1.0], alpha=2.0, max_iter=4),  # nor is a cycle
            run("bowl", [0.1, 3], [5, 1], clearly, runs_out, max_iter=3),
        ],
    }


def newton_runs(rng, reference):
    runs = Runs(rng, reference, "newton")
    run, sound = runs.drawn, is_well_conditioned
    return {
        "newton_run": [
            runs.solved(Valley(), [-1.0, 0.0]),
            runs.solved(Valley(), [0, 1]),
            run("wells", [1, 2, 3, 1], [0.2, 1.5, 0.3, 2], sound, max_iter=4),  # drawn to a saddle
            run("funnel", [2], [1.3], climbs, max_iter=2),
            run("quartic", [1, 2, 3], [3, 4, 5], sound, integers=True, max_iter=3),
            run("quartic", [1e-9, 2e-9], [3, 2], sound, tol=1e-15, max_iter=3),
            runs.solved(upright("quartic", 1), [3e7], max_iter=2),  # no step is too long
        ],
        "newton_to_end": [
            run("quartic", [1, 2, 3, 4], [0.3, 0.3, 0.3, 0.3], needs_the_two_norm),
            run("quartic", [1e18, 3e18], [3e-8, 3e-8], converges, tol=1e-7, max_iter=30),  # steps far shorter than tol
            runs.solved(upright("quartic", 1e42), [3e-15]),
            run("quartic", [0.01, 0.02], [9, 7], converges, tol=0.3),
            run("quartic", [1, 2], [3, 2], runs_out, max_iter=4),
            runs.solved(upright("funnel", 2, centre=1.0), [3.2], max_iter=4),  # blowing up is no reason to stop
            runs.solved(upright("trap", 1), [0.0], max_iter=4),  # nor is a cycle
        ],
    }


def momentum_runs(rng, reference):
    runs = Runs(rng, reference, "momentum")
    run = runs.drawn
    return {
        "momentum_run": [
            runs.solved(Valley(), [-1.0, 0.0], max_iter=8),
            run("wells", [1, 2, 3, 1, 2], [0.5, 1.4, 0.7, 1.2, 0.3], alpha=rng.uniform(0.02, 0.05), max_iter=8),
            run("bowl", [400, 900], [50, 20], beta=rng.uniform(0.4, 0.7), max_iter=8),
            run("funnel", [2], [3], climbs, alpha=rng.uniform(0.3, 0.5), beta=0.995, max_iter=10),
            run("bowl", [1, 2, 3], [4, 3, 5], integers=True, alpha=0.15, beta=0.6, max_iter=6),
            run("quartic", [1, 2], [1, 1], alpha=0.1, beta=0.0, max_iter=4),
            runs.solved(upright("bowl", 1), [3e7], alpha=0.3, max_iter=2),  # a huge gradient is not clipped
        ],
        "momentum_to_end": [
            run("bowl", [1, 1.5, 2, 2.5], [0.1, 0.1, 0.1, 0.1], needs_the_two_norm, alpha=0.5, beta=0.2, max_iter=60),
            run("bowl", [150, 200], [1, 2], converges, alpha=5e-3, beta=0.02, tol=1e-7, max_iter=60),
            run("bowl", [1], [3], converges, alpha=0.05, tol=0.4, max_iter=60),  # within tol while still moving fast
            runs.solved(upright("bowl", 1e15), [1e-16], alpha=7e-16, beta=0.1, max_iter=30),  # tiny steps
            run("quartic", [1, 2], [1, 1], runs_out, max_iter=4),
            run("bowl", [1, 5], [2, 1], climbs, alpha=100.0, max_iter=6),  # blowing up is no reason to stop
            runs.solved(upright("bowl", 1), [1.0], alpha=2.0, beta=0.0, max_iter=4),  # nor is a cycle
        ],
    }


def damped_newton_runs(rng, reference):
    runs = Runs(rng, reference, "damped_newton")
    run = runs.drawn

    def newton_leads_downhill(made):
        return made.cost.grad_f(made.theta0) @ newton_steps(made, made.theta0[None])[0] < 0

    def newton_leads_uphill(made):
        return not newton_leads_downhill(made)

    def has_a_positive_diagonal(made):
        return (np.diag(made.cost.hess_f(made.theta0)) > 0.1).all()

    def is_not_diagonally_dominant(made):
        H = made.cost.hess_f(made.theta0)
        return (2 * np.diag(H) - np.abs(H).sum(axis=1)).min() < -1

    def leaves_the_axes(made):
        """Its gradient is far from every eigenvector of H, so that no damped direction is −g."""
        axes = np.linalg.eigh(made.cost.hess_f(made.theta0))[1]
        g = made.cost.grad_f(made.theta0)
        return np.abs(g @ axes).max() < 0.95 * np.linalg.norm(g)

    def starts_indefinite(made):
        return np.linalg.eigvalsh(made.cost.hess_f(made.theta0))[0] < -0.3

    def saddle(weights, u, *wishes, max_iter=4, **options):
        return run("wells", weights, u, starts_indefinite, leaves_the_axes, *wishes, max_iter=max_iter, **options)

    return {
        "saddle_run": [
            saddle([2, 1], [0.3, 1.3], newton_leads_uphill),
            saddle([1, 2, 3], [0.15, 1.6, 1.5], newton_leads_downhill, has_a_positive_diagonal, base=-9.0),
            saddle([1, 3, 2, 1], [0.2, 0.3, 1.4, 1.6]),  # two negative eigenvalues, so a positive determinant
            saddle([1, 2, 4], [0.3, 0.2, 0.25]),  # near a maximum
            saddle([2e3, 1e3, 3e3], [0.2, 1.4, 1.3], max_iter=3),
            saddle([3, 1, 1], [0.3, 1.5, 1.5], integers=True, max_iter=3),
        ],
        "awkward_run": [
            run("funnel", [1, 2, 3], [4, 2, 3], max_iter=4),  # convex, but a full step overshoots
            run("funnel", [2], [30], base=-100.0, max_iter=2),
            runs.solved(upright("wells", 2), [0.25], max_iter=3),
            runs.solved(upright("shelf", 1, 2, 3), [0.0, 2.0, 1.5], max_iter=3),  # H is exactly singular
            runs.solved(Valley(), [0.0, 1.0], max_iter=5),
        ],
        "quadratic_run": [
            run("bowl", [0.2, 3], [3, 1], tol=1e-8),
            run("bowl", [1, 4, 15, 60, 300], [2, 1, 2, 1, 1], is_not_diagonally_dominant, tol=1e-8),
            run("bowl", [2, 5, 9], [20, 10, 10], integers=True, tol=1e-8),
            run("bowl", [1.5], [4], tol=1e-8),
        ],
        "recovery_run": [
            run("wells", [30, 0.3], [0.2, 1.6], tol=1e-8),  # needs λ ≈ 30 at first, and curves by 0.6 at the end
            run("wells", [0.5, 20, 2], [1.7, 0.3, 1.4], tol=1e-8),
            run("funnel", [1, 2], [2.3, 0.5], tol=1e-8),  # needs short steps at first
        ],
        "damped_to_end": [
            run("quartic", [1e3, 2e3, 3e3, 4e3], [0.02, 0.02, 0.02, 0.02], needs_the_two_norm),
            run("quartic", [1e21, 3e21], [3e-9, 3e-9], converges, tol=1e-6, max_iter=60),  # tiny steps, tiny f
            runs.solved(upright("quartic", 1e42), [3e-15]),
            runs.solved(Valley(), [-1.0, 0.0]),
            run("funnel", [1, 2], [9, 6], runs_out, tol=1e-9, max_iter=3),  # rejected trials are not steps
            run("wells", [2, 1], [0.05, 1.3], runs_out, tol=1e-9, max_iter=2),  # ends where H is indefinite
        ],
    }
