"""Answers that tell only a sign, approximated by Gaussian observations."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from landform.arrays import Flags, Floats, Indices
from landform.surrogate.posterior import Sites, cavities, inverse_cholesky

_DAMPING = 0.7  # Tuned.
_TOLERANCE = 0.1  # Tuned.


class Signs(NamedTuple):
    """Answers that tell only the side: −1 where it fails, and the chance that each is wrong."""

    sides: Floats
    flips: Floats

    @staticmethod
    def none() -> "Signs":
        return Signs(np.empty(0), np.empty(0))

    def subset(self, rows: Indices | Flags) -> "Signs":
        return Signs(self.sides[rows], self.flips[rows])

    def log_chances(self, means: Floats, variances: Floats) -> Floats:
        """Of each answer, under a Gaussian for the field: log(ε + (1 − 2ε) Φ(z))."""
        agrees = log_ndtr(np.maximum(self.sides * means / np.sqrt(variances), -30))
        return np.asarray(np.log(self.flips + (1 - 2 * self.flips) * np.exp(agrees)))

    def as_gaussians(self, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The observations that move the posterior as far as the answers do (Minka 2001, 5.1).

        The limits keep every variance positive and finite.
        """
        spreads = np.sqrt(variances)
        z = np.maximum(self.sides * means / spreads, -30)
        pull = np.exp(-z * z / 2 - self.log_chances(means, variances)) / np.sqrt(2 * np.pi)
        pull = np.maximum(pull * (1 - 2 * self.flips), 1e-7)
        shrink = np.minimum(pull * np.maximum(pull + z, np.minimum(0.5, 0.9 / pull)), 0.99)
        return means + self.sides * spreads * pull / shrink, variances * (1 / shrink - 1)


class Approximation(NamedTuple):
    """Sites after expectation propagation, and what the marginal likelihood needs of them."""

    sites: Sites
    cost: float  # The negative log likelihood of the signs.
    root: Floats
    coefficients: Floats


def expectation_propagation(
    covariance: Floats, sites: Sites, signs: Signs, sweeps: int
) -> Approximation:
    """Expectation propagation (Rasmussen and Williams 2006, 3.6), on all sites at once.

    The signs are those of the first sites; any others are numbers, and stay as they are.
    """
    count = len(signs.sides)
    for left in range(sweeps, -1, -1):
        root = inverse_cholesky(covariance, sites.variances)
        coefficients = root.T @ (root @ sites.means)
        means, variances = (each[:count] for each in cavities(root, coefficients, sites))
        new_means, new_variances = signs.as_gaussians(means, variances)
        old, new = 1 / sites.variances[:count], 1 / new_variances
        shift = new * (new_means - means) - old * (sites.means[:count] - means)
        change = np.maximum(np.abs(new - old), np.abs(shift) / np.sqrt(variances))
        if not left or (change / (1 / variances + old)).max(initial=0) < _TOLERANCE:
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
    return Approximation(
        sites, cost - signs.log_chances(means, variances).sum(), root, coefficients
    )
