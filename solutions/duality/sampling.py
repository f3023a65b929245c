"""Draws instances until one is telling (mistakes show), clear-cut (no near ties) and easy (solvers are accurate)."""

from dataclasses import replace
from functools import wraps

import cvxpy as cp
import numpy as np
from properties import Ball, Projection, RobustBall
from screening import (
    NOISE,
    ball_is_easy,
    exact_ball,
    exact_projection,
    free_radius_is_easy,
    on_boundary,
    projection_is_easy,
    root_needs_a_guard,
    slacks_are_easy,
)

TRIES = 10_000
CLEAR = 0.1  # the least slack of a point outside a ball, and the least room of a point inside
LIGHTEST = 0.03  # the least multiplier that is not zero
HAIR = (5.5e-3, 7e-3)  # a slack that the stated threshold of 1e-3 sees, and one of 1e-2 misses
ABOVE_ONE = 3  # a C that leaves no point outside, and an int


def until_accepted(attempt):
    """Repeats a draw that returns None when it rejects its candidate."""

    @wraps(attempt)
    def repeat(*args, **kwargs):
        for _ in range(TRIES):
            try:
                if found := attempt(*args, **kwargs):
                    return found
            except cp.SolverError:
                continue
        raise RuntimeError(f"{attempt.__name__} rejected {TRIES} instances.")

    return repeat


