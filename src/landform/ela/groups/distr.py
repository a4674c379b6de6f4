"""ela_distr: the shape of the distribution of y."""

from __future__ import annotations  # Otherwise each call builds those of its inner functions.

from collections.abc import Collection

import numpy as np

from landform.arrays import Floats
from landform.ela.entries import Feature, Group, Option, number, one_of
from landform.ela.numerics.peaks import count_peaks
from landform.ela.sample import Sample, Value, Values


def ela_distr(
    sample: Sample,
    wanted: Collection[str],
    *,
    skewness_type: int,
    kurtosis_type: int,
    peak_mass: float,
) -> Values:
    """Moments and modes of y (Mersmann et al. 2011).

    With mₖ the k-th central moment over n and sd over n − 1, skewness is m₃ / sd³ and kurtosis
    m₄ / sd⁴ − 3: type 3 of Joanes and Gill (1998). Type 1 puts √m₂ for sd, and type 2 is the
    estimator of SAS and Excel. Peaks are the parts of a Gaussian kernel density, cut at its minima,
    that hold more than `peak_mass`. Its bandwidth is that of Sheather and Jones (1991), unbinned.
    """
    y, n = sample.y_moments, sample.n
    if "skewness" in wanted or "kurtosis" in wanted:
        # The three estimators differ only by these factors.
        shrink = (n - 1) / n
        skew = (1, (n * (n - 1)) ** 0.5 / max(n - 2, 1), shrink**1.5)[skewness_type - 1]
        unbiased = (n - 1) / max((n - 2) * (n - 3), 1)
        tail, normal = ((1, 1), ((n + 1) * unbiased, (n - 1) * unbiased), (shrink**2, 1))[
            kurtosis_type - 1
        ]
        third, fourth = n**0.5 * skew, n * tail
        unit, squares = y.unit, y.unit * y.unit

        def pull_back(on_skewness: Floats, on_kurtosis: Floats) -> tuple[Floats]:
            slopes = 3 * third * on_skewness[:, None] + 4 * fourth * on_kurtosis[:, None] * unit
            return y.pull_back(slopes * squares)

        moments = (
            third * np.vecdot(squares, unit),
            fourth * np.vecdot(squares, squares) - 3 * normal,
        )
        skewness, kurtosis = sample.backend.attach(moments, (sample.raw_y,), pull_back)
        too_few = sample.where(skewness_type == 2 and n < 3, "type 2 needs 3 rows")
        yield Value("skewness", skewness, sample.constant_y + too_few)
        too_few = sample.where(kurtosis_type == 2 and n < 4, "type 2 needs 4 rows")
        yield Value("kurtosis", kurtosis, sample.constant_y + too_few)
    if "number_of_peaks" in wanted:
        peaks = np.array([count_peaks(values, peak_mass) for values in sample.sorted_y], float)
        yield Value("number_of_peaks", peaks, sample.constant_y)


GROUP = Group(
    "ela_distr",
    ela_distr,
    (
        Feature("skewness", "Positive when a few values are far worse than the rest.", "y"),
        Feature("kurtosis", "How heavy the tails of y are; 0 for a normal distribution.", "y"),
        Feature("number_of_peaks", "How many separate levels the values of y gather at."),
    ),
    {
        "skewness_type": Option(3, "The estimator: 1, 2 or 3.", one_of(1, 2, 3)),
        "kurtosis_type": Option(3, "The estimator: 1, 2 or 3.", one_of(1, 2, 3)),
        "peak_mass": Option(
            0.01,
            "The share of the density that a peak must exceed.",
            number("from 0 to below 1", lambda value: 0 <= value < 1),
        ),
    },
)
