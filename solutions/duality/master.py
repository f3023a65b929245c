# %% [markdown]
# # Duality and enclosing balls
#
# Training a model means minimising a cost. Often the parameters must also obey rules, and then "the gradient is
# zero" no longer describes the answer: the best allowed point may be pressed against a wall, with the cost still
# sloping through it. This lesson is about what takes its place. Each constraint gets a price, its **multiplier**;
# the **KKT conditions** say when a point and its prices are optimal; and the prices solve a problem of their own,
# the **dual**. That is the road to support vector machines, and at its end you will have built their close
# relative, an anomaly detector.
#
# | Part | You learn | You write | Points |
# |---|---|---|---|
# | 1 | CVXPY, and what a multiplier means | | |
# | 2 | the KKT conditions | `project` | {{ points.project }} |
# | 3 | the dual and the duality gap | `project_dual` | {{ points.project_dual }} |
# | 4 | support points | `enclosing_ball` | {{ points.enclosing_ball }} |
# | 5 | slack, and the hyper-parameter $C$ | `soft_ball` | {{ points.soft_ball }} |
# | 6 | fitting in spite of outliers | `robust_ball` | {{ points.robust_ball }} |
#
# **How to work.** Run the cells in order. In each exercise, replace `raise NotImplementedError()` with your code,
# run that cell, and run the `check` below it. The cells that draw use your functions, and wait until you have
# written them. The questions are not marked: commit to an answer before you open ours.
#
# **Rules for every exercise**
#
# - Keep each function's name and signature. The checks pass required arguments by position, and optional ones by name.
# - Inputs are NumPy arrays, of floats or of signed integers, and $C$ is a number. They come in any dimension and
#   any size, and must be **left unchanged**. Each call stands alone: nothing may carry over from an earlier one.
# - Return numbers and arrays, in the order given. A list or tuple counts as an array, a one-element array as a
#   number, and an $(n, 1)$ or $(1, n)$ array as a vector: CVXPY hands out multipliers in all three shapes. Right
#   results in another order or form, or a changed input, keep at most 70% of an exercise's points.
# - An answer that lacks its exercise's central idea, such as a robust ball with no second fit, earns at most 40%.
# - Any solver that CVXPY installs with (Clarabel, OSQP, SCS, HiGHS), and any equivalent formulation, is a right
#   answer. Where the multipliers are not unique, any that satisfy the KKT conditions are right.
# - The checks leave room for a solver's error at its default settings: at least 0.001 on projections and 0.005 on
#   balls, times (1 + the largest value compared). Rounding adds to your error, so round only what you print.
# - `check` runs the public checks, which carry a fifth of the points. Hidden checks carry the rest. They use other
#   data, and ask only for what this notebook states.

# %%
import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np

from optkit.student import check, check_saved_file, when_ready

# %% [markdown]
# ## 1. CVXPY in five minutes
#
# With CVXPY you describe a problem, and a solver finds the minimiser. Here is a small one. Three generators must
# supply at least 6 units of power between them. Generator $i$ makes $p_i$ units at a cost of $w_i p_i^2$, and none
# can make more than 3:
#
# $$\min_p\ \sum_i w_i p_i^2 \quad\text{subject to}\quad \sum_i p_i \ge 6, \qquad p_i \le 3 .$$

# %%
fuel_costs = np.array([1.0, 2.0, 4.0])

power = cp.Variable(3)  # the unknown vector; cp.Variable() would be a single number
demand = cp.sum(power) >= 6  # a constraint is an object: give it a name, to ask about it later
capacity = power <= 3  # three inequalities in one
dispatch = cp.Problem(cp.Minimize(fuel_costs @ cp.square(power)), [demand, capacity])
dispatch.solve(solver="CLARABEL")

print("status:", dispatch.status)
print("lowest cost:", dispatch.value)
print("power:", power.value)
print("multiplier of the demand:", demand.dual_value)
print("multipliers of the capacities:", capacity.dual_value)

