# %% [markdown]
# # Gradient descent, Newton's method and momentum
#
# To train a model is to minimise a cost. The model has parameters $\theta \in \mathbb{R}^n$, a cost
# $f(\theta)$ says how badly they fit the data, and training is the search for a $\theta$ that makes it small.
# Linear regression and a language model differ in $f$ and in $n$, and hardly at all in the search: stand at a
# point, look at the slope, take a step, repeat.
#
# In this lesson you build that search from nothing but NumPy. By the end you will be able to
#
# - derive a gradient and a Hessian by hand, and prove to yourself that they are right;
# - say why a narrow, curved valley defeats gradient descent, and predict how many steps it will cost;
# - cure it in two ways, with curvature (Newton) and with memory (momentum);
# - explain why deep learning uses the second cure although the first needs far fewer steps.
#
# **How to work.** Run the cells in order. In each exercise, replace the placeholder with your code, then run the
# `check` below it. Those public checks give hints, and carry a fifth of the points. Hidden checks carry the rest:
# they try other functions, dimensions and parameters, but ask only for what this page states. The experiments
# run on *your* functions, and wait until you have written them. The questions are not marked. Guess before you
# run, and answer before you unfold: a wrong guess teaches more than a right answer that you only read.
#
# **Rules for every exercise.**
#
# - Write the methods yourself, with NumPy. SciPy may solve a linear system for you, but an answer that uses
#   `scipy.optimize` earns nothing. So does one that uses what its own exercise rules out.
# - Keep each function's name and signature, with its default values. The checks pass required arguments by
#   position, and optional ones by name.
# - Inputs are NumPy arrays, in any dimension $n \ge 1$ unless the exercise fixes it. They may hold signed
#   integers, and they must be left unchanged. So must the arrays that `grad_f` and `hess_f` return: they may be
#   their owner's only copy. What you return is the caller's to keep, so a later call must not overwrite it.
# - In what you return, a list or tuple counts as an array, a one-element array as a number, and an array of shape
#   $(n, 1)$ or $(1, n)$ as a vector. A right result in another form, or with a changed input, keeps at most 70%.
# - An answer that lacks its exercise's central idea, such as a damped method with no damping, earns at most 40%.
# - You need not handle gradients that hold NaN.
# - An answer may call your earlier ones. If `armijo` or `newton_step` is wrong, the exercises that build on it are
#   also tried with a right one, so that the mistake costs you once.
#
# Two habits of NumPy catch almost everyone. An array of integers stays one: store 0.5 in it and you have stored 0.
# And `x += y` changes the array that `x` names, for everyone who holds it, while `x = x + y` makes a new one.

# %%
import matplotlib.pyplot as plt
import numpy as np

from optkit.student import check, check_saved_file, when_ready

# %% [markdown]
# ## 1. A cost that is hard for the right reason
#
# Our cost is Rosenbrock's function of two parameters,
#
# $$J(\theta) = (a - \theta_0)^2 + b\,(\theta_1 - \theta_0^2)^2, \qquad a = 1,\; b = 100 \text{ unless given.}$$
#
# It is a sum of two squares, so it is never negative, and it is zero at $(a, a^2)$. The second term punishes any
# distance from the parabola $\theta_1 = \theta_0^2$ a hundred times harder than the first rewards progress along
# it. The result is a valley with steep walls and a nearly flat floor that bends. Real costs look like this
# whenever features are correlated or differ in scale. This one we can draw.


# %%
def J(theta, a=1.0, b=100.0):
    """Rosenbrock's function."""
    return (a - theta[0]) ** 2 + b * (theta[1] - theta[0] ** 2) ** 2


# %% [markdown]
# The next cell holds the tools with which the experiments draw and report. Run it; you need not read it.


