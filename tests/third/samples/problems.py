from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Sample:
    x: np.ndarray
    mean: float
    variance: float


def draw(rng, reference):
    vectors = [rng.normal(5, 2, size) for size in (3, 8, 20)]
    return {"sample": [Sample(x, reference.mean(x), reference.variance(x)) for x in vectors]}
