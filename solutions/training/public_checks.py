"""The public checks: values that can be worked out on paper, and properties that the lesson states."""

import numpy as np
import pytest
from properties import (
    Training,
    assert_each_row_once,
    assert_moves,
    assert_order,
    assert_sizes,
    epoch_of,
    gradient_of,
    letter_of,
    loss_of,
    moves_of,
)

from optkit.checks import Advice, assert_close, number

ADVICE = [
    Advice(
        r"'Adam' object has no attribute",
        "Whatever step reads from self has to be set in __init__ first, under the same name.",
    ),
    Advice(r"Cannot cast ufunc", "That array holds integers, and cannot take fractions. Make a new one: a = a + b."),
]

ROWS = np.array([[1, 2], [1, -1], [1, 0]])
LABELS = np.array([1, 0, 0])
LOG_3 = np.log(3)  # the sigmoid of log 3 is 3/4, and that of -log 3 is 1/4


@pytest.mark.parametrize(
    ("w", "loss", "gradient"),
    [
        ([0, 0], np.log(2), [1 / 6, -1 / 2]),
        ([LOG_3, 0], np.log(4 / 3 * 4 * 4) / 3, [5 / 12, -5 / 12]),
        ([0, LOG_3], np.log(10 / 9 * 4 / 3 * 2) / 3, [13 / 60, -3 / 20]),
    ],
)
def test_loss_values(loss_and_grad, w, loss, gradient):
    """Gives the known loss and gradient on three rows."""
    result = loss_and_grad(np.array(w), ROWS, LABELS)
    assert_close(loss_of(result), loss, "the loss")
    assert_close(gradient_of(result, 2), gradient, "the gradient")


@pytest.mark.parametrize(
    ("w", "loss", "gradient"), [([0, -900], 900 + np.log(2) / 3, [1 / 6, -1]), ([0, 900], np.log(2) / 3, [1 / 6, 0])]
)
def test_large_scores(loss_and_grad, w, loss, gradient):
    """Stays right where the model is very sure, rightly or wrongly."""
    result = loss_and_grad(np.array(w, float), ROWS, LABELS)
    assert_close(loss_of(result), loss, "the loss")
    assert_close(gradient_of(result, 2), gradient, "the gradient")


@pytest.mark.parametrize(("n", "size"), [(6, 2), (7, 3), (3, 5)])
def test_batch_sizes(batches, n, size):
    """Yields full batches and then the rest, with each row once."""
    epoch = epoch_of(batches, n, size, np.random.default_rng(0), strict=True)
    assert_sizes(epoch, n, size)
    assert_each_row_once(epoch, n)


def test_batch_order(batches):
    """Takes its order from rng."""
    assert_order(epoch_of(batches, 8, 4, np.random.default_rng(1)), np.random.default_rng(1).permutation(8))


def test_batch_of_nothing(batches):
    """Raises ValueError for a size of -1."""
    with pytest.raises(ValueError):
        epoch_of(batches, 5, -1, np.random.default_rng(0))


def three_epochs(sgd):
    X, y = np.array([[1.0, 0], [0, 1], [1, 1], [1, -1]]), np.array([1.0, 2, 3, 0])
    return Training(sgd, X, y, [4, -2], seed=0, rate=0.5, decay=1.0, size=2, epochs=3)


@pytest.mark.weight(3)
@pytest.mark.parametrize("epoch", [0, 1, 2])
def test_sgd_steps(sgd, epoch):
    """Steps against each batch's gradient, by 1/2, 1/4 and 1/6 of it in three epochs."""
    sgd.shared(three_epochs).assert_epoch(epoch)


def test_sgd_start(sgd):
    """Begins with w0."""
    sgd.shared(three_epochs).assert_start()


def test_best_rate_is_a_number(best_rate):
    """Is a positive number. Whether it is a good one, final_loss tells you."""
    assert number(best_rate, "best_rate") > 0, "A learning rate is greater than 0."


def test_adam_first_step(Adam):
    """The first step moves each weight by the rate, against its gradient's sign."""
    assert_moves(moves_of(Adam(rate=0.5), [[1.0, 2.0, 3.0]], [[4.0, -250.0, 0.0]]), [[-0.5, 0.5, 0]])


def test_adam_remembers(Adam):
    """With beta1 = 1/2 and beta2 = 3/4, the gradients 7 and then 0 give known moves."""
    moves = moves_of(Adam(rate=1.0, beta1=0.5, beta2=0.75), [[0.0], [-1.0]], [[7.0], [0.0]])
    assert_moves(moves, [[-1], [-(7 / 3) / np.sqrt(21)]])


def test_adam_eps(Adam):
    """eps is added after the square root is taken."""
    assert_moves(moves_of(Adam(rate=1.0, eps=2.0), [[0.0, 0.0]], [[6.0, -2.0]]), [[-0.75, 0.5]])


def test_choice_is_a_letter(why_first_order):
    """Is one of the four letters."""
    letter_of(why_first_order)
