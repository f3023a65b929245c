# %% [markdown]
# # Training on data: mini-batches, SGD and Adam
#
# So far a cost was a formula that we could evaluate whenever we liked. In machine learning it is an average over
# a data set, and one evaluation reads all of the data. With a billion examples, even one exact gradient is too
# dear. This lesson is about what is done instead, and why that settles the contest between gradient descent and
# Newton's method. By the end you will be able to
#
# - compute a classifier's loss and gradient so that they never overflow;
# - train on small random batches, and say what their noise costs and what it buys;
# - tune a learning rate, and build Adam, which makes that far easier;
# - explain why deep learning stays first-order.
#
# | Part | You write | Points |
# |---|---|---|
# | 1 | `loss_and_grad`, a function | 20 |
# | 2 | `batches`, a generator | 15 |
# | 3 | the missing lines of `sgd` | 15 |
# | 4 | `best_rate`, a number | 8 |
# | 5 | `Adam`, a class | 22 |
# | 6 | a plot, and what it shows; both are marked by hand | 6 + 8 |
# | 7 | `why_first_order`, a choice | 6 |
#
# **How to work.** Run the cells in order. In each exercise, replace the placeholder with your answer, then run the
# `check` below it. Those public checks give hints. Hidden checks carry most of the points: they try other data and
# parameters, but ask only for what this page states. The experiments run on *your* code, and wait until you have
# written it. The numbered questions are not marked: guess before you run, and answer before you unfold.
#
# **Rules for every exercise.**
#
# - Use NumPy only. Keep each name and signature, with its default values. The checks pass required arguments by
#   position, and optional ones by name.
# - Arrays may hold signed integers, and must be left unchanged.
# - In what you return, a list or tuple counts as an array, a one-element array as a number, and an array of shape
#   $(p, 1)$ or $(1, p)$ as a vector.
# - All randomness comes from the generator `rng` that you are given. Never make or seed one inside an answer: that
#   is how an experiment can be repeated exactly.

# %%
import matplotlib.pyplot as plt
import numpy as np

from optkit.student import check, check_saved_file, when_ready

# %% [markdown]
# ## 1. Logistic regression
#
# Our data is synthetic: 400 made-up pumps, each with how far its vibration and its temperature are from normal, and
# whether it failed within a month. Row $x_i$ of the matrix $X$ is (1, vibration, temperature), and the label $y_i$
# is 1 for a failure and 0 otherwise. Look at the axes: one feature spreads ten times as far as the other.
#
# The next cell loads the data, and holds the tools with which the experiments draw. Run it; you need not read it.

# %%
pumps = np.loadtxt("data/pumps.csv", delimiter=",", skiprows=1)
FEATURES = np.column_stack([np.ones(len(pumps)), pumps[:, :2]])
FAILED = pumps[:, 2]
LOWEST_LOSS = 0.3370511  # found by Newton's method, in 5 steps
curves = {}  # each run's loss on all of the data, at the start and after every epoch


def draw_pumps(weights=None, title=""):
    """Draws the data and, given a model's weights, the line on which it predicts even odds."""
    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    axes.plot(*pumps[FAILED == 0, :2].T, "o", markersize=4, alpha=0.6, label="kept working")
    axes.plot(*pumps[FAILED == 1, :2].T, "x", markersize=5, label="failed")
    if weights is not None:
        across, up = np.meshgrid([-3.5, 3.5], [-35, 35])
        axes.contour(across, up, weights[0] + weights[1] * across + weights[2] * up, [0], colors="black")
    axes.set(xlabel="vibration above normal (mm/s)", ylabel="temperature above normal (°C)", title=title)
    axes.legend(loc="lower left")
    plt.show()


def draw_losses(runs, title):
    """Draws named lists of losses, epoch by epoch."""
    _, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for label, losses in runs.items():
        axes.plot(losses, ".-", label=label)
    axes.axhline(LOWEST_LOSS, color="0.5", linestyle=":", label="lowest possible")
    axes.set(xlabel="epoch", ylabel="loss on all of the data", xticks=range(0, 21, 5), ylim=(0.3, 1.0), title=title)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    plt.show()