# %% [markdown]
# The generators make $(3, 2, 1)$ at a cost of 21. Besides that, every constraint comes back with a number, its
# **Lagrange multiplier** (CVXPY says `dual_value`). A multiplier is a *price*: the rate at which the lowest cost
# would fall if the constraint were relaxed. The demand's is 8, so asking for 5.99 units should save about 0.08. (Try
# it.) More capacity at the first generator is worth 2 a unit. At the others it is worth nothing, as they do not use
# what they have.
#
# Look at those two zeros: they are tiny, but not zero. A solver stops when it is close enough, so never test its
# output with `== 0` or `> 0`.
#
# | You want | You write |
# |---|---|
# | a matrix times a vector, or a dot product | `M @ v`, `w @ v` (`*` multiplies entry by entry) |
# | $\sum_i v_i$, $\ \lVert v\rVert^2$, $\ \lVert v\rVert$ | `cp.sum(v)`, `cp.sum_squares(v)`, `cp.norm(v)` |
# | the square of each entry; the sum of each row | `cp.square(M)`; `cp.sum(M, axis=1)` |
# | a vector as one row, to combine with every row of a matrix | `v[None, :]` |
# | to maximise | `cp.Maximize(...)` in place of `cp.Minimize(...)` |
# | one constraint for each of many things | a list of constraints, each with its own `dual_value` |
#
# Four things catch everybody once.
#
# 1. **CVXPY must be able to see that the problem is convex.** You may minimise a convex expression or maximise a
#    concave one, and constrain `convex <= concave` or `affine == affine`; an affine expression is both convex and
#    concave. It judges by the building blocks, so `cp.sum_squares(v)` passes where `v @ v` raises a `DCPError`.
# 2. **Use `cp` functions on variables, and `np` functions on data.** A variable holds no numbers until the problem
#    is solved. After that they are in `.value`.
# 3. **`.value` is `None`** before `solve`, and also after it if the problem is infeasible or unbounded: see `.status`.
# 4. **A solver can stall.** A plain `.solve()` sends quadratic problems to OSQP, which on some data runs out of
#    iterations and only warns. The checks' data is screened against that. On your own, Clarabel is the safer choice.
#
# ## 2. Constraints and the KKT conditions
#
# Write every constraint as $g_i(t) \le 0$, and instead of forbidding a violation, charge for it at a price
# $\mu_i \ge 0$. The cost plus the charges is the **Lagrangian**:
#
# $$L(t, \mu) = f(t) + \sum_i \mu_i\, g_i(t).$$
#
# At the right prices, someone who minimises $L$ with no constraints at all ends up at the constrained minimiser.
# The **Karush–Kuhn–Tucker (KKT) conditions** say which prices those are:
#
# | Condition | Formula | In words |
# |---|---|---|
# | primal feasibility | $g_i(t) \le 0$ | the point obeys the rules |
# | dual feasibility | $\mu_i \ge 0$ | a wall can push, but not pull |
# | stationarity | $\nabla f(t) + \sum_i \mu_i \nabla g_i(t) = 0$ | the walls' pushes balance the slope of the cost |
# | complementary slackness | $\mu_i\, g_i(t) = 0$ | a wall that is not touched does not push |
#
# If $f$ and the $g_i$ are convex, any $(t, \mu)$ that satisfies all four is optimal. Conversely, a minimiser has
# such multipliers provided that the constraints are linear, or that some point satisfies them all strictly
# (*Slater's condition*). One or the other holds throughout this lesson. So the four conditions are a certificate:
# you can test an answer without knowing how it was found, and the checks do.
#
# Our first problem is **projection**: find the allowed point nearest to $c$. It is the step that keeps gradient
# descent inside a constraint set, in *projected* gradient descent. The allowed set is a polytope
# $\{t : At \le b\}$, with one wall $a_i^\top t \le b_i$ for each row of $A$:
#
# $$\min_t\ \tfrac12 \lVert t - c\rVert^2 \quad\text{subject to}\quad A t \le b .$$
#
# The gradient of the cost is $t - c$, and that of wall $i$ is $a_i$, so stationarity reads
#
# $$t = c - A^\top \mu .$$
#
# Each wall that is touched pushes the point back along its normal, by as much as its multiplier says.
#
# ### Exercise `project` ({{ points.project }} points)
#
# Return `t, mu`: the minimiser of $\tfrac12\lVert t - c\rVert^2$ subject to $At \le b$, and that constraint's
# multipliers. `A` has shape $(m, n)$ for any $m$ and $n$, so `t` has $n$ entries and `mu` has $m$, in the order of
# the rows. The constraints can always be met, and `c` may meet them already, or be far away.
#
# The $\tfrac12$ does not move the minimiser, but it matters: prices are in units of the cost.


