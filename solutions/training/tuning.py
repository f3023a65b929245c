"""The lesson's final_loss, on right answers, so that a rate is judged apart from the student's own sgd."""

from functools import lru_cache

import numpy as np

TARGET = 0.36
PUMPS = np.loadtxt("data/pumps.csv", delimiter=",", skiprows=1)
X, Y = np.column_stack([np.ones(len(PUMPS)), PUMPS[:, :2]]), PUMPS[:, 2]


@lru_cache(maxsize=256)
def final_loss(rate):
    """The five runs go side by side, one to a row of `weights`."""
    shufflers, weights = [np.random.default_rng(seed) for seed in range(5)], np.zeros((5, 3))
    for epoch in range(20):
        orders = np.array([rng.permutation(len(Y)) for rng in shufflers])
        for rows in np.split(orders, len(Y) // 16, axis=1):
            errors = (1 + np.tanh(np.einsum("rbp,rp->rb", X[rows], weights) / 2)) / 2 - Y[rows]
            weights -= rate / (1 + 0.1 * epoch) * np.einsum("rbp,rb->rp", X[rows], errors) / 16
    scores = weights @ X.T
    return float(np.mean(np.logaddexp(0, scores) - Y * scores))
