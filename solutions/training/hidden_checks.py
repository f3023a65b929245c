"""The hidden checks, on this term's instances."""

from itertools import islice

import numpy as np
import pytest
from drawings import loss_by_rate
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
from tuning import TARGET, final_loss

from optkit.checks import Portable, assert_close, illustrated, judged_by, matrix, number, show

weight, cap = pytest.mark.weight, pytest.mark.cap


@weight(2)
def test_loss(loss_and_grad, model):
    """The loss is right on data of any shape."""
    assert_close(loss_of(loss_and_grad.once(model.w, model.X, model.y)), model.loss, "the loss")


@weight(3)
def test_gradient(loss_and_grad, model):
    """The gradient is right on data of any shape."""
    result = loss_and_grad.once(model.w, model.X, model.y)
    assert_close(gradient_of(result, len(model.w)), model.gradient, "the gradient")


@weight(2)
def test_stable_loss(loss_and_grad, sure_model):
    """The loss is right for scores up to ±10,000."""
    assert_close(loss_of(loss_and_grad.once(sure_model.w, sure_model.X, sure_model.y)), sure_model.loss, "the loss")


def test_stable_gradient(loss_and_grad, sure_model):
    """The gradient is right for scores up to ±10,000."""
    result = loss_and_grad.once(sure_model.w, sure_model.X, sure_model.y)
    assert_close(gradient_of(result, len(sure_model.w)), sure_model.gradient, "the gradient")


@weight(0.25)
def test_many_rows(loss_and_grad):
    """The loss stays finite on thousands of rows."""
    loss_of(loss_and_grad(np.zeros(2), np.ones((2000, 2)), np.arange(2000) % 2))


def first_epoch(batches, epoch):
    return epoch_of(batches, epoch.n, epoch.size, np.random.default_rng(epoch.seed))


@weight(2)
def test_sizes(batches, epoch):
    """The batches are full, but for a smaller last one."""
    assert_sizes(batches.shared(first_epoch, epoch), epoch.n, epoch.size)


@weight(2)
def test_each_row_once(batches, epoch):
    """Each row comes exactly once in an epoch."""
    assert_each_row_once(batches.shared(first_epoch, epoch), epoch.n)


@weight(3)
def test_order(batches, epoch):
    """The order is that of rng.permutation, and a second epoch goes on with the same generator."""
    theirs, ours = np.random.default_rng(epoch.seed), np.random.default_rng(epoch.seed)
    for _ in range(2):
        assert_order(epoch_of(batches, epoch.n, epoch.size, theirs), ours.permutation(epoch.n))


@weight(0.25)
def test_large_row_numbers(batches):
    """The row numbers are valid in a large data set too."""
    rows = np.ravel(next(iter(batches(40_000, 200, np.random.default_rng(0))), []))
    assert rows.size and rows.min() >= 0, f"The first batch should hold row numbers from 0 up, but is {show(rows)}."


def rows_in_turn(*epochs):
    """The rows of the first epoch, sorted, when each in turn is asked for a batch."""
    rows = []
    for batch, *_ in islice(zip(*epochs, strict=False), 3):
        rows += np.ravel(batch).tolist()
    return sorted(rows)


@weight(0.25)
def test_two_epochs_at_once(batches):
    """Two epochs that are under way at once do not disturb each other."""
    alone, one, other = (batches(9, 3, np.random.default_rng(seed)) for seed in (0, 0, 1))
    expected, rows = rows_in_turn(alone), rows_in_turn(one, other)
    assert rows == expected, f"Taken in turn with another, an epoch has the rows {rows}. By itself it has {expected}."


@pytest.mark.parametrize("size", [0, -3])
def test_size_below_one(batches, size):
    """A size below 1 raises ValueError."""
    with pytest.raises(ValueError):
        epoch_of(batches, 6, size, np.random.default_rng(0))


def trained(sgd, run):
    return Training(sgd, run.X, run.y, run.w0, run.seed, **run.options)