draw_pumps(title="400 made-up pumps")

# %% [markdown]
# The model has a weight for each column. It gives a pump the score $z_i = x_i^\top w$, and turns that into a
# probability of failure with the **sigmoid** $\sigma(z) = 1 / (1 + e^{-z})$. The loss is minus the logarithm of
# the probability that it gives to what really happened, averaged over the $n$ rows:
#
# $$L(w) = -\frac1n \sum_i \Big[ y_i \log \sigma(z_i) + (1 - y_i) \log\big(1 - \sigma(z_i)\big) \Big],
# \qquad \nabla L(w) = \frac1n \sum_i \big(\sigma(z_i) - y_i\big)\, x_i .$$
#
# The gradient is easy to remember: each row, weighted by how wrong its prediction is.
#
# Typed in as it stands, though, the loss breaks. Floating-point numbers near 1 are $10^{-16}$ apart, so
# $\sigma(40)$ is exactly 1, and $\log(1 - \sigma(40))$ is $-\infty$ where the truth is $-40$. And $e^{z}$ overflows
# beyond $z = 709$. One step with too large a learning rate gets you there. The cure is algebra, not clipping: each
# term of the loss equals
#
# $$\log(1 + e^{z_i}) - y_i z_i ,$$
#
# and `np.logaddexp(a, b)` computes $\log(e^a + e^b)$ without ever forming a huge number. It can give you a safe
# sigmoid too, since $\log \sigma(z) = -\log(1 + e^{-z})$.
#
# ### Exercise `loss_and_grad` (20 points)
#
# Return the number $L(w)$ and the vector $\nabla L(w)$, for a matrix `X` of shape $(n, p)$ with any $n, p \ge 1$ and
# labels `y` of 0 and 1. Both must be right for scores as large as $\pm 10{,}000$. Use no loop or comprehension:
# NumPy is far faster.

# %%
def loss_and_grad(w, X, y):
    """The mean logistic loss of the weights w on the rows X with labels y, and its gradient, of shape (p,)."""
    # YOUR CODE HERE
    raise NotImplementedError()

# %%
check("loss_and_grad")

# %% [markdown]
# **Question 1.** What is the loss at $w = 0$, whatever the data? What should a loss above that tell you?
#
# <details><summary>Compare with ours</summary>
#
# Every probability is then ½, so the loss is $\log 2 \approx 0.693$. A model with a higher loss is worse than a
# coin: it is sure of wrong answers. In a training run, that nearly always means too large a learning rate.
#
# </details>
#
# ## 2. Mini-batches
#
# The gradient is an average, and an average can be estimated from a sample. The gradient on $B$ rows picked at
# random, a **mini-batch**, costs $B / n$ as much as the full one and is right on average.
#
# In practice the rows are shuffled and then dealt out in batches, so that each is used exactly once in a pass over
# the data. One such pass is an **epoch**. The shuffle matters: data often arrives sorted by date or by label.
#
# A function that uses `yield` is a **generator**. It hands out one item, and waits until the next is asked for, so
# that only one batch need be in memory at a time:
#
# ```python
# def countdown(k):
#     while k > 0:
#         yield k
#         k -= 1
# ```
#
# ### Exercise `batches` (15 points)
#
# Write a generator for one epoch. It shuffles the row numbers $0, \dots, n - 1$ with one call of
# `rng.permutation`, and yields them in that order, `size` at a time, as arrays of integers. If fewer than `size`
# are left at the end, they make a last, smaller batch. No batch is empty. If `size` is less than 1, it raises
# `ValueError`, at the latest when the first batch is asked for. The caller may keep the batches, and may have
# two epochs under way at once.

# %%
def batches(n, size, rng):
    """Yields the row numbers 0, ..., n - 1 in a random order, size at a time."""
    # YOUR CODE HERE
    raise NotImplementedError()

# %%
check("batches")