# %%
def draw_paths(paths, cost=J, frame=(-1.5, 1.5, -1.0, 1.5), minima=((1, 1),), title=""):
    """Draws named paths on the level lines of a cost."""
    grid = np.array(np.meshgrid(np.linspace(*frame[:2], 300), np.linspace(*frame[2:], 300)))
    heights = cost(grid)
    _, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
    axes.contour(*grid, heights, np.quantile(heights, np.linspace(0.08, 0.97, 12) ** 2), colors="0.8", linewidths=0.8)
    for label, rows in paths.items():
        axes.plot(*np.transpose(rows), ".-", linewidth=1, markersize=4, label=f"{label}: k = {len(rows) - 1:,}")
    if minima:
        axes.plot(*np.transpose(minima), "k*", markersize=11, label="minimum")
    axes.set(xlim=frame[:2], ylim=frame[2:], xlabel=r"$\theta_0$", ylabel=r"$\theta_1$", title=title)
    axes.legend(loc="lower left")
    plt.show()


def draw_convergence(paths):
    """Draws J along named paths, with a logarithmic scale for the cost."""
    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for label, rows in paths.items():
        axes.semilogy(J(np.transpose(rows)).clip(1e-20), ".-" if len(rows) < 50 else "-", label=label)
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set(xlim=(0, None), xlabel="iteration", ylabel=r"$J(\theta)$", title="Convergence")
    axes.legend()
    plt.show()


def report(paths):
    """Prints where named paths end."""
    for label, rows in paths.items():
        end = np.ravel(rows[-1])
        print(f"{label:<16}{len(rows) - 1:>7,} iterations   θ = ({end[0]:.4f}, {end[1]:.4f})   J = {J(end):.2e}")


START = np.array([-1.0, 0.0])
race = {}  # each method's path from START, as you get to it

draw_paths({}, title="Rosenbrock's valley")

# %% [markdown]
# ## 2. Slope and curvature
#
# Close to a point, every smooth function looks like a quadratic. For a small step $d$,
#
# $$f(\theta + d) \approx f(\theta) + g^\top d + \tfrac12\, d^\top H d, \qquad
# g_i = \frac{\partial f}{\partial \theta_i}, \qquad
# H_{ij} = \frac{\partial^2 f}{\partial \theta_i\,\partial \theta_j}.$$
#
# Everything in this lesson comes from that one line.
#
# The **gradient** $g = \nabla f(\theta)$ gives the slope $g^\top d$ in any direction $d$. Among directions of one
# length that is most negative for $d \propto -g$: the steepest way down, at right angles to the level lines. At a
# minimum no way leads down, so $g = 0$.
#
# The **Hessian** $H$ is symmetric, and gives the curvature $d^\top H d$. Its eigenvectors are the axes of the
# local bowl, and its eigenvalues are the curvatures along them. If all are positive, $H$ is **positive definite**
# and the bowl opens upwards. If they have both signs, $H$ is **indefinite**: the surface curves up one way and
# down another, and a point like that with $g = 0$ is a **saddle**, not a minimum.
#
# To differentiate a square, use the chain rule, $\partial(r^2) = 2r\,\partial r$. For example, with
# $q = (3 - \theta_0\theta_1)^2$,
#
# $$\frac{\partial q}{\partial \theta_0} = 2\,(3 - \theta_0\theta_1)\cdot(-\theta_1), \qquad
# \frac{\partial^2 q}{\partial \theta_0\,\partial \theta_1} = 2\,(-\theta_0)(-\theta_1) - 2\,(3 - \theta_0\theta_1).$$
#
# The inner derivative is where signs get lost. In the second derivative both factors depend on $\theta_1$, so the
# product rule gives two terms.
#
# ### Exercise `grad` ({{ points.grad }} points)
#
# Return the gradient of `J` at `theta` by its exact formula, with shape `(2,)`, for any `a` and `b`. Work the
# formula out by hand: the answer may not use `J`, `numerical_grad` or SciPy.


# %%
def grad(theta, a=1.0, b=100.0):
    """The gradient of J at theta, by its exact formula. Shape (2,)."""
    ### BEGIN SOLUTION
    x, y = theta
    return np.array([-2 * (a - x) - 4 * b * x * (y - x**2), 2 * b * (y - x**2)])
    ### END SOLUTION


# %%
check("grad")

# %% [markdown]
# ### Exercise `hessian` ({{ points.hessian }} points)
#
# Return the Hessian of `J` at `theta` by its exact formula, with shape `(2, 2)`, for any `a` and `b`. Row $i$ is
# the gradient of $g_i$. Work out both mixed derivatives: that they agree is a free check of your algebra. The
# answer may not use `J`, `grad`, `numerical_grad` or SciPy.


