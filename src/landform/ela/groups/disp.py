"""disp: whether the best points lie close together."""

from __future__ import annotations  # Otherwise each call builds those of its inner functions.

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.entries import MINKOWSKI_P, SHARE, Feature, Group, Option, one_or_more, percent
from landform.ela.geometry.frame import MAX_PAIR_WORK, TOO_MANY_PAIRS, remember
from landform.ela.geometry.pairs import pair_jacobian, pair_statistics
from landform.ela.numerics.backend import Array
from landform.ela.numerics.statistics import quantile_position, quotient
from landform.ela.sample import Sample, Value, Values

MAX_ROWS = 200_000  # A limit, set above real use.
_KINDS = ("ratio_mean", "ratio_median", "diff_mean", "diff_median")


def disp(
    sample: Sample, wanted: Collection[str], *, quantiles: tuple[float, ...], minkowski_p: float
) -> Values:
    """Dispersion (Lunacek and Whitley 2006).

    Take the rows with y at or below a quantile. The mean or median of their pairwise distances,
    zeros included, is divided by that of the whole sample (`ratio`) or has it subtracted (`diff`).
    Both are exact, and no distance matrix is stored.
    """
    frame, xp = sample.frame, sample.xp
    if frame.n > MAX_ROWS or frame.n**2 * frame.d > MAX_PAIR_WORK:
        yield from sample.undefined(tuple(wanted), TOO_MANY_PAIRS)
        return

    def measure(rows: Indices, cache: dict[Any, Any], key: Any) -> Array:
        """The mean and median distance among some rows."""
        points = frame.by_row.take(rows, axis=0)
        found = remember(cache, key, lambda: pair_statistics(points, minkowski_p, sample.workers))

        def pull_back(weights: Floats) -> tuple[Floats]:
            jacobian = remember(
                cache, (key, "jacobian"), lambda: pair_jacobian(points, minkowski_p, found)
            )
            gradient = np.zeros(frame.columns.shape)
            gradient[:, rows] = np.tensordot(weights, jacobian, 1)
            return (gradient,)

        return sample.backend.attach((np.array(found[:2]),), (sample.x,), pull_back)[0]

    whole = measure(frame.order, frame.cache, ("pairs", minkowski_p))
    no_length = sample.where(whole[1] == 0, "most pairs of rows are repeats of a point")
    subsets: dict[Any, Any] = {}  # On a plateau, several quantiles pick the same rows.
    for quantile in quantiles:
        names = [f"{kind}_{percent(quantile)}" for kind in _KINDS]
        if not any(name in wanted for name in names):
            continue
        below = math.floor(quantile_position(frame.n, quantile))
        sizes = np.array([np.searchsorted(y, y[below], side="right") for y in sample.sorted_y])
        best = xp.stack(
            [
                measure(sample.best_first[objective, :size], subsets, (objective, size))
                if 1 < size < frame.n
                else whole
                for objective, size in enumerate(sizes)
            ]
        )
        lone = sample.where(sizes < 2, f"the best {100 * quantile:g}% is a single row")
        ratio, difference = quotient(sample.backend, best, whole), (best - whole) * frame.unit
        yield Value(names[0], ratio[:, 0], lone)
        yield Value(names[1], ratio[:, 1], lone + no_length)
        yield Value(names[2], difference[:, 0], lone)
        yield Value(names[3], difference[:, 1], lone)


def _features(options: Mapping[str, Any]) -> tuple[Feature, ...]:
    meanings = (
        "Mean distance among the best {:g}% over that among all; low for one funnel.",
        "Median distance among the best {:g}% over that among all.",
        "Mean distance among the best {:g}% minus that among all.",
        "Median distance among the best {:g}% minus that among all.",
    )
    return tuple(
        Feature(f"{kind}_{percent(quantile)}", meaning.format(100 * quantile), "x")
        for kind, meaning in zip(_KINDS, meanings, strict=True)
        for quantile in options["quantiles"]
    )


GROUP = Group(
    "disp",
    disp,
    _features,
    {
        "quantiles": Option(
            (0.02, 0.05, 0.1, 0.25), "The shares of best rows to compare.", one_or_more(SHARE)
        ),
        "minkowski_p": MINKOWSKI_P,
    },
)