@weight(2)
def test_start(sgd, run):
    """The run and its result begin with w0."""
    sgd.shared(trained, run).assert_start()


@cap(40)
@weight(3)
def test_first_epoch(sgd, run):
    """In the first epoch, each step is the rate times minus its batch's gradient."""
    sgd.shared(trained, run).assert_epoch(0)


@weight(6)
def test_later_epochs(sgd, run):
    """The step size decays from epoch to epoch."""
    training = sgd.shared(trained, run)
    for epoch in range(1, training.options["epochs"]):
        training.assert_epoch(epoch)


@cap(40)
def test_uses_the_batches(sgd, run):
    """The gradients are taken on the batches that rng gives."""
    training = sgd.shared(trained, run)
    training.assert_shape()
    first = [rows for _, rows, _ in training.calls[: training.steps]]
    assert_order(first, np.random.default_rng(run.seed).permutation(training.n))
    assert_sizes(first, training.n, training.options["size"])


def test_shuffles_every_epoch(sgd, run):
    """Each epoch has a shuffle of its own."""
    training, rng = sgd.shared(trained, run), np.random.default_rng(run.seed)
    training.assert_shape()
    for epoch in range(training.options["epochs"]):
        calls = training.calls[epoch * training.steps : (epoch + 1) * training.steps]
        assert_order([rows for _, rows, _ in calls], rng.permutation(training.n))


@weight(0.5)
@pytest.mark.parametrize("scale", [0.0, 1e9])
def test_any_gradient(sgd, scale):
    """A zero gradient is no reason to stop, and a huge gradient and a tiny rate are used as they are."""
    y = np.array([scale, -scale])
    Training(sgd, np.eye(2), y, np.zeros(2), seed=0, rate=1e-9, size=1, epochs=2).assert_epoch(0)


READ_ONLY = Portable(lambda w, rows: np.broadcast_to(np.positive(w), np.shape(w)))  # a reply would be a copy


@weight(0.25)
def test_leaves_gradients_alone(sgd):
    """Leaves the arrays that grad_f returns unchanged."""
    path = matrix(sgd(READ_ONLY.within(20), np.ones(2), 4, np.random.default_rng(0), epochs=2), None, 2, "the result")
    assert (path != 1).any(), "The weights never move."


def test_best_rate(best_rate):
    """Its final_loss is at most 0.36."""
    rate = number(best_rate, "best_rate")
    loss = final_loss(rate)
    with illustrated(loss_by_rate, rate), judged_by(10.0 * (rate > 0.1)):
        side = "large" if rate > 0.1 else "small"
        assert loss <= TARGET, f"Its final_loss is {loss:.4f}, which is above {TARGET}. The rate is too {side}."


def all_moves(Adam, history):
    return moves_of(Adam(**history.options), history.weights, history.gradients)


def test_first_step(Adam, history):
    """The first step is right."""
    moves = moves_of(Adam(**history.options), history.weights[:1], history.gradients[:1])
    assert_moves(moves, history.moves[:1])


@weight(5)
def test_later_steps(Adam, history):
    """Later steps are right, from whatever weights they are given."""
    assert_moves(Adam.shared(all_moves, history), history.moves)


def test_eps(Adam, faint_history):
    """The steps are right where eps matters, as it does for a zero gradient."""
    assert_moves(all_moves(Adam, faint_history), faint_history.moves)


def test_separate_memories(Adam, history):
    """Two objects that are used in turn do not disturb each other."""
    alone = Adam.shared(all_moves, history)
    one, other = Adam(**history.options), Adam(**history.options)
    for w, g, expected in zip(history.weights, history.gradients, alone, strict=True):
        moves_of(other, [w], [g + 1])
        assert_close(moves_of(one, [w], [g])[0], expected, "the move", why="That is the move of an object used alone.")


def test_choice(why_first_order):
    """Is the best of the four answers."""
    letter = letter_of(why_first_order)
    with judged_by(10.0 ** "abcd".index(letter)):
        assert letter == "c", f"Answer {letter} is not the reason."