# %%
def hessian(theta, a=1.0, b=100.0):
    """The Hessian of J at theta, by its exact formula. Shape (2, 2)."""
    ### BEGIN SOLUTION
    x, y = theta
    return np.array([[2 - 4 * b * y + 12 * b * x**2, -4 * b * x], [-4 * b * x, 2 * b]])
    ### END SOLUTION


# %%
check("hessian")

# %% [markdown]
# ## 3. Never trust a derivative that you have not checked
#
# A wrong gradient seldom crashes. It trains a slightly worse model, and nobody finds out why. So compare it with
# an estimate that needs only values of $f$. Let $e_i$ be the $i$-th unit vector, and expand in both directions:
#
# $$f(\theta \pm h e_i) = f(\theta) \pm h\,g_i + \tfrac12 h^2 H_{ii} + O(h^3).$$
#
# The forward difference $(f(\theta + h e_i) - f(\theta))/h$ keeps the curvature term, and errs by $O(h)$.
# Subtract the two expansions instead, and that term cancels. This is the **central difference**:
#
# $$g_i = \frac{f(\theta + h e_i) - f(\theta - h e_i)}{2h} + O(h^2).$$
#
# It takes $2n$ evaluations of $f$, where backpropagation finds the whole gradient for the price of about three. So
# it is a tool for testing, not for training.
#
# ### Exercise `numerical_grad` ({{ points.numerical_grad }} points)
#
# Return the central differences of `f` at `theta`, with the step `h` in the formula above, with shape `(n,)`.
# `f` takes a vector of length $n$ and returns a number. The answer may not use SciPy.


# %%
def numerical_grad(f, theta, h=1e-6):
    """The central differences of f at theta, with step h. Shape (n,)."""
    ### BEGIN SOLUTION
    nudges = h * np.eye(len(theta))
    return np.array([(f(theta + nudge) - f(theta - nudge)) / (2 * h) for nudge in nudges])
    ### END SOLUTION


# %%
check("numerical_grad")

# %% [markdown]
# Now let your three functions test each other. At $(-0.7, 0.4)$ the gradient should be $(-28.6, -18)$, and row 0
# of the Hessian $(430, 280)$. **Guess first:** does the estimate keep improving as $h$ shrinks?

# %%
with when_ready():
    probe = np.array([-0.7, 0.4])
    print("gradient, exact:         ", np.ravel(grad(probe)))
    print("gradient, numerical:     ", np.ravel(numerical_grad(J, probe)))
    print("Hessian row 0, exact:    ", np.ravel(hessian(probe)[0]))
    print("Hessian row 0, numerical:", np.ravel(numerical_grad(lambda point: np.ravel(grad(point))[0], probe)))

    spacings = np.logspace(-14, -1, 53)
    estimates = np.array([np.ravel(numerical_grad(J, probe, h=spacing)) for spacing in spacings])
    plt.figure(figsize=(7, 3.5), layout="constrained")
    plt.loglog(spacings, np.linalg.norm(estimates - np.ravel(grad(probe)), axis=1), ".-")
    plt.gca().set(xlabel="$h$", ylabel="error", title="The error of central differences")
    plt.show()

# %% [markdown]
# **Question 1.** Why is the curve a V, and what are the slopes of its two arms?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# On the right the formula's own error rules: it is $O(h^2)$, a slope of 2. On the left rounding rules. Each value
# of $f$ is off by about $10^{-16} |f|$, and we divide that by $2h$: a slope of $-1$. The two meet near
# $h = 10^{-5}$ or $10^{-6}$, which is why that is the default. A gradient that agrees to seven digits there is
# right; one that agrees to two has a bug.
#
# </details>

