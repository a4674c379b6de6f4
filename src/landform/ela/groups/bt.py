"""bt: the barriers between the basins of a grid."""

from collections.abc import Collection

import numpy as np

from landform.ela.cells.grid import CELLS, Blocks
from landform.ela.cells.markov_chain import (
    CellMap,
    barrier_tree,
    by_approach,
    for_each_approach,
    likeliest,
)
from landform.ela.entries import Feature, Group
from landform.ela.numerics.statistics import norm
from landform.ela.sample import Sample, Values
from landform.ela.summaries import FIVE, Found, ratio, summarise, summary_features


def bt(sample: Sample, wanted: Collection[str], *, blocks: Blocks) -> Values:
    """Barrier trees (Flamm et al. 2002; Hernández et al. 2014) on the chain of `gcm`.

    The leaves are the attractors, with a plateau as one node. Visiting the other cells by rising
    value, one that can reach several subtrees becomes their parent. Empty cells are left out for
    `min` and `mean`, so separate groups of cells give separate trees, whose roots are all at level
    0. An attractor's basin counts the transient cells that enter it first, plus 1.
    """

    def measure(found: CellMap, y_unit: float) -> Found:
        return {**_tree(found, y_unit), **_basins(found, sample.frame.unit)}

    return by_approach(sample, wanted, blocks, measure)


def _tree(found: CellMap, y_unit: float) -> Found:
    cells, parents = barrier_tree(found)
    values, levels = found.values[cells], np.zeros(len(cells), np.intp)
    children = np.flatnonzero(parents >= 0)
    for node in children[::-1]:
        levels[node] = levels[parents[node]] + 1
    diffs = (values[parents[children]] - values[children]) / y_unit
    level_of = levels[children] - 1
    by_level = np.bincount(level_of, diffs / np.bincount(level_of)[level_of]).astype(np.float64)
    height, depth = levels.max(), np.ptp(values) / y_unit
    return {
        "levels": height,
        "leaves": len(found.attractors),
        "depth": depth,
        "depth_levels_ratio": ratio(depth, height, "there is no barrier"),
        "levels_nodes_ratio": height / len(found.attractors),
        **summarise("diffs.{}", diffs, FIVE, "barrier"),
        **summarise("level_diffs.{}", by_level, FIVE, "level of barriers"),
    }


def _basins(found: CellMap, x_unit: float) -> Found:
    best, reached = found.values[found.attractors].argmin(), found.entries > 0
    places = found.places[found.attractors]
    distances = norm((places - places[best]) * found.cells.widths) * x_unit
    basins = {
        "uncertain": reached.sum(axis=0),
        "certain": reached[reached.sum(axis=1) == 1].sum(axis=0),
        "most_likely": np.bincount(likeliest(found.entries), minlength=len(places)),
    }
    shared = (reached[reached[:, best]].sum(axis=0) + 1) / float(found.cells.total)
    around = found.places[found.transient[reached[:, best]]]
    return {
        **summarise("attractor_dists.{}", distances, FIVE, "attractor"),
        **{f"basin_ratio.{kind}": (n.max() + 1) / (n.min() + 1) for kind, n in basins.items()},
        **summarise("basin_intersection.{}", shared, FIVE, "attractor"),
        "basin_range": norm(np.ptp(around, axis=0))
        if len(around)
        else "no other cell leads to the best one",
    }


GROUP = Group(
    "bt",
    bt,
    for_each_approach(
        (
            Feature("levels", "The height of the tree."),
            Feature("leaves", "The number of attractors."),
            Feature("depth", "The range of the nodes' values."),
            Feature("depth_levels_ratio", "Depth over levels."),
            Feature("levels_nodes_ratio", "Levels over leaves."),
            *summary_features("diffs.{}", FIVE, "the rise from a node to its parent"),
            *summary_features("level_diffs.{}", FIVE, "each level's mean rise"),
            *summary_features(
                "attractor_dists.{}", FIVE, "the distance from an attractor to the best cell"
            ),
            Feature("basin_ratio.uncertain", "Largest over smallest basin that can be entered."),
            Feature("basin_ratio.certain", "The same, counting cells that reach one attractor."),
            Feature("basin_ratio.most_likely", "The same, by each cell's likeliest attractor."),
            *summary_features(
                "basin_intersection.{}", FIVE, "the share of cells in both a basin and the best one"
            ),
            Feature("basin_range", "The diagonal, in cells, of the box round the best basin."),
        )
    ),
    default=False,
    shared=CELLS,
)
