"""What the page of a probability of failure shows."""

from functools import partial
from typing import Any

import numpy as np

from landform.reliability import Reliability
from landform.report.drawing import image
from landform.report.reliability import overview
from landform.report.reliability_plots import draw_history
from landform.result import percent


def context(found: Reliability) -> dict[str, Any]:
    space = found.runs.space
    median = space.by_name(space.from_unit(np.full(len(space), 0.5)))
    return {
        "found": found,
        "overview": overview(found),
        "history": image(partial(draw_history, found), (9, 3.6)),
        "median": median | dict.fromkeys(space.unordered, ""),
        "percent": percent,
    }