# %% [markdown]
# ## 4. How far to step
#
# Gradient descent repeats $\theta \leftarrow \theta - \alpha\,\nabla f(\theta)$. The step size $\alpha$ is what
# machine learning calls the *learning rate*. To see what it can and cannot do, take one axis of a bowl, with
# curvature $\kappa$: $f = \tfrac12 \kappa x^2$. One step turns $x$ into $(1 - \alpha\kappa)\,x$. So
#
# - if $\alpha > 2/\kappa$, each step overshoots by more than it corrects, and the method blows up;
# - if $\alpha\kappa$ is tiny, it takes about $1/(\alpha\kappa)$ steps to shrink $x$ by a factor of $e$.
#
# One $\alpha$ has to serve all axes. The steepest sets the limit, and the flattest then sets the pace: the number
# of steps grows with the **condition number** $\kappa_{\max}/\kappa_{\min}$, the ratio of $H$'s extreme eigenvalues.

# %%
with when_ready():
    flattest, steepest = np.linalg.eigvalsh(hessian(np.array([1.0, 1.0])))
    print(f"Curvatures at the minimum: {flattest:.2f} along the floor, {steepest:.0f} across it.")
    print(f"Condition number {steepest / flattest:.0f}. A fixed step must stay below {2 / steepest:.4f}.")

# %% [markdown]
# We seldom know the curvature in advance, and it changes along the way. A **line search** finds a step by trial
# instead. Take a direction $d$ that leads downhill, $g^\top d < 0$. The slope promises that a step $s$ changes
# $f$ by $s\,g^\top d$. **Armijo's condition** accepts $s$ if a fraction $c$ of that promise is kept:
#
# $$f(\theta + s d) \le f(\theta) + c\,s\,g^\top d.$$
#
# Why not accept any decrease? Because decreases can dwindle so fast that the method stalls short of a minimum.
# And why must the search end? Because for small $s$ nearly all of the promise is kept, and $c < 1$. So start with a
# bold step, and shrink it until it passes. In the picture, the steps that pass are those where the curve lies on or
# below the dashed line.

# %%
with when_ready():
    downhill = -np.ravel(grad(START))
    lengths = np.linspace(0, 0.006, 200)
    promised = -lengths * (downhill @ downhill)
    reached = np.array([J(START + length * downhill) for length in lengths])
    plt.figure(figsize=(7, 3.5), layout="constrained")
    plt.plot(lengths, reached, label=r"$J(\theta + s d)$")
    plt.plot(lengths, J(START) + promised, ":", label="what the slope promises")
    plt.plot(lengths, J(START) + 0.3 * promised, "--", label="Armijo's bound, with c = 0.3")
    plt.fill_between(lengths, -20, 160, where=reached <= J(START) + 0.3 * promised, color="0.92", label="accepted")
    plt.gca().set(xlim=(0, 0.006), ylim=(-20, 160), xlabel="step $s$", title="Downhill from (−1, 0)")
    plt.legend(loc="upper right")
    plt.show()

# %% [markdown]
# ### Exercise `armijo` ({{ points.armijo }} points)
#
# Return the first $s$ of `alpha`, `alpha`·`rho`, `alpha`·`rho`², … with
# $f(\theta + s d) \le f(\theta) + c\,s\,g^\top d$. Here `g` is the gradient at `theta`, and `d` is the direction,
# which need not be $-g$.
#
# - The first trial is `alpha` itself. An answer that never tries it earns at most 75%.
# - A step where `f` is NaN, $+\infty$ or $-\infty$ is not accepted. Bold trials do leave a cost's domain, or
#   overflow. Take care: every `<`, `<=`, `>` and `>=` with NaN is false.
# - Raise `ValueError` if $g^\top d \ge 0$, since such a direction does not lead downhill.
# - A cap on the trials, if you have one, is at least 100. Giving up once $s$ is small is a cap too.


# %%
def armijo(f, theta, d, g, alpha=1.0, rho=0.5, c=1e-4):
    """The first of the steps alpha, alpha·rho, alpha·rho², … at which f is finite and meets Armijo's condition.

    Raises ValueError if gᵀd ≥ 0.
    """
    ### BEGIN SOLUTION
    slope = g @ d
    if slope >= 0:
        raise ValueError("d is not a descent direction")
    here, s = f(theta), alpha
    while True:
        there = f(theta + s * d)
        if np.isfinite(there) and there <= here + c * s * slope:
            return s
        s *= rho
    ### END SOLUTION


# %%
check("armijo")

