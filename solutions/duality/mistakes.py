"""Known mistakes: each is an edit of the master's solution, with the hint for whoever behaves like it."""

from optkit.checks import mistakes_in

RADIUS = "np.sqrt(max(problem.value, 0))"

PROJECT = {
    "These multipliers are twice too large: is the ½ in your objective?": {" / 2)": ")"},
    "These multipliers belong to the distance, not to half its square. The point is the same, but the prices differ.": {
        "cp.sum_squares(t - c) / 2": "cp.norm(t - c)"
    },
    "The multipliers have the wrong sign. CVXPY's are already non-negative for an inequality.": {
        "walls.dual_value": "-walls.dual_value"
    },
    "The inequality points the wrong way: the allowed points have A t at most b.": {"A @ t <= b": "A @ t >= b"},
    "The constraints are written with ==, which puts t on every wall at once. They are inequalities.": {
        "A @ t <= b": "A @ t == b"
    },
    "t is forced to be non-negative, which only the multipliers have to be.": {"(len(c))": "(len(c), nonneg=True)"},
    "t has a bound that the exercise does not ask for.": [
        {"[walls]": f"[walls, cp.abs(t) <= {bound}]"} for bound in (10, 100)
    ],
    "The code assumes two dimensions. Take the length of t from c.": {"(len(c))": "(2)"},
    "t is given an entry for each row of A. It needs one for each column.": {"(len(c))": "(len(A))"},
    "This projects −c. The cost measures the distance from t to c.": {"t - c": "t + c"},
    "The constraints never reach the problem, so c itself comes back. Pass them to cp.Problem in a list.": {
        "[walls]": "[]"
    },
    "The rows of A are rescaled, which rescales their multipliers. Return those of the rows as given.": {
        "A @ t <= b": "(A @ t - b) / np.linalg.norm(A, axis=1) <= 0"
    },
    "The zeros are left out of mu. It needs an entry for every row of A.": {
        "walls.dual_value": "walls.dual_value[walls.dual_value > 1e-6]"
    },
    "Constraints from earlier calls are still there. Start each call with a new list.": {
        "(c, A, b):": "(c, A, b, earlier=[]):",
        "    problem = ": "    earlier.append((A, b))\n    problem = ",
        "[walls]": "[walls, *(M @ t <= v for M, v in earlier[:-1] if M.shape == A.shape)]",
    },
    "An earlier call's b is used again for the same A. Build the problem afresh in each call.": {
        "(c, A, b):": "(c, A, b, seen={}):",
        "    t = cp": "    b = seen.setdefault(A.tobytes(), b)\n    t = cp",
    },
    "Only the walls that c is beyond are used. On its way back, t can meet another.": {
        "A @ t <= b": "A @ t <= np.where(A @ c > b, b, 1e3 * (1 + np.abs(b)))"
    },
    "When c is already inside, mu has the wrong length. It needs a zero for each row of A.": [
        {"    t = cp": f"    if np.all(A @ c <= b):\n        return c, {zeros}\n    t = cp"} for zeros in ("0", "0 * c")
    ],
    "The results are rounded. Return them as the solver gives them.": {
        "t.value, walls.dual_value": "t.value.round(1), walls.dual_value.round(1)"
    },
}

PROJECT_DUAL = {
    "These multipliers are half of what they should be: is the ½ in front of ‖Aᵀμ‖²?": {" / 2 +": " +"},
    "The linear term is halved too. The ½ belongs to ‖Aᵀμ‖² alone.": {"(A @ c - b)": "(A @ c - b) / 2"},
    "The linear term has the wrong sign: it is μᵀ(A c − b).": {"(A @ c - b)": "(b - A @ c)"},
    "The linear term has lost b.": {"(A @ c - b)": "(A @ c)"},
    "The constraint μ ≥ 0 is missing. Without it, this is the dual for A t = b.": {"[mu >= 0]": "[]"},
    "The multipliers are made to add up to 1. Only the ball's dual asks for that.": {
        "[mu >= 0]": "[mu >= 0, cp.sum(mu) == 1]"
    },
    "μ has an upper bound, which the dual does not have: a multiplier can be of any size.": [
        {"[mu >= 0]": f"[mu >= 0, mu <= {bound}]"} for bound in (1, 10, 100, 1000)
    ],
    "Aᵀμ is added to c. The walls push c back, so subtract it.": {"c - A.T": "c + A.T"},
    "value has the wrong sign. If you minimise the negative of the dual, negate the minimum.": {
        "problem.value": "-problem.value"
    },
    "value is twice too large: the dual's maximum equals half the squared distance.": {
        "problem.value": "np.sum((t - c) ** 2)"
    },
    "value is the duality gap here. It should be the dual's maximum.": {
        "problem.value": "np.sum((t - c) ** 2) / 2 - problem.value"
    },
    "The quadratic term has lost its Aᵀ: it should be ‖Aᵀμ‖².": {"cp.sum_squares(A.T @ mu)": "cp.sum_squares(mu)"},
    "The norm of Aᵀμ has lost its square.": {"cp.sum_squares(A.T @ mu)": "cp.norm(A.T @ mu)"},
    "The code assumes four constraints. Take the length of μ from b.": {"(len(b))": "(4)"},
}

