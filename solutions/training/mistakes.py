"""Known mistakes: small edits to the master, each with the hint that a student who makes it gets."""

from optkit.checks import Mistake, mistakes_in

LOSS = "np.mean(np.logaddexp(0, z) - y * z)"
SIGMOID = "np.exp(-np.logaddexp(0, -z))"
TEXTBOOK = "-np.mean(y * np.log({p}) + (1 - y) * np.log(1 - {p}))"
STEP = "w - alpha * grad_f(w, rows)"
YIELD = "yield order[start : start + size]"

LOSS_AND_GRAD = {
    "The loss is the mean over the rows, not the sum.": {"np.mean(": "np.sum("},
    "The gradient is a mean too: divide it by the number of rows.": {" / len(y)": ""},
    "Both the loss and the gradient are means over the rows, not sums.": {"np.mean(": "np.sum(", " / len(y)": ""},
    "The mean is over the n rows, but this divides by the number of weights.": {"len(y)": "len(w)"},
    "This is minus the gradient: each row's weight is its probability minus its label.": {
        "(probability - y)": "(y - probability)"
    },
    "The sigmoid is 1 / (1 + e⁻ᶻ). Yours has the other sign in the exponent.": {"(0, -z)": "(0, z)"},
    "The gradient weighs each row by its probability minus its label, not by its score minus its label.": {
        SIGMOID: "z"
    },
    "In the loss, y z is subtracted.": {"- y * z": "+ y * z"},
    "log(1 + exp(−y z)) is the loss for labels of −1 and 1. Ours are 0 and 1.": {
        LOSS: "np.mean(np.logaddexp(0, -y * z))"
    },
    "The loss overflows for large scores. Let np.logaddexp compute log(1 + eᶻ).": {
        "np.logaddexp(0, z)": "np.log(1 + np.exp(z))"
    },
    "A probability rounds to exactly 0 or 1, and its logarithm is infinite. Work from the scores instead.": {
        LOSS: TEXTBOOK.format(p="(1 / (1 + np.exp(-z)))")
    },
    "Clipping keeps the loss finite, but makes it wrong: a very sure mistake must cost as much as its score.": [
        {LOSS: TEXTBOOK.format(p="np.clip(1 / (1 + np.exp(-z)), 1e-12, 1 - 1e-12)")},
        {LOSS: TEXTBOOK.format(p="np.clip(1 / (1 + np.exp(-z)), 1e-15, 1 - 1e-15)")},
        {"z = X @ w": "z = np.clip(X @ w, -500, 500)"},
    ],
    "eᶻ / (1 + eᶻ) is infinity over infinity for a large score. Use a form of the sigmoid that cannot overflow.": {
        SIGMOID: "np.exp(z) / (1 + np.exp(z))"
    },
}

BATCHES = {
    "The rows that are left over at the end make a last, smaller batch.": {
        "range(0, n, size)": "range(0, n - size + 1, size)"
    },
    "When size divides n, there is an empty batch at the end.": {"range(0, n, size)": "range(0, n + 1, size)"},
    "The rows are never shuffled.": {"rng.permutation(n)": "np.arange(n)"},
    "The order must come from the rng that is given. A generator of your own repeats itself, or cannot be repeated.": {
        "rng.permutation(n)": "np.random.default_rng(0).permutation(n)"
    },
    "Shuffle once for the whole epoch. Drawing each batch afresh repeats some rows and misses others.": [
        {YIELD: "yield rng.permutation(n)[start : start + size]"},
        {"rng.permutation(n)": "None", YIELD: "yield rng.permutation(n)[start : start + size]"},
        {YIELD: "yield rng.choice(n, min(size, n - start), replace=False)"},
    ],
    "Each batch starts where the last one ended, size rows further on.": {"range(0, n, size)": "range(0, n)"},
    "A slice ends before its second index, so no − 1 is needed.": {"start + size]": "start + size - 1]"},
    "A size below 1 should raise ValueError, also when it is negative.": {"size < 1": "size == 0"},
    "The batches are evened out. Every one but the last has exactly size rows.": {
        YIELD: "yield np.array_split(order, -(-n // size))[start // size]"
    },
    "The row numbers are put in an integer type that is too narrow for a large n.": {
        "rng.permutation(n)": "rng.permutation(n).astype(np.int16)"
    },
    "A size of 1 is allowed.": {"size < 1": "size <= 1"},
    "Every batch is the same array, filled anew, so those that the caller kept are overwritten.": {
        "order = rng.permutation(n)": "order, batch = rng.permutation(n), np.empty(size, int)",
        YIELD: "batch[: n - start] = order[start : start + size]\n        yield batch[: n - start]",
    },
    "The order is kept outside the generator, where another epoch replaces it. Use a local variable.": {
        "order = rng.permutation(n)": "global order\n    order = rng.permutation(n)"
    },
}

SGD_STEP = {
    "The gradient is taken on all of the rows. Use only this batch's.": {"grad_f(w, rows)": "grad_f(w, np.arange(n))"},
    "The step goes uphill. Subtract the gradient.": {"w - alpha": "w + alpha"},
    "The gradient is taken at w0 every time. Take it at the current weights.": {"grad_f(w, rows)": "grad_f(w0, rows)"},
    "grad_f already gives the mean over the batch, so do not divide by its size again.": {STEP: f"{STEP} / len(rows)"},
    "Epochs count from 0, so the first one uses the full rate.": {"decay * epoch": "decay * (epoch + 1)"},
    "The decay goes with the current epoch, not with the number of epochs.": {"decay * epoch)": "decay * epochs)"},
}

