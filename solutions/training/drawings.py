"""Pictures for the feedback page."""

import numpy as np
from tuning import TARGET, final_loss

from optkit.checks import Picture, layer

EXPONENTS = np.linspace(-2.5, 0, 11)


def loss_by_rate(rate):
    """Where the student's rate lies on the curve. One beyond the frame is drawn at its edge."""
    curve = [(exponent, final_loss(10**exponent)) for exponent in EXPONENTS]
    yours = np.clip(np.log10(max(rate, 1e-9)), -2.5, 0), min(final_loss(rate), 0.65)
    layers = [
        layer("lines", "given", "final_loss", curve),
        layer("lines", "expected", "the target", [(-2.5, TARGET), (0, TARGET)]),
        layer("dots", "yours", "your rate", [yours]),
    ]
    return [Picture("The final loss for each rate", layers, (-2.6, 0.1, 0.32, 0.67), "log₁₀ of the rate", "loss")]
