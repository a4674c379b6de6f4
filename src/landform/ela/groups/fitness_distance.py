"""fitness_distance: whether y worsens with distance from the best point."""

from collections.abc import Collection

import numpy as np

from landform.ela.entries import MINKOWSKI_P, SHARE, Feature, Group, Option
from landform.ela.numerics.statistics import Spread
from landform.ela.sample import Sample, Value, Values


def fitness_distance(
    sample: Sample, wanted: Collection[str], *, proportion_of_best: float, minkowski_p: float
) -> Values:
    """Fitness against distance (Jones and Forrest 1995; Müller and Sbalzarini 2011).

    Keep the k = round(`proportion_of_best` · n) best rows, and measure each one's distance to the
    very best. `fd_correlation` is Pearson's, `fd_cov` divides by k and the deviations by k − 1.
    """
    backend, k = sample.backend, round(proportion_of_best * sample.n)
    if k < 2:
        reason = f"the best {100 * proportion_of_best:g}% of {sample.n} rows is fewer than 2"
        yield from sample.undefined(tuple(wanted), reason)
        return
    best = sample.best_first[:, :k]
    origin, unit = sample.y_scale
    distances = sample.lengths(best[:, :1], best, minkowski_p)
    distance = Spread.of(sample.x_backend, distances * sample.frame.unit)
    fitness = Spread.of(backend, backend.take_each(sample.raw_y, best))
    distance_sd, fitness_sd = distance.sd, fitness.sd / unit
    tied = sample.where(fitness.flat, "the best rows have equal y")
    tied += sample.where(distance.flat, "the best rows are one point")
    linear = sample.xp.vecdot(fitness.unit, sample.lift(distance.unit))
    covariance = linear * fitness_sd * sample.lift(distance_sd * ((k - 1) / k))
    overflow = sample.where(np.isinf(backend.host(covariance)), "it is too large for a float")
    yield Value("fd_correlation", linear, tied)
    yield Value("fd_cov", covariance, overflow)
    yield Value("distance_mean", sample.lift(distance.mean))
    yield Value("distance_std", sample.lift(distance_sd))
    yield Value("fitness_mean", (fitness.mean - origin) / unit)
    yield Value("fitness_std", fitness_sd)


GROUP = Group(
    "fitness_distance",
    fitness_distance,
    (
        Feature(
            "fd_correlation", "Correlation of y with distance from the best; 1 for a cone.", "xy"
        ),
        Feature("fd_cov", "Covariance of y with distance from the best.", "xy"),
        Feature("distance_mean", "Mean distance of the kept rows from the best.", "x"),
        Feature("distance_std", "Standard deviation of those distances.", "x"),
        Feature("fitness_mean", "Mean y of the kept rows.", "y"),
        Feature("fitness_std", "Standard deviation of their y.", "y"),
    ),
    {
        "proportion_of_best": Option(0.1, "The share of rows to keep.", SHARE),
        "minkowski_p": MINKOWSKI_P,
    },
)
