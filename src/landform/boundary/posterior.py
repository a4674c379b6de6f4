"""A Gaussian process conditioned on numbers, on signs, or on both."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_ndtr

from landform.boundary.kernel import Part, blocks
from landform.runs import Flags, Floats, Indices

_DAMPING, _AGREED = 0.7, 0.1
_JITTER = 1e-12


class Sites(NamedTuple):
    """Each run as a Gaussian observation of the field, with the kernel's noise on top."""

    x: Floats
    means: Floats
    variances: Floats


class Posterior(NamedTuple):
    mean: Part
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

    def left_out(self, sites: Sites) -> tuple[Floats, Floats]:
        """The mean and variance at each site, as the other sites alone predict them."""
        return _cavities(self.root, self.mean.coefficients, sites)


def inverse_root(covariance: Floats, variances: Floats | float) -> Floats:
    """L⁻¹, where L Lᵀ is the covariance with the variances on its diagonal."""
    diagonal, jitter = covariance.diagonal(), _JITTER
    while True:
        matrix = covariance.copy()
        np.fill_diagonal(matrix, diagonal * (1 + jitter) + variances)
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if not failed or jitter > 1:
            return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
        jitter *= 100


def _cavities(root: Floats, coefficients: Floats, sites: Sites) -> tuple[Floats, Floats]:
    total = 1 / np.einsum("ij,ij->j", root, root)
    return sites.means - coefficients * total, np.maximum(total - sites.variances, 1e-9 * total)


class Signs(NamedTuple):
    """Answers that tell only the side: −1 where it fails, and the chance that each is wrong."""

    sides: Floats
    flips: Floats

    def part(self, rows: Indices | Flags) -> "Signs":
        return Signs(self.sides[rows], self.flips[rows])

    def log_chances(self, means: Floats, variances: Floats) -> Floats:
        """Of each answer, under a belief about the field: log(ε + (1 − 2ε) Φ(z))."""
        agrees = log_ndtr(np.maximum(self.sides * means / np.sqrt(variances), -30))
        return np.asarray(np.log(self.flips + (1 - 2 * self.flips) * np.exp(agrees)))

    def as_gaussians(self, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The observations that move the beliefs as far as the answers do (Minka 2001, 5.1).

        The limits keep every variance positive and finite.
        """
        spreads = np.sqrt(variances)
        z = np.maximum(self.sides * means / spreads, -30)
        pull = np.exp(-z * z / 2 - self.log_chances(means, variances)) / np.sqrt(2 * np.pi)
        pull = np.maximum(pull * (1 - 2 * self.flips), 1e-7)
        shrink = np.minimum(pull * np.maximum(pull + z, np.minimum(0.5, 0.9 / pull)), 0.99)
        return means + self.sides * spreads * pull / shrink, variances * (1 / shrink - 1)


class Agreement(NamedTuple):
    """Sites after expectation propagation, and what the marginal likelihood needs of them."""

    sites: Sites
    cost: float  # The negative log likelihood of the signs.
    root: Floats
    coefficients: Floats


def propagate(covariance: Floats, sites: Sites, signs: Signs, sweeps: int) -> Agreement:
    """Expectation propagation (Rasmussen and Williams 2006, 3.6), on all sites at once.

    The signs are those of the first sites; any others are numbers, and stay as they are.
    """
    count = len(signs.sides)
    for left in range(sweeps, -1, -1):
        root = inverse_root(covariance, sites.variances)
        coefficients = root.T @ (root @ sites.means)
        means, variances = (each[:count] for each in _cavities(root, coefficients, sites))
        new_means, new_variances = signs.as_gaussians(means, variances)
        old, new = 1 / sites.variances[:count], 1 / new_variances
        shift = new * (new_means - means) - old * (sites.means[:count] - means)
        change = np.maximum(np.abs(new - old), np.abs(shift) / np.sqrt(variances))
        if not left or (change / (1 / variances + old)).max(initial=0) < _AGREED:
            break
        old, new = (1 - _DAMPING) * old, _DAMPING * new
        blend = (old * sites.means[:count] + new * new_means) / (old + new)
        sites = Sites(
            sites.x,
            np.concatenate([blend, sites.means[count:]]),
            np.concatenate([1 / (old + new), sites.variances[count:]]),
        )
    total = variances + sites.variances[:count]
    own = np.log(total) + (sites.means[:count] - means) ** 2 / total
    cost = (sites.means @ coefficients - own.sum()) / 2 - np.log(root.diagonal()).sum()
    return Agreement(sites, cost - signs.log_chances(means, variances).sum(), root, coefficients)
