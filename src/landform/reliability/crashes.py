"""Where runs give no answer.

A few crashes cannot show by their places whether they mark a zone or struck at random. So a crash
is run again, right beside itself. Until such a run answers, the crash counts as part of a zone.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from landform.arrays import Flags, Floats, Indices
from landform.reliability.margins import Member, Model, fit_signs
from landform.surrogate.crashes import fit_crashes

NUDGE = 0.01  # Tuned. In standard deviations: how far from a crash it is run again.
_BESIDE = 8 * NUDGE  # Tuned.
_TRIES = 3  # Tuned. That many crashes at one place are no bad luck.


class Crashes(NamedTuple):
    zone: Model = ()  # It fails where runs crash.
    unsettled: Indices = np.empty(0, np.intp)  # The runs to make again.
    flaky: int = 0  # How many crashes had an answer right beside them.


def beside(u: Floats, others: Floats) -> Flags:
    return np.asarray(cdist(u, others, "chebyshev") < _BESIDE)


def study_crashes(u: Floats, views: Floats, crashed: Flags) -> Crashes:
    """From runs that have ended."""
    if not crashed.any():
        return Crashes()
    rows = np.flatnonzero(crashed)
    near = beside(u[rows], u)
    cleared, tries = (near & ~crashed).any(axis=1), near.sum(axis=1)
    flaky = int(cleared.sum())
    known = np.ones(len(u), bool)
    known[rows[cleared]] = False
    if flaky:
        model = fit_crashes(views[0], crashed & known, ~crashed)
        if model.process:
            return Crashes((Member(model.process, signs_only=True),), flaky=flaky)
    unsettled = ~cleared & (tries < _TRIES + bool(flaky)) & (near.argmax(axis=1) == rows)
    if not flaky and tries.max() >= _TRIES:
        unsettled[:] = False
    return Crashes(fit_signs(views, crashed, known), rows[unsettled], flaky)