# %%
def project(c, A, b):
    """The point t nearest to c with A t ≤ b, and the multipliers mu of those constraints, as (t, mu).

    The cost is ½‖t − c‖². Shapes: c and t are (n,), A is (m, n), b and mu are (m,).
    """
    ### BEGIN SOLUTION
    t = cp.Variable(len(c))
    walls = A @ t <= b
    problem = cp.Problem(cp.Minimize(cp.sum_squares(t - c) / 2), [walls])
    problem.solve(solver=cp.CLARABEL)
    return t.value, walls.dual_value
    ### END SOLUTION


# %%
check("project")

# %% [markdown]
# The diamond $\lvert t_1\rvert + \lvert t_2\rvert \le 1$ is four walls, $\pm t_1 \pm t_2 \le 1$. Projecting
# $c = (3, 1)$ onto it should give $t = (1, 0)$ at a cost of 2.5, with $\mu = (1.5, 0.5, 0, 0)$.

# %%
diamond_A = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
diamond_b = np.ones(4)
target = np.array([3.0, 1.0])  # change it, and run the cell below again


def tidy(values):
    """Rounded for printing, without a minus sign on zero."""
    return np.squeeze(np.round(values, 4)) + 0.0


# %%
with when_ready():
    nearest, prices = map(np.ravel, project(target, diamond_A, diamond_b))
    print("t =", tidy(nearest), "  cost =", tidy(np.sum((nearest - target) ** 2) / 2), "  mu =", tidy(prices))
    print("room left at each wall:", tidy(diamond_b - diamond_A @ nearest))

    plt.figure(figsize=(7, 4.5))
    plt.fill([1, 0, -1, 0], [0, 1, 0, -1], alpha=0.2, label="allowed")
    plt.gca().add_patch(
        plt.Circle(target, np.linalg.norm(nearest - target), fill=False, ls=":", label="same cost as t")
    )
    tip = target
    for wall, push in enumerate(-prices[:, None] * diamond_A, 1):
        if np.linalg.norm(push) > 1e-3:
            plt.arrow(*tip, *push, width=0.02, length_includes_head=True, color=f"C{wall}", label=f"wall {wall} pushes")
            tip = tip + push
    plt.plot(*target, "ko", label="c")
    plt.plot(*nearest, "r*", markersize=14, label="t")
    plt.gca().set(aspect="equal", xlabel="$t_1$", ylabel="$t_2$", title="The walls push c to its projection")
    plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
    plt.show()

# %% [markdown]
# **Question.** Which multipliers will be positive for $c = (1.5, 1)$, and which for $c = (0.2, 0.3)$? Predict, then
# change `target`. And why did $(3, 1)$ land exactly on a corner?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# From $(1.5, 1)$ the nearest point is $(0.75, 0.25)$, on one wall only, so only $\mu_1 = 0.75$ is positive. The point
# $(0.2, 0.3)$ is inside: $t = c$, and nothing pushes. A corner has two normals to combine, so it collects a whole
# wedge of points $c$, while a point on an edge collects only a ray. The diamond's corners are where a coordinate is
# zero, which is why an $\ell_1$ constraint (the lasso) makes models sparse.
#
# </details>