# %% [markdown]
# ## 5. Gradient descent
#
# All four methods that follow return their whole history, and stop by one rule.
#
# > A **path** is an array of shape $(k + 1, n)$: `theta0`, then one row per step. A method stops at the first
# > point with $\lVert \text{gradient} \rVert_2 \le$ `tol`, or after `max_iter` steps, and returns its path either
# > way. Its **iteration count** is $k$.
#
# Read that as a programmer. The first point may be `theta0` itself, and `max_iter` may be 0: then the path has one
# row. It never has more than `max_iter` + 1. And `tol` may be 0 too.
#
# ### Exercise `gradient_descent` ({{ points.gradient_descent }} points)
#
# Return the path of gradient descent on `f`, whose gradient is the function `grad_f`, from `theta0`. Each step goes
# along $d = -\nabla f(\theta)$, with the fixed step `alpha`, or, if `alpha` is `None`, with an `armijo` search with
# its defaults at every step.


# %%
def gradient_descent(f, grad_f, theta0, alpha=None, tol=1e-3, max_iter=20000):
    """The path of gradient descent, with the fixed step alpha or, if that is None, Armijo's. Shape (k + 1, n)."""
    ### BEGIN SOLUTION
    theta = np.array(theta0, dtype=float)
    path = [theta]
    for _ in range(max_iter):
        g = grad_f(theta)
        if np.linalg.norm(g) <= tol:
            break
        step = armijo(f, theta, -g, g) if alpha is None else alpha
        theta = theta - step * g
        path.append(theta)
    return np.array(path)
    ### END SOLUTION


# %%
check("gradient_descent")

# %% [markdown]
# The minimum is only 2.2 away from $(-1, 0)$. **Guess first:** how many steps will it take? Tens? Hundreds?

# %%
with when_ready():
    race["fixed step"] = gradient_descent(J, grad, START, alpha=1e-3)
    race["Armijo"] = gradient_descent(J, grad, START)
    first_order = {label: race[label] for label in ("fixed step", "Armijo")}
    report(first_order)
    draw_paths(first_order, title="Gradient descent finds the floor at once, then crawls")
    stretch = np.array(race["Armijo"][-5000:][:31])
    window = np.column_stack([stretch.min(axis=0) - 1e-3, stretch.max(axis=0) + 1e-3]).ravel()
    draw_paths({"a stretch of Armijo's path": stretch}, frame=window, minima=(), title="Under the microscope")

# %% [markdown]
# **Question 2.** Use section 4 to predict the fixed step's count: along the floor the curvature is 0.4, and the
# gradient has to fall from about 1 to $10^{-3}$. Why does the line search help so little? What will `alpha=3e-3`
# do? Try it.
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# Each factor of $e$ costs $1/(\alpha\kappa) = 2{,}500$ steps, and a factor of 1,000 is seven of them: about 17,000,
# against the true 14,294. The line search finds steps about twice as long, but the trouble is the *direction*:
# the gradient points mostly across the valley, so the path zigzags from wall to wall. A step of 0.003 is above the
# limit of 0.002, so the path cannot settle at the minimum: it bounces between the walls until `max_iter`.
#
# </details>

# %% [markdown]
# ## 6. Newton's method
#
# A better direction must know about curvature. Go back to the quadratic model of section 2, and jump straight to
# the point where *its* gradient, $g + H d$, is zero:
#
# $$H d = -g.$$
#
# Along each axis of the bowl this divides the slope by that axis's own curvature. It is the ideal learning rate
# $1/\kappa$, for all axes at once, and so the condition number no longer matters. A quadratic is solved in one
# step. On other functions the error near a minimum is *squared* by each step: the number of right digits doubles.
#
# ### Exercise `newton_step` ({{ points.newton_step }} points)
#
# Return the direction $d$ with $H d = -g$. The Hessian `H` is invertible, and may be indefinite. Solving a linear
# system is cheaper and more accurate than forming an inverse: see what `np.linalg` offers.


# %%
def newton_step(g, H):
    """The direction d with H d = −g. Shape (n,)."""
    ### BEGIN SOLUTION
    return np.linalg.solve(H, -g)
    ### END SOLUTION


# %%
check("newton_step")

