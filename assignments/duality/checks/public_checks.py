"""The public checks: the lesson's figures, and small cases that can be worked by hand."""

from pathlib import Path

import numpy as np
import pytest
from properties import Ball, Projection, RobustBall

from optkit.checks import Advice

NONE = r"NoneType|is None|None, |matmul: Input operand \d does not have enough dimensions"
ADVICE = [
    Advice(
        r"is an empty array\)$",
        "This function was called with nothing to work on. Did a test drop every row? "
        "A solver's zeros are not exact, so compare its results with a small threshold and not with 0.",
    ),
    Advice(
        r"objective must (be Minimize|resolve to a scalar)",
        "An objective is cp.Minimize or cp.Maximize of a single number. Add a vector up with cp.sum or cp.sum_squares.",
    ),
    Advice(
        r"invalid constraint of type|'(Ine|E)quality' object is not iterable",
        "cp.Problem takes one flat list of constraints, each with a variable in it. Join two lists with +.",
    ),
    Advice(
        r"has no attribute 'dual_value'",
        "Multipliers belong to a constraint, not to a variable or a list. Give the constraint a name, and ask that.",
    ),
    Advice(
        r"Quadratic form matrices|arguments to quad_form",
        "cp.quad_form(x, P) needs a symmetric P with as many rows as x has entries. Is a transpose on the wrong side?",
    ),
    Advice(
        r"^DCPError|does not follow DCP",
        "CVXPY takes no product of two expressions with variables in them. For x @ x, write cp.sum_squares(x).",
        cause=r"(?<![\w.])(?!X\b|A\b)(\(.+\)|\w+)(\.T)? [@*] \1(?![\w.])",
    ),
    Advice(
        r"^DCPError|does not follow DCP",
        "A square on the large side of <= is not convex. Make the square itself the variable.",
        cause=r"<= .*(\b\w+ \*\* 2|square\(\w+\))",
    ),
    Advice(
        r"^DCPError|does not follow DCP",
        "CVXPY could not see that the problem is convex. You may minimise what is convex, maximise what is concave, "
        "and constrain convex <= concave, and it judges by the building blocks: cp.sum_squares(x) passes, x @ x and "
        "an r**2 on the large side do not. Look at where the problem is built, above this line.",
    ),
    Advice(
        r"solver \S+ is not installed",
        "That solver does not come with CVXPY, so the grader does not have it. "
        "Call .solve() with no solver, or with CLARABEL, OSQP, SCS or HIGHS.",
    ),
    Advice(r"^SolverError.*cannot solve", "That solver does not take this kind of problem. Try a plain .solve()."),
    Advice(r"^SolverError", "The solver gave up. Is the problem bounded, and are the constraints the right way round?"),
    Advice(r"Strict inequalities", "CVXPY takes <=, >= and ==, but not < or >. In place of max, use cp.maximum."),
    Advice(
        r"Cannot evaluate the truth value of a constraint",
        "A CVXPY constraint is not True or False. List a <= x and x <= b separately, and use cp.maximum for max.",
    ),
    Advice(
        r"NumPy function on a CVXPY|Expression\.\w+\(\) got an unexpected|real number, not '?Variable",
        "NumPy or math was given a CVXPY expression. Use CVXPY's own functions (cp.sum, cp.norm), or take .value.",
    ),
    Advice(
        NONE,
        "The problem is never solved, so .value and .dual_value are still None. Call .solve() first.",
        without=r"\.solve\(|_ball\(|minimize\(",
    ),
    Advice(
        NONE,
        "Something here is None. CVXPY leaves None in .value and .dual_value if the problem is unbounded (is a "
        "constraint missing, or a sign wrong?) or infeasible, before it is solved, and for a constraint that is not "
        "in it. A function with no `return` gives None too.",
    ),
]

DATA = next(folder / "data" for folder in Path(__file__).parents if (folder / "data/houses.csv").is_file())
HOUSES = np.loadtxt(DATA / "houses.csv", delimiter=",")
ADDRESSES = np.vstack([HOUSES, [[3, -3], [2.5, 2.5]]])


def cases(**by_name):
    return pytest.mark.parametrize("case", by_name.values(), ids=list(by_name))


