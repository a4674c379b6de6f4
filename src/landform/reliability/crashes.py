"""Where runs give no answer.

A rare zone may have been hit only once, so no crash is put down to bad luck without proof: it is
run again, right beside itself. Until such a run answers, the crash counts as part of a zone.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from landform.arrays import Flags, Floats, Indices
from landform.reliability.margins import Member, Model, fit_signs
from landform.surrogate.crashes import RETRY_STEP, fit_crashes, retries

NUDGE = 0.002  # Tuned. In standard deviations: how far from a crash it is run again.
_MOST_RETRIES = 3  # Tuned. So many more crashes at one place are no bad luck.


class Crashes(NamedTuple):
    zone: Model = ()  # It fails where runs crash.
    unsettled: Indices = np.empty(0, np.intp)  # The runs to make again.
    flaky: int = 0  # How many crashes had an answer right beside them.


def beside(x: Floats, others: Floats) -> Flags:
    """Whether each point has one of the others so near that it counts as the same case."""
    return np.asarray(KDTree(others).query(x, p=np.inf)[0] <= RETRY_STEP)


def study_crashes(views: Floats, crashed: Flags) -> Crashes:
    """From runs that have ended."""
    if not crashed.any():
        return Crashes()
    x, cleared = views[0], crashed.copy()
    cleared[crashed] = beside(x[crashed], x[~crashed])
    found, flaky = retries(x, crashed, ~crashed), int(cleared.sum())
    unsettled = found.first[~cleared[found.first] & (found.tried < _MOST_RETRIES)]
    if found.is_repeatable:
        unsettled = unsettled[:0]
    elif process := fit_crashes(x, crashed, ~crashed).process:
        return Crashes((Member(process, signs_only=True),), flaky=flaky)
    return Crashes(fit_signs(views, crashed, ~cleared), unsettled, flaky)
