"""length_scale: the distribution of slopes between points near and far."""

import math
from collections.abc import Collection

import numpy as np

from landform.arrays import Floats
from landform.ela.entries import SHARE, Feature, Group, Option, whole_number
from landform.ela.geometry.frame import MAX_PAIR_WORK
from landform.ela.geometry.pairs import in_blocks
from landform.ela.kernels.density import REACH
from landform.ela.kernels.walks import scan_slopes, walk_in_cube
from landform.ela.numerics.statistics import norm
from landform.ela.probing.probe import Prober, by_running
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError

_PLACES = 500  # Tuned.
_BINS_PER_BANDWIDTH = 16  # Tuned.
_MOST_BINS = 1 << 22  # Tuned.


def length_scale(sample: Sample, wanted: Collection[str], *, factor: int, step: float) -> Values:
    """Length scales (Morgan and Gallagher 2017).

    A walk of `factor` · d² points starts at a uniform point. Each step has a uniform direction and
    a Lévy length, and stops at the walls. r = |Δy| / |Δx| over all pairs of different points; none
    is stored. The entropy is that of Scott's Gaussian density of r at 500 even places in its range,
    scaled to sum to 1. It takes one run per point.
    """

    def measure(probe: Prober) -> Found:
        d, generator = probe.d, sample.generator()
        count = probe.afford(factor * d * d, "points", least=3)
        if count**2 * d > MAX_PAIR_WORK:
            raise UndefinedError("the walk is past the limit on pairs; lower its option factor")
        walk = generator.normal(size=(count, d))
        walk *= (step / generator.normal(size=count) ** 2 / norm(walk))[:, None]
        walk[0] = generator.random(d)
        walk_in_cube(walk)
        y, longest = probe(walk), probe.widths.max()
        works = np.isfinite(y)
        if works.sum() < 3:
            raise UndefinedError("nearly every run failed")
        y, span = y[works], np.ptp(y[works]) or 1.0
        points = walk[works] * (probe.widths / longest)
        return describe_slopes(points, (y - y.min()) / span, span / probe.unit / longest)

    return by_running(sample, wanted, measure)


def describe_slopes(points: Floats, y: Floats, unit: float) -> Found:
    """The features of r, where 1 stands for `unit`."""
    blocks = in_blocks(points)
    (count, total, squares, *_), low, high = scan_slopes(points, blocks, y, 0.0, 0.0, np.empty(0))
    if count < 2:
        raise UndefinedError("the walk has too few different points")
    mean = total / count
    bandwidth = math.sqrt(max(squares - total * mean, 0) / (count - 1)) * count**-0.2
    varies = bandwidth > 1e-7 * mean
    width = max(bandwidth / _BINS_PER_BANDWIDTH, high / _MOST_BINS) * varies
    bins = np.zeros(int(high / width) + 2 if varies else 0)
    moments = scan_slopes(points, blocks, y, mean, width, bins)[0] / count
    entropy: float | str = "r is the same for all pairs"
    if varies:
        places, reach = np.linspace(low, high, 2 * _PLACES + 1)[1::2, None], REACH * bandwidth
        near = (places // width).astype(np.intp) + np.arange(
            -reach // width, reach / width + 2, dtype=np.intp
        )
        masses = np.append(bins, 0.0)[near.clip(-1, len(bins))]
        density = np.vecdot(masses, np.exp(-(((near * width - places) / bandwidth) ** 2) / 2))
        shares = density[density > 0] / density.sum()
        entropy = float(shares @ np.log2(1 / shares))
    return {
        "shannon_entropy": entropy,
        "mean": mean * unit,
        "std": math.sqrt(moments[2] * count / (count - 1)) * unit,
        **{
            f"distribution.{name}_moment": moments[power] * np.float64(unit) ** power
            for power, name in enumerate(("second", "third", "fourth"), start=2)
        },
    }


GROUP = Group(
    "length_scale",
    length_scale,
    (
        Feature("shannon_entropy", "The entropy of r, in bits; high for varied slopes."),
        Feature("mean", "Mean of r."),
        Feature("std", "Standard deviation of r."),
        *(
            Feature(f"distribution.{name}_moment", f"The {name} central moment of r.")
            for name in ("second", "third", "fourth")
        ),
    ),
    {
        "factor": Option(100, "The walk has this many points, times d².", whole_number(3)),
        "step": Option(1e-4, "The Lévy scale, as a share of the inputs' ranges.", SHARE),
    },
    default=False,
    cost=lambda n, d, factor, **_: factor * d * d,
)
