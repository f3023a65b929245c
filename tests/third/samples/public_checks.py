import numpy as np

from optkit.checks import assert_close, number


def test_known_mean(mean):
    """Finds the mean of 1, 2 and 6."""
    assert_close(number(mean(np.array([1, 2, 6])), "the mean"), 3, "the mean")


def test_known_variance(variance):
    """Finds the variance of 1, 2 and 6."""
    assert_close(number(variance(np.array([1, 2, 6])), "the variance"), 7, "the variance")
