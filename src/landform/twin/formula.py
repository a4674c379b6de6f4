"""From a point in the user's units to a twin's value.

An exported twin holds this file as it is, with those that its shape needs. So they import only
NumPy, the standard library and the names of array types, and share no name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices

_POINTS_AT_ONCE = 1024  # Tuned.


class Levels(NamedTuple):
    """The rising values that an integer or a choice can have, in a column of the cube."""

    column: int
    values: Floats


@dataclass(frozen=True, eq=False)
class Formula:
    """offset + gain × shape, where the shape takes the inputs that vary on the cube [−1, 1]^d."""

    low: Floats
    high: Floats
    logs: Indices
    levels: tuple[Levels, ...]
    shape: Callable[[Floats], Floats]
    offset: float
    gain: float

    @cached_property
    def free(self) -> Indices:
        return np.flatnonzero(self.high > self.low)

    @cached_property
    def _edges(self) -> tuple[Floats, Floats]:
        low, high = self._straight(np.array([self.low, self.high]))
        return low, 2 / (high - low)

    def _straight(self, x: Floats) -> Floats:
        if len(self.logs):
            x = x.copy()
            x[:, self.logs] = np.log(x[:, self.logs])
        return x[:, self.free]

    def to_cube(self, x: Floats) -> Floats:
        low, stretch = self._edges
        return (self._straight(x) - low) * stretch - 1

    def rounded(self, points: Floats) -> Floats:
        """Points of the cube, with each integer and choice at its nearest level."""
        points = points.copy() if self.levels else points
        for column, values in self.levels:
            middles = (values[1:] + values[:-1]) / 2
            points[:, column] = values[middles.searchsorted(points[:, column])]
        return points

    def on_cube(self, points: Floats) -> Floats:
        """The shape's own values, where lower is better."""
        y, points = np.empty(len(points)), self.rounded(points)
        for start in range(0, len(points), _POINTS_AT_ONCE):
            rows = slice(start, start + _POINTS_AT_ONCE)
            y[rows] = self.shape(points[rows])
        return y

    def __call__(self, x: Floats) -> Floats:
        inside = np.minimum(np.maximum(x, self.low), self.high)
        y = self.on_cube(self.to_cube(inside))
        if (inside != x).any():
            # It worsens outside the box, so an optimizer that ignores bounds finds nothing there.
            y += np.abs((x - inside)[:, self.free] / (self.high - self.low)[self.free]).sum(axis=1)
        return self.offset + self.gain * y
