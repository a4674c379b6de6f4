"""The runs as the search sees them: points of the cube, and outputs in which high is bad."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from landform.arrays import Flags, Floats, Indices

_PENALTY = 100  # Tuned. A worst value that repeats, this many ranges above the rest, is a penalty.
_LONE_PENALTY = 1e6  # Tuned. The same for one that has come once.


@dataclass(frozen=True, eq=False)
class Observations:
    """Runs that have ended, in order. `y` has the cost first, and NaN for a crash.

    `eligible` are those that could be the answer, since their held inputs are at the medians.
    """

    x: Floats
    y: Floats
    eligible: Flags
    ranges: Floats  # For each output, the ends between which it passes.

    def __len__(self) -> int:
        return len(self.x)

    def first(self, count: int) -> "Observations":
        if count >= len(self):
            return self
        return replace(self, x=self.x[:count], y=self.y[:count], eligible=self.eligible[:count])

    @cached_property
    def answered(self) -> Flags:
        return np.asarray(~np.isnan(self.y).any(axis=1))

    @cached_property
    def passes(self) -> Flags:
        within = (self.ranges[:, 0] < self.y) & (self.y < self.ranges[:, 1])
        return np.asarray(within.all(axis=1) & self.eligible)

    @cached_property
    def costs(self) -> Floats:
        """Infinite where a run does not pass."""
        return np.where(self.passes, self.y[:, 0], np.inf)

    @cached_property
    def sizes(self) -> Floats:
        """What a distance from each output's limit is measured in: the size of the limit, or where
        that is 0 or more than the output varies, the runs' usual distance from it."""
        sizes = np.ones(len(self.ranges))
        for column, ends in enumerate(self.ranges):
            ends, y = ends[np.isfinite(ends)], self.y[self.answered, column]
            if len(ends) and len(y):
                far = np.quantile(np.abs(y[:, None] / 2 - ends / 2).min(axis=1), 0.9)
                size = np.abs(ends).max()
                sizes[column] = (min(size, 2 * float(far)) if size else far) or 1.0
        return sizes

    @cached_property
    def violations(self) -> Floats:
        """How far each run is outside the limits, summed. Infinite if it is not eligible."""
        with np.errstate(over="ignore"):
            outside = np.maximum(self.ranges[:, 0] - self.y, self.y - self.ranges[:, 1])
            total = (outside.clip(min=0) / self.sizes).sum(axis=1).clip(max=1e300)
        return np.where(self.answered & self.eligible, total, np.inf)

    @cached_property
    def order(self) -> Indices:
        """The answered runs, best first: by cost if they pass, and then by violation."""
        order = np.lexsort((self.y[:, 0], self.violations, self.costs))
        return order[self.answered[order]]

    @property
    def stall(self) -> int:
        """How many runs have come since the best."""
        return len(self) - 1 - int(self.order[0])

    @cached_property
    def tamed(self) -> Floats:
        """`y` with each penalty brought down to just above the other values and the limits."""
        tamed = self.y.copy()
        for y, ends in zip(tamed.T, self.ranges, strict=True):
            is_worst = y == np.nanmax(y)
            rest = np.r_[y[self.answered & ~is_worst], ends[np.isfinite(ends)]]
            if len(rest) > 1:
                low, high = float(rest.min()), float(rest.max())
                gap = _PENALTY if is_worst.sum() > 1 else _LONE_PENALTY
                if float(np.nanmax(y)) - high > gap * (high - low) > 0:
                    y[is_worst] = 2 * high - low
        return tamed

    @cached_property
    def designs(self) -> Indices:
        """For each run, the first run at the same point."""
        firsts: dict[bytes, int] = {}
        return np.array([firsts.setdefault(x.tobytes(), row) for row, x in enumerate(self.x)], int)

    @property
    def repeats(self) -> int:
        return len(self) - len(np.unique(self.designs))

    @cached_property
    def noise(self) -> Floats | None:
        """Each output's standard deviation between runs at one point; None if none was repeated."""
        designs, y = self.designs[self.answered], self.y[self.answered]
        _, firsts, groups = np.unique(designs, return_index=True, return_inverse=True)
        if len(firsts) == len(y):
            return None
        changes, sums = y - y[firsts][groups], np.zeros((len(firsts), y.shape[1]))
        np.add.at(sums, groups, changes)
        changes -= (sums / np.bincount(groups)[:, None])[groups]
        return np.asarray(
            np.hypot.reduce(changes, axis=0, initial=0) / np.sqrt(len(y) - len(firsts))
        )

    @property
    def has_noisy_limit(self) -> bool:
        return bool(self.noisy[np.isfinite(self.ranges).any(axis=1)].any())

    @property
    def noisy(self) -> Flags:
        """The outputs whose repeats disagree by more than rounding."""
        if self.noise is None:
            return np.zeros(len(self.ranges), bool)
        return np.asarray(self.noise > 1e-12 * np.abs(self.y[self.order[0]]))
