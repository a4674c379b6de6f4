"""Where to look first for a boundary that was mapped before the black box changed."""

import numpy as np

from landform.arrays import Floats
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.result import BoundaryMap
from landform.errors import InputError
from landform.surrogate.cube import Cube
from landform.surrogate.thinning import farthest_points

_SHORTEST_STEP = 0.01  # Tuned.
_LONGEST_STEP = 0.15  # Tuned.
_MOST_REGIONS = 12  # Tuned.


def first_points(previous: object, cube: Cube) -> Floats:
    """The depth of each old region, then ever longer steps to both sides along the old normals."""
    depths = np.empty((0, cube.d))
    if previous is None:
        return depths
    if not isinstance(previous, BoundaryMap | Halfspaces):
        raise InputError(f"previous must be a BoundaryMap or Halfspaces: got {previous!r:.200}")
    cube.check_same(previous.cube, "the previous map")
    if isinstance(previous, BoundaryMap):
        insides = [region.inside for region in previous.regions[:_MOST_REGIONS]]
        depths = previous.cube.from_user(np.array(insides)) if insides else depths
    old = previous.halfspaces if isinstance(previous, BoundaryMap) else previous
    spread = farthest_points(old.unit_points @ old.metric, cube.d + 3)
    rows = np.resize(spread, cube.d + 3 if spread else 0).astype(np.intp).repeat(2)
    steps = np.geomspace(_SHORTEST_STEP, _LONGEST_STEP, len(rows)) * (-1) ** np.arange(len(rows))
    stepped = old.unit_points[rows] + steps[:, None] * old.unit_normals[rows]
    return cube.valid(np.concatenate([depths, stepped.clip(0, 1)]))