# %% [markdown]
# How good is the estimate? The next cell compares batch gradients at $w = 0$ with the full one.
#
# **Question 2.** A batch of 64 rows costs 16 times as much as a batch of 4. How much smaller will its error be?

# %%
with when_ready():
    shuffler = np.random.default_rng(0)
    exact = np.ravel(loss_and_grad(np.zeros(3), FEATURES, FAILED)[1])
    for rows_in_batch in (1, 4, 16, 64):
        errors = []
        for _ in range(2 * rows_in_batch):
            for picked in batches(400, rows_in_batch, shuffler):
                estimate = np.ravel(loss_and_grad(np.zeros(3), FEATURES[picked], FAILED[picked])[1])
                errors += [np.sum((estimate - exact) ** 2)] if len(picked) == rows_in_batch else []
        print(f"batches of {rows_in_batch:>2}: a typical error of {np.sqrt(np.mean(errors)):.2f}")
    print(f"The gradient itself has length {np.linalg.norm(exact):.2f}.")

# %% [markdown]
# <details><summary>Compare with ours</summary>
#
# Only about 4 times: the error of an average falls like $1 / \sqrt B$. Precision is dear, and far from the minimum
# a rough direction is good enough. For the same work, sixteen rough steps get much further than one careful one.
#
# </details>
#
# ## 3. Stochastic gradient descent
#
# **SGD** is gradient descent on batches. For each batch, with $g$ its gradient at the current weights,
#
# $$w \leftarrow w - \alpha_e\, g, \qquad \alpha_e = \frac{\text{rate}}{1 + \text{decay} \cdot e}
# \quad\text{in epoch } e = 0, 1, 2, \dots$$
#
# Why should the step shrink? At the minimum the full gradient is zero, but a batch's is not. With a fixed step, $w$
# never settles: it rattles about in a cloud whose size grows with the step. A line search is no way out, as it
# would need the full loss, which is just what we cannot afford.
#
# ### Exercise `sgd` (15 points)
#
# Fill in the two gaps. `grad_f(w, rows)` gives the mean gradient on those rows: call it once for each batch, and
# leave the array that it returns unchanged. Each epoch has a shuffle of its own. The result has `epochs + 1` rows,
# which are `w0` and the weights after each epoch. If your `batches` is wrong, `sgd` is also tried with a right one,
# so that the mistake costs you once.

# %%
def sgd(grad_f, w0, n, rng, rate=0.1, decay=0.1, size=16, epochs=20):
    """The weights at the start and after each epoch of SGD on n rows. Shape (epochs + 1, p)."""
    w = np.array(w0, dtype=float)
    path = [w.copy()]
    for epoch in range(epochs):
        # This epoch's step size:
        # YOUR CODE HERE
        raise NotImplementedError()
        for rows in batches(n, size, rng):
            # One step, on this batch:
            # YOUR CODE HERE
            raise NotImplementedError()
        path.append(w.copy())
    return np.array(path)

# %%
check("sgd")

# %% [markdown]
# ## 4. The learning rate
#
# The learning rate is the one setting that every training run has to get right. It is searched on a logarithmic
# scale, since it is rarely known to within a factor of ten.
#
# **Question 3.** The next cell tries 0.003, 0.03, 0.3 and 3. Which curves will be smooth, and which will be low?

# %%
def run_sgd(rate, seed=0, features=FEATURES):
    """The loss on all of the data, at the start and after each of 20 epochs of your sgd."""

    def batch_gradient(w, rows):
        return np.ravel(loss_and_grad(w, features[rows], FAILED[rows])[1])

    visited = sgd(batch_gradient, np.zeros(3), 400, np.random.default_rng(seed), rate=rate)
    return np.ravel([loss_and_grad(np.ravel(w), features, FAILED)[0] for w in visited])


def final_loss(rate):
    """The last loss of run_sgd, averaged over five shuffles, as one alone may be lucky."""
    return np.mean([run_sgd(rate, seed)[-1] for seed in range(5)])


with when_ready():
    draw_losses({f"rate {rate:g}": run_sgd(rate) for rate in (0.003, 0.03, 0.3, 3)}, "SGD with four learning rates")

