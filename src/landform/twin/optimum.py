"""The search for the lowest point of a shape on the cube."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import differential_evolution, minimize

from landform.arrays import Floats

Shape = Callable[[Floats], Floats]


def lowest_point(
    shape: Shape, hints: Floats, generator: np.random.Generator, sample_size: int = 40_000
) -> Floats:
    """Differential evolution from the best of a dense sample, then local searches from its result,
    the hints and the sample's best."""
    d = hints.shape[1]
    # A tenth of the sample lies on the walls, where the best point of a rugged slope often is.
    points = generator.uniform(-1.05, 1.05, (sample_size, d)).clip(-1, 1)
    leaders = points[shape(points).argsort()[:100]]
    evolved = differential_evolution(
        lambda columns: shape(columns.T),
        [(-1, 1)] * d,
        init=leaders,
        strategy="randtobest1bin",
        maxiter=min(30 * d, 200),
        tol=1e-6,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=generator,
    )
    return polished(shape, np.vstack([evolved.x, hints, leaders[:6]]))


def polished(shape: Shape, starts: Floats) -> Floats:
    """The best end of a local search from each start."""
    d = starts.shape[1]
    nudges = 1e-7 * np.vstack([np.zeros(d), np.eye(d), -np.eye(d)])

    def with_slope(point: Floats) -> tuple[float, Floats]:
        y = shape(point + nudges)
        return y[0], (y[1 : d + 1] - y[d + 1 :]) / 2e-7

    cube, tight = [(-1, 1)] * d, {"ftol": 1e-15, "gtol": 1e-12, "maxfun": 300}
    ends = [minimize(with_slope, at, jac=True, bounds=cube, options=tight).x for at in starts]
    found = np.vstack([starts, ends])
    best: Floats = found[shape(found).argmin()]
    return best
