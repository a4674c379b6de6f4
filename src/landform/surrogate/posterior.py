"""A Gaussian process conditioned on Gaussian observations."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from landform.arrays import Floats
from landform.surrogate.kernel import KernelExpansion, blocks

_JITTER = 1e-12  # Tuned.


class Sites(NamedTuple):
    """Each run as a Gaussian observation of the field, with the kernel's noise on top."""

    x: Floats
    means: Floats
    variances: Floats


class Posterior(NamedTuple):
    mean: KernelExpansion
    root: Floats  # The inverse of the Cholesky factor of the sites' covariance.

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of the noiseless field."""
        kernel, knots, coefficients = self.mean
        means, prior = np.empty(len(x)), kernel.variance(x)
        variances = prior.copy()
        for rows in blocks(len(x), len(knots) // 4):
            covariance = kernel.between(x[rows], knots)
            means[rows] = covariance @ coefficients
            variances[rows] -= np.square(covariance @ self.root.T).sum(axis=1)
        return means, np.maximum(variances, _JITTER * prior)

    def covariance(self, x: Floats) -> Floats:
        kernel, knots, _ = self.mean
        explained = kernel.between(x, knots) @ self.root.T
        return kernel.between(x, x) - explained @ explained.T

    def leave_one_out(self, sites: Sites) -> tuple[Floats, Floats]:
        """The mean and variance at each site, as the other sites alone predict them."""
        return cavities(self.root, self.mean.coefficients, sites)


def inverse_cholesky(covariance: Floats, variances: Floats | float) -> Floats:
    """L⁻¹, where L Lᵀ is the covariance with the variances on its diagonal."""
    diagonal, jitter = covariance.diagonal(), _JITTER
    while True:
        matrix = covariance.copy()
        np.fill_diagonal(matrix, diagonal * (1 + jitter) + variances)
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if not failed or jitter > 1:
            return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
        jitter *= 100


def cavities(root: Floats, coefficients: Floats, sites: Sites) -> tuple[Floats, Floats]:
    """Each site's mean and variance, given the others (Rasmussen and Williams 2006, 5.12)."""
    total = 1 / np.einsum("ij,ij->j", root, root)
    return sites.means - coefficients * total, np.maximum(total - sites.variances, 1e-9 * total)
