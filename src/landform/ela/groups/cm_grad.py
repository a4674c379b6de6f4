"""cm_grad: whether the slopes within a cell point the same way."""

from collections.abc import Collection

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.cells.grid import CELLS, Blocks, Cells, cells_of
from landform.ela.entries import Group
from landform.ela.geometry.frame import TOO_MANY_PAIRS, Frame, remember
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.kernels.cells import nearest_mates
from landform.ela.numerics.statistics import norm
from landform.ela.sample import Sample, Values
from landform.ela.summaries import (
    Found,
    UndefinedError,
    each_objective,
    summarise,
    summary_features,
)

_CROWDED = 1000
"""In a cell with more rows, a neighbour search beats comparing all pairs."""


def cm_grad(sample: Sample, wanted: Collection[str], *, blocks: Blocks) -> Values:
    """Gradient homogeneity (Kerschke et al. 2014).

    In a cell with three rows or more, each row gives the unit vector to its nearest cell mate,
    reversed if the mate is better, or 0 if the mate is a repeat of it. The cell's value is the
    length of their sum over their number.
    """
    frame, cells = sample.frame, cells_of(sample, blocks)

    def measure(objective: int) -> Found:
        if frame.too_large_to_search and cells.sizes.max() > frame.n / 4:
            raise UndefinedError(TOO_MANY_PAIRS)
        mates, lines = remember(frame.cache, ("mates", cells), lambda: _mates(frame, cells))
        y = cells.values(sample, objective)
        sums = np.add.reduceat(np.where((y > y[mates])[:, None], -lines, lines), cells.runs.starts)
        agreement = (norm(sums) / cells.sizes)[cells.sizes > 2]
        return summarise("{}", agreement, ("mean", "sd"), "cell with three rows")

    return each_objective(sample, wanted, measure)


def _mates(frame: Frame, cells: Cells) -> tuple[Indices, Floats]:
    """Each member's nearest cell mate, and the unit vector to it."""
    points, starts, sizes = frame.points[cells.members], cells.runs.starts, cells.sizes
    mates, crowded = np.arange(frame.n), sizes > _CROWDED
    if not crowded.all():
        nearest_mates(np.ascontiguousarray(points.T), starts[~crowded], sizes[~crowded], mates)
    for start, size in zip(starts[crowded], sizes[crowded], strict=True):
        search = Neighbours(points[start : start + size], 2.0, rounded=True, workers=1)
        mates[start : start + size] = start + search.nearest
    lines = points[mates] - points
    lengths = norm(lines)
    return mates, lines / np.where(lengths > 0, lengths, 1.0)[:, None]


GROUP = Group(
    "cm_grad",
    cm_grad,
    summary_features("{}", ("mean", "sd"), "how well a cell's slopes agree, from 0 to 1"),
    default=False,
    shared=CELLS,
)