# %% [markdown]
# ## 3. The dual problem
#
# Fix any prices $\mu \ge 0$, and let $t$ go wherever it likes. The lowest Lagrangian is the **dual function**
# $q(\mu) = \min_t L(t, \mu)$. At an allowed point every charge $\mu_i g_i(t)$ is zero or negative, so
#
# $$q(\mu) \ \le\ L(t, \mu) \ \le\ f(t) \qquad\text{for every allowed } t \text{ and every } \mu \ge 0 .$$
#
# This is **weak duality**: any prices give a floor under the cost. The **dual problem** is to find the highest floor.
# The difference $f(t) - q(\mu)$, the **duality gap**, bounds how far $t$ is from optimal, and solvers use it to
# decide when to stop. For the problems of this lesson the best floor touches the lowest cost (**strong duality**):
# the gap closes, and the maximising $\mu$ is the vector of multipliers.
#
# For the projection, $L(t, \mu) = \tfrac12\lVert t - c\rVert^2 + \mu^\top(At - b)$ is lowest at $t = c - A^\top\mu$.
# Put that back in:
#
# $$\begin{aligned}
# q(\mu) &= \tfrac12\lVert A^\top\mu\rVert^2 + \mu^\top(Ac - b) - \lVert A^\top\mu\rVert^2 \\
#        &= -\tfrac12\lVert A^\top\mu\rVert^2 + \mu^\top(Ac - b).
# \end{aligned}$$
#
# The dual has one unknown for each constraint, however many dimensions there are, and its own constraint is as
# simple as can be.
#
# ### Exercise `project_dual` ({{ points.project_dual }} points)
#
# Return `t, mu, value`, where `mu` maximises $-\tfrac12\lVert A^\top\mu\rVert^2 + \mu^\top(Ac - b)$ over $\mu \ge 0$,
# `value` is that maximum, and $t = c - A^\top\mu$. The inputs are as for `project`. Solve the dual itself: an answer
# that calls `project` earns nothing.


# %%
def project_dual(c, A, b):
    """The projection of c onto A t ≤ b by way of the dual problem, as (t, mu, value).

    mu maximises −½‖Aᵀμ‖² + μᵀ(A c − b) over μ ≥ 0, value is that maximum, and t = c − Aᵀμ.
    """
    ### BEGIN SOLUTION
    mu = cp.Variable(len(b))
    floor = -cp.sum_squares(A.T @ mu) / 2 + mu @ (A @ c - b)
    problem = cp.Problem(cp.Maximize(floor), [mu >= 0])
    problem.solve(solver=cp.CLARABEL)
    t = c - A.T @ mu.value
    return t, mu.value, problem.value
    ### END SOLUTION


# %%
check("project_dual")

# %%
with when_ready():
    nearest, prices = map(np.ravel, project(target, diamond_A, diamond_b))
    dual_nearest, dual_prices, highest_floor = project_dual(target, diamond_A, diamond_b)
    lowest_cost = np.sum((nearest - target) ** 2) / 2
    print("primal: t =", tidy(nearest), "  mu =", tidy(prices), "  cost  =", tidy(lowest_cost))
    print("dual:   t =", tidy(dual_nearest), "  mu =", tidy(dual_prices), "  value =", tidy(highest_floor))
    print("duality gap:", tidy(lowest_cost - highest_floor))

# %% [markdown]
# **Question.** For $c = (3, 1)$, work out $q(\mu)$ by hand at the guess $\mu = (1, 0, 0, 0)$, and the cost at the
# allowed point $(0.5, 0.5)$. With no solver, what do you now know about the lowest cost?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# $A^\top\mu = (1, 1)$ and $a_1^\top c - b_1 = 3$, so $q = -1 + 3 = 2$. The cost at $(0.5, 0.5)$ is 3.25. The lowest
# cost lies between 2 and 3.25, and two rough guesses have proved it. At the optimum both bounds are 2.5.
#
# </details>

