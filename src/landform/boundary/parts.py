"""The small records that a map hands out, in the user's units."""

from collections.abc import Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.boundary.rules import Rule
from landform.surrogate.cube import Cube


class Pair(NamedTuple):
    """Two runs that were made, with their answers, and their distance in the unit cube.

    The answers are of the `output` whose limit the failing run breaks. A crash has NaN.
    """

    failing: Floats
    passing: Floats
    failing_answer: float
    passing_answer: float
    distance: float
    output: str


class Region(NamedTuple):
    """One connected failing region. Volumes are shares of the space.

    `centre` is its centre of mass, which a bent region need not contain; `inside` is a point deep
    in it. It extends from `low` to `high`. The columns of `axes` are the semi-axes of the ellipsoid
    with the same second moments. `runs` counts the runs that failed in it, and `options` has
    those of each choice with which it occurs. `rule` tells it in ranges, and `example` is a typical
    run that fails there, with the nearest that passes.
    """

    volume: float
    centre: Floats
    low: Floats
    high: Floats
    inside: Floats
    axes: Floats
    runs: int
    options: Mapping[str, tuple[Any, ...]] = {}
    rule: Rule | None = None
    example: Pair | None = None

    def outward(self, cube: Cube) -> "Region":
        """A region of the unit cube, in the user's units."""
        # A choice has no low or high end, so it has the centre's option there.
        ends = np.where(cube.numeric, [self.low, self.high], self.centre)
        centre, low, high, inside = cube.to_user(np.array([self.centre, *ends, self.inside]))
        options = {
            cube.space.labels[at]: tuple(compress(choice.labels, self.high[cube.free == at] > 0.5))
            for at, choice in cube.space.choices.items()
            if at in cube.free
        }
        axes = cube.outward_axes(self.axes)
        return Region(self.volume, centre, low, high, inside, axes, self.runs, options)


class Cause(NamedTuple):
    """One way to fail: a limit, as in "stress ≥ 250", or a crash, whose `output` is None.

    `volume` is the share of the space that fails in this way, whatever else fails there too, and
    `runs` counts the runs that did. The `rules` say where; their shares are of this way alone.
    """

    name: str
    output: str | None
    volume: float
    runs: int
    rules: tuple[Rule, ...]
    example: Pair | None


class Accuracy(NamedTuple):
    """The shares of the space that a map is expected to have wrong."""

    false_fails: float
    false_passes: float
    halfway: float | None = None  # Both together, as they stood after half of the runs.
    slack: tuple[float, float] = (0.0, 0.0)  # What an interval adds below and above, for all else.
    counted: tuple[float, float] = (0.0, 1.0)  # The volumes that the uniform runs alone allow.


class Overlap(NamedTuple):
    """Shares of the space that fail in both of two maps, or in only one."""

    both: float
    only_this: float
    only_other: float

    @property
    def f1(self) -> float:
        """2 |A ∩ B| / (|A| + |B|): 1 for the same regions, 0 for separate ones."""
        total = 2 * self.both + self.only_this + self.only_other
        return 2 * self.both / total if total else 1.0


class Change(NamedTuple):
    """Since an earlier map. Each share comes with what the two maps' own errors could explain."""

    overlap: Overlap
    newly_by_error: float
    no_longer_by_error: float

    @property
    def newly_fails(self) -> float:
        """0, unless it is beyond the maps' error."""
        return self.overlap.only_this if self.overlap.only_this > self.newly_by_error else 0.0

    @property
    def no_longer_fails(self) -> float:
        return self.overlap.only_other if self.overlap.only_other > self.no_longer_by_error else 0.0