# %% [markdown]
# ### Exercise `newton` ({{ points.newton }} points)
#
# Return the path of full Newton steps, $\theta \leftarrow \theta + d$, from `theta0`. The functions `grad_f` and
# `hess_f` give the gradient and the Hessian at a point. The path and the rule for stopping are those of section 5.


# %%
def newton(grad_f, hess_f, theta0, tol=1e-3, max_iter=100):
    """The path of full Newton steps. Shape (k + 1, n)."""
    ### BEGIN SOLUTION
    theta = np.array(theta0, dtype=float)
    path = [theta]
    for _ in range(max_iter):
        g = grad_f(theta)
        if np.linalg.norm(g) <= tol:
            break
        theta = theta + newton_step(g, hess_f(theta))
        path.append(theta)
    return np.array(path)
    ### END SOLUTION


# %%
check("newton")

# %%
with when_ready():
    race["Newton"] = newton(grad, hessian, START)
    report({"Newton": race["Newton"]})
    print("J along the way:", ", ".join(f"{J(row):.3g}" for row in race["Newton"]))
    draw_paths({"Newton": race["Newton"]}, frame=(-1.5, 1.5, -3.5, 1.5), title="Newton's method leaps")

# %% [markdown]
# **Question 3.** Five steps in place of thousands. Does every one of them lower $J$? And why does nobody train a
# neural network this way?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# No: one step raises $J$ to more than 1,000. The model is only trustworthy nearby, and a full step trusts it
# everywhere. As for networks: with $p$ parameters the Hessian has $p^2$ entries, and solving for $d$ takes $O(p^3)$
# operations, at every step. With a modest $p = 10^8$ that is 80 petabytes and some $10^{24}$ operations, while a
# gradient costs $O(p)$ for each example. So deep learning stays **first-order**: it uses gradients only. Where $p$
# is in the hundreds, as in much of logistic regression, Newton's method is the standard.
#
# </details>

# %% [markdown]
# ## 7. Momentum
#
# Can we have some of that speed at the price of a gradient? Look at the zigzag again. Across the valley, successive
# gradients point in opposite directions; along it they agree. So *add them up*, forgetting old ones slowly: the
# zigzag cancels, and the drift accumulates. The sum is a velocity $v$, as of a heavy ball rolling with friction:
#
# $$v \leftarrow \beta v - \alpha\,\nabla f(\theta), \qquad \theta \leftarrow \theta + v.$$
#
# On a steady slope $g$ the velocity tends to $-\alpha g\,(1 + \beta + \beta^2 + \dots) = -\alpha g/(1 - \beta)$.
# With the best $\alpha$ and $\beta$, the number of steps on a quadratic grows only with the *square root* of the
# condition number. Most optimisers in deep learning, Adam among them, have this idea inside.
#
# ### Exercise `momentum` ({{ points.momentum }} points)
#
# Return the path of $v \leftarrow \beta v - \alpha\,\nabla f(\theta)$, $\theta \leftarrow \theta + v$, from `theta0`
# and $v = 0$. The path and the rule for stopping are those of section 5. (Libraries offer several cousins of this
# rule. Write this one.)


# %%
def momentum(grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000):
    """The path of gradient descent with momentum, starting at rest. Shape (k + 1, n)."""
    ### BEGIN SOLUTION
    theta = np.array(theta0, dtype=float)
    path, velocity = [theta], np.zeros(len(theta))
    for _ in range(max_iter):
        g = grad_f(theta)
        if np.linalg.norm(g) <= tol:
            break
        velocity = beta * velocity - alpha * g
        theta = theta + velocity
        path.append(theta)
    return np.array(path)
    ### END SOLUTION


# %%
check("momentum")

# %% [markdown]
# **Question 4.** The fixed step $\alpha = 10^{-3}$ took 14,294 iterations. How many does momentum need, with the
# same $\alpha$ and $\beta = 0.9$? Predict it, then run the cell. Is a larger $\beta$ always better?
#
# *Your answer:*

# %%
with when_ready():
    race["momentum"] = momentum(grad, START)
    report({f"β = {memory}": momentum(grad, START, beta=memory) for memory in (0.5, 0.9, 0.96, 0.98)})
    draw_paths({"momentum": race["momentum"]}, title="Momentum swings, settles, and rolls along the floor")

