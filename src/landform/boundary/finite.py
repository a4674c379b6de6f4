"""In a small finite space, a point that was run is known, whatever a model says."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from landform.arrays import Floats
from landform.boundary.field import Field
from landform.boundary.observations import Observations
from landform.space.listing import all_points
from landform.surrogate.kernel import Kernel, KernelExpansion, Weights

_MOST_POINTS = 1000  # Tuned. The corrected map has a knot at each.


class KnownPoints(NamedTuple):
    """Every point of the space. Its side is −1 if its runs fail, 1 if they pass, and else 0."""

    tree: KDTree
    sides: Floats

    @staticmethod
    def of(runs: Observations) -> "KnownPoints | None":
        """None for another kind of space, or for noisy answers."""
        codes = all_points(runs.cube.space, _MOST_POINTS)
        if codes is None or len(codes) < 2 or runs.votes.dissent:
            return None
        tree, sides = KDTree(runs.cube.inward(codes)), np.zeros(len(codes))
        rows = np.flatnonzero(runs.votes.lead)
        sides[tree.query(runs.x[rows])[1]] = np.sign(runs.votes.lead[rows])
        return KnownPoints(tree, sides)

    def side_at(self, x: Floats) -> Floats:
        return np.asarray(self.sides[self.tree.query(x)[1]])

    def corrected(self, field: Field) -> Field:
        """If the field contradicts a run, one that passes through the right side at each point."""
        points = self.tree.data
        modelled = np.where(field(points) <= 0, -1.0, 1.0)
        if not (modelled * self.sides < 0).any():
            return field
        spacing, d = self.tree.query(points, 2)[0][:, 1].min(), points.shape[1]
        kernel = Kernel(np.full(d, 0.5), np.eye(d) / spacing, Weights(smooth=1.0))
        sides = np.where(self.sides, self.sides, modelled)
        coefficients = np.asarray(np.linalg.solve(kernel.among(points), sides))
        return Field((KernelExpansion(kernel, points, coefficients),))
