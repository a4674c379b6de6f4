"""Correlations between inputs, by Nataf's model (Liu and Der Kiureghian 1986).

Each input is a function of a standard normal variable, and those are jointly normal.
"""

from collections.abc import Callable, Mapping

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError

_NODES = 64  # Of the Gauss-Hermite rule.
_STRONGEST = 0.9999  # Tuned.
Marginal = Callable[[Floats], Floats]


def normal_factor(
    wanted: Mapping[tuple[int, int], float], marginal: Callable[[int], Marginal], labels: list[str]
) -> Floats:
    """Cholesky's factor of the normal variables' correlations that give the inputs those wanted."""
    from scipy.optimize import brentq

    matrix = np.eye(len(labels))
    for (one, other), pearson in wanted.items():
        arguments = marginal(one), marginal(other)
        least, most = (_correlation(end, *arguments) for end in (-_STRONGEST, _STRONGEST))
        if not least <= pearson <= most:
            raise InputError(
                f"the correlation of {labels[one]} and {labels[other]} can only lie between "
                f"{least:.4g} and {most:.4g}, given their distributions: got {pearson}"
            )
        matrix[one, other] = matrix[other, one] = brentq(
            lambda rho, goal, *pair: _correlation(rho, *pair) - goal,
            -_STRONGEST,
            _STRONGEST,
            (pearson, *arguments),
        )
    try:
        return np.asarray(np.linalg.cholesky(matrix), np.float64)
    except np.linalg.LinAlgError:
        raise InputError("the correlations contradict each other; weaken some of them") from None


def _correlation(rho: float, first: Marginal, second: Marginal) -> float:
    from scipy.special import ndtr

    z, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    weights = np.outer(weights, weights) / weights.sum() ** 2
    one = np.broadcast_to(first(ndtr(z))[:, None], weights.shape)
    other = second(ndtr(rho * z[:, None] + np.sqrt(1 - rho**2) * z))
    covariance = np.cov(one.ravel(), other.ravel(), aweights=weights.ravel())
    return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))