# %% [markdown]
# <details><summary>Compare with ours</summary>
#
# The small rates are smooth and slow. The large ones drop at once and then jump about, and 3 is off the
# chart, worse than a coin. It is the narrow valley again. At the minimum, the Hessian's eigenvalues run from 0.026
# to 9.3. The steep direction, which is mostly the temperature's weight, limits the step, and the flat one then takes
# hundreds of steps. Noise makes it worse, as it keeps kicking $w$ up the steep walls.
#
# </details>
#
# ### Exercise `best_rate` (8 points)
#
# None of those four is good. Find a rate whose `final_loss` is **at most 0.36**, and write it below as a plain
# number. Any such rate earns the points. Search in a cell of your own.

# %%
best_rate = ...

# %%
check("best_rate")

# %% [markdown]
# ## 5. Adam
#
# One rate has to serve every weight, although their gradients differ tenfold in size. Newton's method would
# mend that with the Hessian. **Adam** does a cheap part of the same job with gradients alone. It keeps two running
# averages for each weight: $m$, of the gradient, which is momentum and averages noise away; and $v$, of its
# square, which measures its size. At step $t = 1, 2, \dots$, from $m = v = 0$, and entry by entry,
#
# $$m \leftarrow \beta_1 m + (1 - \beta_1)\, g, \qquad v \leftarrow \beta_2 v + (1 - \beta_2)\, g^2,$$
#
# $$\hat m = \frac{m}{1 - \beta_1^t}, \qquad \hat v = \frac{v}{1 - \beta_2^t}, \qquad
# w \leftarrow w - \text{rate} \cdot \frac{\hat m}{\sqrt{\hat v} + \varepsilon}.$$
#
# Both averages start at zero, so at first they are too small. Dividing by $1 - \beta^t$ corrects that exactly. The
# tiny $\varepsilon$ keeps a zero gradient from dividing by zero.
#
# An optimiser with a memory is naturally an object: what it knows lives in `self` from one call to the next.
#
# ### Exercise `Adam` (22 points)
#
# Complete the class. `step(w, g)` takes the weights and a gradient, both of shape $(p,)$, and returns the new
# weights. It works from the `w` that it is given, and changes neither argument, then or later. Each `Adam` object
# has a memory of its own.

# %%
class Adam:
    """Adam's update. Make one object for each training run."""

    def __init__(self, rate=0.01, beta1=0.9, beta2=0.999, eps=1e-8):
        self.rate, self.beta1, self.beta2, self.eps = rate, beta1, beta2, eps
        # What it remembers between steps:
        # YOUR CODE HERE
        raise NotImplementedError()

    def step(self, w, g):
        """The weights after one step from w, given the gradient g. Shape (p,)."""
        # YOUR CODE HERE
        raise NotImplementedError()

# %%
check("Adam")

# %% [markdown]
# **Question 4.** How far does Adam's very first step move each weight? What if the gradient were 1,000 times larger?

# %%
with when_ready():
    print("First step:", np.round(np.ravel(Adam(rate=0.03).step(np.zeros(3), np.array([0.002, -5.0, 700.0]))), 4))

    optimiser, shuffler, weights = Adam(rate=0.03), np.random.default_rng(0), np.zeros(3)
    after_epochs = [weights]
    for _ in range(20):
        for picked in batches(400, 16, shuffler):
            estimate = np.ravel(loss_and_grad(weights, FEATURES[picked], FAILED[picked])[1])
            weights = np.ravel(optimiser.step(weights, estimate))
        after_epochs.append(weights)
    curves["Adam, rate 0.03"] = np.ravel([loss_and_grad(w, FEATURES, FAILED)[0] for w in after_epochs])
    right = np.mean((FEATURES @ weights > 0) == FAILED)
    draw_pumps(weights, f"After 20 epochs of Adam, {right:.0%} of the pumps are on the right side")

