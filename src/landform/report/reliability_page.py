"""What the page of a probability of failure shows."""

from typing import Any

import numpy as np

from landform.reliability import Reliability
from landform.report import reliability_plots
from landform.report.header import Subject, subject_of
from landform.report.reliability import case, overview


def subject(found: Reliability) -> Subject:
    return subject_of(found.runs.space, limits=found.limits)


def context(found: Reliability) -> dict[str, Any]:
    space = found.runs.space
    median = space.shown(space.from_unit(np.full(len(space), 0.5)), 4)
    return {
        "subject": subject(found),
        "found": found,
        "overview": overview(found),
        "history": reliability_plots.main(found),
        "median": median | dict.fromkeys(space.unordered, ""),
        "total": {name: f"{index:.2f}" for name, index in found.sensitivity.total.items()},
        "cases": [(mode, case(found, mode)) for mode in found.modes],
    }