# %% [markdown]
# ## 4. The smallest enclosing ball
#
# A village wants one radio mast that reaches every house, with as short a range as possible. The positions, which
# are synthetic, are the rows $x_i$ of a matrix $X$. We want the centre $z$ and the radius $r$ of
#
# $$\min_{z,\, r}\ r^2 \quad\text{subject to}\quad \lVert x_i - z\rVert^2 \le r^2 \quad\text{for every } i .$$
#
# As written, this has a convex $r^2$ on the large side of $\le$, which CVXPY refuses. But $r$ appears only as
# $r^2$: call that $R$, make $R$ the unknown, and the problem is convex. Its Lagrangian is
#
# $$L(z, R, \mu) = R + \sum_i \mu_i \big(\lVert x_i - z\rVert^2 - R\big)
#   = R\,\Big(1 - \sum_i \mu_i\Big) + \sum_i \mu_i \lVert x_i - z\rVert^2 .$$
#
# Minimise it, one unknown at a time.
#
# - Over $R$ it falls to $-\infty$, a useless floor, unless $\sum_i \mu_i = 1$. With $\mu \ge 0$, that puts $\mu$ in
#   the **simplex**: the multipliers are weights.
# - Over $z$, the gradient $2\sum_i \mu_i (z - x_i)$ vanishes at $z = \sum_i \mu_i x_i = X^\top\mu$: the centre is a
#   weighted mean of the points.
#
# Put both back in, expand the square, and the dual problem is
#
# $$\max_\mu\ \sum_i \mu_i \lVert x_i\rVert^2 - \lVert X^\top\mu\rVert^2
#   \quad\text{subject to}\quad \mu \ge 0, \quad \sum_i \mu_i = 1 .$$
#
# By strong duality its maximum is $r^2$. Complementary slackness, $\mu_i(\lVert x_i - z\rVert^2 - r^2) = 0$, says that
# only points on the boundary can carry weight. Those that do are the **support points**. Delete all the others, and
# the ball stays where it is. (To pick them out of a solver's inexact output, ask for $\mu_i > 10^{-3}$.)
#
# ### Exercise `enclosing_ball` ({{ points.enclosing_ball }} points)
#
# Return `z, r, mu`: the centre and the radius (not its square) of the smallest ball that holds every row of `X`, and
# the $\mu$ that maximises $\sum_i \mu_i\lVert x_i\rVert^2 - \lVert X^\top\mu\rVert^2$ over the simplex. `X` has shape
# $(n, d)$: $n$ points in $d$ dimensions, and $n$ may be smaller than $d$. So `z` has $d$ entries and `mu` has $n$.
# There may be a single point. Its radius is 0, where a solver's $r^2$ can come out slightly below 0.


# %%
def enclosing_ball(X):
    """The smallest ball around the rows of X, as (z, r, mu): its centre, its radius, and each point's weight.

    mu maximises Σ μᵢ‖xᵢ‖² − ‖Xᵀμ‖² over μ ≥ 0, Σ μᵢ = 1. Shapes: X is (n, d), z is (d,), mu is (n,).
    """
    ### BEGIN SOLUTION
    mu = cp.Variable(len(X))
    spread = mu @ np.sum(X**2, axis=1) - cp.sum_squares(X.T @ mu)
    problem = cp.Problem(cp.Maximize(spread), [mu >= 0, cp.sum(mu) == 1])
    problem.solve(solver=cp.CLARABEL)
    z = X.T @ mu.value
    r = np.sqrt(max(problem.value, 0))
    return z, r, mu.value
    ### END SOLUTION


# %%
check("enclosing_ball")

# %% [markdown]
# The 18 houses should give centre $(0, 0)$ and radius 1.4142, with 4 points on the boundary. Then two wrong addresses
# get into the list, $(3, -3)$ and $(2.5, 2.5)$: expect centre $(1.65, -0.35)$, radius 2.9741 and 3 support points.

# %%
houses = np.loadtxt("data/houses.csv", delimiter=",")
addresses = np.vstack([houses, [[3, -3], [2.5, 2.5]]])


def draw_ball(axes, title, points, centre, radius, ringed, why_ringed):
    """Draws points of the plane and a ball, with a ring around the points that the mask `ringed` picks."""
    centre, radius = np.ravel(centre), np.asarray(radius).item()
    axes.add_patch(plt.Circle(centre, radius, alpha=0.2))
    axes.plot(*points.T, "k.")
    axes.plot(*centre, "C0+", markersize=12)
    axes.plot(*points[np.ravel(ringed)].T, "ro", fillstyle="none", markersize=10, label=why_ringed)
    axes.set(aspect="equal", xlim=(-2, 5), ylim=(-4, 3.5), title=f"{title}, r = {radius:.3f}")
    axes.legend(loc="lower left")


