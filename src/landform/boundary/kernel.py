"""The covariance of the model, in the metric where the ellipsoid is a ball.

With z = (x − centre) W and r = √5 |z − z′|, the covariance is a weighted sum of five terms:

    1,   z·z′,   (z·z′)²,   |z|² |z′|²,   (1 + r + r²/3) exp(−r).

They stand for a level, a plane, any quadric, the metric's own ellipsoid, and any other smooth shape
(Matérn 5/2; Rasmussen and Williams 2006, section 4.2). A sixth weight is that of white noise.
"""

from typing import NamedTuple

import numpy as np

from landform.parallel import spans
from landform.runs import Floats

_CELLS_A_BLOCK = 2**15


class Kernel(NamedTuple):
    centre: Floats
    metric: Floats  # W
    weights: Floats

    @property
    def noise(self) -> float:
        return float(self.weights[-1])

    def whiten(self, x: Floats) -> Floats:
        return (x - self.centre) @ self.metric

    def between(self, x: Floats, others: Floats) -> Floats:
        """Covariances of the noiseless function, shape (len(x), len(others))."""
        return Pairs(self.whiten(x), self.whiten(others)).covariance(self.weights)

    def among(self, x: Floats) -> Floats:
        """The covariance of runs at these points, with their noise."""
        return self.between(x, x) + self.noise * np.eye(len(x))

    def variance(self, x: Floats) -> Floats:
        level, plane, quadric, bowl, smooth, _ = self.weights
        squares = _squares(self.whiten(x))
        return np.asarray(level + smooth + squares * (plane + (quadric + bowl) * squares))


class Pairs:
    """What the terms and their derivatives share, for each pair of two sets of whitened points."""

    def __init__(self, z: Floats, others: Floats) -> None:
        self.z, self.others, self.dots = z, others, z @ others.T
        self.squares, self.other_squares = _squares(z), _squares(others)
        r = -10 * self.dots
        r += 5 * self.squares[:, None]
        r += 5 * self.other_squares
        np.sqrt(np.abs(r, out=r), out=r)
        decay = np.exp(-r)
        self.falloff = (1 + r) * decay  # −3/5 of the Matérn term's slope, over the distance.
        decay *= r
        decay *= r
        self.matern = self.falloff + decay / 3

    def covariance(self, weights: Floats) -> Floats:
        level, plane, quadric, bowl, smooth, _ = weights
        total: Floats = quadric * self.dots
        total += plane
        total *= self.dots
        total += smooth * self.matern
        total += np.outer(bowl * self.squares, self.other_squares)
        total += level
        return total

    def slopes(self, weights: Floats, factors: Floats) -> Floats:
        """The gradient in each z of Σⱼ factorⱼ k(z, otherⱼ). Factors may differ from z to z."""
        _, plane, quadric, bowl, smooth, _ = weights
        pull = (5 / 3 * smooth * factors) * self.falloff
        along = pull + factors * (plane + 2 * quadric * self.dots)
        outward = 2 * bowl * (factors @ self.other_squares) - pull.sum(axis=1)
        return np.asarray(along @ self.others + outward[:, None] * self.z)

    def weight_slopes(self, factors: Floats) -> Floats:
        """The gradient in the six weights of Σᵢⱼ factorᵢⱼ k(zᵢ, zⱼ), for one set with itself."""
        linear = factors * self.dots
        bowl, smooth = self.squares @ factors @ self.squares, np.vdot(factors, self.matern)
        quadric = np.vdot(linear, self.dots)
        return np.array([factors.sum(), linear.sum(), quadric, bowl, smooth, factors.trace()])


class Part(NamedTuple):
    """The function Σⱼ coefficientⱼ k(x, knotⱼ) on the unit cube."""

    kernel: Kernel
    knots: Floats
    coefficients: Floats

    def __call__(self, x: Floats) -> Floats:
        values = np.empty(len(x))
        for rows in blocks(len(x), len(self.knots)):
            values[rows] = self.kernel.between(x[rows], self.knots) @ self.coefficients
        return values

    def with_slopes(self, x: Floats) -> tuple[Floats, Floats]:
        kernel, values, slopes = self.kernel, np.empty(len(x)), np.empty(x.shape)
        knots = kernel.whiten(self.knots)
        for rows in blocks(len(x), len(knots)):
            pairs = Pairs(kernel.whiten(x[rows]), knots)
            values[rows] = pairs.covariance(kernel.weights) @ self.coefficients
            slopes[rows] = pairs.slopes(kernel.weights, self.coefficients) @ kernel.metric.T
        return values, slopes


class Field(NamedTuple):
    """The least of its parts, so the `union` of their failing sides; or else the greatest.

    A point fails where it is at or below 0.
    """

    parts: tuple[Part, ...]
    union: bool = True

    @staticmethod
    def constant(d: int, *, fails: bool) -> "Field":
        kernel = Kernel(np.zeros(d), np.eye(d), np.eye(6)[0])
        return Field((Part(kernel, np.zeros((1, d)), np.array([-1.0 if fails else 1.0])),))

    @property
    def metric(self) -> Floats:
        """The parts' metrics as one: a step is long if it is long in any of them."""
        squares = [part.kernel.metric @ part.kernel.metric.T for part in self.parts]
        stretches, turn = np.linalg.eigh(np.mean(squares, axis=0))
        return np.asarray(turn * np.sqrt(np.maximum(stretches, 1e-12)))

    def __call__(self, x: Floats) -> Floats:
        return self.combined([part(x) for part in self.parts])

    def combined(self, values: list[Floats]) -> Floats:
        return np.asarray((np.min if self.union else np.max)(values, axis=0))

    def with_slopes(self, x: Floats) -> tuple[Floats, Floats]:
        each = [part.with_slopes(x) for part in self.parts]
        values, slopes = (np.array(column) for column in zip(*each, strict=True))
        deciding = (np.argmin if self.union else np.argmax)(values, axis=0), np.arange(len(x))
        return values[deciding], slopes[deciding]

    def opposite(self) -> "Field":
        flipped = (part._replace(coefficients=-part.coefficients) for part in self.parts)
        return Field(tuple(flipped), not self.union)


def blocks(rows: int, columns: int) -> list[slice]:
    """Pieces of a table that fit the processor's cache."""
    return spans(rows, max(_CELLS_A_BLOCK // max(columns, 1), 16))


def _squares(z: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", z, z))
