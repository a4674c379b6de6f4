"""The search for a twin's best point."""

import numpy as np
from scipy.optimize import differential_evolution, minimize

from landform.arrays import Floats
from landform.twin.function import Surface


def best_point(surface: Surface, generator: np.random.Generator) -> Floats:
    """Differential evolution from the best of a dense sample, then local searches from its result,
    the sample's best and the bowl's centre. In the user's units."""
    d = len(surface.free)
    cube, centre = [(-1, 1)] * d, np.tanh(surface.parameters["centre"])
    # A tenth of the sample lies on the walls, where the best point of a rugged slope often is.
    points = generator.uniform(-1.05, 1.05, (40_000, d)).clip(-1, 1)
    leaders = points[surface.on_cube(points).argsort()[:100]]
    evolved = differential_evolution(
        lambda columns: surface.on_cube(columns.T),
        cube,
        init=leaders,
        strategy="randtobest1bin",
        maxiter=min(30 * d, 200),
        tol=1e-6,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=generator,
    )
    nudges = 1e-7 * np.vstack([np.zeros(d), np.eye(d), -np.eye(d)])

    def with_slope(point: Floats) -> tuple[float, Floats]:
        y = surface.on_cube(point + nudges)
        return y[0], (y[1 : d + 1] - y[d + 1 :]) / 2e-7

    starts = [evolved.x, centre, *leaders[:6]]
    tight = {"ftol": 1e-15, "gtol": 1e-12, "maxfun": 300}
    ends = [minimize(with_slope, at, jac=True, bounds=cube, options=tight).x for at in starts]
    found = np.array(starts + ends)
    unit = np.zeros(len(surface.box.low))
    unit[surface.free] = (found[surface.on_cube(found).argmin()] + 1) / 2
    return surface.box.from_unit(unit)