class Sampler:
    """C is given as a range to draw from. A `small` ball has a radius below 1."""

    def __init__(self, rng):
        self.rng = rng

    @until_accepted
    def projection_near_and_far(self, walls, dimension, prices, scale):
        """The same A twice. In the second, one wall pushes, and t and mu are so large as to break a needless bound."""
        A = self.rng.normal(size=(walls, dimension)).round(2)
        near, other = self._projection_candidate(A, prices), self._projection_candidate(A, [sum(prices)])
        if not _telling_projection(near, len(prices)) or other.t.min() > -0.5:
            return None
        far = exact_projection(scale * other.c, A, scale * other.b)
        return (near, far) if projection_is_easy(far) and projection_is_easy(near) else None

    @until_accepted
    def misleading_projection(self, walls, dimension, prices):
        """The wall that c is farthest beyond does not push, and one that c is not beyond does."""
        plain = self._projection_candidate(self.rng.normal(size=(walls - 1, dimension)).round(2), prices)
        decoy = (plain.c - plain.t).round(2)
        case = exact_projection(plain.c, np.vstack([decoy, plain.A]), np.append(round(decoy @ plain.t + 1, 2), plain.b))
        beyond = (case.A @ case.c - case.b) / np.linalg.norm(case.A, axis=1)
        misleads = beyond.argmax() == 0 and np.any(beyond[case.mu > NOISE] < -CLEAR)
        return case if misleads and _telling_projection(case, len(prices)) and projection_is_easy(case) else None

    @until_accepted
    def projection_in_integers(self):
        """A is square, and has needless walls: a looser copy of one that pushes, a true copy, and a sum of two."""
        A, b, c = (self.rng.integers(-2, 3, shape) for shape in ((3, 6), 3, 6))
        if np.linalg.matrix_rank(A) < 3:
            return None
        case = exact_projection(c, A, b)
        if not _telling_projection(case, touched=2) or np.abs(case.t - case.t.round()).max() < 0.2:
            return None
        _, weaker, stronger = np.eye(3, dtype=int)[case.mu.argsort()]
        rows = np.vstack([stronger, np.eye(3, dtype=int), stronger, stronger + weaker])
        case = replace(case, A=rows @ A, b=rows @ b + [1, 0, 0, 0, 0, 0], mu=None)  # the multipliers are not unique
        return case if projection_is_easy(case) else None

    @until_accepted
    def point_inside(self, polytope):
        A, b = polytope.A, polytope.b
        c = (polytope.t + self.rng.normal(size=len(polytope.t))).round(2)
        case = Projection(c, A, b, t=c, mu=np.zeros(len(b)))
        inside = np.all(A @ c < b - CLEAR) and np.abs(c).min() > CLEAR
        return case if inside and projection_is_easy(case) else None

    @until_accepted
    def hard_ball(self, points, dimension, support, small=False):
        case = exact_ball(self._cloud(points, dimension, small=small))
        if (small and case.r > 1) or on_boundary(case).sum() != support or not _telling_ball(case):
            return None
        case = _support_in_the_middle(case)
        return case if self._fair(case) else None

    @until_accepted
    def hard_ball_with_twin_supports(self, points, dimension, support):
        """In integers, with a support point that is given twice. The point farthest from the origin is not one."""
        case = exact_ball(self._cloud(points - 1, dimension, integers=True))
        boundary, lengths = on_boundary(case), np.linalg.norm(case.X, axis=1)
        if boundary.sum() != support or lengths[boundary].max() == lengths.max():
            return None
        if not (_telling_ball(case) and _clear_cut(case)):
            return None
        case = _support_in_the_middle(case)
        twin = case.mu.argmax()
        case = replace(case, X=np.insert(case.X, twin, case.X[twin], axis=0), mu=None)  # the twins share its weight
        return case if ball_is_easy(case) else None

    @until_accepted
    def single_point(self, dimension):
        point = self.rng.uniform(-1.5, 1.5, dimension).round(2)
        case = Ball(point[None], None, z=point, r=0.0, mu=np.ones(1))
        return case if root_needs_a_guard(case) else None

    @until_accepted
    def soft_ball_with_free_radius(self, points, dimension, outside):
        """1/C is whole, and so many points take all the weight. None is left to hold the boundary in place."""
        case = exact_ball(self._cloud(points, dimension), 1 / outside)
        squared = np.sort(case.excess(case.z, 0))
        if squared[-outside] - squared[-outside - 1] < 3 * CLEAR or not _telling_ball(case):
            return None
        return case if free_radius_is_easy(case) else None

    @until_accepted
    def small_soft_ball(self, points, dimension, C):
        case = self._soft_candidate(points, dimension, C, small=True)
        if not (case.r < 1 and case.xi.max() > 3 * CLEAR and _telling_ball(case)):
            return None
        case = _support_in_the_middle(case)
        return case if self._fair(case) else None

    @until_accepted
    def soft_ball_with_twin_outliers(self, points, dimension, C):
        """In integers, with a point that is given twice, and so is fined twice."""
        plain = self._soft_candidate(points - 1, dimension, C, integers=True)
        case = exact_ball(np.vstack([plain.X, plain.X[plain.xi.argmax()]]), plain.C)
        if not (case.xi[-1] > 3 * CLEAR and _telling_ball(case)):
            return None
        case = _support_in_the_middle(case)
        return case if self._fair(case) else None

    @until_accepted
    def soft_ball_and_hard_limit(self, points, C):
        """The same points of the plane, with a C that leaves some outside, one narrowly, and with a C above 1."""
        case = self._soft_candidate(points, 2, C)
        if not (_narrowly_outside(case).any() and _telling_ball(case) and _clear_cut(case)):
            return None
        case = _support_in_the_middle(case)
        limit = exact_ball(case.X, ABOVE_ONE)
        return (case, limit) if self._fair(case, limit) else None

    @until_accepted
    def robust_ball_with_one_outlier(self, points, dimension, C):
        """In integers, with the outlier in row 0."""
        soft = self._soft_candidate(points, dimension, C, integers=True)
        if np.sum(soft.xi > NOISE) != 1:
            return None
        steps = _two_steps(exact_ball(np.roll(soft.X, -soft.xi.argmax(), axis=0), soft.C))
        return _robust(*steps) if steps and self._fair(*steps) else None

    @until_accepted
    def robust_ball_with_many_outliers(self, points, dimension, C):
        """As many are dropped as C allows, one of them narrowly. The final ball leaves that out, and the origin too."""
        soft = self._soft_candidate(points, dimension, C)
        narrow = _narrowly_outside(soft)
        if not (narrow.any() and np.sum(soft.xi > NOISE) == int(1 / soft.C) and (steps := _two_steps(soft))):
            return None
        refit = steps[1]
        left_out = np.append(soft.excess(refit.z, refit.r)[narrow], refit.z @ refit.z - refit.r**2)
        return _robust(*steps) if left_out.min() > CLEAR and self._fair(*steps) else None

    @until_accepted
    def robust_ball_and_hard_limit(self, points):
        """The same points of the plane, with a C above 1 too.

        One is dropped by a hair and one narrowly, yet both lie in the final ball.
        """
        soft = exact_ball(*self._near_misses(points, slacks=[np.mean(HAIR), 1.4 * CLEAR]))
        hair = (soft.xi > HAIR[0]) & (soft.xi < HAIR[1])
        near = hair | _narrowly_outside(soft)
        if hair.sum() != 1 or near.sum() != 2 or not (steps := _two_steps(soft, but_for=hair)):
            return None
        refit = steps[1]
        if np.any(soft.excess(refit.z, refit.r)[near] > -CLEAR):
            return None
        limit = exact_ball(soft.X, ABOVE_ONE), exact_ball(soft.X)
        return (_robust(*steps), _robust(*limit)) if self._fair(refit, *limit) and slacks_are_easy(soft) else None

    def _projection_candidate(self, A, prices):
        """Built backwards, from a solution whose positive multipliers are near `prices`."""
        walls, dimension = A.shape
        t = self.rng.uniform(-2, 2, dimension)
        mu = self.rng.permutation(np.pad(prices, (0, walls - len(prices)))) * self.rng.uniform(0.8, 1.2, walls)
        c = t + mu @ A
        b = A @ t + (mu == 0) * self.rng.uniform(0.5, 2, walls)
        return exact_projection(c.round(2), A, b.round(2))

    def _near_misses(self, points, slacks):
        """X and C, built backwards from a soft ball around 0, with the points as complex numbers.

        Two points have these slacks, two are far outside, and two on the boundary share the weight that is left.
        """
        uniform, sides = self.rng.uniform, np.array([1, -1])
        r, C = uniform(1.5, 1.9), round(uniform(0.17, 0.19), 4)
        near = np.sqrt(r**2 + np.array(slacks)) * np.exp(1j * uniform(0.1, 0.3, 2) * sides)
        support = r * np.exp(1j * uniform(0.8, 1.2, 2) * sides)
        pull = C * near.sum() + (0.5 - 2 * C) * support.sum()
        far = -pull / (2 * C) + 1j * r * uniform(1.5, 1.9) * sides  # they balance the others' pull on the centre
        inside = r * (0.35 + uniform(0.1, 0.55, points - 6) * np.exp(2j * np.pi * uniform(size=points - 6)))
        turned = self.rng.permutation([*near, *far, *support, *inside]) * np.exp(2j * np.pi * uniform())
        return (np.column_stack([turned.real, turned.imag]) + uniform(-0.5, 0.5, 2)).round(2), C

    def _cloud(self, points, dimension, integers=False, small=False):
        """At unit scale, where solvers are accurate, but lopsided and off the origin, where mistakes show."""
        spread = 0.35 if small else 1.1 if dimension < 4 else 0.7
        X = self.rng.normal(size=(points, dimension)) * self.rng.uniform(0.6, 1.4, (points, 1)) * spread
        X += self.rng.uniform(-1, 1, dimension)
        return X.round().astype(int) if integers else X.round(2)

    def _soft_candidate(self, points, dimension, C, integers=False, small=False):
        return exact_ball(self._cloud(points, dimension, integers, small), round(self.rng.uniform(*C), 4))

    def _fair(self, *balls):
        return all(map(_clear_cut, balls)) and all(ball_is_easy(ball) for ball in balls)


