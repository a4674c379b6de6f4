"""The numbers behind the findings, beside what known functions give on the same points.

Most features depend on the design as much as on the function, so a value means little alone. Each
is read against two yardsticks: smooth functions with one funnel, and the user's values shuffled.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landform.ela import Design, Features
from landform.ela.groups.ic import Curves, curves, why_no_curves
from landform.ela.groups.nbc import measure_links
from landform.ela.least_squares import solvers
from landform.ela.sample import Sample
from landform.runs import Floats, Indices

MODELS = ("lin_simple", "quad_simple", "quad_w_interact")
_YARDSTICKS = 12
_MOST_POINTS_FOR_AREAS = 4000
_LEVELS = (0.025, 0.05, 0.1, 0.15, 0.25)


class Fit(NamedTuple):
    adj_r2: float
    rank: int


class Links(NamedTuple):
    """For each point: its row, and its distances to its nearest and nearest better neighbour."""

    rows: Indices
    nearest: Floats
    better: Floats


class Turns(NamedTuple):
    """`ic.m0` of each smooth yardstick and of each shuffle."""

    smooth: Floats
    shuffled: Floats


class Areas(NamedTuple):
    """The best `level` share of the points forms `number` separate areas."""

    number: int
    level: float
    resolved: bool  # Whether these points are dense enough to show two areas.


@dataclass(frozen=True, eq=False)
class Evidence:
    """All on the unit cube, so that no input outweighs another by its units. A field is None, or
    a model is absent from `fits`, where its group was not selected or is undefined."""

    n: int
    d: int
    features: Features
    fits: dict[str, Fit]
    curves: Curves | None
    turns: Turns | None
    links: Links | None
    areas: Areas | None
    flat_share: float | None  # Of points whose nearest neighbour has the same y.
    tied_share: float  # Of all pairs of points.


def gather(design: Design, y: Floats, features: Features, workers: int) -> Evidence:
    """`y` is minimised, and `features` are its own with scale "xy"."""
    sample, generator = design.sample(y, workers), np.random.default_rng(0)
    frame = sample.frame
    groups = {name.partition(".")[0] for name in features}
    smooth = _smooth_yardsticks(frame.columns, generator)
    walk = turns = links = areas = flat_share = None
    if "ic" in groups and not why_no_curves(sample):
        shuffled = generator.permuted(np.tile(sample.sorted_y, (_YARDSTICKS, 1)), axis=1)
        shuffled = shuffled[:, np.argsort(frame.order)]  # So that row order plays no part.
        m0 = design.features(np.concatenate([smooth, shuffled]), "ic.m0", workers=workers)["ic.m0"]
        walk, turns = next(curves(sample)), Turns(m0[:_YARDSTICKS], m0[_YARDSTICKS:])
    if "nbc" in groups and not frame.too_large_to_search:
        nearest, better, _, rows = measure_links(sample)
        links = Links(rows[0], nearest, better[0])
        values = sample.y_by_position[0]
        flat_share = float(np.mean(values[frame.neighbours(2.0, workers).nearest] == values))
        areas = _good_areas(frame.points, values, smooth[:, frame.order], generator)
    counts = np.unique_counts(y).counts
    tied_share = float((counts * (counts - 1)).sum() / (len(y) * (len(y) - 1)))
    fits = _fits(sample, features)
    return Evidence(
        design.n, design.d, features, fits, walk, turns, links, areas, flat_share, tied_share
    )


def _smooth_yardsticks(columns: Floats, generator: np.random.Generator) -> Floats:
    """From a round bowl amid the points to uneven ones so far out that they are slopes."""
    shape, oddness = (_YARDSTICKS, len(columns)), np.linspace(0, 1, _YARDSTICKS)[:, None]
    centres = columns.mean(axis=1) + oddness * generator.uniform(-1, 1, shape)
    weights = generator.exponential(size=shape) ** oddness
    bowls: Floats = weights @ columns**2 - 2 * (weights * centres) @ columns
    return bowls


def _fits(sample: Sample, features: Features) -> dict[str, Fit]:
    names = {model: f"ela_meta.{model}.adj_r2" for model in MODELS}
    fitted = [model for model, name in names.items() if np.isfinite(features.get(name, np.nan))]
    found = solvers(sample.frame, tuple(fitted), sample.workers)
    return {m: Fit(features[names[m]], solver.rank) for m, solver in found.items() if solver}


def _good_areas(
    points: Floats, y: Floats, smooth: Floats, generator: np.random.Generator
) -> Areas | None:
    """The most areas that the best points form at any level, where one funnel would form one.

    None where the design itself falls apart into clusters, so that no level can tell.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import cKDTree

    kept = np.sort(generator.permutation(len(y))[:_MOST_POINTS_FOR_AREAS])
    n, k = len(kept), min(len(kept), 9 + 2 * min(points.shape[1], 10))
    _, neighbours = cKDTree(points[kept]).query(points[kept], k)
    graph = csr_array((np.ones(n * k), neighbours.ravel(), np.arange(0, n * k + 1, k)), (n, n))

    def split(values: Floats, level: float) -> tuple[Indices, Indices, Floats]:
        good = np.flatnonzero(values <= np.quantile(values, level, method="lower"))
        among = graph[good][:, good]
        return good, connected_components(among, directed=False)[1], among.sum(axis=1) - 1

    def count(values: Floats, level: float) -> int:
        good, area_of, good_neighbours = split(values, level)
        sizes = np.bincount(area_of)
        # Noise makes stringy clumps; in a real area, many of a good point's neighbours are good.
        solid = np.bincount(area_of, good_neighbours) >= 0.45 * (k - 1) * sizes
        solid &= sizes >= max(6, 0.08 * len(good))
        # A gap that closes when twice as many points count as good is a hole in the sample.
        wider, wider_area_of, _ = split(values, 2 * level)
        return len(np.unique(wider_area_of[wider.searchsorted(good[solid[area_of]])]))

    found = (Areas(count(y[kept], level), level, True) for level in _LEVELS)
    for areas in sorted(found, key=lambda areas: -areas.number):
        if areas.number < 2:
            # Would two wide funnels, 0.4 apart on every input, have shown?
            shifts = generator.choice([-0.2, 0.2], (5, points.shape[1]))
            wells = points[kept] - 0.5
            twins = (wells**2).sum(axis=1) - 2 * np.abs(shifts @ wells.T)
            seen = [any(count(twin, level) > 1 for level in _LEVELS) for twin in twins]
            return areas._replace(resolved=sum(seen) > 3)
        if sum(count(bowl[kept], areas.level) > 1 for bowl in smooth) <= 1:
            return areas
    return None
