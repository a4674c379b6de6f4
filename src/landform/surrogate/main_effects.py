"""The additive part of a covariance: terms that each depend on one input (Duvenaud et al. 2011)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.parallel import spans

_ANALYTIC_LENGTH = 0.35  # Tuned.
_ROUGH_LENGTH = 1 / 3  # Tuned.
_ROWS_PER_BLOCK = 128  # Tuned.


class MainEffects(NamedTuple):
    """For each input, the weights of exp(−t²/2) and (1 + |t|) exp(−|t|), for a difference t.

    Those are the squared exponential and Matérn 3/2. Their lengths are fixed, so that a fit
    computes each term once. With empty arrays there are no such terms.
    """

    analytic: Floats = np.empty(0)
    rough: Floats = np.empty(0)

    @property
    def weights(self) -> Floats:
        """Those that are not 0, in the order of `terms`."""
        every = np.concatenate(self)
        return every[every > 0]

    def with_weights(self, weights: Floats) -> "MainEffects":
        every = np.array(self)
        every[every > 0] = weights
        return MainEffects(*every)

    def terms(self, x: Floats, others: Floats) -> Iterator[Floats]:
        """Each term whose weight is not 0, before weighting; shape (len(x), len(others))."""
        for _, t in _differences(self.analytic, x, others, _ANALYTIC_LENGTH):
            t *= t
            t *= -0.5
            yield np.exp(t, out=t)
        for _, t in _differences(self.rough, x, others, _ROUGH_LENGTH):
            decay = np.exp(-np.abs(t, out=t))
            t += 1
            t *= decay
            yield t

    def sums(self, x: Floats, others: Floats, factors: Floats) -> Floats:
        """Σⱼ factorⱼ k(x, otherⱼ). A value that an input repeats is computed once."""
        total = np.zeros(len(x))
        for axis in np.flatnonzero(self.analytic + self.rough).tolist():
            own = MainEffects(self.analytic[[axis]], self.rough[[axis]])
            values, places = np.unique(x[:, axis], return_inverse=True)
            found = np.zeros(len(values))
            for rows in spans(len(values), _ROWS_PER_BLOCK):
                terms = own.terms(values[rows, None], others[:, [axis]])
                found[rows] = own.weights @ [term @ factors for term in terms]
            total += found[places]
        return total

    def slopes(self, x: Floats, others: Floats, factors: Floats) -> Floats:
        """The gradient in each x of Σⱼ factorⱼ k(x, otherⱼ)."""
        slopes = np.zeros(x.shape)
        for axis, t in _differences(self.analytic, x, others, _ANALYTIC_LENGTH):
            falling = (t * np.exp(-t * t / 2)) @ factors
            slopes[:, axis] -= self.analytic[axis] / _ANALYTIC_LENGTH * falling
        for axis, t in _differences(self.rough, x, others, _ROUGH_LENGTH):
            falling = (t * np.exp(-np.abs(t))) @ factors
            slopes[:, axis] -= self.rough[axis] / _ROUGH_LENGTH * falling
        return slopes


def _differences(
    weights: Floats, x: Floats, others: Floats, length: float
) -> Iterator[tuple[int, Floats]]:
    for axis in np.flatnonzero(weights).tolist():
        yield axis, x[:, axis, None] / length - others[:, axis] / length
