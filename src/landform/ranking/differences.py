"""Slopes of a black box by finite differences that stay inside its space."""

from typing import Any

import numpy as np

from landform.arrays import Flags, Floats
from landform.blackbox.strategy import Steps, Stepwise
from landform.space import Space

STEP = 1e-3  # Tuned.
"""Of each input's range: large enough for a simulator that prints six digits."""
_WIDER = (1e-2, 1e-1, 0.3)  # Tuned.


def unit_slopes(
    job: Stepwise[Any],
    x: Floats,
    y: Floats,
    outputs: list[int],
    *,
    central: bool,
    widen: bool,
    step: float = STEP,
) -> Steps[Floats]:
    """The change of some outputs (rows) over the whole range of each input, at its slope at x.

    Where a run fails or is not allowed, the other side is tried; NaN if neither works or the budget
    ends. With `widen`, the step grows while an output does not move at all, as on a terrace or with
    few printed digits. An integer steps by at least 1, and a choice has the slope 0.
    """
    slopes = (yield from _differences(job, x, y, central, step))[outputs]
    for wider in _WIDER if widen else ():
        still = ~np.nan_to_num(slopes).any(axis=1)
        if not still.any() or job.remaining < len(x):
            break
        for sign in (1, -1):  # The ground may rise on one side only.
            if not np.nan_to_num(slopes[still]).any() and job.remaining >= len(x):
                found = yield from _differences(job, x, y, False, sign * wider)
                slopes[still] = found[outputs][still]
    return slopes


def _differences(
    job: Stepwise[Any], x: Floats, y: Floats, central: bool, step: float
) -> Steps[Floats]:
    space, d = job.space, len(x)
    unit, free = space.to_unit(x), (space.high > space.low) & (space.levels == 0)
    ahead = np.where((unit + step > 1) | (unit + step < 0), -step, step)
    # At a bound, the second probe goes twice as far inward.
    behind = np.where((unit - ahead > 1) | (unit - ahead < 0), 2 * ahead, -ahead)
    ends = [next_level(space, x, steps) for steps in (ahead, behind)]
    for steps, end in zip((ahead, behind), ends, strict=True):
        steps[space.discrete] = (space.to_unit(end) - unit)[space.discrete]

    def quotients(steps: Floats, end: Floats, wanted: Flags) -> Steps[Floats]:
        found = np.full((len(y), d), np.nan)
        axes = np.flatnonzero(wanted & (steps != 0))
        points = np.tile(x, (len(axes), 1))  # The other inputs keep their exact values.
        points[np.arange(len(axes)), axes] = end[axes]
        rows = np.flatnonzero(space.allows(points))[: job.remaining]
        if len(rows):
            runs = yield from job.run(points[rows])
            found[:, axes[rows]] = (runs.y - y).T / steps[axes[rows]]
        return found

    first = yield from quotients(ahead, ends[0], free)
    second = yield from quotients(behind, ends[1], free & (central | np.isnan(first[0])))
    # The slope at 0 of the parabola through the three points.
    both = (first * behind - second * ahead) / np.where(behind == ahead, np.nan, behind - ahead)
    slopes = np.where(np.isnan(both), np.where(np.isnan(first), second, first), both)
    return np.where(free, slopes, 0.0)


def next_level(space: Space, x: Floats, steps: Floats) -> Floats:
    """Each input after its step, which is doubled until a discrete one reaches its next level."""
    unit, steps = space.to_unit(x), steps.copy()
    while True:
        moved = space.from_unit(unit + steps)
        stuck = [at for at in space.discrete if moved[at] == x[at] and 0 < unit[at] + steps[at] < 1]
        if not stuck:
            return moved
        steps[stuck] *= 2
