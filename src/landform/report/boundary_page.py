"""What the page of a boundary map shows."""

from functools import partial
from typing import Any

import numpy as np

from landform.boundary import BoundaryMap
from landform.boundary.wording import share, whole
from landform.report import boundary_plots
from landform.report.boundary import by_name, overview, reasons, settings, sides, title
from landform.result import percent

_MOST_AXES = 8  # Tuned.
_MOST_RANKED = 12  # Tuned.


def context(found: BoundaryMap) -> dict[str, Any]:
    cube = found.cube
    axes = found.axes[:, : cube.numeric.sum()].T[::-1][:_MOST_AXES]
    lengths = np.linalg.norm(axes[:, cube.free] / cube.lengths, axis=1)
    return {
        "boundary": found,
        "overview": overview(found),
        "has_reasons": bool(reasons(found)),
        "ranking": found.sensitivity.ranking[:_MOST_RANKED],
        "overall": boundary_plots.overall(found),
        "slices": boundary_plots.slices(found),
        "axes": list(zip(lengths, np.where(np.abs(axes) > 0, axes, 0), strict=True)),
        "whole": whole(cube),
        "by_name": partial(by_name, found),
        "share": share,
        "percent": percent,
        "title": title,
        "settings": partial(settings, found),
        "sides": partial(sides, found),
    }
