"""The fitted function."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.surrogate.kernel import Kernel, KernelExpansion, blocks


class Piecewise(NamedTuple):
    """sign × the least over the groups of the greatest of their pieces, with soft corners.

    Piece u is f = Σⱼ coefficientⱼᵤ k(x, knotⱼ), or |f| + offset if it is mirrored.
    """

    kernel: Kernel
    knots: Floats
    coefficients: Floats
    offsets: Floats
    groups: tuple[int, ...]
    mirrored: tuple[bool, ...]
    softness: float
    sign: float
    metric: Floats  # In which the pieces' slopes are about alike.

    def __call__(self, x: Floats) -> Floats:
        return self.linearised(x)[0]

    def with_slopes(self, x: Floats) -> tuple[Floats, Floats]:
        (values, shares, _), slopes = self.linearised(x), np.zeros(x.shape)
        for share, coefficients in zip(shares.T, self.coefficients.T, strict=True):
            rows = np.flatnonzero(share)
            piece = KernelExpansion(self.kernel, self.knots, coefficients)
            slopes[rows] += share[rows, None] * piece.with_slopes(x[rows])[1]
        return values, slopes

    def pieces(self, x: Floats) -> Floats:
        f = np.empty((len(x), len(self.groups)))
        for rows in blocks(len(x), len(self.knots)):
            f[rows] = self.kernel.between(x[rows], self.knots) @ self.coefficients
        return f

    def linearised(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The values, and their derivatives in each piece and in each offset."""
        from landform.surrogate.pieces.annealing import combine  # Numba is slow to import.

        layout = np.array(self.offsets), np.array(self.groups, np.intp), np.array(self.mirrored)
        values, by_piece, by_offset = combine(self.pieces(x), *layout, self.softness)
        return self.sign * values, self.sign * by_piece, self.sign * by_offset


class PiecewisePosterior(NamedTuple):
    """To first order, so it is unsure of a piece with few runs, but knows of no unseen one."""

    mean: Piecewise
    x: Floats  # The runs that hold it in place.
    root: Floats  # The inverse of the Cholesky factor of their covariance.
    offset_variance: float

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        values, by_piece, by_offset = self.mean.linearised(x)
        prior = np.square(by_piece).sum(axis=1) * self.mean.kernel.variance(x)
        prior += self.offset_variance * np.square(by_offset).sum(axis=1)
        explained = np.square(self._prior(x, self.x) @ self.root.T).sum(axis=1)
        return values, np.maximum(prior - explained, 0) + self.mean.kernel.noise

    def covariance(self, x: Floats) -> Floats:
        explained = self._prior(x, self.x) @ self.root.T
        return self._prior(x, x) - explained @ explained.T

    def _prior(self, x: Floats, others: Floats) -> Floats:
        (_, s, a), (_, t, b) = self.mean.linearised(x), self.mean.linearised(others)
        return self.mean.kernel.between(x, others) * (s @ t.T) + self.offset_variance * (a @ b.T)
