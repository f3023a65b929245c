from optkit.checks import assert_close, number


def test_mean(mean, sample):
    """Finds the mean of samples of several sizes."""
    assert_close(number(mean(sample.x), "the mean"), sample.mean, "the mean")


def test_variance(variance, sample):
    """Finds the variance of samples of several sizes."""
    assert_close(number(variance(sample.x), "the variance"), sample.variance, "the variance")