ENCLOSING_BALL = {
    "This is r², not r: the dual's maximum is the squared radius.": {"np.sqrt(max(problem.value, 0))": "problem.value"},
    "This is the diameter, not the radius.": {"r = np.sqrt": "r = 2 * np.sqrt"},
    "There is a stray ½ in front of ‖Xᵀμ‖². Symmetric data, like the houses, hides that.": {
        "cp.sum_squares(X.T @ mu)": "cp.sum_squares(X.T @ mu) / 2"
    },
    "The linear term uses each point's length. It needs the squared length.": {
        "np.sum(X**2, axis=1)": "np.linalg.norm(X, axis=1)"
    },
    "The constraint that the weights add up to 1 is missing.": {", cp.sum(mu) == 1": ""},
    "The weights may add up to less than 1 here. Their sum must be exactly 1.": {"== 1": "<= 1"},
    "The constraint μ ≥ 0 is missing.": {"mu >= 0, ": ""},
    "z is the plain mean of the points. The centre is their mean weighted by μ.": {
        "z = X.T @ mu.value": "z = X.mean(axis=0)"
    },
    "z is the plain mean of the support points. They do not weigh the same: use μ.": {
        "z = X.T @ mu.value": "z = X[mu.value > 1e-4].mean(axis=0)"
    },
    "z is the middle of the bounding box, which is not the centre of the smallest ball.": {
        "z = X.T @ mu.value": "z = (X.min(axis=0) + X.max(axis=0)) / 2"
    },
    "The points are centred before solving, but the centre is not moved back.": {
        "    mu = cp": "    X = X - X.mean(axis=0)\n    mu = cp"
    },
    "r is measured from the origin. Measure it from the centre.": {
        "np.sqrt(max(problem.value, 0))": "np.linalg.norm(X, axis=1).max()"
    },
    "r is measured to the point that is farthest from the origin, which need not be on the boundary.": {
        RADIUS: "np.linalg.norm(X[np.linalg.norm(X, axis=1).argmax()] - z)"
    },
    "r is measured to a point inside the ball. Only points whose μ is clearly above 0 are on the boundary.": [
        {RADIUS: "np.linalg.norm(X[mu.value > 0] - z, axis=1).mean()"},
        {RADIUS: "np.linalg.norm(X[mu.value > 1e-12][0] - z)"},
        {RADIUS: "np.linalg.norm(X[mu.value > 1e-12][-1] - z)"},
    ],
    "It fails on a single point, whose r² is 0. A solver's can come out slightly below that.": {
        RADIUS: "np.sqrt(problem.value)"
    },
    "The code assumes two dimensions. Use every column of X.": {
        "np.sum(X**2, axis=1)": "(X[:, 0] ** 2 + X[:, 1] ** 2)"
    },
    "X is transposed when it has fewer rows than columns. The rows are always the points.": {
        "    mu = cp": "    X = X.T if len(X) < X.shape[1] else X\n    mu = cp"
    },
    "An earlier call's points are used again. Build the problem afresh from X in each call.": {
        "(X):": "(X, seen={}):",
        "    mu = cp": "    X = seen.setdefault(X.shape, X)\n    mu = cp",
    },
    "The zeros are left out of mu. It needs an entry for every point.": {"r, mu.value": "r, mu.value[mu.value > 1e-4]"},
}

