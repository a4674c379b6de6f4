"""Learning the ellipsoid, and the weights of the kernel's terms, from the marginal likelihood."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from landform.boundary.kernel import Kernel, Pairs
from landform.runs import Floats

Misfit = Callable[[Floats], tuple[float, Floats, Floats]]
"""From the runs' covariance to their negative log likelihood, with the matrix R and the vector a
that give its gradient, (RᵀR − aaᵀ) / 2."""

# The prior on the metric. Pairs of inputs outnumber what runs can tell, so their cost grows with d.
_STRETCH_COST, _KNEE = 0.9, 0.07
_TURN_COST, _TURN_COST_AN_INPUT = 2.5, 0.5
_SIZE_SPREAD = 1.0


class Prior(NamedTuple):
    """What is expected before any run: the log weights with their spreads, and a metric."""

    log_weights: Floats
    spreads: Floats
    metric: Floats

    @staticmethod
    def of(terms: Mapping[str, tuple[float, float]], shape: Floats, length: float) -> "Prior":
        """`terms` has each log weight and its spread; `length` is a share of the diagonal."""
        log_weights, spreads = np.array(list(terms.values())).T
        return Prior(log_weights, spreads, shape / (length * np.sqrt(len(shape))))

    def kernel(self) -> Kernel:
        return Kernel(np.full(len(self.metric), 0.5), self.metric, np.exp(self.log_weights))


def improve(
    kernel: Kernel,
    prior: Prior,
    x: Floats,
    misfit: Misfit,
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
        """Six log weights, then the size and Δ, which are scaled down since they act faster."""
        turn = move[7:].reshape(d, d) / 4
        return np.exp(move[6] / 4) * (np.eye(d) + turn), start + move[:6]

    def cost(move: Floats) -> tuple[float, Floats]:
        change, logs = unpack(move)
        weights, moved = np.exp(logs), z @ change
        pairs = Pairs(moved, moved)
        value, root, pull = misfit(pairs.covariance(weights) + weights[-1] * np.eye(len(z)))
        factors = root.T @ root
        factors -= np.outer(pull, pull)
        shape_cost, shape_slopes = _metric_cost(relative @ change)
        odd = (logs - prior.log_weights) / prior.spreads
        by_change = z.T @ pairs.slopes(weights, factors) + relative.T @ shape_slopes
        slopes: list[Floats] = [
            weights * pairs.weight_slopes(factors) / 2 + odd / prior.spreads,
            np.array([np.vdot(by_change, change) / 4]),
            np.exp(move[6] / 4) * by_change.ravel() / 4,
        ]
        value += shape_cost + float(odd @ odd) / 2
        return value, np.concatenate(slopes)

    limits = np.r_[np.full(6, 2 * reach), 2 * reach, np.full(d * d, min(2 * reach, 3))]
    low, high = -limits, limits.copy()
    low[:6] = np.maximum(low[:6], np.minimum(-22 - start, 0))
    found = minimize(
        cost,
        np.zeros(len(limits)),
        jac=True,
        method="L-BFGS-B",
        bounds=np.c_[low, high],
        options={"maxfun": steps, "maxiter": steps, "maxls": 6, "ftol": 1e-5},
    )
    change, logs = unpack(found.x)
    return Kernel(kernel.centre, kernel.metric @ change, np.exp(logs)), float(found.fun)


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
        np.eye(d, dtype=bool), _STRETCH_COST, (_TURN_COST + _TURN_COST_AN_INPUT * d) / 2
    )
    smooth = np.hypot(shape, _KNEE)
    slopes = costs * shape / smooth
    slopes += np.eye(d) * (size / _SIZE_SPREAD**2 - slopes.trace()) / d
    gaps = logs[:, None] - logs + 1e-9
    divided = gaps / np.sinh(gaps) / np.exp(logs[:, None] + logs)
    gradient = turn @ (turn.T @ slopes @ turn * divided) @ turn.T @ metric
    return float(np.vdot(costs, smooth - _KNEE) + (size / _SIZE_SPREAD) ** 2 / 2), gradient
