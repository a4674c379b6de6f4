"""What the page of a twin shows."""

from typing import Any

import numpy as np

from landform.report import twin_plots
from landform.report.header import Subject, direction
from landform.report.twin import best_point, caution, overview, ranges
from landform.twin.function import Twin
from landform.twin.records import TOLERANCE

_WIDEST_GAP = 9.0  # Tuned.


def subject(twin: Twin) -> Subject:
    return Subject(ranges(twin), direction(twin.objective, twin.maximize))


def context(twin: Twin) -> dict[str, Any]:
    return {
        "subject": subject(twin),
        "twin": twin,
        "caution": caution(twin),
        "overview": overview(twin),
        "best": best_point(twin),
        "gaps": {
            name: 50 + 50 * float(np.clip(check.gap / _WIDEST_GAP, -1, 1))
            for name, check in twin.report.features.items()
            if check.gap is not None
        },
        "band": 100 * TOLERANCE / _WIDEST_GAP,
        "slices": twin_plots.slices(twin),
        "training": twin_plots.training(twin.trace),
    }
