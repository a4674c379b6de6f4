"""A fitted model, with what its next fit starts from."""

from typing import NamedTuple

import numpy as np

from landform.boundary.kernel import Kernel, Part
from landform.boundary.posterior import Posterior, Signs, Sites, propagate
from landform.runs import Floats, Indices

SETTLED = 3.2
"""A sign that other runs predict by this many standard deviations adds nothing to a model."""


class Model(NamedTuple):
    """The sites stand for the runs in `rows`."""

    posterior: Posterior
    sites: Sites
    rows: Indices

    @property
    def kernel(self) -> Kernel:
        return self.posterior.mean.kernel

    def beliefs(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each run's answer, from the other runs."""
        means, variances = np.empty(len(x)), np.empty(len(x))
        others = np.setdiff1d(np.arange(len(x)), self.rows, assume_unique=True)
        means[others], variances[others] = self.posterior.at(x[others])
        variances[others] += self.kernel.noise
        means[self.rows], variances[self.rows] = self.posterior.left_out(self.sites)
        return means, variances

    def clearances(self, x: Floats) -> Floats:
        """By how many standard deviations the other runs predict that each run passes."""
        means, variances = self.beliefs(x)
        return np.asarray(means / np.sqrt(variances))


def settled(kernel: Kernel, sites: Sites, rows: Indices, signs: Signs) -> Model:
    """The model once the first sites, which have only these signs, agree with each other."""
    sites, _, root, coefficients = propagate(kernel.among(sites.x), sites, signs, 10)
    return Model(Posterior(Part(kernel, sites.x, coefficients), root), sites, rows)
