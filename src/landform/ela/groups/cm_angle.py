"""cm_angle: where each cell's best and worst rows lie."""

from collections.abc import Collection

import numpy as np

from landform.ela.cells.grid import CELLS, Blocks, cells_of
from landform.ela.entries import Group
from landform.ela.numerics.statistics import norm
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, each_objective, summarise, summary_features

_MOMENTS = ("mean", "sd")
_MEANINGS = {
    "dist_ctr2best": "the distance from a cell's centre to its best row",
    "dist_ctr2worst": "the distance from a cell's centre to its worst row",
    "angle": "the angle between those two rows, in degrees; 180 on a slope",
    "y_ratio_best2worst": "a cell's range of y over the whole range",
}


def cm_angle(sample: Sample, wanted: Collection[str], *, blocks: Blocks) -> Values:
    """Angles in the cells of a grid (Kerschke et al. 2014).

    In each filled cell, draw lines from the centre to the best row and to the worst. The angle
    between them is 0 where the rows coincide or one is at the centre. Ties go to the
    lexicographically first point.
    """
    cells = cells_of(sample, blocks)
    starts, cell_of = cells.runs

    def measure(objective: int) -> Found:
        y = cells.values(sample, objective)
        ends = np.array([extreme.reduceat(y, starts) for extreme in (np.minimum, np.maximum)])
        places = np.where(y == ends[:, cell_of], np.arange(len(y)), len(y))
        lines = cells.offsets[np.minimum.reduceat(places, starts, axis=1)]
        lengths = norm(lines)
        at_centre = lengths <= 4 * sample.frame.rounding.sum()
        best, worst = lines / np.where(at_centre, 1.0, lengths)[..., None]
        # Kahan's formula, which unlike the arc cosine is accurate near 0° and 180°.
        angles = np.degrees(2 * np.arctan2(norm(best - worst), norm(best + worst)))
        span = np.ptp(ends)
        series = (
            *(lengths * sample.frame.unit),
            np.where(at_centre.any(axis=0), 0.0, angles),
            (ends[1] - ends[0]) / (span or 1.0),
        )
        found: dict[str, float | str] = {}
        for name, values in zip(_MEANINGS, series, strict=True):
            found |= summarise(f"{name}_{{}}", values, _MOMENTS, "filled cell")
        if not span:
            found |= {f"y_ratio_best2worst_{name}": "y is constant" for name in _MOMENTS}
        return found

    return each_objective(sample, wanted, measure)


GROUP = Group(
    "cm_angle",
    cm_angle,
    tuple(
        feature
        for name, meaning in _MEANINGS.items()
        for feature in summary_features(f"{name}_{{}}", _MOMENTS, meaning)
    ),
    default=False,
    shared=CELLS,
)
