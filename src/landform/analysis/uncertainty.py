"""How much a sample's features would change with another sample of the same size."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from landform.ela import Design, Features, features
from landform.ela.arguments import as_objectives, as_points, is_tensor
from landform.ela.design import Scale
from landform.ela.request import Options, Select
from landform.errors import InputError, check_count
from landform.result import Shown, as_json
from landform.space import Bounds, Seed

_FEWEST_ROWS = 4  # Tuned.


@dataclass(frozen=True, eq=False)
class Uncertainty(Shown):
    """By feature name: the standard `error` of the value in `features`, and its `shift` when the
    sample is halved. Both are NaN unless the whole sample and most halves give a value."""

    features: Features
    error: Mapping[str, float]
    shift: Mapping[str, float]

    def to_dict(self) -> dict[str, dict[str, float | None]]:
        """Plain values for JSON."""
        return {"error": as_json(self.error), "shift": as_json(self.shift)}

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
    box = Design(x, bounds=bounds).box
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
    for name, values in zip(whole, halves.transpose(2, 0, 1), strict=True):
        values = values[np.isfinite(values).all(axis=1)]
        if 2 * len(values) > splits and math.isfinite(whole[name]):
            gaps = values[:, 0] / 2 - values[:, 1] / 2
            error[name] = math.hypot(*gaps) * math.sqrt(2 * size / whole.n / len(gaps))
            shift[name] = float((values / values.size).sum()) - whole[name]
    return Uncertainty(whole, error, shift)