SGD_DECAY = {
    "The step size never decays: the step uses rate, where it should use this epoch's step size.": {
        "w - alpha": "w - rate"
    },
    "All of 1 + decay · epoch belongs below the line. Look at the brackets.": [
        {"rate / (1 + decay * epoch)": "rate / 1 + decay * epoch"},
        {"rate / (1 + decay * epoch)": "rate * (1 + decay * epoch)"},
    ],
    "Each epoch's step size comes from the original rate, not from the last epoch's.": {
        "alpha = rate /": "alpha = rate = rate /"
    },
}

SGD_EXTRAS = {
    "One shuffle is used for every epoch. Call batches again for each.": {
        "batches(n, size, rng)": "plan",
        "path = [w.copy()]": "path, plan = [w.copy()], list(batches(n, size, rng))",
    },
    "It stops early when the weights no longer move. Run every epoch.": {
        "path.append(w.copy())": "path.append(w.copy())\n        if np.allclose(w, path[-2]):\n            break"
    },
    "The step size is kept above a floor. The rule has none.": {"w - alpha": "w - max(alpha, 1e-6)"},
    "The gradient is clipped. Use it as it is.": {"grad_f(w, rows)": "np.clip(grad_f(w, rows), -1000, 1000)"},
}

SGD_WITH_RIGHT_STEPS = {
    "The run starts from zeros. It should start from w0.": {"np.array(w0, dtype=float)": "np.zeros(len(w0))"},
    "The first row of the result is zeros. It should be w0.": {"path = [w.copy()]": "path = [np.zeros(len(w))]"},
    "grad_f is also called where no step needs it. Call it once for each batch.": [
        {STEP: f"{STEP} if np.isfinite(grad_f(w, rows)).all() else w"},
        {"path.append(w.copy())": "path.append(w.copy())\n        print(epoch, grad_f(w, np.arange(n)))"},
    ],
}

ADAM = {
    "Both averages start at zero, and need their correction by 1 − βᵗ.": {
        " / (1 - self.beta1**self.t)": "",
        " / (1 - self.beta2**self.t)": "",
    },
    "m needs its correction by 1 − β₁ᵗ too.": {" / (1 - self.beta1**self.t)": ""},
    "v needs its correction by 1 − β₂ᵗ too.": {" / (1 - self.beta2**self.t)": ""},
    "The correction changes from step to step: count the steps, and raise β to that power.": {
        "self.t += 1": "self.t = 1"
    },
    "The first step has t = 1. Yours has t = 2.": {"0.0, 0.0, 0": "0.0, 0.0, 1"},
    "The corrected averages are for this step only. Keep the uncorrected ones for the next.": {
        "m_hat = self.m /": "m_hat = self.m = self.m /",
        "v_hat = self.v /": "v_hat = self.v = self.v /",
    },
    "The averages are forgotten between steps. Store them in self.": {
        "self.beta1 * self.m + ": "",
        "self.beta2 * self.v + ": "",
    },
    "The new gradient enters m with the weight 1 − β₁.": {"(1 - self.beta1) * g": "g"},
    "v averages the square of each entry, not the squared length of the whole gradient.": {"g**2": "(g @ g)"},
    "The step divides by the square root of v̂.": {"np.sqrt(v_hat)": "v_hat"},
    "eps is added after the square root, not under it.": {"(np.sqrt(v_hat) + self.eps)": "np.sqrt(v_hat + self.eps)"},
    "The step follows the average m̂, not the latest gradient.": {"self.rate * m_hat": "self.rate * g"},
    "The step goes uphill. Subtract it.": {"return w - ": "return w + "},
    "step returns the new weights, not the change.": {"return w - ": "return -"},
}

BEST_RATE = {
    "After 20 epochs this run is still crawling along the valley. Look between 0.03 and 0.3.": {"0.11": "0.03"},
    "At this rate the noise of the batches keeps the loss up. Look between 0.03 and 0.3.": {"0.11": "0.3"},
}

WHY_FIRST_ORDER = {
    "Near a minimum Newton's method needs far fewer steps: five, here. What counts is the cost of each.": {
        '"c"': '"a"'
    },
    "Damping makes Newton's method go downhill on any smooth cost, as in the first lesson.": {'"c"': '"b"'},
    "v has one number for each weight, made from gradients alone. The Hessian has one for each pair.": {'"c"': '"d"'},
}

MISTAKES = [
    *mistakes_in("loss_and_grad", LOSS_AND_GRAD, at_most=90),
    Mistake(
        "loss_and_grad",
        "A product over all the rows overflows. Take each row's logarithm, and add those up.",
        {LOSS: "np.mean(np.maximum(z, 0) - y * z) + np.log(np.prod(1 + np.exp(-abs(z)))) / len(y)"},
    ),
    *mistakes_in("batches", BATCHES),
    *mistakes_in("sgd", SGD_STEP, at_most=40),
    *mistakes_in("sgd", SGD_DECAY, at_most=70),
    *mistakes_in("sgd", SGD_EXTRAS),
    *mistakes_in("sgd", SGD_WITH_RIGHT_STEPS, at_least=50),
    *mistakes_in("Adam", ADAM, at_most=85),
    Mistake(
        "Adam",
        "A zero m is taken for a first step, but a zero gradient is a step like any other. Count them all.",
        {"self.t += 1": "self.t = self.t + 1 if np.any(self.m) else 1"},
    ),
    *mistakes_in("best_rate", BEST_RATE, at_most=0),
    *mistakes_in("why_first_order", WHY_FIRST_ORDER, at_most=0),
]
