"""How much a sample's features would change with another sample of the same size."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.ela import Design, Features, features
from landform.ela.arguments import as_objectives, as_points, is_tensor
from landform.ela.design import Scale
from landform.ela.numerics.statistics import Moments
from landform.ela.request import Options, Select
from landform.errors import InputError, check_count
from landform.result import Shown, as_json
from landform.space import Bounds, Seed

_FEWEST_ROWS = 4  # Tuned.
_ROWS_FOR_VARIANCE = 20  # Tuned.
_ROWS_FOR_MOMENT = {"ela_distr.skewness": (3, 30), "ela_distr.kurtosis": (4, 20)}  # Tuned.
_FEW_VALUES = 4  # Tuned.
_LOOSE_RATIO = 0.2  # Tuned.
_COUNT_OR_EXTREME = re.compile(r"number_of_peaks|expl_var\.|objective_m(in|ax)")
_RATIO_TO_SMALLEST = re.compile(r"max_by_min|\.cond$|limo\.ratio")


@dataclass(frozen=True, eq=False)
class Uncertainty(Shown):
    """By feature name: the standard `error` of the value in `features`, and its `shift` when the
    sample is halved. An error that cannot be trusted is NaN, and `reasons` says why."""

    features: Features
    error: Mapping[str, float]
    shift: Mapping[str, float]
    reasons: Mapping[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Plain values for JSON."""
        found = {"error": as_json(self.error), "shift": as_json(self.shift)}
        return found | {"reasons": dict(self.reasons)}

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(
            {"value": dict(self.features), "error": self.error, "shift": self.shift}
        )


def feature_uncertainty(
    x: Any,
    y: Any,
    select: Select = None,
    *,
    bounds: Bounds | None = None,
    maximize: bool = False,
    scale: Scale = "xy",
    options: Options = None,
    splits: int = 20,
    most_rows: int = 2500,
    rng: Seed = 0,
    workers: int = 1,
) -> Uncertainty:
    """The sampling error of each feature, by subsampling (Politis and Romano 1994).

    The rows are split at random into two halves, `splits` times. Halves share no row, so their
    values a and b are independent, and each has about twice the variance of the whole: the error
    is √mean((a − b)² / 4). Drawing with replacement would repeat points, which distorts every
    feature of neighbours. The shift is the halves' mean minus the whole's value; where it is large
    beside the error, compare that feature only between samples of one size. Halves are cut to
    `most_rows`, and the error is then taken to fall as 1/√n. The other arguments are those of
    `features`.

    No error is given where halves cannot show it: for counts and extremes, for ratios to a
    coefficient near 0, and for features that a few extreme values of y decide.

    >>> x = np.random.default_rng(0).uniform(-5, 5, (400, 2))
    >>> found = feature_uncertainty(x, (x**2).sum(axis=1), "ela_distr.skewness")
    >>> round(found.error["ela_distr.skewness"], 1)
    0.1
    """
    check_count("splits", splits, least=2)
    check_count("most_rows", most_rows, least=_FEWEST_ROWS)
    if is_tensor(x) or is_tensor(y):
        raise InputError("feature_uncertainty takes arrays, not tensors")
    settings: dict[str, Any] = {
        "maximize": maximize,
        "scale": scale,
        "options": options,
        "workers": workers,
    }
    whole = features(x, y, select, bounds=bounds, rng=rng, **settings)
    (points, _), (objectives, single) = as_points(x), as_objectives(y, whole.n)
    if not single:
        raise InputError(f"feature_uncertainty takes one objective: got {len(objectives)}")
    # The halves keep the whole sample's box, and are drawn from an order of their own.
    design = Design(x, bounds=bounds)
    box = design.box
    pairs = list(box.values()) if box else np.c_[points.min(axis=0), points.max(axis=0)]
    order, generator = np.lexsort((objectives[0], *points.T)), np.random.default_rng(rng)
    size, halves = min(whole.n // 2, most_rows), np.full((splits, 2, len(whole)), np.nan)
    for split in halves if size >= _FEWEST_ROWS else ():
        parts = generator.choice(order, (2, size), replace=False)
        for values, rows in zip(split, parts, strict=True):
            if np.count_nonzero(np.ptp(points[rows], axis=0)) == whole.d:
                half = Design(points[rows], bounds=pairs)
                values[:] = list(
                    half.features(objectives[0, rows], list(whole), **settings).values()
                )
    error, shift = dict.fromkeys(whole, math.nan), dict.fromkeys(whole, math.nan)
    swayed = _swayed_by_tail(objectives[0], whole, design, settings | {"rng": rng})
    reasons = {}
    for name, values in zip(whole, halves.transpose(2, 0, 1), strict=True):
        values = values[np.isfinite(values).all(axis=1)]
        if 2 * len(values) <= splits or not math.isfinite(whole[name]):
            reasons[name] = whole.reasons.get(name, "too few halves of the sample give a value")
            continue
        gaps = values[:, 0] / 2 - values[:, 1] / 2
        found = math.hypot(*gaps) * math.sqrt(2 * size / whole.n / len(gaps))
        shift[name] = float((values / values.size).sum()) - whole[name]
        if reason := _why_untrusted(name, whole[name], found, values, swayed):
            reasons[name] = reason
        else:
            error[name] = found
    return Uncertainty(whole, error, shift, reasons)


def _swayed_by_tail(
    y: Floats, whole: Features, design: Design, settings: dict[str, Any]
) -> set[str]:
    """The features that a few rows decide. A sample that missed the rest of a long tail has two
    halves that missed it too, so their agreement proves nothing."""
    moments = Moments(y[None, :])
    if moments.flat[0]:
        return set()

    def effective_rows(power: int) -> float:
        """How many equal terms the sum of this power of the deviations is worth (Kish 1965)."""
        terms = np.abs(moments.unit[0]) ** power
        return float(terms.sum() ** 2 / (terms @ terms))

    swayed = {name for name, (k, least) in _ROWS_FOR_MOMENT.items() if effective_rows(k) < least}
    if effective_rows(2) < min(_ROWS_FOR_VARIANCE, len(y) / 5):
        # Only the features that depend on nothing but the order of y are spared.
        ranks = np.unique_inverse(y).inverse_indices
        by_order = design.features(ranks, list(whole), **settings)
        swayed |= {name for name in whole if not math.isclose(by_order[name], whole[name])}
    return swayed


def _why_untrusted(
    name: str, value: float, error: float, halves: Floats, swayed: set[str]
) -> str | None:
    is_exact = error <= 1e-12 * abs(value)
    if _COUNT_OR_EXTREME.search(name):
        return "it is a count or an extreme, which halves of a sample say little about"
    if name in swayed and not is_exact:
        return "a few extreme values of y decide it"
    if not is_exact and len(np.unique(halves)) <= min(_FEW_VALUES, halves.size / 4):
        return "it moves in steps that are as large as its scatter"
    if _RATIO_TO_SMALLEST.search(name) and error > _LOOSE_RATIO * abs(value):
        return "it divides by a coefficient that may be near 0"
    return None
