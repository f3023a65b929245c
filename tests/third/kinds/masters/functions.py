# %% [markdown]
# # Every kind of code
# ![A dot](img/dot.svg)

# %%
import numpy as np
from helpers import START

from optkit.student import check

# isort: split

# %%
### BEGIN PUBLIC CHECKS
import pandas as pd
import pytest
from scipy import sparse

### END PUBLIC CHECKS


# %%
class Counter:
    def __init__(self):
        self.count = START

    def add(self, step):
        ### BEGIN SOLUTION
        if step < 0:
            raise ValueError(step)
        self.count += step
        ### END SOLUTION


check("Counter")


### BEGIN PUBLIC CHECKS
def test_counts(Counter):
    counter = Counter()
    counter.add(2)
    counter.add(3)
    assert counter.count == START + 5


### END PUBLIC CHECKS
### BEGIN HIDDEN CHECKS
def test_refuses(Counter):
    with pytest.raises(ValueError):
        Counter().add(-1)


### END HIDDEN CHECKS


# %%
def scaler(factor):
    def scale(x):
        return factor * x  # SOLUTION

    return scale


def draws(rng, n):
    for _ in range(n):
        ### BEGIN SOLUTION
        value = rng.integers(100)
        ### END SOLUTION
        ### BEGIN SOLUTION
        yield {"value": int(value)}
        ### END SOLUTION


def totals(table, matrix):
    ### BEGIN SOLUTION
    return table.sum(), matrix.sum()
    ### END SOLUTION


def halve(x):
    ### BEGIN SOLUTION
    x /= 2
    ### END SOLUTION


def dot(a, b):
    ### BEGIN SOLUTION
    return np.sum(a * b)
    ### END SOLUTION


# %%
### BEGIN HIDDEN CHECKS
def test_scaler(scaler):
    assert scaler(3)(5) == 15


def test_draws(draws):
    same = np.random.default_rng(1)
    assert list(draws(np.random.default_rng(1), 3)) == [{"value": same.integers(100)} for _ in range(3)]


def test_totals(totals):
    columns, entries = totals(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), sparse.eye_array(3))
    assert (columns.to_dict(), entries) == ({"a": 3, "b": 7}, 3)


def test_halve(halve):
    x = np.array([2.0, 6.0])
    halve(x)
    assert x.tolist() == [1, 3]


### END HIDDEN CHECKS
### BEGIN PUBLIC CHECKS
def test_dot(dot):
    assert dot(np.array([1, 2]), np.array([3, 4])) == 11


### END PUBLIC CHECKS
