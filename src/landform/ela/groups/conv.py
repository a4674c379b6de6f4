"""ela_conv: whether the function lies below its chords."""

from collections.abc import Collection

import numpy as np

from landform.ela.entries import Feature, Group, Option, number, whole_number
from landform.ela.probing.probe import Prober, by_running
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError


def ela_conv(sample: Sample, wanted: Collection[str], *, pairs: int, threshold: float) -> Values:
    """Convexity (Mersmann et al. 2011).

    For two different rows a and b and a uniform w, δ = f(w a + (1 − w) b) − (w yₐ + (1 − w) y_b).
    A δ within `threshold`, or within the rounding of the answers, counts as 0. It takes `pairs`
    runs.
    """

    def measure(probe: Prober) -> Found:
        count, generator, y = (
            probe.afford(pairs, "pairs"),
            sample.generator(),
            sample.y_by_position[0],
        )
        a, offset = np.divmod(
            generator.integers(sample.n * (sample.n - 1), size=count), sample.n - 1
        )
        b, w = offset + (offset >= a), generator.random(count)
        rounding = probe.resolution  # Before any run, it is that of the sample.
        values = probe(probe.rows[b] + w[:, None] * (probe.rows[a] - probe.rows[b]))
        gaps = (values - y[b]) - w * (y[a] - y[b])
        gaps = gaps[np.isfinite(gaps)] / probe.unit
        if not len(gaps):
            raise UndefinedError("every run failed")
        level = max(threshold, (2 * rounding + 4e-15 * np.abs(y).max()) / probe.unit)
        return {
            "conv_prob": np.mean(gaps < -level),
            "lin_prob": np.mean(np.abs(gaps) <= level),
            "lin_dev_orig": gaps.mean(),
            "lin_dev_abs": np.abs(gaps).mean(),
        }

    return by_running(sample, wanted, measure)


GROUP = Group(
    "ela_conv",
    ela_conv,
    (
        Feature("conv_prob", "Share of points below their chord; 1 for a convex function."),
        Feature("lin_prob", "Share of points on their chord; 1 for a plane."),
        Feature("lin_dev_orig", "Mean δ."),
        Feature("lin_dev_abs", "Mean |δ|."),
    ),
    {
        "pairs": Option(1000, "The number of chords.", whole_number(1)),
        "threshold": Option(
            1e-10, "The largest |δ| that is linear.", number("of at least 0", lambda v: v >= 0)
        ),
    },
    default=False,
    cost=lambda n, d, pairs, **_: pairs,
)
