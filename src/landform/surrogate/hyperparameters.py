"""Learning the ellipsoid, and the weights of the kernel's terms, from the marginal likelihood."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from landform.arrays import Floats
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
_LOG_EFFECT = -10.0  # Tuned. The prior on the log weight of each main effect.
_EFFECT_SPREAD = 6.0  # Tuned.
_POWER_SPREAD = 0.7  # Tuned. That on the power of each input, about 1.
_POWERS = (-2.0, 4.0)  # Tuned.
_DAMPING = 4  # Tuned. The metric and the powers act faster than the weights, so they move less.


class Prior(NamedTuple):
    """What is expected before any run: the log weights with their spreads, and a metric.

    A term whose spread is 0 is left out. `strength` scales the cost of leaving the metric, and a
    `diagonal` one only stretches the inputs.
    """

    log_weights: Weights
    spreads: Weights
    metric: Floats
    strength: float = 1.0
    diagonal: bool = False

    @staticmethod
    def of(log_weights: Weights, spreads: Weights, shape: Floats, length: float) -> "Prior":
        """`length` is a share of the diagonal."""
        return Prior(log_weights, spreads, shape / (length * np.sqrt(len(shape))))

    def kernel(self) -> Kernel:
        weights = np.where(self.spreads, np.exp(self.log_weights), 0)
        return Kernel(np.full(len(self.metric), 0.5), self.metric, Weights(*weights.tolist()))


def fit_hyperparameters(
    kernel: Kernel,
    prior: Prior,
    x: Floats,
    neg_log_likelihood: NegLogLikelihood,
    *,
    steps: int,
    reach: float,
    first_step: float = 1.0,
) -> tuple[Kernel, float]:
    """A few steps towards the most probable kernel, and its cost.

    `reach` limits each move. The optimizer starts with `first_step` times the gradient.
    """
    cost = NegLogPosterior(kernel, prior, x, neg_log_likelihood)
    bounds = cost.bounds(reach)

    def scaled(vector: Floats) -> tuple[float, Floats]:
        value, slopes = cost(vector)
        return first_step * value, first_step * slopes

    found = minimize(
        scaled,
        np.zeros(len(bounds)),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxfun": steps, "maxiter": steps, "maxls": 6, "ftol": 1e-5},
    )
    return cost.kernel(found.x), float(found.fun) / first_step


class _Move(NamedTuple):
    """The parts of the optimizer's vector, each as a change from the first kernel."""

    log_weights: Floats
    size: Floats
    shape: Floats
    log_effects: Floats
    powers: Floats