FREE = "(within.dual_value > 1e-4) & (within.dual_value < C - 1e-4)"
SOFT_BALL = {
    "This is r², not r. Take the square root of the variable that stands for r².": {
        "np.sqrt(max(R.value, 0))": "R.value"
    },
    "r is too large. The optimal value includes the fines, and points with μ = C lie outside: use 0 < μ < C.": [
        {"max(R.value": "max(problem.value"},
        {"max(R.value": "max(problem.value", "r, xi.value": "r, np.maximum(squared_distances.value - r**2, 0)"},
        {"max(R.value": "max(squared_distances.value[within.dual_value > 1e-4].mean()"},
    ],
    "r is taken from a point with 0 < μ < C, but when 1/C is whole there may be none.": [
        {"max(R.value, 0)": f"squared_distances.value[{FREE}].mean()"},
        {"max(R.value, 0)": f"squared_distances.value[{FREE}][0]"},
    ],
    "r is taken from a point that need not be on the boundary: one with μ = C may lie outside.": {
        "max(R.value, 0)": "squared_distances.value[within.dual_value > 1e-4][0]"
    },
    "r is the distance to the farthest point, but that point may be outside a soft ball.": {
        "np.sqrt(max(R.value, 0))": "np.linalg.norm(X - z.value, axis=1).max()"
    },
    "C multiplies the mean of the slacks. It should multiply their sum.": {"cp.sum(xi)": "cp.sum(xi) / n"},
    "The slacks are divided by C. They should be multiplied by it.": {"C * cp.sum(xi)": "cp.sum(xi) / C"},
    "The slacks are squared in the cost. Add them up as they are.": {"cp.sum(xi)": "cp.sum_squares(xi)"},
    "There is a stray ½ in front of r².": {"Minimize(R +": "Minimize(R / 2 +"},
    "The constraint is on the plain distance, with slack added to r. It should be on the squares.": {
        "squared_distances <= R + xi": "cp.norm(X - z[None, :], axis=1) <= R + xi",
        "np.sqrt(max(R.value, 0))": "R.value",
    },
    "xi is measured as ‖x − z‖ − r. Slack is in squared distance: ‖x − z‖² − r².": {
        "r, xi.value": "r, np.maximum(np.linalg.norm(X - z.value, axis=1) - r, 0)"
    },
    "xi is negative for the points inside the ball. Their slack is 0.": {
        "r, xi.value": "r, squared_distances.value - r**2"
    },
    "The constraint ξ ≥ 0 is missing, so inner points earn a reward without end.": {", xi >= 0": ""},
    "These are the multipliers of ξ ≥ 0, which equal C − μ. Return those of the ball constraints.": {
        "within.dual_value": "problem.constraints[1].dual_value"
    },
    "Nothing stops a C that is too small. Compare it with 1/n before solving.": {"n * C <= 1": "False"},
    "C = 1/n exactly gets through. It must raise ValueError too.": {"n * C <= 1": "C < 1 / n"},
    "C is compared with 0. A positive C can be too small as well: the limit is 1/n.": {"n * C <= 1": "C <= 0"},
    "A C just above 1/n is refused. Compare with 1/n itself, with no margin.": [
        {"n * C <= 1": "C <= 1 / (n - 1)"},
        {"n * C <= 1": "n * C <= 1 or np.isclose(C, 1 / n)"},
    ],
    "C is compared with 1/d. The n in 1/n counts the points, which are the rows of X.": {"n * C <= 1": "C <= 1 / d"},
    "A point that is given twice is fined only once. Each row has a slack of its own.": {
        "cp.sum(xi)": "xi @ (1 / (X[:, None] == X).all(axis=2).sum(axis=1))"
    },
    "A C above 1 is refused. It is valid, and gives the hard ball.": {"n * C <= 1": "not 1 / n < C <= 1"},
    "A C that is too small raises another exception. It must be a ValueError.": {
        "raise ValueError": "raise RuntimeError"
    },
    "The code assumes two dimensions. Take the length of z from X.": {"cp.Variable(d)": "cp.Variable(2)"},
    "The centre is forced to be non-negative, but it may lie anywhere.": {
        "cp.Variable(d)": "cp.Variable(d, nonneg=True)"
    },
    "An earlier call's C is used again for the same points. Solve afresh in each call.": {
        "(X, C):": "(X, C, seen={}):",
        "    z, R, xi =": "    C = seen.setdefault(X.tobytes(), C)\n    z, R, xi =",
    },
}

