"""Slopes of a black box by finite differences that stay inside its bounds."""

import numpy as np

from landform.blackbox import Session
from landform.runs import Flags, Floats

STEP = 1e-3
"""Of each input's range: large enough for a simulator that prints six digits."""
_WIDER = (1e-2, 1e-1, 0.3)


def unit_slopes(
    session: Session,
    x: Floats,
    y: Floats,
    outputs: list[int],
    *,
    central: bool,
    widen: bool,
    step: float = STEP,
) -> Floats:
    """The change of some outputs (rows) over the whole range of each input, at its slope at x.

    Where a run fails, the other side is tried; NaN if both fail or the budget ends. With `widen`,
    the step grows while an output does not move at all, as on a terrace or with few printed digits.
    """
    slopes = _probe(session, x, y, central, step)[outputs]
    for wider in _WIDER if widen else ():
        still = ~np.nan_to_num(slopes).any(axis=1)
        if not still.any() or session.remaining < len(x):
            break
        for sign in (1, -1):  # The ground may rise on one side only.
            if not np.nan_to_num(slopes[still]).any() and session.remaining >= len(x):
                slopes[still] = _probe(session, x, y, False, sign * wider)[outputs][still]
    return slopes


def _probe(session: Session, x: Floats, y: Floats, central: bool, step: float) -> Floats:
    box, d = session.box, len(x)
    unit, free = box.to_unit(x), box.high > box.low
    ahead = np.where((unit + step > 1) | (unit + step < 0), -step, step)
    # At a bound, the second probe goes twice as far inward.
    behind = np.where((unit - ahead > 1) | (unit - ahead < 0), 2 * ahead, -ahead)

    def quotients(steps: Floats, wanted: Flags) -> Floats:
        found = np.full((len(y), d), np.nan)
        axes = np.flatnonzero(wanted)[: session.remaining]
        if len(axes):
            points = np.tile(x, (len(axes), 1))  # The other inputs keep their exact values.
            points[np.arange(len(axes)), axes] = box.from_unit(unit + steps)[axes]
            found[:, axes] = (session.run(points).y - y).T / steps[axes]
        return found

    first = quotients(ahead, free)
    second = quotients(behind, free & (central | np.isnan(first[0])))
    # The slope at 0 of the parabola through the three points.
    both = (first * behind - second * ahead) / (behind - ahead)
    slopes = np.where(np.isnan(first), second, np.where(np.isnan(second), first, both))
    return np.where(free, slopes, 0.0)
