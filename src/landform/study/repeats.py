"""Average the runs made at the same point, and measure the noise that they show."""

from dataclasses import dataclass

import numpy as np

from landform.ela import Design
from landform.runs import Floats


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
    sample = Design(x).sample(y)
    repeats = sample.frame.repeats
    if repeats is None:
        return x, y, None
    runs = sample.y_by_position[0]
    means, counts = repeats.average(runs), np.bincount(repeats.run_of)
    unit = float(sample.y_spread.sd[0]) or 1.0
    share = (((runs - means[repeats.run_of]) / unit) ** 2).sum() / (len(runs) - len(means))
    repeated = counts[counts > 1]
    noise = Noise(len(repeated), int(repeated.sum()), unit * float(share) ** 0.5, float(share))
    # Each point keeps the place of its first run.
    first_rows = np.minimum.reduceat(sample.frame.order, repeats.starts)
    order = np.argsort(first_rows)
    return x[first_rows[order]], means[order], noise
