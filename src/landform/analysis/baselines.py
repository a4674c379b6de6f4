"""The numbers behind the findings, beside what known functions give on the same points.

Most features depend on the design as much as on the function, so a value means little alone. Each
is read against two baselines: smooth functions with one funnel, and the user's values shuffled.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landform.analysis.neighbourhood import Areas, Neighbourhood, best_rows
from landform.arrays import Flags, Floats, Indices
from landform.ela import Design, Features
from landform.ela.geometry.least_squares import solvers
from landform.ela.groups.ic import Curves, curves, why_no_curves
from landform.ela.groups.nbc import measure_links
from landform.ela.sample import Sample

MODELS = ("lin_simple", "quad_simple", "quad_w_interact")
_BASELINES = 12  # Tuned.
_CROWDED = 0.25  # Tuned.
_CROWDED_AT_WORST = 0.4  # Tuned.


class Fit(NamedTuple):
    adj_r2: float
    rank: int


class Links(NamedTuple):
    """For each point: its row, and its distances to its nearest and nearest better neighbour."""

    rows: Indices
    nearest: Floats
    better: Floats


class Turns(NamedTuple):
    """`ic.m0` of each smooth baseline and of each shuffle."""

    smooth: Floats
    shuffled: Floats


class Gathering(NamedTuple):
    """The mean distance among the best `share` of the points, over that among all."""

    ratio: float
    share: float


class Modelled(NamedTuple):
    """What the surrogate of the runs shows."""

    quality: float
    is_smooth: bool
    joint_share: float | None  # Of its variance, what no input causes alone.
    pair: tuple[str, str] | None  # The inputs that act together most.
    areas: Areas | None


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
    gathering: Gathering | None
    crowded: bool  # The points are much denser where y is good.
    flat_share: float | None  # Of nearest neighbours, how many have the same y.
    tied_share: float  # The same, of all pairs of points.
    placeholders: Flags
    crowded_at_worst: bool
    commonest: tuple[int, int]  # How many points share the commonest value, and the next.
    ties_at_end: int  # How many share the lowest value, or the highest if those are more.
    scale: str = ""  # What the objective is judged by, unless by itself: its "logarithm" or "rank".
    model: Modelled | None = None
    dependent: int = 0  # Points that only echo another, as near repeats and Saltelli's blocks do.

    @property
    def independent(self) -> int:
        return self.n - self.dependent


def gather(design: Design, y: Floats, raw: Floats, features: Features, workers: int) -> Evidence:
    """`y` is `raw`, perhaps rescaled, and is minimised. `features` are its own at scale "xy"."""
    sample, generator = design.sample(y, workers), np.random.default_rng(0)
    frame = sample.frame
    groups = {name.partition(".")[0] for name in features}
    smooth = _smooth_baselines(frame.columns, generator)
    walk = turns = links = areas = flat_share = None
    crowded = crowded_at_worst = False
    if "ic" in groups and not why_no_curves(sample):
        shuffled = generator.permuted(np.tile(sample.sorted_y, (_BASELINES, 1)), axis=1)
        shuffled = shuffled[:, np.argsort(frame.order)]  # So that row order plays no part.
        m0 = design.features(np.concatenate([smooth, shuffled]), "ic.m0", workers=workers)["ic.m0"]
        walk, turns = next(curves(sample)), Turns(m0[:_BASELINES], m0[_BASELINES:])
    if "nbc" in groups and not frame.too_large_to_search:
        nearest, better, _, rows = measure_links(sample)
        links = Links(rows[0], nearest, better[0])
        values = sample.y_by_position[0]
        around = Neighbourhood(frame.points, generator)
        areas, flat_share = (
            around.good_areas(values, smooth[:, frame.order]),
            around.flat_share(values),
        )
        crowded = _crowding(nearest, values) < _CROWDED
        crowded_at_worst = _crowding(nearest, -values) < _CROWDED_AT_WORST
    counts = np.unique_counts(y).counts
    return Evidence(
        n=design.n,
        d=design.d,
        features=features,
        fits=_fits(sample, features),
        curves=walk,
        turns=turns,
        links=links,
        areas=areas,
        gathering=_gathering(design, y, workers) if "disp" in groups else None,
        crowded=crowded,
        flat_share=flat_share,
        tied_share=float((counts * (counts - 1)).sum() / (len(y) * (len(y) - 1))),
        placeholders=_placeholders(raw),
        crowded_at_worst=crowded_at_worst,
        commonest=(int(counts.max()), int(np.sort(np.r_[1, counts])[-2])),
        ties_at_end=int(max((y == y.min()).sum(), (y == y.max()).sum())),
    )


def _smooth_baselines(columns: Floats, generator: np.random.Generator) -> Floats:
    """From a round bowl amid the points to uneven ones so far out that they are slopes."""
    shape, oddness = (_BASELINES, len(columns)), np.linspace(0, 1, _BASELINES)[:, None]
    centres = columns.mean(axis=1) + oddness * generator.uniform(-1, 1, shape)
    weights = generator.exponential(size=shape) ** oddness
    bowls: Floats = weights @ columns**2 - 2 * (weights * centres) @ columns
    return bowls


def _fits(sample: Sample, features: Features) -> dict[str, Fit]:
    names = {model: f"ela_meta.{model}.adj_r2" for model in MODELS}
    fitted = [model for model, name in names.items() if np.isfinite(features.get(name, np.nan))]
    found = solvers(sample.frame, tuple(fitted), sample.workers)
    return {m: Fit(features[names[m]], solver.rank) for m, solver in found.items() if solver}


def _gathering(design: Design, y: Floats, workers: int) -> Gathering:
    """`disp.ratio_mean_10`, unless a plateau would make the best 10% most of the points."""
    count = len(best_rows(y, 0.1))
    options = {"disp": {"quantiles": (count - 0.5) / (len(y) - 0.5)}}
    (ratio,) = design.features(y, "disp.ratio_mean_*", options=options, workers=workers).values()
    return Gathering(ratio, count / len(y))


def _crowding(nearest: Floats, y: Floats) -> float:
    """The spacing of the lowest quarter over that of the highest. An optimizer's log has little."""
    by_value, quarter = nearest[np.argsort(y, kind="stable")], len(y) // 4
    if quarter <= 6 or not np.median(by_value[-quarter:]):
        return 1.0
    return float(np.median(by_value[:quarter]) / np.median(by_value[-quarter:]))


def _placeholders(y: Floats) -> Flags:
    """The points at a best or worst value so far from the rest that it may stand for "failed"."""
    for extreme in (y == y.max(), y == y.min()):
        rest = np.unique(y[~extreme]) / 2  # Halved, so that no difference overflows.
        if len(rest) >= 8:
            gap = np.abs(rest - y[extreme][0] / 2).min()
            if gap / (3 if extreme.sum() > 1 else 1e4) > rest[-1] - rest[0]:
                return np.asarray(extreme, bool)
    return np.zeros(len(y), bool)
