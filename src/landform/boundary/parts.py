"""The small records that a map hands out, in the user's units."""

from collections.abc import Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.boundary.rules import Rule
from landform.surrogate.cube import Cube


class Pair(NamedTuple):
    """Two real runs that lie close together, one failing and one passing.

    Attributes:
        failing: The inputs of the failing run.
        passing: The inputs of the passing run.
        failing_answer: The failing run's value of `output`, or NaN if it crashed.
        passing_answer: The passing run's value of `output`.
        distance: Their distance, with each input scaled to the range 0 to 1.
        output: The output whose limit the failing run breaks.
    """

    failing: Floats
    passing: Floats
    failing_answer: float
    passing_answer: float
    distance: float
    output: str


class Region(NamedTuple):
    """One connected region in which cases fail.

    Attributes:
        volume: Its share of the input space.
        centre: Its centre of mass, which may lie outside a curved region.
        low: The lowest value of each input in the region.
        high: The highest value of each input.
        inside: A point deep inside it.
        axes: As columns, the semi-axes of the ellipsoid with the same second moments.
        runs: How many runs failed in it.
        options: For each choice, the options with which the region occurs.
        rule: The region described by ranges of the inputs.
        example: A typical failing run, with the nearest run that passes.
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
    """One way to fail: a broken limit, or a crash.

    Attributes:
        name: For example "stress ≥ 250".
        output: The output that has the limit, or None for crashes.
        volume: The share of the input space that fails this way, whatever else fails there.
        runs: How many runs failed this way.
        rules: Where it happens. Their precision and coverage refer to this cause alone.
        example: A typical failing run, with the nearest run that passes.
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
    """What has changed since an earlier map, and how much the maps' errors could explain."""

    overlap: Overlap
    newly_by_error: float
    no_longer_by_error: float

    @property
    def newly_fails(self) -> float:
        """The share that fails only now. It is 0 if the maps' errors could explain it."""
        return self.overlap.only_this if self.overlap.only_this > self.newly_by_error else 0.0

    @property
    def no_longer_fails(self) -> float:
        """The share that failed only before, by the same rule."""
        return self.overlap.only_other if self.overlap.only_other > self.no_longer_by_error else 0.0