# %% [markdown]
# <details><summary>Compare with ours</summary>
#
# By `rate`, whatever the gradient's size: at $t = 1$, $\hat m = g$ and $\sqrt{\hat v} = |g|$. Scale a weight's
# gradient, and $\hat m$ and $\sqrt{\hat v}$ scale alike. So Adam's rate is a distance, in the weights' own units,
# and a similar one suits very different problems.
#
# </details>
#
# ## 6. Compare them
#
# There is an older cure for badly scaled features: scale them. The next cell adds two runs of SGD to `curves`. The
# second is on **standardised** features, with the temperature divided by ten, where a larger rate is safe.

# %%
with when_ready():
    curves["SGD, rate 0.03"] = run_sgd(0.03)
    curves["SGD on standardised features, rate 0.5"] = run_sgd(0.5, features=FEATURES / [1, 1, 10])
    for name, losses in curves.items():
        print(f"{name:<40} ends {losses[-1] - LOWEST_LOSS:.1e} above the lowest loss")

# %% [markdown]
# ### Exercise `learning_curves` (6 points, marked by hand)
#
# Near the minimum, plots like the one in part 4 hide all that matters. For each run in `curves`, plot how far its
# loss is *above* `LOWEST_LOSS` against the epoch, on a logarithmic scale. Label the axes and the curves. Save the
# notebook with the plot showing.

# %% answer="learning_curves"
# YOUR CODE HERE

# %% [markdown]
# ### Exercise `explanation` (8 points, marked by hand)
#
# In four or five sentences, explain your plot. Why is Adam so much faster at first than SGD at the same rate? Why
# does it then stop improving, while SGD on standardised features goes on? What would you change to help it?

# %% [markdown] answer="explanation"
# YOUR ANSWER HERE

# %% [markdown]
# ## 7. Why deep learning stays first-order
#
# Newton's method solves our problem to seven digits in five steps, with no rate to tune. With three weights and
# 400 rows, it is the right tool. The next cell counts what one step needs as the number of weights $p$ grows, with
# batches of 256 rows, four bytes a number, and a machine that does $10^{14}$ operations a second.

# %%
print(f"{'weights':>14} {'Adam: memory':>14} {'time':>10} {'Newton: memory':>18} {'time':>10}")
for count in (10**3, 10**6, 10**9):
    first_order = f"{4 * 4 * count / 1e9:>11.0e} GB {6 * 256 * count / 1e14:>8.0e} s"
    second_order = f"{4 * count**2 / 1e9:>15.0e} GB {count**3 / 3 / 1e14:>8.0e} s"
    print(f"{count:>14,} {first_order} {second_order}")
print("A year has 3e+07 seconds.")

# %% [markdown]
# ### Exercise `why_first_order` (6 points)
#
# Why is a network with a billion weights trained with Adam or SGD, and not with Newton's method? Set
# `why_first_order` to the letter of the best answer, such as `"e"`. The check only tells you whether it is a letter.
#
# - **a.** Close to a minimum, Adam needs fewer steps than Newton's method to reach a given precision.
# - **b.** Newton's method cannot be made to go downhill where the cost is not convex.
# - **c.** A Newton step needs memory in $p^2$ and time in $p^3$, and a batch's noise would waste its precision.
# - **d.** Adam's $v$ is the Hessian, so Adam is already Newton's method.

# %%
why_first_order = ...

# %%
check("why_first_order")

# %% [markdown]
# **What to remember.** Rearrange a formula before you trust it with large numbers. A batch's gradient is a cheap
# estimate whose error falls only like $1 / \sqrt B$, so many rough steps beat a few exact ones. Their noise sets a
# floor under the loss, which a decaying rate lowers. Search for the rate on a logarithmic scale. Standardise what you
# can, and let Adam rescale what you cannot, such as the inner layers of a network.
#
# That ends the story that began in Rosenbrock's valley. Curvature is what makes optimisation hard, and every method
# in this course is a way to pay for knowing a little of it.
#
# ## Before you hand in
#
# Run every cell and save, so that your plot is in the file. Then run this last cell. It loads the saved file the way
# the grader will, and says what to upload.

# %%
check_saved_file()
