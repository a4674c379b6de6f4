"""The shape of a twin of runs, on the cube [−1, 1]^d: a trend, a basin and a texture.

The best run has the height 0, and the median run 1. Saved twins hold only the parameters, so a
change to the formula needs a new format version.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.twin.trend import LARGEST_LOG, Trend

_HANDOVER = 3.0  # Tuned. The trend has taken over at this many times the basin's rim.


class Basin(NamedTuple):
    """floor + exp(size) (Σ |zᵢ exp(±leanᵢ)|^powerᵢ)^exponent, for z = (point − centre) @ axes.

    It has one minimum, and no sum in it cancels. It replaces the trend up to the height `rim`.
    """

    centre: Floats
    axes: Floats
    lean: Floats
    powers: Floats
    exponent: float
    size: float
    floor: float
    rim: float

    def log_distances(self, z: Floats) -> Floats:
        return np.asarray(np.log(np.abs(z) + 1e-150) + self.lean * np.sign(z))

    def terms(self, z: Floats) -> Floats:
        logs = np.minimum(self.powers * self.log_distances(z), LARGEST_LOG)
        return np.asarray(np.exp(logs) + 1e-300)

    def heights(self, points: Floats) -> Floats:
        """Above the floor."""
        sums = self.terms((points - self.centre) @ self.axes).sum(axis=1)
        logs = np.minimum(self.exponent * np.log(sums) + self.size, LARGEST_LOG)
        return np.asarray(np.exp(logs))

    def joined(self, heights: Floats, trend: Floats) -> Floats:
        """Its own heights below the rim, and the trend far above; no dip of that is deeper."""
        t = np.minimum(np.maximum((heights / self.rim - 1) / (_HANDOVER - 1), 0), 1)
        share, least = t * t * (3 - 2 * t), heights * self.rim / (heights + self.rim)
        above = (1 - share) * heights + share * np.maximum(trend - self.floor, least)
        return np.asarray(self.floor + above)


class Texture(NamedTuple):
    """size × (1 + growth h / (1 + h / ceiling)) × a skewed sum of cosines, at h above `bottom`.

    The sum t has the variance 1, and its skewed form is (exp(kt − k²/2) − 1) / k.
    """

    frequencies: Floats
    phases: Floats
    weights: Floats
    size: float
    growth: float
    ceiling: float
    skew: float
    bottom: float

    def waves(self, points: Floats) -> Floats:
        return np.cos(points @ self.frequencies + self.phases)

    def added(self, smooth: Floats, waves: Floats) -> Floats:
        h, k = np.maximum(smooth - self.bottom, 0), self.skew or 1e-9
        skewed = np.expm1(k * (waves @ self.weights) - k * k / 2) / k
        scale = 1 + self.growth * h / (1 + h / self.ceiling)
        return np.asarray(smooth + self.size * scale * skewed)


class Terraces(NamedTuple):
    """Plateaus: a point counts as the middle of its cell, in a turned grid around `centre`."""

    centre: Floats
    rotation: Floats
    width: float

    def __call__(self, points: Floats) -> Floats:
        cells = np.round((points - self.centre) @ self.rotation / self.width)
        return np.asarray(self.centre + self.width * cells @ self.rotation.T).clip(-1, 1)


class QuantileMap(NamedTuple):
    """A rising broken line through these points, with the slope 1 beyond them."""

    old: Floats
    new: Floats

    def __call__(self, y: Floats) -> Floats:
        return np.asarray(y + np.interp(y, self.old, self.new - self.old))


@dataclass(frozen=True, eq=False)
class Landscape:
    """It never falls more than `depth` below the best run, however far the trend extrapolates."""

    trend: Trend
    depth: float
    basin: Basin | None = None
    texture: Texture | None = None
    terraces: Terraces | None = None
    quantiles: QuantileMap | None = None

    def smooth(self, points: Floats) -> Floats:
        if self.basin is None:
            return self.trend(points)
        heights = self.basin.heights(points)
        if heights.max() <= self.basin.rim:  # Where optimizers spend most of their calls.
            return self.basin.floor + heights
        return self.basin.joined(heights, self.trend(points))

    def floored(self, y: Floats) -> Floats:
        return np.asarray(y / np.hypot(1, np.minimum(y, 0) / self.depth))

    def __call__(self, points: Floats) -> Floats:
        points = points if self.terraces is None else self.terraces(points)
        y = self.smooth(points)
        if self.texture is not None:
            y = self.texture.added(y, self.texture.waves(points))
        y = self.floored(y)
        return y if self.quantiles is None else self.quantiles(y)
