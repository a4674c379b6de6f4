"""A boundary as points with normals, which is how SEMBAS keeps one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from landform.arrays import Flags, Floats
from landform.errors import check_count
from landform.surrogate.cube import Cube


@dataclass(frozen=True, eq=False)
class Halfspaces:
    """Failing points beside the boundary, each with the normal that points to the passing side.

    `points` and `normals` are in the user's units, and the `unit_` fields in the unit cube.
    """

    cube: Cube
    unit_points: Floats
    unit_normals: Floats
    metric: Floats  # Nearness is measured between points @ metric.

    @property
    def points(self) -> Any:
        return self.cube.to_user(self.unit_points)

    @property
    def normals(self) -> Floats:
        return self.cube.outward_normals(self.unit_normals, self.unit_points)

    def contains(self, points: Any, *, neighbours: int = 1) -> Flags:
        """Whether each point is behind all of its nearest halfspaces."""
        check_count("neighbours", neighbours, least=1)
        return self.behind(self.cube.from_user(points), neighbours)

    def behind(self, unit: Floats, neighbours: int = 1) -> Flags:
        if not len(self.unit_points):
            return np.zeros(unit.shape[:-1], bool)
        ranks = range(1, min(neighbours, len(self.unit_points)) + 1)
        rows = KDTree(self.unit_points @ self.metric).query(unit @ self.metric, list(ranks))[1]
        heights = (unit[..., None, :] - self.unit_points[rows]) * self.unit_normals[rows]
        return np.asarray((heights.sum(axis=-1) <= 0).all(axis=-1))
