"""The covariance of the model, in the metric where the ellipsoid is a ball.

With z = (x − centre) W and r = √5 |z − z′|, the covariance is a weighted sum of these terms:

    level      1
    plane      z·z′
    quadric    (z·z′)²
    bowl       |z|² |z′|², the metric's own ellipsoid
    smooth     (1 + r + r²/3) exp(−r), Matérn 5/2
    analytic   exp(−|z − z′|²/2), the squared exponential
    noise      1 for a run with itself

(Rasmussen and Williams 2006, section 4.2). A kernel may also warp x first, and add main effects.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.parallel import spans
from landform.surrogate.input_warp import InputWarp
from landform.surrogate.main_effects import MainEffects

_CELLS_PER_BLOCK = 2**15  # Tuned.


class Weights(NamedTuple):
    """The variance of each term of the covariance."""

    level: float = 0.0
    plane: float = 0.0
    quadric: float = 0.0
    bowl: float = 0.0
    smooth: float = 0.0
    noise: float = 0.0
    analytic: float = 0.0


class Kernel(NamedTuple):
    centre: Floats
    metric: Floats  # W
    weights: Weights
    warp: InputWarp = InputWarp()
    effects: MainEffects = MainEffects()

    @property
    def noise(self) -> float:
        return self.weights.noise

    def whiten(self, x: Floats) -> Floats:
        return (self.warp(x) - self.centre) @ self.metric

    def between(self, x: Floats, others: Floats) -> Floats:
        """Covariances of the noiseless function, shape (len(x), len(others))."""
        return self.covariance(PairTerms(self.whiten(x), self.whiten(others)), x, others)

    def covariance(self, pairs: "PairTerms", x: Floats, others: Floats) -> Floats:
        total = pairs.covariance(self.weights)
        if len(self.effects.rough):
            for weight, term in zip(
                self.effects.weights, self.effects.terms(x, others), strict=True
            ):
                term *= weight
                total += term
        return total

    def among(self, x: Floats) -> Floats:
        """The covariance of runs at these points, with their noise."""
        return self.between(x, x) + self.noise * np.eye(len(x))

    def variance(self, x: Floats) -> Floats:
        w, squares = self.weights, _squares(self.whiten(x))
        constant = w.level + w.smooth + w.analytic + self.effects.weights.sum()
        return np.asarray(constant + squares * (w.plane + (w.quadric + w.bowl) * squares))


class PairTerms:
    """What the terms and their derivatives share, for each pair of two sets of whitened points."""

    def __init__(self, z: Floats, others: Floats) -> None:
        self.z, self.others, self.dots = z, others, z @ others.T
        self.squares, self.other_squares = _squares(z), _squares(others)
        r = -10 * self.dots
        r += 5 * self.squares[:, None]
        r += 5 * self.other_squares
        self._r = np.sqrt(np.abs(r, out=r), out=r)
        decay = np.exp(-r)
        self.falloff = (1 + r) * decay  # −3/5 of the Matérn term's slope, over the distance.
        decay *= r
        decay *= r
        self.matern = self.falloff + decay / 3

    @cached_property
    def gaussian(self) -> Floats:
        exponent = np.square(self._r)
        exponent *= -0.1
        # Far below this, exp returns subnormal numbers, which are slow.
        return np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)

    def covariance(self, weights: Weights) -> Floats:
        total: Floats = weights.quadric * self.dots
        total += weights.plane
        total *= self.dots
        total += weights.smooth * self.matern
        if weights.analytic:
            total += weights.analytic * self.gaussian
        if weights.bowl:
            total += np.outer(weights.bowl * self.squares, self.other_squares)
        total += weights.level
        return total

    def slopes(self, weights: Weights, factors: Floats) -> Floats:
        """The gradient in each z of Σⱼ factorⱼ k(z, otherⱼ). Factors may differ from z to z."""
        pull = (5 / 3 * weights.smooth * factors) * self.falloff
        if weights.analytic:
            pull += weights.analytic * factors * self.gaussian
        along = pull + factors * (weights.plane + 2 * weights.quadric * self.dots)
        outward = 2 * weights.bowl * (factors @ self.other_squares) - pull.sum(axis=1)
        return np.asarray(along @ self.others + outward[:, None] * self.z)

    def weight_slopes(self, weights: Weights, factors: Floats) -> Weights:
        """The gradient in the weights of Σᵢⱼ factorᵢⱼ k(zᵢ, zⱼ), for one set with itself."""
        linear = factors * self.dots
        return Weights(
            level=float(factors.sum()),
            plane=float(linear.sum()),
            quadric=float(np.vdot(linear, self.dots)),
            bowl=float(self.squares @ factors @ self.squares),
            smooth=float(np.vdot(factors, self.matern)),
            noise=float(factors.trace()),
            analytic=float(np.vdot(factors, self.gaussian)) if weights.analytic else 0.0,
        )


class KernelExpansion(NamedTuple):
    """The function Σⱼ coefficientⱼ k(x, knotⱼ) on the unit cube."""

    kernel: Kernel
    knots: Floats
    coefficients: Floats

    @property
    def metric(self) -> Floats:
        return self.kernel.metric

    def __call__(self, x: Floats) -> Floats:
        values = np.empty(len(x))
        for rows in blocks(len(x), len(self.knots)):
            values[rows] = self.kernel.between(x[rows], self.knots) @ self.coefficients
        return values

    def with_slopes(self, x: Floats) -> tuple[Floats, Floats]:
        kernel, values, slopes = self.kernel, np.empty(len(x)), np.empty(x.shape)
        knots = kernel.whiten(self.knots)
        for rows in blocks(len(x), len(knots)):
            pairs = PairTerms(kernel.whiten(x[rows]), knots)
            values[rows] = kernel.covariance(pairs, x[rows], self.knots) @ self.coefficients
            slopes[rows] = pairs.slopes(kernel.weights, self.coefficients) @ kernel.metric.T
            slopes[rows] *= kernel.warp.slopes(x[rows])
            slopes[rows] += kernel.effects.slopes(x[rows], self.knots, self.coefficients)
        return values, slopes


def blocks(rows: int, columns: int) -> list[slice]:
    """Pieces of a table that fit the processor's cache."""
    return spans(rows, max(_CELLS_PER_BLOCK // max(columns, 1), 16))


def _squares(z: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", z, z))
