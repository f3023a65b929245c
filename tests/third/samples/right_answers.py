import numpy as np


def mean__by_numpy(x):
    return np.mean(x)


def variance__by_numpy(x):
    return [np.var(x, ddof=1)]
