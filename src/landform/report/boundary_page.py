"""What the page of a boundary map shows."""

from functools import partial
from typing import Any

import numpy as np

from landform.boundary import BoundaryMap
from landform.boundary.wording import share, whole
from landform.report import boundary_plots
from landform.report.boundary import answer, by_name, extent, overview, settings

_MOST_AXES = 8  # Tuned.


def context(found: BoundaryMap) -> dict[str, Any]:
    """Every name starts with "boundary", so another page can include the sections."""
    cube = found.cube
    axes = found.axes[:, : cube.numeric.sum()].T[::-1][:_MOST_AXES]
    lengths = np.linalg.norm(axes[:, cube.free] / cube.lengths, axis=1)
    return {
        "boundary": found,
        "boundary_overview": overview(found),
        "boundary_slices": boundary_plots.draw(found),
        "boundary_axes": list(zip(lengths, np.where(np.abs(axes) > 0, axes, 0), strict=True)),
        "boundary_whole": whole(cube),
        "boundary_by_name": partial(by_name, found),
        "boundary_share": share,
        "boundary_extent": partial(extent, found),
        "boundary_settings": partial(settings, found),
        "boundary_answer": partial(answer, found),
    }