# %%
with when_ready():
    balls = {"Houses": (houses, *enclosing_ball(houses)), "With outliers": (addresses, *enclosing_ball(addresses))}
    _, panels = plt.subplots(1, 2, figsize=(9, 4.5))
    for panel, (label, (cloud, centre, radius, weights)) in zip(panels, balls.items(), strict=True):
        on_boundary = np.abs(np.linalg.norm(cloud - np.ravel(centre), axis=1) - radius) < 1e-2
        supporting = np.ravel(weights) > 1e-3
        print(f"{label}: centre {tidy(centre)}, radius {tidy(radius)}, {on_boundary.sum()} points on the boundary")
        print("    support points: rows", np.flatnonzero(supporting), "with mu =", tidy(np.ravel(weights)[supporting]))
        draw_ball(panel, label, cloud, centre, radius, supporting, "support points")
    plt.show()

# %% [markdown]
# **Question.** On the houses, one solver gives each of the four corners the weight $\tfrac14$. Another gives
# $\tfrac12$ to two opposite corners and nothing to the rest. Which is right?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# Both. Each set of weights lies in the simplex, sits on the boundary and averages to $(0, 0)$, so each satisfies the
# KKT conditions. The ball is unique, but its multipliers need not be: a table with four legs can share its load in
# many ways. So a point can be on the boundary without being a support point, though never the other way round.
#
# </details>

# %% [markdown]
# ## 5. The soft ball
#
# Two bad rows in twenty have doubled the radius. A ball that *must* hold every point is at the mercy of the worst
# one. So let point $i$ stay outside by a **slack** $\xi_i$, and fine it $C$ for each unit:
#
# $$\min_{z,\, r,\, \xi}\ r^2 + C\sum_i \xi_i
#   \quad\text{subject to}\quad \lVert x_i - z\rVert^2 \le r^2 + \xi_i, \qquad \xi_i \ge 0 .$$
#
# This is the **Support Vector Data Description** (SVDD), a standard method of anomaly detection: fit the ball to
# ordinary data, and flag whatever falls outside. Slack is in units of *squared* distance, and no point takes more
# than it needs, so $\xi_i = \max(0, \lVert x_i - z\rVert^2 - r^2)$.
#
# There are now two families of constraints. Give the ball constraints multipliers $\mu_i$, and give $\xi_i \ge 0$
# multipliers $\nu_i$. With $R = r^2$ as before,
#
# $$L = R\,\Big(1 - \sum_i \mu_i\Big) + \sum_i \mu_i\lVert x_i - z\rVert^2 + \sum_i \xi_i\,(C - \mu_i - \nu_i).$$
#
# The new term forces $\mu_i + \nu_i = C$, and then vanishes. Since $\nu_i \ge 0$, the dual is that of the hard ball
# with one change, a cap on each weight: $0 \le \mu_i \le C$. No point can pull on the ball harder than $C$. Its
# maximum is now the whole cost $r^2 + C\sum_i \xi_i$, and no longer $r^2$ alone. Complementary slackness, for both
# families, sorts the points into three kinds:
#
# | The point is | Its slack | Its multiplier |
# |---|---|---|
# | strictly inside | $\xi_i = 0$ | $\mu_i = 0$ |
# | on the boundary | $\xi_i = 0$ | $0 \le \mu_i \le C$ |
# | outside | $\xi_i > 0$ | $\mu_i = C$ |
#
# **Not every $C$ makes sense.** The $n$ weights must add up to 1, and cannot if $nC < 1$. In the primal, lowering
# $R$ by one then saves 1 and costs at most $nC$ in fines, so the cost falls without end. At $nC = 1$ it is a tie,
# and a solver may hand you a negative $R$.
#
# ### Exercise `soft_ball` ({{ points.soft_ball }} points)
#
# Return `z, r, xi, mu`, where $z$, $r$ and $\xi$ minimise $r^2 + C\sum_i \xi_i$ subject to
# $\lVert x_i - z\rVert^2 \le r^2 + \xi_i$ and $\xi \ge 0$, and `mu` holds the multipliers of the $n$ ball constraints.
# `X` is as for `enclosing_ball`, `r` is the radius and not its square, and `xi` and `mu` have $n$ entries each.
#
# Raise `ValueError` if $C \le 1/n$. Any larger $C$ is valid, above 1 too.
#
# The primal is the shorter way. If you prefer the dual, the table says which points reveal the radius. When $1/C$ is
# a whole number there may be none. Then every radius is optimal that leaves the points with $\mu_i = C$ outside or on
# the boundary, and holds the others: return any of them, with the slacks that go with it.


