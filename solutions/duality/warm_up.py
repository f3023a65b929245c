"""Runs once in the process that each submission's sandbox is forked from, so that no answer pays for a first solve.

Student code can find this text in memory, so it holds nothing of the exercises.
"""

import cvxpy as cp
import highspy  # noqa: F401  (imported, but it solves nothing yet: a fork would lose its threads)
import numpy as np
import scipy.optimize  # noqa: F401  (some answers use it, and it takes longer to import than to grade them)

for solver in (None, cp.OSQP, cp.CLARABEL, cp.SCS) * 2:  # Python tunes its code to the first few runs
    x, level = cp.Variable(2), cp.Variable(nonneg=True)
    cone = [cp.norm(x) <= 2, cp.sum(cp.square(x)) <= 4 + level] if solver in (cp.CLARABEL, cp.SCS) else []
    gain = x @ np.ones(2) - cp.sum_squares(x - 1) / 2 - 3 * cp.quad_form(x, np.eye(2)) - level
    cp.Problem(cp.Maximize(gain), [np.eye(2) @ x <= 1, cp.sum(x) == 1, *cone]).solve(solver)