# %% [markdown]
# <details><summary>Compare with ours</summary>
#
# On the floor the steps are $1/(1 - \beta) = 10$ times longer, so we expect a tenth as many, and it takes 1,377.
# A larger $\beta$ helps up to about 0.96. Beyond that there is too little friction: the ball arrives early,
# rolls past, and swings about the minimum for a long time. At 0.99 it flies out of the valley, and overflows.
#
# </details>

# %% [markdown]
# ## 8. When the bowl is not a bowl
#
# Newton's step goes to where the model's gradient is zero. That is the model's minimum only if $H$ is positive
# definite. At $(0, 1)$ Rosenbrock's Hessian is indefinite, so let us start there. Let us also try a second cost,
#
# $$W(\theta) = \tfrac14 (\theta_0^2 - 1)^2 + \tfrac12 \theta_1^2,$$
#
# which has minima at $(\pm 1, 0)$ and a saddle between them. **Guess first:** where will each run end?


# %%
def wells(theta):
    """The cost W: two wells, with a saddle at the origin."""
    return (theta[0] ** 2 - 1) ** 2 / 4 + theta[1] ** 2 / 2


def wells_grad(theta):
    return np.array([theta[0] ** 3 - theta[0], theta[1]])


def wells_hessian(theta):
    return np.diag([3 * theta[0] ** 2 - 1, 1.0])


HIGH_UP, ON_THE_RIDGE = np.array([0.0, 1.0]), np.array([0.3, 0.9])

with when_ready():
    print("Eigenvalues of J's Hessian at (0, 1):", np.linalg.eigvalsh(hessian(HIGH_UP)))
    report({"Newton on J": newton(grad, hessian, HIGH_UP)})
    trapped = newton(wells_grad, wells_hessian, ON_THE_RIDGE)
    print(f"Newton on W ends at {np.round(trapped[-1], 3)}, where W = {wells(trapped[-1]):.2f}. The minimum is 0.")

# %% [markdown]
# **Question 5.** What does Newton's method do where $H$ is indefinite?
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# Along an axis of negative curvature, dividing by the curvature flips the sign: the step goes *up* to the crest.
# Newton's method seeks a zero gradient, and a saddle or a maximum suits it as well as a minimum. On $J$ it reaches
# the minimum in 5 steps although the eigenvalues at the start are $-398$ and $200$, helped by the fact that $J$ has
# no other point with a zero gradient. On $W$ it goes straight to the saddle, and reports success. In many
# dimensions this is the usual case: a minimum needs *all* $n$ curvatures to be positive.
#
# </details>

# %% [markdown]
# So Newton's method has two faults: its direction may lead uphill, and its step may be too long. You already have
# a cure for the second. The cure for the first is **damping**. Adding $\lambda I$ to $H$ adds $\lambda$ to each
# eigenvalue and leaves the axes alone, so a large enough $\lambda$ makes the matrix positive definite. Then
#
# $$d = -(H + \lambda I)^{-1} g \quad\text{has}\quad g^\top d = -g^\top (H + \lambda I)^{-1} g < 0,$$
#
# and leads downhill for certain. Think of $\lambda$ as a dial. At 0 it gives Newton's step. As it grows, $d$ turns
# towards $-g/\lambda$, a short step of gradient descent: safe, and slow. The art is to use no more than is needed.
#
# There are several sound ways to set the dial. You can read it off the eigenvalues (`np.linalg.eigvalsh`), or raise
# it until a Cholesky factorisation succeeds, which happens just for positive definite matrices. Or, with Levenberg
# and Marquardt, you can raise it after a trial that fails and lower it after one that works. Remember that an
# eigenvalue of exactly 0 is not positive.
#
# ### Exercise `damped_newton` ({{ points.damped_newton }} points)
#
# Return a path from `theta0` whose every step
#
# - goes along $-(H + \lambda I)^{-1} g$, with $\lambda \ge 0$ large enough for $H + \lambda I$ to be positive
#   definite, and
# - lowers `f` (up to rounding).
#
# The rule for $\lambda$ and the step length is your choice, but Newton's speed must return wherever $H$ is positive
# definite: a convex quadratic takes at most 10 steps to `tol=1e-8`, and damping needed early in a run does not
# stay on. The path and the rule for stopping are those of section 5; a trial that you reject is not a step.
#
# Since plain Newton happens to succeed on $J$ from $(0, 1)$, that start proves nothing. The checks use functions
# like $W$, with a saddle that attracts plain Newton. Their quadratics are shallow as well as steep, with curvatures
# from 0.2 up. And on costs that need damping only at first, they allow 40 steps from points where $H$ is positive
# definite, where Newton's speed takes fewer than 10.