class NegLogPosterior:
    """The cost of a move away from a kernel, with its gradient.

    A full metric moves as W (I + Δ), so a thin ellipsoid turns as readily as a round one.
    """

    def __init__(
        self, kernel: Kernel, prior: Prior, x: Floats, neg_log_likelihood: NegLogLikelihood
    ) -> None:
        self._start, self._prior, self._x = kernel, prior, x
        self._neg_log_likelihood = neg_log_likelihood
        self._terms = np.flatnonzero(prior.spreads)
        self._log_weights = np.log(np.take(kernel.weights, self._terms))
        self._log_effects = np.log(kernel.effects.weights)
        self._effects = np.reshape(list(kernel.effects.terms(x, x)), (-1, len(x) ** 2))
        self._relative = np.linalg.solve(prior.metric, kernel.metric)
        d = len(kernel.centre)
        sizes = len(self._terms), 1, d if prior.diagonal else d * d, len(self._effects)
        self._parts = [slice(*ends) for ends in pairwise([0, *accumulate(sizes), None])]

    def bounds(self, reach: float) -> Floats:
        d, powers = len(self._relative), self._start.warp.powers
        shape = np.full(d, 8 * reach) if self._prior.diagonal else np.full(d * d, min(2 * reach, 3))
        high = _Move(
            np.full(len(self._terms), 2 * reach),
            np.array([2 * reach]),
            shape,
            np.full(len(self._effects), 2 * reach),
            _DAMPING * (_POWERS[1] - powers),
        )
        low = _Move(
            np.clip(_LEAST_LOG_WEIGHT - self._log_weights, -2 * reach, 0),
            -high.size,
            -high.shape,
            np.minimum(_LEAST_LOG_WEIGHT - self._log_effects, 0),
            _DAMPING * (_POWERS[0] - powers),
        )
        return np.asarray(np.c_[np.concatenate(low), np.concatenate(high)])

    def kernel(self, vector: Floats) -> Kernel:
        start, move = self._start, self._split(vector)
        weights = np.zeros(len(start.weights))
        weights[self._terms] = np.exp(self._log_weights + move.log_weights)
        return Kernel(
            start.centre,
            start.metric @ self._change(move),
            Weights(*weights.tolist()),
            start.warp._replace(powers=start.warp.powers + move.powers / _DAMPING),
            start.effects.with_weights(np.exp(self._log_effects + move.log_effects)),
        )

    def __call__(self, vector: Floats) -> tuple[float, Floats]:
        prior, move, kernel = self._prior, self._split(vector), self.kernel(vector)
        weights, effects, change = kernel.weights, kernel.effects.weights, self._change(move)
        z = self._start._replace(warp=kernel.warp).whiten(self._x)
        moved = z @ change
        pairs = PairTerms(moved, moved)
        covariance = pairs.covariance(weights)
        covariance.flat[:: len(z) + 1] += weights.noise
        if len(effects):
            covariance += (effects @ self._effects).reshape(covariance.shape)
        value, root, pull = self._neg_log_likelihood(covariance)
        factors = root.T @ root
        factors -= np.outer(pull, pull)

        spreads = np.take(prior.spreads, self._terms)
        odd = (
            self._log_weights + move.log_weights - np.take(prior.log_weights, self._terms)
        ) / spreads
        odd_effects = (self._log_effects + move.log_effects - _LOG_EFFECT) / _EFFECT_SPREAD
        odd_powers = (kernel.warp.powers - 1) / _POWER_SPREAD
        metric_cost = _stretch_cost if prior.diagonal else _metric_cost
        shape_cost, shape_slopes = metric_cost(self._relative @ change)
        value += prior.strength * shape_cost + float(odd @ odd) / 2
        value += float(odd_effects @ odd_effects + odd_powers @ odd_powers) / 2

        by_weight = np.multiply(weights, pairs.weight_slopes(weights, factors))[self._terms]
        by_point = pairs.slopes(weights, factors)
        by_change = z.T @ by_point + self._relative.T @ (prior.strength * shape_slopes)
        by_shape = (
            (by_change * change).diagonal() if prior.diagonal else self._size(move) * by_change
        )
        by_power = odd_powers / _POWER_SPREAD
        if len(by_power):
            by_power += (by_point @ kernel.metric.T * kernel.warp.power_slopes(self._x)).sum(axis=0)
        slopes = _Move(
            by_weight / 2 + odd / spreads,
            np.array([np.vdot(by_change, change) / _DAMPING]),
            by_shape.ravel() / _DAMPING,
            effects * (self._effects @ factors.ravel()) / 2 + odd_effects / _EFFECT_SPREAD,
            by_power / _DAMPING,
        )
        return value, np.concatenate(slopes)

    def _split(self, vector: Floats) -> _Move:
        return _Move(*(vector[part] for part in self._parts))

    def _size(self, move: _Move) -> float:
        return float(np.exp(move.size[0] / _DAMPING))

    def _change(self, move: _Move) -> Floats:
        d, shape = len(self._relative), move.shape / _DAMPING
        if self._prior.diagonal:
            return np.diag(self._size(move) * np.exp(shape))
        return self._size(move) * (np.eye(d) + shape.reshape(d, d))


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


def _stretch_cost(metric: Floats) -> tuple[float, Floats]:
    """`_metric_cost` of a diagonal metric, which needs no decomposition."""
    lengths = np.maximum(metric.diagonal(), 1e-12)
    logs = np.log(lengths)
    size, smooth = logs.mean(), np.hypot(logs - logs.mean(), _KNEE)
    slopes = _STRETCH_COST * (logs - size) / smooth
    slopes += (size / _SIZE_SPREAD**2 - slopes.sum()) / len(logs)
    cost = _STRETCH_COST * (smooth - _KNEE).sum() + (size / _SIZE_SPREAD) ** 2 / 2
    return float(cost), np.diag(slopes / lengths)
