"""A twin's best point within the constraints and limits of its original.

The twin itself is one function on plain ranges, since that is what optimizers take.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.runs.tables import Table
from landform.twin.optimum import lowest_point
from landform.twin.surface import Surface

_PENALTY = 1e3  # Far above the median run, whose height is 1.
_SAMPLE = 5_000  # Enough to start from, since the runs are tried too.


class Feasible(NamedTuple):
    """A point to recommend in place of the twin's optimum, and the reason."""

    x: Floats
    note: str
    binds: bool  # Whether the constraints or limits are seen to move the optimum.


def best_feasible(surface: Surface, runs: Table, optimum: Floats) -> Feasible | None:
    """None if the `optimum` will do. Points are in the user's units."""
    best, allowed = optimum, None
    if not _allows(runs, optimum[None])[0]:
        best = _best_allowed(surface, runs)
        note = (
            f"The twin's own optimum breaks {' and '.join(runs.space.require)}, so its best point "
            "is the best one that does not."
        )
        allowed = Feasible(best, note, binds=True)
    if runs.limits is None or runs.passed is None:
        return allowed
    only_objective = runs.limits.outputs == (runs.objective,)
    if only_objective and (runs.limits.margins(surface(best[None])[:, None]) > 0).all():
        return allowed
    order = np.argsort(np.sign(surface.gain) * runs.y, kind="stable")
    passing = order[runs.passed[order]]
    if not len(passing):
        return Feasible(best, "No run passes the limits, so the best point may fail too.", True)
    note = (
        f"The twin models only {runs.objective}, so its best point is the best run that passes "
        "the limits. landform optimize searches for a better one."
    )
    return Feasible(runs.x[passing[0]], note, bool(allowed or passing[0] != order[0]))


def _allows(runs: Table, x: Floats) -> Flags:
    return runs.space.allows(replace(runs, x=x).codes)


def _best_allowed(surface: Surface, runs: Table) -> Floats:
    inputs, heights = surface.inputs, surface.formula.on_cube

    def penalized(points: Floats) -> Floats:
        return heights(points) + _PENALTY * ~_allows(runs, inputs.from_cube(points))

    points = inputs.cube.to_cube(runs.x)
    hints = points[[heights(points).argmin()]]
    best = lowest_point(penalized, hints, np.random.default_rng(0), _SAMPLE)
    return np.asarray(inputs.from_cube(best[None])[0])
