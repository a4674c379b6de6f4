"""Slopes of a black box by finite differences that stay inside its space."""

from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.blackbox.strategy import Steps, Stepwise
from landform.space import Space

STEP = 1e-3  # Tuned.
"""Of each input's range: large enough for a simulator that prints six digits."""
_WIDER = (1e-2, 1e-1, 0.3)  # Tuned.


class Differences(NamedTuple):
    slopes: Floats  # (output, input)
    secants: Floats  # Between the two farthest runs, where rounding does the least harm.
    outputs: Floats  # (side, output, input); NaN where no run was made, or it failed.
    failed: Flags  # For each input, whether a run beside the point failed.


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
    slopes = (yield from differences(job, x, y, np.full(len(x), step), central)).slopes[outputs]
    for wider in _WIDER if widen else ():
        still = ~np.nan_to_num(slopes).any(axis=1)
        if not still.any() or job.remaining < len(x):
            break
        for sign in (1, -1):  # The ground may rise on one side only.
            if not np.nan_to_num(slopes[still]).any() and job.remaining >= len(x):
                found = yield from differences(job, x, y, np.full(len(x), sign * wider), False)
                slopes[still] = found.slopes[outputs][still]
    return slopes


def differences(
    job: Stepwise[Any], x: Floats, y: Floats, step: Floats, central: bool
) -> Steps[Differences]:
    """With a step for each input, as a share of its range. For a step of 0, nothing is run."""
    space, d = job.space, len(x)
    unit, free = space.to_unit(x), (space.high > space.low) & (space.levels == 0)
    ahead = np.where((unit + step > 1) | (unit + step < 0), -step, step)
    # At a bound, the second probe goes twice as far inward.
    behind = np.where((unit - ahead > 1) | (unit - ahead < 0), 2 * ahead, -ahead)
    ends = [next_level(space, x, steps) for steps in (ahead, behind)]
    for steps, end in zip((ahead, behind), ends, strict=True):
        steps[space.discrete] = (space.to_unit(end) - unit)[space.discrete]

    outputs, failed = np.full((2, len(y), d), np.nan), np.zeros(d, bool)

    def quotients(side: int, steps: Floats, wanted: Flags) -> Steps[Floats]:
        axes, end = np.flatnonzero(wanted & (steps != 0) & (step != 0)), ends[side]
        points = np.tile(x, (len(axes), 1))  # The other inputs keep their exact values.
        points[np.arange(len(axes)), axes] = end[axes]
        rows = np.flatnonzero(space.allows(points))[: job.remaining]
        if len(rows):
            runs = yield from job.run(points[rows])
            outputs[side][:, axes[rows]] = runs.y.T
            failed[axes[rows]] |= np.isnan(runs.y).all(axis=1)
        return np.asarray((outputs[side] - y[:, None]) / np.where(steps, steps, np.nan))

    first = yield from quotients(0, ahead, free)
    second = yield from quotients(1, behind, free & (central | np.isnan(first[0])))
    # The slope at 0 of the parabola through the three points.
    both = (first * behind - second * ahead) / np.where(behind == ahead, np.nan, behind - ahead)
    slopes = np.where(np.isnan(both), np.where(np.isnan(first), second, first), both)
    across = (first * ahead - second * behind) / np.where(behind == ahead, np.nan, ahead - behind)
    secants = np.where(ahead * behind < 0, across, second)
    return Differences(np.where(free, slopes, 0.0), secants, outputs, failed)


def next_level(space: Space, x: Floats, steps: Floats) -> Floats:
    """Each input after its step, which is doubled until a discrete one reaches its next level."""
    unit, steps = space.to_unit(x), steps.copy()
    while True:
        moved = space.from_unit(unit + steps)
        can_move = (steps != 0) & (unit + steps > 0) & (unit + steps < 1)
        stuck = [at for at in space.discrete if moved[at] == x[at] and can_move[at]]
        if not stuck:
            return moved
        steps[stuck] *= 2
