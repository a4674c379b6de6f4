"""The likeliest power and shift of the output, for any kernel."""

from typing import Literal

import numpy as np
from scipy.special import boxcox

from landform.runs import Floats
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.posterior import inverse_cholesky

Origin = Literal["none", "zero", "tail"]
"""Where a warp's base is 0 at first: nowhere, as it stays straight; at y = 0; or just past the
runs, on the side away from their long tail."""

_LEAST_TAIL_SHIFT = 1e-3  # Tuned.
_SHIFTS = (1e-12, 1e3)  # Tuned. A larger one would round the differences between runs away.
_MOST_TIES = 0.05  # Tuned.
_SPREADS = np.array([1.0, 2.0])  # Tuned. The prior's, for the power and the log of the shift.
_LIMITS = np.array([2.0, 8.0])  # Tuned. How far each may move from the prior's centre.
_STEP = 1e-5  # About the cube root of the precision, the best step for a central difference.
_STEP_SHARES = np.array([0, 0.03, 0.1, 0.3, 0.6, 1, 2])[:, None]  # Tuned.
_STEPS = 2  # Tuned.


def origins(y: Floats) -> list[Origin]:
    """Those that are worth a fit."""
    # The likelihood would gain without limit by stretching the scale at a plateau.
    if max((y == y.min()).sum(), (y == y.max()).sum()) > max(2, _MOST_TIES * len(y)):
        return ["none"]
    zero, tail = starting_warp(y, "zero"), starting_warp(y, "tail")
    if zero.start == tail.start and zero.shift < 1:
        return ["none", "zero"]  # They are so near that a fit gets from one to the other.
    return ["none", "zero", "tail"] if zero != tail else ["none", "tail"]


def starting_warp(y: Floats, origin: Origin) -> OutputWarp:
    """A straight one. Where y has both signs, "zero" is taken as "tail"."""
    rising = OutputWarp.linear(y)
    if origin == "none":
        return rising
    falling = OutputWarp(rising.end, rising.start)
    if origin == "zero" and (y.min() > 0 or y.max() < 0):
        warp = rising if y.min() > 0 else falling
        return warp._replace(shift=float(np.clip(-warp.shares(np.zeros(1))[0], *_SHIFTS)))
    shares = rising.shares(y)
    warp = rising if shares.mean() >= np.median(shares) else falling
    return warp._replace(shift=float(np.median(warp.shares(y))) + _LEAST_TAIL_SHIFT)


class WarpedLikelihood:
    """The likelihood of y under a covariance, at the best scale and, if `free`, the best warp.

    Each call goes on from the best warp so far, in steps of Gauss and Newton's method.
    """

    def __init__(self, y: Floats, warp: OutputWarp, *, free: bool) -> None:
        self._start, self._shares, self._free = warp, warp.shares(y), free
        self._centre = np.array([1.0, np.log(warp.shift)])
        self._point = np.array([warp.power, np.log(warp.shift)])
        self._best = np.inf, self._point

    @property
    def warp(self) -> OutputWarp:
        power, shift = float(self._point[0]), float(np.exp(self._point[1]))
        pivot = float(np.exp(np.log(self._shares + shift).mean()))
        return self._start._replace(power=power, shift=shift, pivot=pivot)

    def __call__(self, covariance: Floats) -> tuple[float, Floats, Floats]:
        root, (least, self._point) = inverse_cholesky(covariance, 0.0), self._best
        for _ in range(_STEPS if self._free else 0):
            self._step(root)
        (whitened,) = self._values(self._point[None]) @ root.T
        cost = self._costs(self._point, whitened) - np.log(root.diagonal()).sum()
        if cost < least:
            self._best = float(cost), self._point
        return float(cost), root, root.T @ whitened / np.sqrt(np.mean(whitened**2))

    def _step(self, root: Floats) -> None:
        moves = _STEP * np.r_[np.zeros((1, 2)), np.eye(2), -np.eye(2)]
        whitened = self._values(self._point + moves) @ root.T
        whitened /= np.sqrt(np.mean(whitened[0] ** 2))
        slopes = (whitened[1:3] - whitened[3:]) / (2 * _STEP)
        gradient = slopes @ whitened[0] + (self._point - self._centre) / _SPREADS**2
        step = np.linalg.lstsq(slopes @ slopes.T + np.diag(_SPREADS**-2), -gradient)[0]
        tried = np.clip(
            self._point + _STEP_SHARES * step, self._centre - _LIMITS, self._centre + _LIMITS
        )
        self._point = tried[self._costs(tried, self._values(tried) @ root.T).argmin()]

    def _values(self, points: Floats) -> Floats:
        """Centred, for each power and log shift; the pivot makes the Jacobian's determinant 1."""
        bases = self._shares + np.exp(points[:, 1:])
        pivots = np.exp(np.log(bases).mean(axis=1, keepdims=True))
        values: Floats = pivots * boxcox(bases / pivots, points[:, :1])
        values -= values.mean(axis=1, keepdims=True)
        return values

    def _costs(self, points: Floats, whitened: Floats) -> Floats:
        odd = np.square((points - self._centre) / _SPREADS).sum(axis=-1)
        return np.asarray((len(self._shares) * np.log(np.mean(whitened**2, axis=-1)) + odd) / 2)