AGAIN = "not (stay := soft_ball(X[kept], C)[2] <= 1e-3).all():\n        kept[kept] = stay"
ROBUST_BALL = {
    "A solver's zeros are tiny positive numbers, so comparing ξ with 0 drops good points. Compare it with 1e-3.": [
        {"<= 1e-3": "<= 0"},
        {"np.ravel(xi) <= 1e-3": "np.abs(xi) + 1e-12 <= 0"},
    ],
    "A point that is only just outside is kept. The threshold on ξ is 1e-3.": [
        {"<= 1e-3": f"<= {threshold}"} for threshold in (0.01, 0.1, 0.2)
    ],
    "The points outside are the ones that are kept here. Keep the others.": {"<= 1e-3": "> 1e-3"},
    "kept is inverted: it should be True for the points that stay.": {"r, kept": "r, ~kept"},
    "The second fit is another soft ball. It should be the hard one.": [
        {"z, r, _ = enclosing_ball(X[kept])": f"z, r, _, _ = soft_ball(X[kept], {C})"}
        for C in ("C", "max(C, 1.01 / kept.sum())")
    ],
    "The centre is still the soft ball's. Both z and r come from the second fit.": {
        "_, _, xi, _ =": "z, _, xi, _ =",
        "z, r, _ =": "_, r, _ =",
    },
    "Points on the soft ball's boundary are dropped too. They have weight but no slack, and they stay.": {
        "_, _, xi, _ =": "_, _, _, xi ="
    },
    "Points are dropped more than once. Fit the soft ball a single time.": [
        {"    z, r": f"    {loop} C * kept.sum() > 1 and {AGAIN}\n    z, r"} for loop in ("if", "while")
    ],
    "The farthest 1/C points are dropped. That is only an upper bound: let the slacks decide.": {
        "np.ravel(xi) <= 1e-3": "np.argsort(np.argsort(-xi)) >= int(1 / C)"
    },
    "kept is worked out again from the final ball. It should say which points the soft ball let stay.": {
        "r, kept": "r, np.linalg.norm(X - z, axis=1) <= r + 1e-3"
    },
    "An outlier in row 0 is kept if it is the only one. any() of row numbers takes 0 for False.": {
        "    z, r, _ =": "    kept |= not np.flatnonzero(~kept).any()\n    z, r, _ ="
    },
    "A point is dropped even when the soft ball leaves none outside.": {
        "    z, r, _ =": "    kept[np.argmax(xi)] = False\n    z, r, _ ="
    },
}

WITHOUT_THE_IDEA = {
    "soft_ball": {
        "This is the hard ball: no point is let outside. Give each point a slack, and fine it.": {"xi >= 0": "xi == 0"}
    },
    "robust_ball": {
        "This is still the soft ball. Fit the hard ball to the points that remain.": {
            "z, r, _ = enclosing_ball(X[kept])": "z, r, _, _ = soft_ball(X, C)"
        },
        "The hard ball is fitted to all the points. Fit it to the kept ones.": {"X[kept]": "X"},
    },
}
PACKAGING = {
    "project": {
        "The results are in another order than the exercise's: t, mu.": {
            "t.value, walls.dual_value": "walls.dual_value, t.value"
        },
        "t is a CVXPY expression. Return its .value.": {"t.value": "t"},
    },
    "enclosing_ball": {
        "It returns a dict. Return the results in a tuple: z, r, mu.": {"z, r, mu.value": "dict(z=z, r=r, mu=mu.value)"}
    },
    "soft_ball": {
        "xi and mu are in the wrong order: xi comes first.": {
            "xi.value, within.dual_value": "within.dual_value, xi.value"
        }
    },
    "robust_ball": {
        "kept holds row numbers. It should be a mask, with an entry for every point.": {
            "r, kept": "r, np.flatnonzero(kept)"
        },
        "kept holds 1 and 0, which as an index would pick rows 1 and 0. It should hold True and False.": {
            "r, kept": "r, kept.astype(int)"
        },
    },
}

MISTAKES = [
    *mistakes_in("project", PROJECT),
    *mistakes_in("project_dual", PROJECT_DUAL),
    *mistakes_in("enclosing_ball", ENCLOSING_BALL),
    *mistakes_in("soft_ball", SOFT_BALL),
    *mistakes_in("robust_ball", ROBUST_BALL),
]
for exercise, table in WITHOUT_THE_IDEA.items():
    MISTAKES += mistakes_in(exercise, table, at_most=40)
for exercise, table in PACKAGING.items():
    MISTAKES += mistakes_in(exercise, table, at_least=50)
