"""Who neighbours whom, and what that shows: separate good areas, and flat ground."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from landform.arrays import Floats, Indices

_MOST_POINTS = 4000  # Tuned.
_LEVELS = (0.025, 0.05, 0.1, 0.15, 0.25)  # Tuned.


class Areas(NamedTuple):
    """The best `share` of the points forms `number` separate areas."""

    number: int
    share: float
    resolved: bool = True  # Whether these points are dense enough to show two areas.


def best_rows(y: Floats, level: float) -> Indices:
    """About the best `level` share, without a plateau that would swamp the points below it."""
    cut = np.quantile(y, level, method="lower")
    within, better = np.flatnonzero(y <= cut), np.flatnonzero(y < cut)
    return better if len(within) > 2 * level * len(y) and len(better) > 4 else within


class Neighbourhood:
    """The nearest few neighbours of each point, or of a random part of a large sample."""

    def __init__(self, points: Floats, generator: np.random.Generator) -> None:
        self._kept = np.sort(generator.permutation(len(points))[:_MOST_POINTS])
        self._points, self._generator = _close_gaps(points[self._kept]), generator
        n, d = self._points.shape
        self._k = k = min(n, 9 + 2 * min(d, 10))  # Each point is among its own.
        self._distances, self._near = cKDTree(self._points).query(self._points, k)
        self._graph = csr_array(
            (np.ones(n * k), self._near.ravel(), np.arange(0, n * k + 1, k)), (n, n)
        )

    def flat_share(self, y: Floats) -> float:
        """How often a nearest neighbour has the same y. On a grid, all the nearest count."""
        y, distances = y[self._kept], self._distances[:, 1:]
        nearest = distances <= distances[:, :1] * (1 + 1e-6)
        return float(np.mean((y[self._near[:, 1:]] == y[:, None])[nearest]))

    def good_areas(self, y: Floats, smooth: Floats) -> Areas | None:
        """The most areas at any level at which the `smooth` one-funnel functions do not split.

        None where they split at every level, so that the design itself is the cause.
        """
        y, smooth = y[self._kept], smooth[:, self._kept]
        counts = {level: self._count(y, level) for level in _LEVELS}
        for level in sorted(counts, key=counts.__getitem__, reverse=True):
            found = Areas(counts[level], len(best_rows(y, level)) / len(y))
            if found.number < 2:
                return found._replace(resolved=self._shows_two_funnels())
            if sum(self._count(bowl, level) > 1 for bowl in smooth) <= 1:
                return found
        return None

    def _shows_two_funnels(self) -> bool:
        """Whether two wide funnels, 40% of the range apart on every input, would have shown."""
        low, span = self._points.min(axis=0), np.ptp(self._points, axis=0)
        centred = self._points - low - span / 2
        shifts = span * self._generator.choice([-0.2, 0.2], (5, len(span)))
        twins = (centred**2).sum(axis=1) - 2 * np.abs(shifts @ centred.T)
        return sum(any(self._count(twin, level) > 1 for level in _LEVELS) for twin in twins) > 3

    def _split(self, y: Floats, level: float) -> tuple[Indices, Indices, Floats]:
        good = best_rows(y, level)
        among = self._graph[good][:, good]
        return good, connected_components(among, directed=False)[1], among.sum(axis=1) - 1

    def _count(self, y: Floats, level: float) -> int:
        good, area_of, good_neighbours = self._split(y, level)
        sizes = np.bincount(area_of)
        # Noise makes stringy clumps; in a real area, many of a good point's neighbours are good.
        solid = np.bincount(area_of, good_neighbours) >= 0.45 * (self._k - 1) * sizes
        solid &= sizes >= max(6, 0.08 * len(good))
        # A gap that closes when twice as many points count as good is a hole in the sample.
        wider, wider_area_of, _ = self._split(y, 2 * level)
        return len(np.unique(wider_area_of[np.isin(wider, good[solid[area_of]])]))


def _close_gaps(points: Floats) -> Floats:
    """Shrink each empty stretch of an input to the usual spacing of the points.

    Nothing was measured there, so it is no evidence of a barrier; and a grid with few levels of one
    input and many of another becomes even.
    """
    spacing = np.median(cKDTree(points).query(points, 2)[0][:, 1])
    closed = np.empty_like(points)
    for axis, column in enumerate(points.T):
        levels, level_of = np.unique(column, return_inverse=True)
        closed[:, axis] = np.append(0, np.minimum(np.diff(levels), spacing).cumsum())[level_of]
    return closed