# %%
def soft_ball(X, C):
    """The ball that minimises r² + C Σ ξᵢ subject to ‖xᵢ − z‖² ≤ r² + ξᵢ and ξ ≥ 0, as (z, r, xi, mu).

    mu holds the multipliers of the n ball constraints. Raises ValueError if C ≤ 1/n.
    Shapes: X is (n, d), z is (d,), xi and mu are (n,).
    """
    ### BEGIN SOLUTION
    n, d = X.shape
    if n * C <= 1:
        raise ValueError(f"C must be above 1/n, but is {C}")
    z, R, xi = cp.Variable(d), cp.Variable(), cp.Variable(n)
    squared_distances = np.sum(X**2, axis=1) - 2 * X @ z + cp.sum_squares(z)
    within = squared_distances <= R + xi
    problem = cp.Problem(cp.Minimize(R + C * cp.sum(xi)), [within, xi >= 0])
    problem.solve(solver=cp.CLARABEL)
    r = np.sqrt(max(R.value, 0))
    return z.value, r, xi.value, within.dual_value
    ### END SOLUTION


# %%
check("soft_ball")

# %% [markdown]
# With $C = 0.3$, the 20 addresses should give centre $(1.25, 0)$ and radius 2.4622 (solvers differ in the last
# digit), and leave rows 18 and 19 outside. The second cell turns the dial.

# %%
with when_ready():
    centre, radius, slacks, weights = map(np.ravel, soft_ball(addresses, 0.3))
    print(f"centre {tidy(centre)}, radius {tidy(radius)}, outside: rows {np.flatnonzero(slacks > 1e-3)}")
    for row in np.flatnonzero(weights > 1e-3):
        print(f"row {row:2}:  xi = {abs(slacks[row]):6.3f}   mu = {weights[row]:.3f}")

# %%
with when_ready():
    fines = np.geomspace(0.056, 1.5, 30)
    fits = [soft_ball(addresses, fine) for fine in fines]
    _, (upper, lower) = plt.subplots(2, sharex=True, figsize=(7, 5))
    upper.semilogx(fines, [np.ravel(fit[1]) for fit in fits], ".-")
    upper.axhline(np.sqrt(2), color="grey", ls=":", label="the houses' own radius")
    upper.set(ylabel="radius", title="What C trades")
    upper.legend()
    lower.plot(fines, [np.sum(np.ravel(fit[2]) > 1e-3) for fit in fits], ".-", label="your soft ball")
    lower.plot(fines, 1 / fines, color="grey", ls=":", label="1 / C")
    lower.set(xlabel="C", ylabel="points outside")
    lower.set_xticks([0.06, 0.1, 0.2, 0.3, 0.5, 1], ["0.06", "0.1", "0.2", "0.3", "0.5", "1"])
    lower.legend()
    plt.show()

# %% [markdown]
# **Question.** What does $C$ trade? Why does the count of points outside never rise above $1/C$? Could you choose $C$
# by minimising the cost over it too?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# It trades the size of the ball against the points that it gives up. A small $C$ gives a tight ball that flags
# ordinary points; a large one gives a loose ball that swallows anomalies. Each point outside carries weight $C$ and
# the weights add up to 1, so at most $1/C$ points are outside: to flag at most 5% of the data, take
# $C = 1/(0.05\,n)$. Once $C$ is above every weight of the hard ball, the cap does nothing and the two balls agree.
#
# The cost cannot choose $C$, since it always prefers smaller fines. $C$ is a **hyper-parameter**: you choose it from
# outside, by what you know of the data or by how the detector does on data that it was not fitted to.
#
# </details>

