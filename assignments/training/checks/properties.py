"""What the public and the hidden checks have in common: reading a result, and the properties that the lesson states."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from optkit.checks import Counted, assert_close, forgive, judged_by, matrix, number, parts, show, vector


def loss_of(result):
    return number(parts(result, "the loss", "the gradient")[0], "the loss")


def gradient_of(result, size):
    return vector(parts(result, "the loss", "the gradient")[1], size, "the gradient")


def epoch_of(batches, n, size, rng, *, strict=False):
    """The batches of one epoch, as lists of row numbers."""
    result = batches(n, size, rng)
    if not isinstance(result, Iterator):
        assert isinstance(result, list | tuple), f"It should yield the batches, but returned {show(result)}."
        message = "It returns all of the batches at once. Make it a generator, with `yield`."
        assert not strict, message
        forgive(message)
    kept = list(islice(result, n + 2))  # all are read only now, so that it shows if one was overwritten
    found = [np.asarray(batch) for batch in kept]
    for batch in found:
        is_rows = batch.ndim == 1 and (batch.dtype.kind in "iu" or not batch.size)
        assert is_rows, f"A batch should be a vector of whole numbers, but one is {show(batch)}."
    return [batch.tolist() for batch in found]


def assert_sizes(epoch, n, size):
    sizes, (full, rest) = [len(batch) for batch in epoch], divmod(n, size)
    expected = [size] * full + [rest] * (rest > 0)
    with judged_by(sizes):
        assert sizes == expected, f"The batches should have the sizes {show(expected)}, but have {show(sizes)}."


def assert_each_row_once(epoch, n):
    rows = sorted(row for batch in epoch for row in batch)
    with judged_by([len(rows), len(set(rows)), *rows[:1]]):
        assert rows == list(range(n)), f"Each row from 0 to {n - 1} should come once, but these came: {show(rows)}."


def assert_order(epoch, expected):
    rows = [row for batch in epoch for row in batch]
    with judged_by(float(rows == sorted(rows))):
        assert rows == list(expected), f"The rows should come in the order of rng.permutation, but are {show(rows)}."


class Training:
    """A run of sgd on the least-squares cost of made-up rows, with a record of the gradients that it asked for."""

    def __init__(self, sgd, X, y, w0, seed, **options):
        self.w0, self.n = np.array(w0), len(y)
        self.options = {"rate": 0.1, "decay": 0.1, "size": 16, "epochs": 20} | options
        self.steps = -(-self.n // self.options["size"])  # in one epoch
        self.calls = []  # the weights, the rows and the gradient of each

        def grad_f(w, rows):
            w, rows = vector(w, len(w0), "the w that grad_f was given"), np.asarray(rows)
            assert rows.ndim == 1 and rows.dtype.kind in "iu", "grad_f needs a batch's row numbers after w."
            gradient = X[rows].T @ (X[rows] @ w - y[rows]) / len(rows)
            self.calls.append((w, rows.tolist(), gradient))
            return gradient.copy()

        counted = Counted(grad_f, budget=4 * self.steps * self.options["epochs"] + 4)
        result = sgd(counted, np.array(w0), self.n, np.random.default_rng(seed), **options)
        self.path = matrix(result, None, len(w0), "the result")
        self._forgive_idle_calls()

    def _forgive_idle_calls(self):
        """A gradient that no step follows, as for a progress message, wastes work. The steps may well be right."""
        points = [*(w for w, _, _ in self.calls), *self.path[-1:]]
        stepped = [call for call, after in zip(self.calls, points[1:], strict=False) if (call[0] != after).any()]
        if len(self.calls) > len(stepped) == self.steps * self.options["epochs"]:
            forgive("It calls grad_f more than once for each batch. Give the gradient a name, and use that again.")
            self.calls = stepped

    def assert_shape(self):
        rows, calls = self.options["epochs"] + 1, self.steps * self.options["epochs"]
        with judged_by(len(self.path) - rows):
            assert len(self.path) == rows, f"The result should have {rows} rows, but has {len(self.path)}."
        with judged_by(len(self.calls) / max(calls, 1)):
            assert len(self.calls) == calls, f"There are {calls} batches, but {len(self.calls)} calls of grad_f."

    def assert_start(self):
        self.assert_shape()
        assert_close(self.calls[0][0], self.w0, "the first w that grad_f was given", why="The run starts at w0.")
        assert_close(self.path[0], self.w0, "the first row", why="The result begins with w0.")

    def assert_epoch(self, epoch):
        """Each step is judged from where the run really was, so that one wrong step is not charged again."""
        self.assert_shape()
        calls = self.calls[epoch * self.steps : (epoch + 1) * self.steps]
        alpha = self.options["rate"] / (1 + self.options["decay"] * epoch)
        starts = np.array([w for w, _, _ in calls])
        ends = np.vstack([starts[1:], self.path[epoch + 1]])
        if epoch:  # a wrong start is charged by its own check
            assert_close(starts[0], self.path[epoch], "the w that grad_f was given", why="That is the current w.")
        why = f"In epoch {epoch}, counting from 0, a step is {alpha:.4g} times minus its batch's gradient."
        for start, end, (_, _, gradient) in zip(starts, ends, calls, strict=True):
            assert_close(end - start, -alpha * gradient, "the move to the next w that grad_f is given", why=why)


def moves_of(optimiser, weights, gradients):
    """How far each step moves the weights that it is given."""
    step, given = optimiser.step, zip(weights, gradients, strict=True)
    return [vector(step(np.array(w), np.array(g)), len(w), "the result") - w for w, g in given]


def assert_moves(moves, expected):
    for count, (move, wanted) in enumerate(zip(moves, expected, strict=True), 1):
        assert_close(move, wanted, "the move", tol=1e-7, why=f"That is the change of w in step {count}.")


def letter_of(choice):
    letter = choice.strip(" .()").lower() if isinstance(choice, str) else ""
    assert letter in ("a", "b", "c", "d"), f'It should be "a", "b", "c" or "d", but is {show(choice)}.'
    return letter
