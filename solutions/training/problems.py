"""The hidden instances: small data sets, epochs, runs of SGD and histories of gradients."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Model:
    w: np.ndarray
    X: np.ndarray
    y: np.ndarray
    loss: float
    gradient: np.ndarray


@dataclass(frozen=True)
class Epoch:
    n: int
    size: int
    seed: int


@dataclass(frozen=True)
class Run:
    X: np.ndarray
    y: np.ndarray
    w0: np.ndarray
    seed: int
    options: dict


@dataclass(frozen=True)
class History:
    """The weights are drawn apart from the moves, so an optimiser has to start from those that it is given."""

    options: dict
    weights: np.ndarray
    gradients: np.ndarray
    moves: np.ndarray


def draw(rng, reference):
    def model(n, p, largest_score=None, whole=False):
        X, w = rng.normal(size=(n, p)), rng.normal(size=p)
        if whole:
            X, w = rng.integers(-3, 4, (n, p)), rng.choice([-2, -1, 1, 2], p)
        y = rng.permutation(np.arange(n) % 3 == 0).astype(int if whole else float)
        if largest_score:  # each row comes with both signs and both labels, so both tails cost something
            X, y = np.vstack([X, -X, X, -X]), np.concatenate([y, y, 1 - y, 1 - y])[: 4 * n]
            X, y = X[1:], y[1:]
            w = w * largest_score / np.abs(X @ w).max()
        return Model(w, X, y, *reference.loss_and_grad(w, X, y))

    def epoch(n, size):
        return Epoch(n, size, int(rng.integers(10**6)))

    def run(n, p, whole=False, **options):
        w0 = rng.integers(2, 6, p) if whole else rng.normal(size=p)
        return Run(rng.normal(size=(n, p)), rng.normal(size=n), w0, int(rng.integers(10**6)), options)

    def history(p, steps, scale=1.0, whole=False, from_zero=False, **options):
        weights, gradients = rng.normal(size=(steps, p)), scale * rng.normal(size=(steps, p))
        if whole:
            weights, gradients = rng.integers(-5, 6, (steps, p)), rng.choice([-3, -2, -1, 1, 2, 3], (steps, p))
        if from_zero:
            gradients[0] = 0
        optimiser = reference.Adam(**options)
        moves = [optimiser.step(w, g) - w for w, g in zip(weights, gradients, strict=True)]
        return History(options, weights, gradients, np.array(moves))

    def between(low, high):
        return round(rng.uniform(low, high), 3)

    return {
        "model": [model(9, 3), model(4, 4), model(1, 2), model(6, 1), model(3, 7), model(7, 3, whole=True)],
        "sure_model": [model(3, 2, largest_score=score) for score in (60, 800, 10_000)],
        "epoch": [epoch(12, 4), epoch(23, 5), epoch(9, 1), epoch(8, 8), epoch(7, 20), epoch(17, 8)],
        "run": [
            run(12, 3, rate=between(0.1, 0.3), decay=between(0.3, 0.9), size=4, epochs=4),
            run(11, 2, rate=between(0.1, 0.3), decay=between(1.2, 2), size=3, epochs=3, whole=True),
            run(6, 1, rate=between(0.1, 0.3), decay=0.0, size=1, epochs=3),
            run(5, 4, rate=between(0.1, 0.3), decay=between(0.3, 0.9), size=9, epochs=5),
            run(20, 2),
        ],
        "history": [
            history(3, 6),
            history(2, 5, rate=between(0.1, 0.9), beta1=between(0.3, 0.7), beta2=between(0.75, 0.95)),
            history(1, 4, scale=1e9, rate=between(1.1, 2), beta1=0.0, beta2=between(0.2, 0.45)),
            history(4, 4, whole=True, rate=between(0.1, 0.9)),
        ],
        "faint_history": [
            history(3, 3, scale=1e-8, rate=1.0),
            history(2, 4, from_zero=True, rate=1.0, eps=between(0.2, 0.8)),
        ],
    }
