"""cm_conv: convexity along three cells in a row."""

from collections.abc import Collection
from itertools import product

import numpy as np

from landform.ela.cells.grid import CELLS, Blocks, cells_of
from landform.ela.entries import Feature, Group, Option, flag
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError, each_objective

_FEATURES = (
    Feature("convex.hard", "Share of triples whose middle is below both ends."),
    Feature("concave.hard", "Share of triples whose middle is above both ends."),
    Feature("convex.soft", "Share of triples whose middle is below the ends' mean; 1 for a bowl."),
    Feature("concave.soft", "Share of triples whose middle is above the ends' mean."),
)
_MAX_CELLS_WITH_DIAGONALS = 100_000  # A limit, set above real use.
# For a step of -1, 0 or 1 along an axis: where the first, middle and last cell of a triple lie.
_TRIPLES = {
    -1: (slice(2, None), slice(1, -1), slice(None, -2)),
    0: (slice(None),) * 3,
    1: (slice(None, -2), slice(1, -1), slice(2, None)),
}


def cm_conv(sample: Sample, wanted: Collection[str], *, blocks: Blocks, diagonal: bool) -> Values:
    """Convexity on a grid (Kerschke et al. 2014).

    A cell's value is that of its prototype: the row nearest to its centre, wherever that lies.
    A triple is three consecutive cells along an axis; none wraps round the edge of the grid.
    """
    cells = cells_of(sample, blocks)
    shape = [count for count in reversed(cells.blocks) if count > 1]

    def measure(objective: int) -> Found:
        if max(cells.blocks) < 3:
            raise UndefinedError("a triple needs 3 blocks on some input")
        if diagonal:
            cells.check_total(_MAX_CELLS_WITH_DIAGONALS)
        values = sample.y_by_position[objective, cells.prototypes].reshape(shape)
        steps = np.eye(len(shape), dtype=int).tolist()
        if diagonal:
            every = product(*([-1, 0, 1] if count > 2 else [0] for count in shape))
            steps = [list(step) for step in every if step > (0,) * len(shape)]
        counts, triples = np.zeros(4), 0
        for step in steps:
            first, middle, last = (values[tuple(_TRIPLES[s][k] for s in step)] for k in range(3))
            before, after = first - middle, last - middle
            bend = before / 2 + after / 2
            # A plane's middle is the mean of the ends only to rounding.
            rounding = 1e-15 * np.abs(middle) + 1e-14 * np.abs(before)
            hard = (before > 0) & (after > 0), (before < 0) & (after < 0)
            soft = hard[0] | (bend > rounding), hard[1] | (bend < -rounding)
            counts += [np.count_nonzero(flags) for flags in (*hard, *soft)]
            triples += middle.size
        return {each.name: count / triples for each, count in zip(_FEATURES, counts, strict=True)}

    return each_objective(sample, wanted, measure)


GROUP = Group(
    "cm_conv",
    cm_conv,
    _FEATURES,
    {"diagonal": Option(False, "Whether triples also run along diagonals.", flag)},
    default=False,
    shared=CELLS,
)
