"""A map's ellipsoid, as both the page's text and its slices show it."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.boundary import BoundaryMap
from landform.boundary.importance_sampling import importance_sample
from landform.digits import figure

_FITS = 0.7  # Tuned. A square and its ellipse overlap by 0.83.
_POWER = 13  # Tuned.
_MOST_AXES = 8  # Tuned.
_WORTH_NAMING = 0.05  # Tuned. Of an input's part in an axis, against the largest.


class Ellipsoid(NamedTuple):
    """In the map's cube. With no `centre`, it is that of adherence's jumps, about any run.

    `overlap` is what it shares with the largest region, over what either covers. `axes` has the
    shortest semi-axes, each as its length and as the change in each input that it moves.
    """

    numeric: Flags
    to_ball: Floats
    centre: Floats | None
    overlap: float
    axes: list[tuple[float, dict[str, str]]]

    @property
    def is_shown(self) -> bool:
        """A bent region is far thinner than its ellipsoid, whose axes would belie the slices."""
        return self.centre is None or self.overlap >= _FITS

    def radii(self, unit: Floats, run: Floats) -> Floats:
        steps = unit - (run if self.centre is None else self.centre)
        return np.asarray(np.linalg.norm(steps[:, self.numeric] @ self.to_ball, axis=1))


def ellipsoid_of(found: BoundaryMap) -> Ellipsoid | None:
    cube = found.cube
    if not found.pairs or not found.regions or not cube.numeric.any():
        return None
    semi_axes = (found.axes[cube.free] / cube.lengths[:, None])[cube.numeric]
    inputs, axes = cube.free[cube.numeric], []
    for column in range(len(inputs))[::-1][:_MOST_AXES]:
        parts = np.abs(semi_axes[:, column])
        named = inputs[parts >= _WORTH_NAMING * parts.max()]
        changes = {found.inputs[at]: figure(found.axes[at, column], 3) for at in named}
        axes.append((float(np.linalg.norm(parts)), changes))
    shape = Ellipsoid(cube.numeric, np.linalg.pinv(semi_axes).T, None, 0.0, axes)
    if found.mesh:
        return shape
    region = found.regions[0]
    centre = cube.from_user(region.centre)
    x, weights, values = importance_sample(found.field, cube, found.observations.anchors, _POWER)
    inside = shape.radii(x, centre) <= 1
    both = min(float(weights[inside & (values <= 0)].sum()), region.volume)
    either = float(weights[inside].sum()) + region.volume - both
    return shape._replace(centre=centre, overlap=both / either)
