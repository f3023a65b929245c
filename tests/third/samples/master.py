# %% [markdown]
# # Describing a sample

# %%
import numpy as np

from optkit.student import check, check_saved_file

# %% [markdown]
# ## Exercise `mean` ({{ points.mean }} points)
# Return the mean of the vector `x`, and leave `x` unchanged.


# %%
def mean(x):
    """The mean of x."""
    ### BEGIN SOLUTION
    return np.sum(x) / len(x)
    ### END SOLUTION


# %%
check("mean")

# %% [markdown]
# ## Exercise `variance` ({{ points.variance }} points)
# Return the sample variance of `x`, which divides by $n - 1$.


# %%
def variance(x):
    """The sample variance of x."""
    ### BEGIN SOLUTION
    return np.sum((x - mean(x)) ** 2) / (len(x) - 1)
    ### END SOLUTION


# %%
check("variance")

# %%
check_saved_file()
