"""The scale on which a margin is modelled (Snelson et al. 2003).

A warp keeps zero and the order of the values. First v = asinh(y / s) tames huge values; then
v + κ v² straightens a margin that is a distance or a norm.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.surrogate.posterior import inverse_cholesky

_BENDS = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 201))[:, None]  # Tuned.


class MarginWarp(NamedTuple):
    """y ↦ a v + b v², with v = asinh(y / knee). Beyond the parabola's vertex it stays level.

    With an `origin`, v = ± log(1 − y / origin) instead, and grows with y.
    """

    knee: float
    linear: float
    square: float
    origin: float = 0.0

    def __call__(self, y: Floats) -> Floats:
        v = _logarithm(y, self.origin) if self.origin else np.arcsinh(y / self.knee)
        if self.square:
            vertex = -self.linear / (2 * self.square)
            v = np.maximum(v, vertex) if self.square > 0 else np.minimum(v, vertex)
        return np.asarray(v * (self.linear + self.square * v))


class WarpGrid:
    """A grid of warps of the values, from which the likeliest is picked for any kernel.

    Each of the `origins`, which lie beyond all values and 0, adds the logarithm of the distance
    from it in place of asinh. That straightens a margin such as a limit minus a product.
    """

    def __init__(self, y: Floats, origins: Sequence[float] = ()) -> None:
        self.size = float(np.abs(y).max())
        y = y / self.size
        sizes = np.abs(y[y != 0])
        typical = np.quantile(sizes, [0.1, 0.5], method="lower")
        knees = np.maximum([typical[0], typical[1], 4 * typical[1], 100 * sizes.max()], 1e-300)
        poles = np.reshape(origins, (-1, 1)) / self.size
        v = np.r_[np.arcsinh(y / knees[:, None]), _logarithm(y, poles)]
        low, high = np.minimum(v.min(axis=1), 0), np.maximum(v.max(axis=1), 0)
        span = high - low
        v, low, high = v / span[:, None], low / span, high / span
        self._knees, self._spans = np.r_[knees, np.ones(len(poles))], span
        self._origins = [0.0] * len(knees) + list(origins)
        self.basis = np.stack([v, v * v], axis=1)  # (knee, 2, run)
        # A bend of ±1 puts the parabola's vertex on the lowest or the highest value.
        linear = 1.001 - np.abs(_BENDS) - 2 * _BENDS * np.where(_BENDS > 0, low, high)
        self.mixes = np.stack([linear, np.broadcast_to(_BENDS, linear.shape)], axis=2)
        stretch = np.log(linear[:, :, None] + 2 * _BENDS[:, :, None] * v).sum(axis=2)
        inverse_slopes = np.r_[np.hypot(knees[:, None], y), np.abs(y - poles)]
        squeeze = np.log(inverse_slopes).sum(axis=1) + len(y) * np.log(span)
        # A warp has to earn its keep: the last knee and a bend of 0 leave the values as they are.
        self.log_slopes = stretch - squeeze - [2, 2, 1, 0, *[1] * len(poles)] - np.abs(_BENDS)

    def best(self, root: Floats) -> tuple[float, Floats, MarginWarp]:
        """The likeliest warp's cost, and its values and itself at the kernel's own scale."""
        whitened, n = self.basis @ root.T, len(root)
        # Through a QR factor, since a Gram matrix would lose a fit that is almost exact.
        factors = np.linalg.qr(whitened.transpose(0, 2, 1), mode="r")
        scales = np.square(np.einsum("kij,bkj->bki", factors, self.mixes)).sum(axis=2) / n
        costs = n / 2 * np.log(scales) - self.log_slopes
        bend, knee = np.unravel_index(costs.argmin(), costs.shape)
        mix, span = self.mixes[bend, knee] / np.sqrt(scales[bend, knee]), self._spans[knee]
        warp = MarginWarp(float(self._knees[knee]) * self.size, mix[0] / span, mix[1] / span**2)
        return costs[bend, knee], mix @ self.basis[knee], warp._replace(origin=self._origins[knee])

    def neg_log_likelihood(self, covariance: Floats) -> tuple[float, Floats, Floats]:
        root = inverse_cholesky(covariance, 0.0)
        cost, values, _ = self.best(root)
        return cost - np.log(root.diagonal()).sum(), root, root.T @ (root @ values)


def _logarithm(y: Floats, origin: Floats | float) -> Floats:
    return np.asarray(-np.sign(origin) * np.log1p(-y / origin))
