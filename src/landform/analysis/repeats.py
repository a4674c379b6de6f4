"""Average the runs made at the same point, and measure the noise that they show."""

from dataclasses import dataclass

import numpy as np

from landform.arrays import Floats
from landform.ela.arguments import check_finite
from landform.ela.geometry.frame import Repeats
from landform.ela.numerics.statistics import Moments


@dataclass(frozen=True)
class Noise:
    """`runs` runs were made at `points` repeated points. `sd` is their pooled standard deviation
    about each point's mean, and `share` is its square over the variance of all runs."""

    points: int
    runs: int
    sd: float
    share: float


def average_repeats(x: Floats, y: Floats) -> tuple[Floats, Floats, Noise | None]:
    """The distinct points and their mean y. Without repeats, x and y as they came."""
    if len(np.unique(x[:, 0])) == len(x):
        return x, y, None
    rows = np.lexsort((y, *x.T))
    repeats, runs = Repeats.of(x[rows]), y[rows]
    if len(repeats.starts) == len(x):
        return x, y, None
    check_finite(y[None], True)
    means, counts = repeats.average(runs), np.bincount(repeats.run_of)
    unit = float(Moments(y[None]).sd[0]) or 1.0
    share = (((runs - means[repeats.run_of]) / unit) ** 2).sum() / (len(runs) - len(means))
    repeated = counts[counts > 1]
    noise = Noise(len(repeated), int(repeated.sum()), unit * float(share) ** 0.5, float(share))
    # Each point keeps the place of its first run.
    first_rows = np.minimum.reduceat(rows, repeats.starts)
    order = np.argsort(first_rows)
    return x[first_rows[order]], means[order], noise