def _telling_projection(case, touched):
    pushing = case.mu > NOISE
    if pushing.sum() != touched:
        return False
    room = case.b - case.A @ case.t
    lengths = np.linalg.norm(case.A[pushing], axis=1)
    return (
        case.mu[pushing].min() > LIGHTEST
        and np.all(room[~pushing] > 2 * CLEAR)
        and np.linalg.svd(case.A[pushing], compute_uv=False).min() > 0.6  # so that mu is well determined
        and np.abs(lengths - 1).max() > 0.2  # rescaled rows show
        and abs(case.mu.sum() - 1) > 0.2  # a simplex shows
        and case.t.min() < -0.3  # nonneg=True shows
        and case.b.min() < -0.2  # the origin is not allowed
        and np.abs(case.c).max() < 5
    )


def _telling_ball(case):
    """A radius that is not its own square, and a centre with a negative coordinate that is not the mean."""
    nearly_all_fined = case.C is not None and case.C * len(case.X) < 1.1  # then the centre must be near the mean
    off_mean = nearly_all_fined or np.abs(case.z - case.X.mean(axis=0)).max() > 0.15
    return abs(case.r - 1) > 0.2 and case.r > 0.5 and case.z.min() < -0.2 and off_mean


def _support_in_the_middle(case):
    """The same ball, with the points that are most easily mistaken for support points in the first and last rows."""
    boundary = on_boundary(case)
    excess = case.excess(case.z, case.r)
    others = [row for row in np.argsort(-excess) if not boundary[row]]
    rows = [*others[::2], *np.flatnonzero(boundary), *others[1::2][::-1]]
    return replace(case, X=case.X[rows], mu=case.mu[rows])


def _clear_cut(case, but_for=False):
    """Every point is plainly inside, outside or a support point, and the radius and the weights are unique."""
    boundary = on_boundary(case)
    weights, corners = case.mu[boundary], np.column_stack([case.X, np.ones(len(case.X))])[boundary]
    below_cap = LIGHTEST if case.C is None else min(LIGHTEST, 0.9 * (case.C * len(case.X) - 1))
    return (
        np.all(np.abs(case.excess(case.z, case.r))[~(boundary | but_for)] > CLEAR)
        and LIGHTEST < weights.min() <= weights.max() < (case.C or 1) - below_cap
        and len(corners) <= corners.shape[1]
        and np.linalg.svd(corners, compute_uv=False).min() > 0.3
    )


def _narrowly_outside(soft):
    """The points that a slack threshold far above the stated one would miss."""
    return (soft.xi > CLEAR) & (soft.xi < 1.9 * CLEAR)


def _two_steps(soft, but_for=False):
    """The soft ball and the hard ball of what it keeps, if those are plainly different balls."""
    kept = soft.xi < NOISE
    if kept.all() or kept.sum() < 4 or not _clear_cut(soft, but_for):
        return None
    refit = exact_ball(soft.X[kept])
    return (soft, refit) if soft.r - refit.r > 0.05 and _telling_ball(refit) else None


def _robust(soft, refit):
    return RobustBall(soft.X, soft.C, refit.z, refit.r, kept=soft.xi < NOISE)
