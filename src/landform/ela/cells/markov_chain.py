"""The Markov chain that runs downhill from cell to cell, and the barrier tree of its basins."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.cells.grid import Blocks, Cells, cells_of
from landform.ela.entries import Feature
from landform.ela.geometry.frame import remember
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError, each_objective

APPROACHES = ("min", "mean", "near")
MAX_CELLS = 250_000  # A limit, set above real use.
MAX_LINKS = 10_000_000
"""The most pairs of neighbouring cells, and the most transient cells × attractors."""
_MAX_SEARCH = 2 * 10**10
"""The most cells² × inputs, where more than 6 inputs keep a tree from skipping pairs."""


class CellMap(NamedTuple):
    """`attractors` and `transient` index the cells, the latter by rising value.

    Attractors that neighbour each other form a plateau, within which the chain spends `shares` of
    its time. `entries[t, a]` is the chance that the first attractor reached from t is a.
    """

    cells: Cells
    places: Indices
    values: Floats
    attractors: Indices
    transient: Indices
    plateau_of: Indices
    shares: Floats
    entries: Floats

    @property
    def endings(self) -> Floats:
        """For each transient cell, the chance that it ends on each plateau."""
        order = np.argsort(self.plateau_of, kind="stable")
        starts = np.flatnonzero(np.diff(self.plateau_of[order], prepend=-1))
        return np.add.reduceat(self.entries[:, order], starts, axis=1)


class Tree(NamedTuple):
    """Each node's cell and its parent, or -1. Leaves come first, and parents after children."""

    cells: Indices
    parents: Indices


def by_approach(
    sample: Sample,
    wanted: Collection[str],
    blocks: Blocks,
    measure: Callable[[CellMap, float], Found],
) -> Values:
    """`measure` takes a map and the unit of y; its names get the approach in front."""

    def values(approach: str) -> Values:
        def prefixed(objective: int) -> Found:
            found = cell_map(sample, blocks, approach, objective)
            measured = measure(found, sample.y_scale[1][objective])
            return {f"{approach}.{name}": value for name, value in measured.items()}

        names = [name for name in wanted if name.startswith(f"{approach}.")]
        return each_objective(sample, names, prefixed) if names else iter(())

    return chain.from_iterable(map(values, APPROACHES))


def for_each_approach(features: Iterable[Feature]) -> tuple[Feature, ...]:
    listed = tuple(features)
    return tuple(replace(f, name=f"{approach}.{f.name}") for approach in APPROACHES for f in listed)


def cell_map(sample: Sample, blocks: Blocks, approach: str, objective: int = 0) -> CellMap:
    cells = cells_of(sample, blocks)
    every = approach == "near"

    def make() -> CellMap:
        places, links = remember(
            sample.frame.cache, ("links", cells, every), lambda: _neighbours(cells, every)
        )
        if every:
            values = sample.y_by_position[objective, cells.prototypes]
        elif approach == "min":
            values = np.minimum.reduceat(cells.values(sample, objective), cells.runs.starts)
        else:
            values = cells.runs.average(cells.values(sample, objective))
        return _follow(cells, places, values, links)

    # gcm and bt share a map, but those of a batch would fill the memory.
    return remember(sample.cache, (cells, approach), make) if sample.m == 1 else make()


def _neighbours(cells: Cells, every: bool) -> tuple[Indices, Indices]:
    """The coordinates of all cells or the filled ones, and each pair that touches, shape (2, k)."""
    from scipy.spatial import cKDTree

    cells.check_total(MAX_CELLS if every else 10**300)  # Beyond that, shares of it underflow.
    places = cells.every_place() if every else cells.filled
    count, d = places.shape
    if count > MAX_CELLS or (d > 6 and count**2 * d > _MAX_SEARCH):
        raise UndefinedError(f"{count:,} cells are past the limit for linking; use fewer blocks")
    if count**2 / 2 > MAX_LINKS:
        probes = places[np.random.default_rng(0).integers(count, size=16)]
        touching = np.mean([(np.abs(places - at).max(axis=1) <= 1).sum() for at in probes])
        if count * touching / 2 > MAX_LINKS:
            raise UndefinedError(
                f"{count:,} cells with about {touching:,.0f} neighbours each are past the limit "
                f"of {MAX_LINKS:,} pairs"
            )
    return places, cKDTree(places).query_pairs(1, p=np.inf, output_type="ndarray").T


def _follow(cells: Cells, places: Indices, values: Floats, links: Indices) -> CellMap:
    """The limit of the chain's powers, from one sparse linear system."""
    from scipy.sparse import csr_array, eye_array
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import splu

    count = len(values)
    source, target = np.concatenate([links, links[::-1]], axis=1)
    drop = (values[source] - values[target]) / (np.ptp(values) or 1.0)
    is_low = np.bincount(source[drop > 0], minlength=count) == 0
    moves = (drop > 0) | ((drop == 0) & is_low[source])
    source, target = source[moves], target[moves]
    weights = np.where(is_low[source], 1.0, drop[moves])
    totals = np.bincount(source, weights, count)
    # Staying put delays the chain, but does not change where it ends.
    chances = csr_array((weights / totals[source], (source, target)), (count, count))
    _, class_of = connected_components(chances, connection="strong")
    leaks = np.isin(class_of, class_of[source[class_of[source] != class_of[target]]])
    attractors, transient = np.flatnonzero(~leaks), np.flatnonzero(leaks)
    transient = transient[np.argsort(values[transient], kind="stable")]
    if len(transient) * len(attractors) > MAX_LINKS:
        raise UndefinedError(
            f"{len(attractors):,} attractors among {count:,} cells are too many; use fewer blocks"
        )
    leaving = chances[transient]
    entries = leaving[:, attractors].toarray()
    if len(transient):
        # By rising value the system is triangular but for plateaus. Without pivoting nothing
        # cancels, so an attractor that cannot be reached has a chance of exactly 0.
        system = (eye_array(len(transient)) - leaving[:, transient]).tocsc()
        entries = splu(system, "NATURAL", diag_pivot_thresh=0).solve(entries)
    plateau_of = np.unique(class_of[attractors], return_inverse=True)[1]
    degrees = totals[attractors] + 1
    shares = degrees / np.bincount(plateau_of, degrees)[plateau_of]
    return CellMap(cells, places, values, attractors, transient, plateau_of, shares, entries)


def likeliest(chances: Floats) -> Indices:
    """The column of each row's largest chance. Those equal to rounding go to the first."""
    columns: Indices = np.argmax(chances >= chances.max(axis=1, keepdims=True) - 1e-12, axis=1)
    return columns


def barrier_tree(found: CellMap) -> Tree:
    """By rising value, a cell that reaches several subtrees becomes their parent.

    Filled cells that do not all connect give several trees.
    """
    cells = found.attractors[np.unique(found.plateau_of, return_index=True)[1]].tolist()
    parents, top_of = [-1] * len(cells), np.arange(len(cells))
    reached = found.endings > 0
    for row in np.flatnonzero(reached.sum(axis=1) > 1):
        tops = top_of[reached[row]]
        if tops.min() < tops.max():
            for top in np.unique(tops):
                parents[top] = len(cells)
            top_of[np.isin(top_of, tops)] = len(cells)
            cells.append(found.transient[row])
            parents.append(-1)
    return Tree(np.array(cells), np.array(parents))
