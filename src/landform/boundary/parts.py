"""The small records that a map hands out, in the user's units."""

from typing import NamedTuple

import numpy as np

from landform.boundary.cube import Cube
from landform.runs import Floats


class Region(NamedTuple):
    """One connected failing region. Volumes are shares of the box.

    `centre` is its centre of mass, which a bent region need not contain; `inside` is a point deep
    in it. It extends from `low` to `high`. The columns of `axes` are the semi-axes of the ellipsoid
    with the same second moments. `runs` counts the runs that failed in it.
    """

    volume: float
    centre: Floats
    low: Floats
    high: Floats
    inside: Floats
    axes: Floats
    runs: int

    def outward(self, cube: Cube) -> "Region":
        """A region of the unit cube, in the user's units."""
        centre, low, high, inside = cube.outward(
            np.array([self.centre, self.low, self.high, self.inside])
        )
        return Region(
            self.volume, centre, low, high, inside, cube.outward_axes(self.axes), self.runs
        )


class Pair(NamedTuple):
    """Two runs that were made, with their answers, and their distance in the unit cube."""

    failing: Floats
    passing: Floats
    failing_answer: float
    passing_answer: float
    distance: float


class Overlap(NamedTuple):
    """Shares of the box that fail in both of two maps, or in only one."""

    both: float
    only_this: float
    only_other: float

    @property
    def f1(self) -> float:
        """2 |A ∩ B| / (|A| + |B|): 1 for the same regions, 0 for separate ones."""
        total = 2 * self.both + self.only_this + self.only_other
        return 2 * self.both / total if total else 1.0
