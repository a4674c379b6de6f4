"""gcm: the basins of a chain that runs downhill from cell to cell."""

from collections.abc import Collection

import numpy as np

from landform.ela.cells.grid import CELLS, Blocks
from landform.ela.cells.markov_chain import CellMap, by_approach, for_each_approach, likeliest
from landform.ela.entries import Feature, Group
from landform.ela.sample import Sample, Values
from landform.ela.summaries import FIVE, Found, summarise, summary_features

_WITH_SUM = (*FIVE, "sum")


def gcm(sample: Sample, wanted: Collection[str], *, blocks: Blocks) -> Values:
    """Generalised cell mapping (Kerschke et al. 2014).

    A cell's value is the `min` or `mean` of its rows, with empty cells left out, or that of the
    row `near`est to its centre. A cell moves to its strictly better neighbours, diagonal ones
    included, in proportion to the drop; with none, it moves evenly to itself and its equal
    neighbours. Attractors are the cells that the chain never leaves for good, and chances are those
    of the limit. Shares are of all the grid's cells. Equally likely attractors go to the first.
    """
    return by_approach(sample, wanted, blocks, _basins)


def _basins(found: CellMap, _: float) -> Found:
    total, plateau_of, count = float(found.cells.total), found.plateau_of, len(found.attractors)
    sizes, endings = np.bincount(plateau_of), found.endings
    chances = (endings.sum(axis=0) + sizes)[plateau_of] * found.shares / total
    # The chain ends most often in the best-linked cell of a plateau.
    ranked = np.lexsort((-found.shares, plateau_of))
    favourite = ranked[np.cumsum(sizes) - sizes]
    ends = likeliest(endings[:, plateau_of] * found.shares)
    likely = np.bincount(ends, minlength=count)
    likely[favourite] += sizes
    is_certain = (endings > 0) @ sizes == 1
    certain = np.bincount(ends[is_certain], minlength=count) + (sizes == 1)[plateau_of]
    values = found.values[found.attractors]
    best = values == values.min()
    return {
        "attractors": count,
        "pcells": count / total,
        "tcells": len(found.transient) / total,
        "uncertain": (len(found.values) - certain.sum()) / total,
        **summarise("basin_prob.{}", chances, FIVE, "attractor"),
        **summarise("basin_certain.{}", certain / total, _WITH_SUM, "attractor"),
        **summarise("basin_uncertain.{}", likely / total, _WITH_SUM, "attractor"),
        "best_attr.prob": chances[best].sum(),
        "best_attr.no": best.sum() / total,
    }


GROUP = Group(
    "gcm",
    gcm,
    for_each_approach(
        (
            Feature("attractors", "The number of attractors: the grid's local optima."),
            Feature("pcells", "Share of cells that are attractors."),
            Feature("tcells", "Share of cells that are transient."),
            Feature("uncertain", "Share of cells that can end in several attractors."),
            *summary_features("basin_prob.{}", FIVE, "the chance of ending in an attractor"),
            *summary_features(
                "basin_certain.{}", _WITH_SUM, "the share of cells that must end in an attractor"
            ),
            *summary_features(
                "basin_uncertain.{}", _WITH_SUM, "the share of cells that most likely end in one"
            ),
            Feature("best_attr.prob", "The chance of ending in an attractor of the lowest value."),
            Feature("best_attr.no", "Share of cells that are attractors of the lowest value."),
        )
    ),
    default=False,
    shared=CELLS,
)
