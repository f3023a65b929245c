"""Other right answers, which must get full marks."""

import numpy as np


def loss_and_grad__by_cases(w, X, y):
    scores = X.dot(w).astype(float)
    small = np.exp(-np.abs(scores))
    losses = np.maximum(scores, 0) + np.log1p(small) - y * scores
    sigmoid = np.where(scores >= 0, 1, small) / (1 + small)
    return losses.mean(), ((sigmoid - y)[:, None] * X).mean(axis=0)


def loss_and_grad__by_signs(w, X, y):
    signs = 2 * y - 1
    margins = signs * (X @ w)
    wrongness = (1 - np.tanh(margins / 2)) / 2
    return [float(np.logaddexp(0, -margins).mean()), list(-(signs * wrongness) @ X / X.shape[0])]


def loss_and_grad__with_a_harmless_overflow(w, X, y):
    scores = X @ w.reshape(-1, 1)
    labels = y.reshape(-1, 1)
    with np.errstate(over="ignore"):
        residuals = 1 / (1 + np.exp(-scores)) - labels
    return sum(labels * np.logaddexp(0, -scores) + (1 - labels) * np.logaddexp(0, scores)) / len(
        X
    ), X.T @ residuals / len(X)


def batches__by_eating(n, size, rng):
    if not size >= 1:
        raise ValueError(size)
    left = rng.permutation(np.arange(n))
    while len(left):
        batch, left = left[:size], left[size:]
        yield batch


def batches__by_splitting(n, size, rng):
    if size <= 0:
        raise ValueError("size must be positive")
    yield from np.split(rng.permutation(n), np.arange(size, n, size))


def batches__as_an_expression(n, size, rng):
    if size < 1:
        raise ValueError
    shuffled = rng.permutation(n).tolist()
    return (shuffled[k * size : (k + 1) * size] for k in range(-(-n // size)))


def sgd__in_place(grad_f, w0, n, rng, rate=0.1, decay=0.1, size=16, epochs=20):
    path = np.tile(np.asarray(w0, float), (epochs + 1, 1))
    for epoch in range(1, epochs + 1):
        path[epoch] = path[epoch - 1]
        for batch in batches(n, size, rng):  # noqa: F821
            path[epoch] -= grad_f(path[epoch], batch) * rate / (1 + (epoch - 1) * decay)
    return path


def sgd__with_its_own_batches(grad_f, w0, n, rng, rate=0.1, decay=0.1, size=16, epochs=20):
    weights = [w0]
    for step_size in rate / (1 + decay * np.arange(epochs)):
        current, shuffled = weights[-1], rng.permutation(n)
        for first in range(0, n, size):
            current = current - step_size * grad_f(current, shuffled[first : first + size])
        weights.append(current)
    return weights


class Adam__with_arrays:
    def __init__(self, rate=0.01, beta1=0.9, beta2=0.999, eps=1e-8):
        self.rate, self.beta1, self.beta2, self.eps = rate, beta1, beta2, eps
        self.mean = self.square = None
        self.count = 0

    def step(self, w, g):
        if self.mean is None:
            self.mean, self.square = np.zeros(len(w)), np.zeros(len(w))
        self.count += 1
        self.mean += (1 - self.beta1) * (g - self.mean)
        self.square += (1 - self.beta2) * (g * g - self.square)
        size = np.sqrt(self.square / (1 - self.beta2**self.count)) + self.eps
        return w - self.rate / (1 - self.beta1**self.count) * self.mean / size


class Adam__from_its_history:
    def __init__(self, rate=0.01, beta1=0.9, beta2=0.999, eps=1e-8):
        self.settings, self.seen = (rate, beta1, beta2, eps), []

    def step(self, w, g):
        rate, beta1, beta2, eps = self.settings
        self.seen.insert(0, np.array(g, float))
        ages = np.arange(len(self.seen))
        mean = np.average(self.seen, axis=0, weights=beta1**ages)
        square = np.average(np.square(self.seen), axis=0, weights=beta2**ages)
        return list(w - rate * mean / (square**0.5 + eps))


best_rate__low = 0.07
best_rate__high = np.float64(0.18)
why_first_order__in_capitals = "C"
