"""Learning the ellipsoid, and the weights of the kernel's terms, from the marginal likelihood."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from landform.runs import Floats
from landform.surrogate.kernel import Kernel, PairTerms, Weights

NegLogLikelihood = Callable[[Floats], tuple[float, Floats, Floats]]
"""From the runs' covariance to their negative log likelihood, with the matrix R and the vector a
that give its gradient, (RᵀR − aaᵀ) / 2."""

# The prior on the metric. Pairs of inputs outnumber what runs can tell, so their cost grows with d.
_STRETCH_COST = 0.9  # Tuned.
_TURN_COST = 2.5  # Tuned.
_TURN_COST_PER_INPUT = 0.5  # Tuned.
_KNEE = 0.07  # Tuned. Below it those costs are quadratic, so that they have a gradient at 0.
_SIZE_SPREAD = 1.0  # Tuned.
_LEAST_LOG_WEIGHT = -22  # Tuned.
_TERMS = len(Weights._fields)


class Prior(NamedTuple):
    """What is expected before any run: the log weights with their spreads, and a metric."""

    log_weights: Weights
    spreads: Weights
    metric: Floats

    @staticmethod
    def of(log_weights: Weights, spreads: Weights, shape: Floats, length: float) -> "Prior":
        """`length` is a share of the diagonal."""
        return Prior(log_weights, spreads, shape / (length * np.sqrt(len(shape))))

    def kernel(self) -> Kernel:
        return Kernel(np.full(len(self.metric), 0.5), self.metric, _exp(np.array(self.log_weights)))


def fit_hyperparameters(
    kernel: Kernel,
    prior: Prior,
    x: Floats,
    neg_log_likelihood: NegLogLikelihood,
    *,
    steps: int,
    reach: float,
) -> tuple[Kernel, float]:
    """A few steps towards the most probable kernel, and its cost. No log moves beyond `reach`.

    The metric moves as W (I + Δ), so a thin ellipsoid turns as readily as a round one.
    """
    d, start = len(kernel.centre), np.log(kernel.weights)
    z, relative = kernel.whiten(x), np.linalg.solve(prior.metric, kernel.metric)

    def unpack(move: Floats) -> tuple[Floats, Floats]:
        """The log weights, then the size and Δ, which are scaled down since they act faster."""
        turn = move[_TERMS + 1 :].reshape(d, d) / 4
        return np.exp(move[_TERMS] / 4) * (np.eye(d) + turn), start + move[:_TERMS]

    def cost(move: Floats) -> tuple[float, Floats]:
        change, logs = unpack(move)
        weights, moved = _exp(logs), z @ change
        pairs = PairTerms(moved, moved)
        value, root, pull = neg_log_likelihood(
            pairs.covariance(weights) + weights.noise * np.eye(len(z))
        )
        factors = root.T @ root
        factors -= np.outer(pull, pull)
        shape_cost, shape_slopes = _metric_cost(relative @ change)
        odd = (logs - prior.log_weights) / prior.spreads
        by_change = z.T @ pairs.slopes(weights, factors) + relative.T @ shape_slopes
        slopes: list[Floats] = [
            np.multiply(weights, pairs.weight_slopes(factors)) / 2 + odd / prior.spreads,
            np.array([np.vdot(by_change, change) / 4]),
            np.exp(move[_TERMS] / 4) * by_change.ravel() / 4,
        ]
        value += shape_cost + float(odd @ odd) / 2
        return value, np.concatenate(slopes)

    limits = np.r_[np.full(_TERMS, 2 * reach), 2 * reach, np.full(d * d, min(2 * reach, 3))]
    low, high = -limits, limits.copy()
    low[:_TERMS] = np.maximum(low[:_TERMS], np.minimum(_LEAST_LOG_WEIGHT - start, 0))
    found = minimize(
        cost,
        np.zeros(len(limits)),
        jac=True,
        method="L-BFGS-B",
        bounds=np.c_[low, high],
        options={"maxfun": steps, "maxiter": steps, "maxls": 6, "ftol": 1e-5},
    )
    change, logs = unpack(found.x)
    return Kernel(kernel.centre, kernel.metric @ change, _exp(logs)), float(found.fun)


def _exp(logs: Floats) -> Weights:
    return Weights(*np.exp(logs).tolist())


def _metric_cost(metric: Floats) -> tuple[float, Floats]:
    """The negative log prior of a metric, and its gradient, in terms of L = log(W Wᵀ) / 2.

    Stretching an input and coupling two cost in proportion to their size, so that most stay near
    zero while a few can be large. The gradient of the logarithm is Daleckii and Krein's.
    """
    turn, lengths, _ = np.linalg.svd(metric)
    logs = np.log(np.maximum(lengths, 1e-12))
    d, size = len(logs), logs.mean()
    shape = (turn * (logs - size)) @ turn.T
    costs = np.where(
        np.eye(d, dtype=bool), _STRETCH_COST, (_TURN_COST + _TURN_COST_PER_INPUT * d) / 2
    )
    smooth = np.hypot(shape, _KNEE)
    slopes = costs * shape / smooth
    slopes += np.eye(d) * (size / _SIZE_SPREAD**2 - slopes.trace()) / d
    gaps = logs[:, None] - logs + 1e-9
    divided = gaps / np.sinh(gaps) / np.exp(logs[:, None] + logs)
    gradient = turn @ (turn.T @ slopes @ turn * divided) @ turn.T @ metric
    return float(np.vdot(costs, smooth - _KNEE) + (size / _SIZE_SPREAD) ** 2 / 2), gradient
