"""Problems whose solutions are known, and the conditions that every right answer satisfies."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from optkit.checks import assert_close, forgive, judged_by, mask, number, parts, vector

# Room for a solver's error at its defaults, relative to 1 + the largest value compared.
PROJECTION_TOL = 1e-3
BALL_TOL = 5e-3


class Returned:
    """What a function returned, by name. A part is read only when asked for, so a bad one spoils no other.

    A slip in how the parts are packaged is put right, and costs a part of the mark.
    """

    def __init__(self, result, **lengths):
        self._lengths = lengths  # None for a single number
        self._names = ", ".join(lengths)
        if isinstance(result, dict):
            forgive(f"It returns a dict. Return the results in a tuple: {self._names}.")
            result = [result[name] for name in lengths] if result.keys() == lengths.keys() else list(result.values())
        if isinstance(result, tuple | list) and 2 <= len(result) <= len(lengths) + 1:
            result = self._in_order(result)
        self._parts = dict(zip(lengths, parts(result, *lengths), strict=True))

    def __getattr__(self, name):
        part, length = self._parts[name], self._lengths[name]
        if _is_an_expression(part):
            forgive(f"{name} is a CVXPY expression. Return its .value.")
            part = part.value
        with judged_by(part):
            if length is None:
                return number(part, name)
            return _as_mask(part, length) if name == "kept" else vector(part, length, name)

    def _in_order(self, result):
        """The order in which most parts have the right size. The given one wins a tie."""
        wanted = [length or 1 for length in self._lengths.values()]
        items = [*result, *[None] * (len(wanted) - len(result))]
        sizes = [_size(item) for item in items]
        if sizes == wanted:
            return items

        def fits(order):
            return sum(sizes[position] == size for position, size in zip(order, wanted, strict=True))

        given = tuple(range(len(wanted)))
        best = max(permutations(range(len(items)), len(wanted)), key=fits)
        if len(result) != len(wanted):
            forgive(f"It returns {len(result)} things. The exercise asks for {len(wanted)}: {self._names}.")
        elif best != given and fits(best) == len(wanted):
            forgive(f"The results are in another order than the exercise's: {self._names}.")
        else:
            best = given
        return [items[position] for position in best]


def _is_an_expression(part):
    return not isinstance(part, np.ndarray | np.generic | float | list | tuple) and hasattr(part, "is_dcp")


def _size(part):
    try:
        return None if part is None else np.array(part, float).size
    except (TypeError, ValueError):
        return None


def _as_mask(kept, length):
    rows = np.ravel(kept) if _size(kept) else np.array([])
    if rows.dtype != bool and len(rows) == length and np.isin(rows, [0, 1]).all():
        forgive("kept holds 1 and 0, which as an index would pick rows 1 and 0. It should hold True and False.")
        return rows == 1
    if rows.dtype.kind in "iu" and np.isin(rows, range(length)).all():
        forgive("kept holds row numbers. It should be a mask, with an entry for every point.")
        return np.isin(range(length), rows)
    return mask(kept, length, "kept")


@dataclass(frozen=True)
class Projection:
    """The point of A t ≤ b that is nearest to c. `mu` is None where the multipliers are not unique."""

    c: np.ndarray
    A: np.ndarray
    b: np.ndarray
    t: np.ndarray
    mu: np.ndarray | None
    tol: float = PROJECTION_TOL

    def primal(self, project):
        return Returned(project.once(self.c, self.A, self.b), t=len(self.c), mu=len(self.b))

    def dual(self, project_dual):
        return Returned(project_dual.once(self.c, self.A, self.b), t=len(self.c), mu=len(self.b), value=None)

    def assert_point(self, t):
        assert_close(t, self.t, "t", tol=self.tol, why="It is the point of A t ≤ b that is nearest to c.")

    def assert_multipliers(self, mu):
        if self.mu is not None:
            assert_close(mu, self.mu, "mu", tol=self.tol, why="No other multipliers satisfy the KKT conditions.")
        self.assert_kkt(self.t, mu)

    def assert_value(self, value):
        why = "There is no duality gap: the dual's maximum is the lowest ½‖t − c‖²."
        assert_close(value, np.sum((self.t - self.c) ** 2) / 2, "value", tol=self.tol, why=why)

    def assert_stationary(self, t, mu):
        why = "That is stationarity: t = c − Aᵀμ."
        assert_close(mu @ self.A, self.c - t, "the walls' push Aᵀμ", tol=2 * self.tol, why=why)

    def assert_kkt(self, t, mu):
        room = self.b - self.A @ t
        allowed = self.tol * (1 + np.abs(self.c).max())
        _assert_none(-room, allowed, "Primal feasibility fails: t is beyond row {i} of A t ≤ b by {by}.")
        _assert_none(-mu, allowed, "Dual feasibility fails: mu[{i}] is below zero by {by}.")
        self.assert_stationary(t, mu)
        _assert_none(
            np.minimum(mu, room),
            allowed,
            "Complementary slackness fails: mu[{i}] and the room left in row {i} of A t ≤ b are both at least {by}.",
        )


@dataclass(frozen=True)
class Ball:
    """The soft ball of X, or with no C the hard one. `mu` is None where the multipliers are not unique."""

    X: np.ndarray
    C: float | None
    z: np.ndarray
    r: float
    mu: np.ndarray | None
    tol: float = BALL_TOL

    def hard(self, enclosing_ball):
        return Returned(enclosing_ball.once(self.X), z=len(self.z), r=None, mu=len(self.X))

    def soft(self, soft_ball):
        return Returned(soft_ball.once(self.X, self.C), z=len(self.z), r=None, xi=len(self.X), mu=len(self.X))

    def excess(self, z, r):
        """For each point, ‖x − z‖² − r²: positive outside the ball, and negative inside."""
        return np.square(self.X - z).sum(axis=1) - np.square(r)

    @property
    def xi(self):
        return self.excess(self.z, self.r).clip(min=0)

    def assert_centre(self, z):
        assert_close(z, self.z, "the centre z", tol=self.tol, why="Any other centre needs a costlier ball.")

    def assert_radius(self, r):
        cost = "the smallest ball that holds every point" if self.C is None else "the ball with the lowest r² + C Σξ"
        assert_close(r, self.r, "the radius r", tol=self.tol, why=f"It is the radius of {cost}.")

    def assert_slacks(self, xi):
        why = "A slack is ‖x − z‖² − r² for a point outside the best ball, and 0 for any other."
        assert_close(xi, self.xi, "xi", tol=2 * self.tol, why=why)  # a square doubles a relative error

    def assert_multipliers(self, mu):
        if self.mu is not None:
            assert_close(mu, self.mu, "mu", tol=self.tol, why="No other multipliers satisfy the KKT conditions.")
        self.assert_kkt(self.z, self.r, mu, self.xi)

    def assert_kkt(self, z, r, mu, xi=0.0):
        """The conditions, and with them a closed duality gap. A hard ball has no slack."""
        allowed = 2 * self.tol * (1 + self.r**2)  # in squared distance
        room = xi - self.excess(z, r)
        bound = "r²" if self.C is None else "r² + ξ"
        assert r >= 0, f"A radius cannot be negative, but r is {r:.3g}."
        _assert_none(-room, allowed, "Primal feasibility fails: at row {i}, ‖x − z‖² exceeds " + bound + " by {by}.")
        _assert_none(-mu, self.tol, "Dual feasibility fails: mu[{i}] is below zero by {by}.")
        assert_close(mu.sum(), 1, "the sum of mu", tol=self.tol, why="The multipliers lie in the simplex.")
        assert_close(mu @ self.X, z, "the weighted mean Xᵀμ", tol=self.tol, why="That is stationarity: z = Xᵀμ.")
        _assert_none(mu * room, allowed, "Complementary slackness fails: mu[{i}] times that row's room is {by}, not 0.")
        if self.C is not None:
            _assert_none(-xi, allowed, "Primal feasibility fails: xi[{i}] is below zero by {by}.")
            _assert_none(mu - self.C, self.tol, "Dual feasibility fails: mu[{i}] is above C by {by}.")
        cost = np.square(r) + (self.C or 0) * np.sum(xi)
        gap = cost - mu @ self.excess(mu @ self.X, 0)
        assert abs(gap) <= allowed * max(1, self.C or 0), f"The duality gap should be 0, but is {gap:.3g}."


@dataclass(frozen=True)
class RobustBall:
    X: np.ndarray
    C: float
    z: np.ndarray
    r: float
    kept: np.ndarray
    tol: float = BALL_TOL

    def robust(self, robust_ball):
        return Returned(robust_ball.once(self.X, self.C), z=len(self.z), r=None, kept=len(self.X))

    def assert_kept(self, kept):
        too_many = np.all(kept <= self.kept)
        assert np.array_equal(kept, self.kept), (
            "kept should be False just where the soft ball leaves a point outside (ξ > 1e-3), "
            f"which is in {_rows(~self.kept)}. It is False in {_rows(~kept)}."
            + (" The others have no slack, though a solver leaves tiny numbers for their zeros." if too_many else "")
        )

    def assert_centre(self, z):
        why = "It is the centre of the smallest ball around the points that are not outside the soft ball."
        assert_close(z, self.z, "the centre z", tol=self.tol, why=why)

    def assert_radius(self, r):
        why = "It is the radius of the smallest ball around the points that are not outside the soft ball."
        assert_close(r, self.r, "the radius r", tol=self.tol, why=why)


def _assert_none(violations, allowed, message):
    """Fails with the worst violation, whose row and size fill {i} and {by} in the message."""
    worst = int(np.argmax(violations))
    assert violations[worst] <= allowed, message.format(i=worst, by=f"{violations[worst]:.3g}")


def _rows(mask):
    return f"rows {np.flatnonzero(mask).tolist()}" if mask.any() else "no row"
