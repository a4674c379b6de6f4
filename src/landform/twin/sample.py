"""Runs as a twin sees them: points of the cube [−1, 1]^d, and heights of which lower is better."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from landform.arrays import Floats

_BEST_SHARE = 0.04  # Tuned.
_BEST_COUNTS = (8, 40)  # Tuned.
_SPACING_POINTS = 500  # Tuned.


@dataclass(frozen=True, eq=False)
class Sample:
    points: Floats
    heights: Floats

    def __len__(self) -> int:
        return len(self.heights)

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(np.r_[self.points, other.points], np.r_[self.heights, other.heights])

    def best_points(self, count: int) -> Floats:
        return self.points[np.argsort(self.heights, kind="stable")[:count]]

    @property
    def best_count(self) -> int:
        """How many runs count as the best ones."""
        return int(np.clip(_BEST_SHARE * len(self), *_BEST_COUNTS))

    @cached_property
    def spread(self) -> float:
        """How far apart the best runs' heights are: the scale on which optimizers differ."""
        above = np.sort(self.heights - self.heights.min())[self.best_count :]
        return float(above[above > 0].min(initial=np.ptp(self.heights)))

    @cached_property
    def spacing(self) -> float:
        """The mean distance from a run to its nearest neighbour."""
        return float(KDTree(self.points).query(self.points[:_SPACING_POINTS], k=2)[0][:, 1].mean())

    @cached_property
    def is_scattered(self) -> bool:
        """Whether most inputs take many values, as in a sample and unlike on a grid."""
        counts = [len(np.unique(column)) for column in self.points.T]
        return bool(np.median(counts) > len(self) / 2)

    def error_near_best(self, predicted: Floats) -> float:
        """The root mean square error at the runs that are predicted and known to be the best."""
        rows = np.argsort(predicted + self.heights, kind="stable")[: self.best_count]
        return float(np.sqrt(np.mean((predicted - self.heights)[rows] ** 2)))