# %% [markdown]
# ## 6. Detect, then fit again
#
# At $C = 0.3$ the soft ball names the right two outliers, and yet it is a poor ball for the village. Each outlier
# still holds 0.3 of the weight in $z = X^\top\mu$, and drags the centre its way. So use the soft ball only to decide
# which points to trust, and then fit those alone.
#
# ### Exercise `robust_ball` ({{ points.robust_ball }} points)
#
# Return `z, r, kept`. Fit the soft ball with this $C$, drop the points that it leaves outside, and fit the hard ball
# (the smallest enclosing one) to the rest. Do each step once. A point is outside if $\xi_i > 10^{-3}$: a solver's
# zeros are not exact. There may be no such point.
#
# `z` and `r` are the hard ball's centre and radius. `kept` is a boolean mask of length $n$, `True` for the rows of `X`
# that were not dropped. You may assume that $C > 1/n$. Call your own functions: a mistake in one of them is not
# charged again here.


# %%
def robust_ball(X, C):
    """The smallest ball around the rows of X that the soft ball does not leave outside, as (z, r, kept).

    A point is outside if its ξ > 1e-3. kept is a boolean mask of shape (n,), True for the other points.
    """
    ### BEGIN SOLUTION
    _, _, xi, _ = soft_ball(X, C)
    kept = np.ravel(xi) <= 1e-3
    z, r, _ = enclosing_ball(X[kept])
    return z, r, kept
    ### END SOLUTION


# %%
check("robust_ball")

# %%
chosen_C = 0.3  # change it, and run this cell again

with when_ready():
    centre, radius, trusted = robust_ball(addresses, chosen_C)
    hard, soft = enclosing_ball(addresses), soft_ball(addresses, chosen_C)
    dropped = np.logical_not(np.ravel(trusted))
    print(f"robust ball: centre {tidy(centre)}, radius {tidy(radius)}, dropped: rows {np.flatnonzero(dropped)}")
    print("houses alone: centre {}, radius {}".format(*map(tidy, enclosing_ball(houses)[:2])))

    _, panels = plt.subplots(1, 3, figsize=(12, 4.5))
    draw_ball(panels[0], "Hard", addresses, *hard[:2], np.ravel(hard[2]) > 1e-3, "support points")
    draw_ball(panels[1], "Soft", addresses, *soft[:2], np.ravel(soft[2]) > 1e-3, "outside")
    draw_ball(panels[2], "Robust", addresses, centre, radius, dropped, "dropped")
    plt.show()

# %% [markdown]
# **Question.** Does the two-step ball recover the houses? Does it still with $C = 0.6$, and with $C = 0.12$?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# At $C = 0.3$ it does, exactly: the outliers are gone, and have no pull at all. At $C = 0.6$ the fine is so high that
# no point is left outside, and you get the hard ball of all 20. At $C = 0.12$ five real houses are dropped along
# with the outliers, and the ball is too small. The second step removes the outliers' pull, but $C$ still decides
# what counts as an outlier.
#
# </details>

# %% [markdown]
# ## Where this leads
#
# The ball's dual uses the data only through inner products: $\lVert x_i\rVert^2 = x_i^\top x_i$, and
# $\lVert X^\top\mu\rVert^2 = \sum_{i,j}\mu_i\mu_j\, x_i^\top x_j$. Replace each by a **kernel** $k(x_i, x_j)$, and the
# same small problem fits a ball in a far larger space, whose outline in ours can follow data of almost any shape.
#
# A **support vector machine** is built from the same parts, with a separating plane in place of the ball: a
# constraint for each point, slacks fined at $C$, a dual with $0 \le \mu_i \le C$, and a solution that rests on a few
# support vectors. You have now derived every one of them.
#
# ## Hand in
#
# Save, then run this last cell. It loads the saved file the way the grader will, and says what to upload.

# %%
check_saved_file()