projections = cases(
    diamond=Projection(
        c=np.array([3.0, 1.0]),
        A=np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]]),
        b=np.ones(4),
        t=np.array([1.0, 0.0]),
        mu=np.array([1.5, 0.5, 0.0, 0.0]),
    ),
    one_wall=Projection(
        c=np.array([1, 0, 2]),
        A=np.array([[1, 2, 1]]),
        b=np.array([-1]),
        t=np.array([1, -4, 4]) / 3,
        mu=np.array([2 / 3]),
    ),
)
hard_balls = cases(
    houses=Ball(HOUSES, None, z=np.zeros(2), r=np.sqrt(2), mu=None),
    triangle=Ball(
        np.array([[2, 0, 0], [0, 2, 0], [0, 0, -1], [1, 1, 0]]),
        None,
        z=np.array([5, 5, -1]) / 6,
        r=np.sqrt(75) / 6,
        mu=np.array([5, 5, 2, 0]) / 12,
    ),
)
ADDRESSES_BALL = Ball(ADDRESSES, 0.3, z=np.array([1.25, 0.0]), r=np.sqrt(97) / 4, mu=None)
soft_balls = cases(
    addresses=ADDRESSES_BALL,
    kite=Ball(
        np.array([[0, 1, 1], [0, -1, 1], [-2, 0, 1], [3, 0, 1], [0, 0, 1]]),
        0.35,
        z=np.array([0.35, 0.0, 1.0]),
        r=np.hypot(0.35, 1),
        mu=np.array([0.15, 0.15, 0.35, 0.35, 0.0]),
    ),
)
VILLAGE = RobustBall(ADDRESSES, 0.3, z=np.zeros(2), r=np.sqrt(2), kept=np.arange(20) < 18)


@projections
def test_known_projection(project, case):
    """Finds the nearest point of the diamond, and of a half-space in three dimensions."""
    case.assert_point(case.primal(project).t)


@projections
def test_known_projection_multipliers(project, case):
    """Finds the multipliers of those two projections."""
    case.assert_multipliers(case.primal(project).mu)


@projections
def test_known_dual_maximiser(project_dual, case):
    """Finds the dual's maximiser for the diamond, and for a half-space in three dimensions."""
    case.assert_multipliers(case.dual(project_dual).mu)


@projections
def test_known_dual_point(project_dual, case):
    """Recovers those two projections from the dual."""
    case.assert_point(case.dual(project_dual).t)


@projections
def test_known_dual_value(project_dual, case):
    """Finds the dual's maximum in those two cases."""
    case.assert_value(case.dual(project_dual).value)


@hard_balls
def test_known_ball(enclosing_ball, case):
    """Finds the ball around the houses, and around a triangle in three dimensions."""
    got = case.hard(enclosing_ball)
    case.assert_radius(got.r)
    case.assert_centre(got.z)


@hard_balls
def test_known_ball_multipliers(enclosing_ball, case):
    """Finds multipliers that satisfy the KKT conditions for those two balls."""
    case.assert_multipliers(case.hard(enclosing_ball).mu)


@pytest.mark.weight(0.25)
def test_known_single_point(enclosing_ball):
    """Finds the ball around a single point."""
    case = Ball(np.array([[0.6, -1.3]]), None, z=np.array([0.6, -1.3]), r=0.0, mu=np.ones(1))
    got = case.hard(enclosing_ball)
    case.assert_kkt(got.z, got.r, got.mu)


@soft_balls
def test_known_soft_ball(soft_ball, case):
    """Finds the soft ball of the 20 addresses, and of a kite in three dimensions."""
    got = case.soft(soft_ball)
    case.assert_radius(got.r)
    case.assert_centre(got.z)


@soft_balls
def test_known_slacks(soft_ball, case):
    """Finds the slacks of those two soft balls."""
    case.assert_slacks(case.soft(soft_ball).xi)


@soft_balls
def test_known_soft_multipliers(soft_ball, case):
    """Finds multipliers that satisfy the KKT conditions for those two soft balls."""
    case.assert_multipliers(case.soft(soft_ball).mu)


def test_refuses_a_tiny_C(soft_ball):
    """Accepts C = 0.3 for the 20 addresses, and refuses C = 0.01."""
    ADDRESSES_BALL.soft(soft_ball)
    assert soft_ball.raises(ValueError, ADDRESSES, 0.01), "C = 0.01 is below 1/n = 0.05, so it should raise ValueError."


def test_drops_the_wrong_addresses(robust_ball):
    """Keeps the 18 houses, and drops the two wrong addresses."""
    VILLAGE.assert_kept(VILLAGE.robust(robust_ball).kept)


def test_recovers_the_houses(robust_ball):
    """Recovers the houses' own ball from the 20 addresses."""
    got = VILLAGE.robust(robust_ball)
    VILLAGE.assert_radius(got.r)
    VILLAGE.assert_centre(got.z)
