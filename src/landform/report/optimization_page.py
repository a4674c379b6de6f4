"""What the page of a best design shows."""

from functools import partial
from typing import Any

import numpy as np

from landform.optimization import Optimum
from landform.report.drawing import image
from landform.report.optimization import input_rows, overview
from landform.report.optimization_plots import draw_gap, draw_progress


def context(found: Optimum) -> dict[str, Any]:
    """Every name starts with "optimum", so another page can include the sections."""
    progress = found.progress
    has_gains = not found.noise and len(np.unique(progress[~np.isnan(progress)])) > 2
    return {
        "optimum": found,
        "optimum_overview": overview(found),
        "optimum_inputs": input_rows(found),
        "optimum_progress": image(partial(draw_progress, found=found), (10, 3.8)),
        "optimum_gap": has_gains and image(partial(draw_gap, found=found), (10, 2.4)),
    }
