"""A design's points on one scale, and whatever has been worked out from them alone."""

import math
import threading
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.kernels.metric import to_distances
from landform.ela.kernels.pairs import measure_pairs
from landform.ela.numerics.backend import NUMPY, Array, Backend
from landform.ela.numerics.polynomials import Basis, Terms
from landform.ela.numerics.statistics import Moments
from landform.space import Space

Cached = TypeVar("Cached")

MAX_PAIR_WORK = 2 * 10**12
"""The most rows² × inputs that a feature which must compare all pairs will take on."""
TOO_MANY_PAIRS = "the sample is past the limit on pairs of rows; use a subsample"


def remember(cache: dict[Any, Any], key: Hashable, make: Callable[[], Cached]) -> Cached:
    """The cached value, made on first use; a thread that comes meanwhile waits for it."""
    if key not in cache:
        with cache.setdefault((key, "lock"), threading.Lock()):
            if key not in cache:
                cache[key] = make()
        cache.pop((key, "lock"), None)
    value: Cached = cache[key]
    return value


class Repeats(NamedTuple):
    """Runs of equal points in lexicographic order: where each starts, and each point's run."""

    starts: Indices
    run_of: Indices

    @staticmethod
    def of(ordered: Floats | Indices) -> "Repeats":
        """The runs of equal rows."""
        differs = np.ascontiguousarray((ordered[1:] != ordered[:-1]).T)  # Long rows reduce faster.
        is_new = np.append(True, differs.any(axis=0))
        return Repeats(np.flatnonzero(is_new), np.cumsum(is_new) - 1)

    def average(self, values: Floats) -> Floats:
        """The mean of each run along the last axis; exact where a run's values are equal."""
        first = values[..., self.starts]
        shares = (values - first[..., self.run_of]) / np.bincount(self.run_of)[self.run_of]
        return first + np.add.reduceat(shares, self.starts, axis=-1)


class Frame:
    """`columns` has shape (d, n) and spans at most 1; `unit` is the length that 1 stands for.

    With `cube`, each input runs over [0, 1] between its bounds, or its extremes if there is no box.
    Otherwise `unit` is a power of two, so that no digit and no tie changes.
    """

    def __init__(
        self, raw: Floats, seen: Space, box: Space | None, epsilon: float, cube: bool
    ) -> None:
        self.d, self.n = len(raw), len(raw[0])
        self.cube, self._box, self._seen, self._epsilon = cube, box, seen, epsilon
        self.unit = 1.0
        if not cube:
            self.unit = 2.0 ** min(math.frexp(max((seen.high - seen.low).tolist()))[1], 1023)
        self._raw = raw
        self.cache: dict[Any, Any] = {}

    def rescale(self, backend: Backend, raw: Array) -> Array:
        """Points, shape (n, d), in the caller's units, brought to this frame's."""
        if not self.cube:
            return raw / self.unit
        xp, box = backend.xp, self._box
        if box is None:
            low, high = xp.min(raw, axis=0), xp.max(raw, axis=0)
        elif box.logs:
            low, high = (backend.array(box.straightened(end)) for end in (box.low, box.high))
            raw = xp.stack(
                [xp.log(row) if at in box.logs else row for at, row in enumerate(raw.T)]
            ).T
        else:
            low, high = backend.array(box.low), backend.array(box.high)
        return (raw - low) / (high - low)

    @cached_property
    def columns(self) -> Floats:
        scaled: Floats = self.rescale(NUMPY, self._raw.T).T
        return scaled

    @cached_property
    def ends(self) -> tuple[Floats, Floats]:
        """The low and high corner of the bounds, or of the points if there are none."""
        if self.cube:
            return np.zeros(self.d), np.ones(self.d)
        box = self._box or self._seen
        return box.low / self.unit, box.high / self.unit

    @cached_property
    def rounding(self) -> Floats:
        """How far rounding may have moved each input, in this frame's units."""
        seen, box = self._seen, self._box or self._seen
        size = np.maximum(np.abs(seen.low), np.abs(seen.high))
        if not self.cube:
            return self._epsilon * size / self.unit
        lengths = box.unit_lengths(seen.high) if box.logs else box.high - box.low
        return self._epsilon * size / lengths + 2.0**-52  # Rescaling rounds again.

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.columns)

    def basis(self, terms: Terms) -> Basis:
        return remember(self.cache, terms, lambda: Basis(self.moments.unit, terms))

    @property
    def standard_rounding(self) -> float:
        """A bound on the rounding of any input, in its standard deviations."""
        return 2 * float((self.rounding / self.moments.sd).max())

    @cached_property
    def order(self) -> Indices:
        """The rows in lexicographic order, which settles every tie."""
        order = self.columns[0].argsort()
        first = self.columns[0].take(order)
        return (
            np.lexsort(self.columns[::-1]) if np.count_nonzero(first[1:] == first[:-1]) else order
        )

    @cached_property
    def by_row(self) -> Floats:
        """Shape (n, d), in the caller's order."""
        return self.columns.T.copy()

    def lengths(self, start: Indices, end: Indices, p: float) -> Floats:
        """Minkowski distances between the caller's rows. `start` broadcasts to `end`."""
        starts, found = np.empty(end.shape, np.intp), np.empty(end.size)
        starts[...] = start
        measure_pairs(self.by_row, starts.ravel(), end.ravel(), p, found)
        to_distances(found, end.size, p, found)
        return found.reshape(end.shape)

    @cached_property
    def points(self) -> Floats:
        """Shape (n, d), in lexicographic order."""
        return self.by_row.take(self.order, axis=0)

    @cached_property
    def repeats(self) -> Repeats | None:
        """None when all the points differ."""
        if not np.count_nonzero(self.points[1:, 0] == self.points[:-1, 0]):
            return None
        found = Repeats.of(self.points)
        return None if len(found.starts) == self.n else found

    @property
    def too_large_to_search(self) -> bool:
        """With few inputs a neighbour search skips most pairs; with many it cannot."""
        return self.d > 6 and self.n**2 * self.d > MAX_PAIR_WORK

    def neighbours(self, p: float, workers: int, among: Indices | None = None) -> Neighbours:
        """A search over all the points in lexicographic order, or over `points[among]`."""

        def make() -> Neighbours:
            points = self.points if among is None else self.points[among]
            # Scaling to the cube rounds, and must not break ties that the design really has.
            return Neighbours(points, p, rounded=self.cube, workers=workers)

        return remember(self.cache, ("neighbours", p, among is None or among.tobytes()), make)
