"""A fitted Gaussian process, with what its next fit starts from."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.surrogate.expectation_propagation import Signs, expectation_propagation
from landform.surrogate.kernel import Kernel, KernelExpansion
from landform.surrogate.margin_warps import MarginWarp
from landform.surrogate.posterior import Posterior, Sites

CERTAIN_Z = 3.2  # Tuned.
"""A sign that other runs predict by this many standard deviations adds nothing to a model."""


class GaussianProcess(NamedTuple):
    """The sites stand for the runs in `rows`."""

    posterior: Posterior
    sites: Sites
    rows: Indices
    warp: MarginWarp | None = None  # From a margin to its site's value.

    @property
    def kernel(self) -> Kernel:
        return self.posterior.mean.kernel

    def held_out(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each run's answer, from the other runs."""
        means, variances = np.empty(len(x)), np.empty(len(x))
        others = np.setdiff1d(np.arange(len(x)), self.rows, assume_unique=True)
        means[others], variances[others] = self.posterior.at(x[others])
        variances[others] += self.kernel.noise
        means[self.rows], variances[self.rows] = self.posterior.leave_one_out(self.sites)
        return means, variances

    def z_scores(self, x: Floats) -> Floats:
        """By how many standard deviations the other runs predict that each run passes."""
        means, variances = self.held_out(x)
        return np.asarray(means / np.sqrt(variances))

    def z_scores_at(self, x: Floats) -> Floats:
        """For new runs. What a model takes for noise may be detail that it has missed."""
        means, variances = self.posterior.at(x)
        return np.asarray(means / np.sqrt(variances + self.kernel.noise))


def conditioned(kernel: Kernel, sites: Sites, rows: Indices, signs: Signs) -> GaussianProcess:
    """The model once the first sites, which have only these signs, agree with each other."""
    sites, _, root, coefficients = expectation_propagation(kernel.among(sites.x), sites, signs, 10)
    return GaussianProcess(
        Posterior(KernelExpansion(kernel, sites.x, coefficients), root), sites, rows
    )
