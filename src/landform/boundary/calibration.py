"""How far to trust a model: its stated uncertainty, scaled by its errors on held-out runs.

Errors over the stated spread are taken as a mixture of Gaussians of several sizes, so a model that
is mostly right and now and then far off gets a long tail.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from landform.arrays import Floats

_EM_STEPS = 30  # Tuned.


class Predictions(NamedTuple):
    """`errors` of numbers, over the stated spread. Of runs that only have a side: the z-score of
    that side, and the chance that the answer itself is wrong."""

    errors: Floats
    agreements: Floats
    flips: Floats


class ErrorLaw(NamedTuple):
    scales: Floats
    weights: Floats

    def failing(self, z: Floats) -> Floats:
        """The chance that a point fails, where the model's mean is z spreads above 0."""
        used = self.weights > 1e-5 * self.weights.sum()
        chances = ndtr(-z[:, None] / self.scales[used])
        return np.asarray(chances @ self.weights[used] / self.weights[used].sum()).clip(0, 1)

    def given(self, seen: Predictions) -> "ErrorLaw":
        """The likeliest weights, with its own as so many earlier runs (Dempster et al. 1977)."""
        flips, scales = seen.flips[:, None], self.scales
        squares = np.square(np.minimum(np.abs(seen.errors[:, None]), 3 * scales[-1]) / scales)
        of_sides = flips + (1 - 2 * flips) * ndtr(seen.agreements[:, None] / scales)
        likelihoods = np.r_[np.exp(-squares / 2) / scales, of_sides] + 1e-300
        weights = self.weights + 1e-3
        for _ in range(_EM_STEPS):
            shares = likelihoods * weights
            weights = (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0) + self.weights
        return ErrorLaw(scales, weights)


STATED = ErrorLaw(
    np.geomspace(1, 128, 8), np.array([2, 0.7, 0.2, 0.06, 0.02, 6e-3, 2e-3, 1e-3])
)  # Tuned.
"""Before any run has been predicted: mostly as the model says, and never better."""
WITHOUT_TAIL = ErrorLaw(np.array([1.0, 1.4]), np.array([8.0, 2.0]))  # Tuned.
"""For labels: those near the boundary cannot show how far off a model is elsewhere."""
