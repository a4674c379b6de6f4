"""limo: how the slope of a plane differs from cell to cell."""

from collections.abc import Collection

import numpy as np

from landform.arrays import Flags, Floats
from landform.ela.cells.grid import CELLS, Blocks, Cells, cells_of
from landform.ela.entries import Feature, Group
from landform.ela.geometry.frame import Frame, remember
from landform.ela.numerics.statistics import Moments, norm
from landform.ela.sample import Sample, Values
from landform.ela.summaries import (
    Found,
    UndefinedError,
    each_objective,
    summarise,
    summary_features,
)

_MOMENTS = ("mean", "sd")
_ROUNDING = 1e-11
"""A part of a slope that is this small beside the whole is 0."""


def limo(sample: Sample, wanted: Collection[str], *, blocks: Blocks) -> Values:
    """Linear models in the cells of a grid (Kerschke and Trautmann 2019).

    β is the slope vector of the least-squares plane in a cell whose rows determine one, which
    takes more than d of them, and u = β / |β|. A flat cell has no u, and a cell with a slope of 0
    along some input has no ratio; they are left out of those features.
    """
    frame, cells = sample.frame, cells_of(sample, blocks)
    weights, fitted = remember(frame.cache, ("planes", cells), lambda: _planes(frame, cells))

    def measure(objective: int) -> Found:
        if not fitted.any():
            raise UndefinedError(f"no cell has the {frame.d + 1} independent rows of a plane")
        y, span = cells.values(sample, objective), sample.y_moments.span[objective]
        rises = (y - y[cells.runs.starts][cells.runs.run_of]) / span
        slopes = np.add.reduceat(weights * rises[:, None], cells.runs.starts)[fitted]
        unit = span / sample.y_scale[1][objective] / frame.unit
        lengths, sizes = norm(slopes), np.abs(slopes)
        uneven = sizes[(sizes * cells.widths).min(axis=1) > _ROUNDING * (sizes @ cells.widths)]
        ratios = uneven.max(axis=1) / uneven.min(axis=1)
        directions = slopes[lengths > 0] / lengths[lengths > 0, None]
        return (
            summarise("length_{}", lengths * unit, _MOMENTS, "cell with a plane")
            | summarise("ratio_{}", ratios, _MOMENTS, "cell that slopes along every input")
            | _agreement(slopes, unit, ("avg_length", "cor", "sd_ratio_reg", "sd_mean_reg"))
            | _agreement(
                directions, 1.0, ("avg_length_norm", "cor_norm", "sd_ratio_norm", "sd_mean_norm")
            )
        )

    return each_objective(sample, wanted, measure)


def _planes(frame: Frame, cells: Cells) -> tuple[Floats, Flags]:
    """What each member's y adds to its cell's slopes, and which cells determine a plane."""
    weights, fitted = np.zeros((frame.n, frame.d)), np.zeros(len(cells.sizes), bool)
    rounding = max(1e-10, 10 * float((frame.rounding / cells.widths).max()))
    for size in np.unique(cells.sizes[cells.sizes > frame.d]):
        alike = np.flatnonzero(cells.sizes == size)
        members = cells.runs.starts[alike, None] + np.arange(size)
        points = cells.offsets[members] / cells.widths
        left, singular, right = np.linalg.svd(
            points - points.mean(axis=1, keepdims=True), full_matrices=False
        )
        fitted[alike] = full = singular[:, -1] > rounding * size**0.5
        weights[members[full]] = (left[full] / singular[full, None, :]) @ right[full] / cells.widths
    return weights, fitted


def _agreement(vectors: Floats, unit: float, names: tuple[str, ...]) -> dict[str, float | str]:
    """The length of the mean, and the coordinates' mean correlation, ratio of sds and mean sd."""
    (count, d), lengths = vectors.shape, norm(vectors)
    if not count:
        return dict.fromkeys(names, "every cell is flat")
    found: dict[str, float | str] = dict.fromkeys(names, "only one cell has a slope")
    found[names[0]] = float(norm(vectors.mean(axis=0))) * unit
    if count > 1:
        spread = Moments(vectors.T, _ROUNDING * lengths.max(keepdims=True))
        sds, total = spread.sd, spread.unit.sum(axis=0)
        found[names[3]] = sds.mean() * unit
        if d == 1 or spread.flat.any():
            reason = "it needs two inputs" if d == 1 else "a slope is the same in every cell"
            return found | dict.fromkeys(names[1:3], reason)
        found[names[1]] = (total @ total - d) / (d * (d - 1))
        found[names[2]] = sds.max() / sds.min()
    return found


GROUP = Group(
    "limo",
    limo,
    (
        Feature("avg_length", "Length of the mean β."),
        Feature("avg_length_norm", "Length of the mean u; 1 if all cells slope the same way."),
        *summary_features("length_{}", _MOMENTS, "the length of β"),
        Feature("cor", "Mean correlation between the coordinates of β."),
        Feature("cor_norm", "Mean correlation between the coordinates of u."),
        *summary_features("ratio_{}", _MOMENTS, "a cell's largest over smallest absolute slope"),
        Feature("sd_ratio_reg", "Largest over smallest standard deviation of β's coordinates."),
        Feature("sd_ratio_norm", "Largest over smallest standard deviation of u's coordinates."),
        Feature("sd_mean_reg", "Mean standard deviation of β's coordinates."),
        Feature("sd_mean_norm", "Mean standard deviation of u's coordinates."),
    ),
    default=False,
    shared=CELLS,
)