# %%
def damped_newton(f, grad_f, hess_f, theta0, tol=1e-3, max_iter=200):
    """The path of Newton's method, damped so that every step leads downhill and lowers f. Shape (k + 1, n)."""
    ### BEGIN SOLUTION
    theta = np.array(theta0, dtype=float)
    path = [theta]
    for _ in range(max_iter):
        g = grad_f(theta)
        if np.linalg.norm(g) <= tol:
            break
        H = hess_f(theta)
        lowest = np.linalg.eigvalsh(H)[0]
        damping = 0.0 if lowest > 1e-8 else 1e-3 - 2 * lowest
        d = newton_step(g, H + damping * np.eye(len(theta)))
        theta = theta + armijo(f, theta, d, g) * d
        path.append(theta)
    return np.array(path)
    ### END SOLUTION


# %%
check("damped_newton")

# %%
with when_ready():
    rivals = {
        "Newton": newton(wells_grad, wells_hessian, ON_THE_RIDGE),
        "damped Newton": damped_newton(wells, wells_grad, wells_hessian, ON_THE_RIDGE),
    }
    draw_paths(rivals, wells, (-1.5, 1.5, -1.0, 1.2), [(-1, 0), (1, 0)], "Damping turns away from the saddle")
    race["damped Newton"] = damped_newton(J, grad, hessian, START)
    draw_paths({"damped Newton": race["damped Newton"]}, title="On J, it follows the valley in long strides")

# %% [markdown]
# ## 9. The race
#
# All from $(-1, 0)$, to `tol=1e-3`. Your figures should be these, or for Armijo very close to them: its count
# reacts to the last digits of the arithmetic.
#
# | Method | Iterations | Ends at | $J$ there | A step needs |
# |---|---:|---|---|---|
# | fixed step $10^{-3}$ | 14,294 | (0.9989, 0.9978) | 1.25e-06 | a gradient |
# | Armijo | 6,029 | (0.9992, 0.9984) | 6.22e-07 | a gradient, and about ten values of $J$ |
# | Newton | 5 | (1, 1) | 2.07e-17 | a gradient, a Hessian and an $O(p^3)$ solve |
# | momentum | 1,377 | near (1, 1) | about 1e-06 | a gradient |
# | damped Newton | about 20, by your rule | near (1, 1) | tiny | as Newton, and a few values of $J$ |

# %%
if race:
    report(race)
    draw_convergence(race)
else:
    print("Still to do: write a method and run its experiment, then run this cell again.")

# %% [markdown]
# **Question 6.** Which method would you pick for a model with 20 parameters, and which for 20 million? Count work,
# not iterations.
#
# *Your answer:*
#
# <details><summary>Compare with ours</summary>
#
# For 20, damped Newton: the solve costs nothing, there is no learning rate to tune, and the last few steps give
# full precision. For 20 million, momentum: the Hessian would not fit in any memory, and momentum gains a factor of
# ten for one extra vector. Note that Armijo's halved count was no bargain here, at ten evaluations a step.
#
# </details>

# %% [markdown]
# **What to remember.** The gradient says which way is down, and the Hessian says how far to trust it. The
# condition number is what makes first-order methods slow, which is why we standardise features. Newton's method
# removes it at $O(p^3)$ a step, and needs damping to be safe; momentum softens it almost for free. And check every
# derivative.
#
# So far $\theta$ could go anywhere. The next assignment adds constraints. They bring multipliers, the KKT
# conditions and a dual problem, which is the road to support vector machines and to anomaly detection.
#
# ## Before you hand in
#
# Save your work, then run this last cell. It loads the saved file the way the grader will, and says what to upload.

# %%
check_saved_file()
