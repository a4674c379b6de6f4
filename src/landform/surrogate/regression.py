"""Gaussian-process regression in a learned metric and on a warped scale, run by run."""

from collections.abc import Callable

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.surrogate.expectation_propagation import Signs
from landform.surrogate.gaussian_process import CERTAIN_Z, GaussianProcess, conditioned
from landform.surrogate.hyperparameters import NegLogPosterior, Prior, fit_hyperparameters
from landform.surrogate.kernel import Kernel, Weights
from landform.surrogate.margin_warps import WarpGrid
from landform.surrogate.posterior import Sites, inverse_cholesky
from landform.surrogate.thinning import thinned

_MOST_NUMBERS = 500  # Tuned.
_MOST_SIGNS = 200  # Tuned.
_LOG_WEIGHTS = Weights(level=1, plane=1, quadric=0, bowl=0, smooth=-1, noise=-14)  # Tuned.
_SPREADS = Weights(level=2, plane=3, quadric=3, bowl=3, smooth=4, noise=5)  # Tuned.
_LENGTH = 0.5  # Tuned.
_PENALTY = 100  # Tuned.
"""A side whose margins are all this many times those of the other side is a penalty."""


def fit_regression(
    x: Floats,
    y: Floats,
    exact: Flags,
    shape: Floats,
    last: GaussianProcess | None,
    *,
    restart: bool,
) -> GaussianProcess:
    """Go on from the `last` model, and with `restart` try a new start too.

    Where y is not `exact` only its sign counts, and NaN is left out. `shape` is the metric that is
    expected, apart from its size.
    """
    prior = Prior.of(_LOG_WEIGHTS, _SPREADS, shape, _LENGTH)
    return scored_regression(x, y, exact, prior, last, restart=restart)[0]


def scored_regression(
    x: Floats,
    y: Floats,
    exact: Flags,
    prior: Prior,
    last: GaussianProcess | None,
    *,
    restart: bool,
    grid: Callable[[Floats], WarpGrid] = WarpGrid,
) -> tuple[GaussianProcess, float]:
    """The same from any prior and `grid` of warps, with its negative log posterior."""
    rows = _most_useful(x, y, np.flatnonzero(exact), last)
    knots, warps = x[rows], grid(y[rows])
    starts = [(last.kernel, 8, 1.0)] if last else []
    if restart or not last:
        starts.append((prior.kernel(), 30, 5.0))
    fits = [
        fit_hyperparameters(start, prior, knots, warps.neg_log_likelihood, steps=steps, reach=reach)
        for start, steps, reach in starts
    ]
    kernel, cost = min(fits, key=lambda fit: fit[1])
    _, values, warp = warps.best(inverse_cholesky(kernel.among(knots), 0.0))
    sites = Sites(knots, values, np.zeros(len(rows)))
    model = conditioned(kernel, sites, rows, Signs.none())
    return _with_signs(model, x, y, np.flatnonzero(~exact & ~np.isnan(y)))._replace(warp=warp), cost


def regression_cost(kernel: Kernel, x: Floats, y: Floats, shape: Floats) -> float:
    """The negative log probability of a kernel and these numbers, without n log(2π) / 2."""
    prior, warps = Prior.of(_LOG_WEIGHTS, _SPREADS, shape, _LENGTH), WarpGrid(y)
    cost = NegLogPosterior(kernel, prior, x, warps.neg_log_likelihood)
    return cost(np.zeros(len(cost.bounds(1))))[0] + len(y) * (0.5 + float(np.log(warps.size)))


def _most_useful(x: Floats, y: Floats, rows: Indices, last: GaussianProcess | None) -> Indices:
    """All the rows; or of too many, a selection that the last model helps to make."""
    if len(rows) <= _MOST_NUMBERS:
        return rows
    y = y[rows]
    if not last:
        return thinned(rows[np.argsort(np.abs(y), kind="stable")], x, _MOST_NUMBERS)
    means, variances = (each[rows] for each in last.held_out(x))
    agreement = np.where(y <= 0, -means, means) / np.sqrt(variances)
    z = last.kernel.whiten(x)
    return thinned(rows[np.argsort(agreement, kind="stable")], z, _MOST_NUMBERS)


def _with_signs(model: GaussianProcess, x: Floats, y: Floats, rows: Indices) -> GaussianProcess:
    """The model, held to the side of those runs that it does not predict for certain."""
    signs = Signs(np.where(y[rows] <= 0, -1.0, 1.0), np.zeros(len(rows)))
    means, variances = model.posterior.at(x[rows])
    variances += model.kernel.noise
    agreement = signs.sides * means / np.sqrt(variances)
    kept = np.argsort(agreement, kind="stable")[: min((agreement < CERTAIN_Z).sum(), _MOST_SIGNS)]
    if not len(kept):
        return model
    signs = signs.subset(kept)
    added = Sites(x[rows[kept]], *signs.as_gaussians(means[kept], variances[kept]))
    sites = Sites(*map(np.concatenate, zip(added, model.sites, strict=True)))
    return conditioned(model.kernel, sites, np.r_[rows[kept], model.rows], signs)


def exact_margins(y: Floats, fewest: int) -> Flags:
    """The margins whose size says how far the boundary is; of the others only the sign counts.

    Those are plateaus and penalties, which repeat, and a whole side that jumps at the threshold.
    A side is judged against the other only once that has the `fewest` runs for a model.
    """
    _, group, counts = np.unique(y, return_inverse=True, return_counts=True, equal_nan=False)
    exact = ~np.isnan(y) & (counts[group] < 3)
    sides = y <= 0, y > 0
    if not all(map(np.any, sides)):
        return np.asarray(exact)
    for side in sides:
        # Runs on the boundary bring a continuous margin ever nearer to 0.
        sizes = np.sort(np.abs(y[side]))
        has_gap = len(sizes) >= 5 and sizes[0] > 0.75 * sizes[max(4, len(sizes) // 5)]
        others = np.abs(y[exact & ~side])
        if has_gap or (len(others) >= fewest and sizes[0] / _PENALTY > others.max()):
            exact &= ~side
    return np.asarray(exact)
