"""A model of the margin: Gaussian-process regression in a learned metric, on a learned scale.

The scale is a warp (Snelson et al. 2003) that keeps zero and the order of the values. First
v = asinh(y / s) tames huge values; then v + κ v² straightens a margin that is a distance or a norm.
"""

import numpy as np

from landform.boundary.cloud import thinned
from landform.boundary.evidence import Prior, improve
from landform.boundary.model import SETTLED, Model, settled
from landform.boundary.observations import Observations
from landform.boundary.posterior import Signs, Sites, inverse_root
from landform.runs import Flags, Floats, Indices

_MOST_NUMBERS, _MOST_SIGNS = 500, 200
_TERMS = {
    "level": (1.0, 2.0),
    "plane": (1.0, 3.0),
    "quadric": (0.0, 3.0),
    "bowl": (0.0, 3.0),
    "smooth": (-1.0, 4.0),
    "noise": (-14.0, 5.0),
}
_PENALTY = 100
_LENGTH = 0.5
_BENDS = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 201))[:, None]


class _Warps:
    """A grid of warps of the values, from which the likeliest is picked for any kernel."""

    def __init__(self, y: Floats) -> None:
        y = y / np.abs(y).max()
        sizes = np.abs(y[y != 0])
        typical = np.quantile(sizes, [0.1, 0.5], method="lower")
        knees = np.maximum([typical[0], typical[1], 4 * typical[1], 100 * sizes.max()], 1e-300)
        v = np.arcsinh(y / knees[:, None])
        low, high = np.minimum(v.min(axis=1), 0), np.maximum(v.max(axis=1), 0)
        span = high - low
        v, low, high = v / span[:, None], low / span, high / span
        self.basis = np.stack([v, v * v], axis=1)  # (knee, 2, run)
        # A bend of ±1 puts the parabola's vertex on the lowest or the highest value.
        linear = 1.001 - np.abs(_BENDS) - 2 * _BENDS * np.where(_BENDS > 0, low, high)
        self.mixes = np.stack([linear, np.broadcast_to(_BENDS, linear.shape)], axis=2)
        stretch = np.log(linear[:, :, None] + 2 * _BENDS[:, :, None] * v).sum(axis=2)
        squeeze = np.log(np.hypot(knees[:, None], y)).sum(axis=1) + len(y) * np.log(span)
        # A warp has to earn its keep: the last knee and a bend of 0 leave the values as they are.
        self.log_slopes = stretch - squeeze - [2, 2, 1, 0] - np.abs(_BENDS)

    def best(self, root: Floats) -> tuple[float, Floats, float]:
        """The likeliest warp's cost, its values, and their variance over the kernel's."""
        whitened, n = self.basis @ root.T, len(root)
        # Through a QR factor, since a Gram matrix would lose a fit that is almost exact.
        factors = np.linalg.qr(whitened.transpose(0, 2, 1), mode="r")
        scales = np.square(np.einsum("kij,bkj->bki", factors, self.mixes)).sum(axis=2) / n
        costs = n / 2 * np.log(scales) - self.log_slopes
        bend, knee = np.unravel_index(costs.argmin(), costs.shape)
        return costs[bend, knee], self.mixes[bend, knee] @ self.basis[knee], scales[bend, knee]

    def misfit(self, covariance: Floats) -> tuple[float, Floats, Floats]:
        root = inverse_root(covariance, 0.0)
        cost, values, scale = self.best(root)
        return cost - np.log(root.diagonal()).sum(), root, root.T @ (root @ values) / scale**0.5


def telling_numbers(y: Floats, fewest: int) -> Flags:
    """The margins whose size says how far the boundary is; of the others only the sign counts.

    Those are plateaus and penalties, which repeat, and a whole side that jumps at the threshold.
    A side is judged against the other only once that has the `fewest` runs for a model.
    """
    _, group, counts = np.unique(y, return_inverse=True, return_counts=True, equal_nan=False)
    telling = ~np.isnan(y) & (counts[group] < 3)
    sides = y <= 0, y > 0
    for side in sides if all(map(np.any, sides)) else ():
        # Runs on the boundary bring a continuous margin ever nearer to 0.
        sizes = np.sort(np.abs(y[side]))
        has_gap = len(sizes) >= 5 and sizes[0] > 0.75 * sizes[max(4, len(sizes) // 5)]
        others = np.abs(y[telling & ~side])
        if has_gap or (len(others) >= fewest and sizes[0] / _PENALTY > others.max()):
            telling &= ~side
    return np.asarray(telling)


def fit_margins(
    runs: Observations, telling: Flags, shape: Floats, last: Model | None, *, afresh: bool
) -> Model:
    """Go on from the `last` model, and with `afresh` try a new start too.

    `shape` is the metric that is expected, apart from its size.
    """
    prior = Prior.of(_TERMS, shape, _LENGTH)
    rows = _most_useful(runs, np.flatnonzero(telling), last)
    x, warps = runs.x[rows], _Warps(runs.y[rows])
    starts = [(last.kernel, 8, 1.0)] if last else []
    starts += [(prior.kernel(), 30, 5.0)] * (afresh or not last)
    fits = [
        improve(start, prior, x, warps.misfit, steps=steps, reach=reach)
        for start, steps, reach in starts
    ]
    kernel = min(fits, key=lambda fit: fit[1])[0]
    _, values, scale = warps.best(inverse_root(kernel.among(x), 0.0))
    sites = Sites(x, values / np.sqrt(scale), np.zeros(len(rows)))
    model = settled(kernel, sites, rows, Signs(np.empty(0), np.empty(0)))
    return _with_signs(model, runs, np.flatnonzero(~telling & ~np.isnan(runs.y)))


def _most_useful(runs: Observations, rows: Indices, last: Model | None) -> Indices:
    """All the rows; or of too many, a selection that the last model helps to make."""
    if len(rows) <= _MOST_NUMBERS:
        return rows
    y = runs.y[rows]
    if not last:
        return thinned(rows[np.argsort(np.abs(y), kind="stable")], runs.x, _MOST_NUMBERS)
    means, variances = (each[rows] for each in last.beliefs(runs.x))
    sureness = np.where(y <= 0, -means, means) / np.sqrt(variances)
    z = last.kernel.whiten(runs.x)
    return thinned(rows[np.argsort(sureness, kind="stable")], z, _MOST_NUMBERS)


def _with_signs(model: Model, runs: Observations, rows: Indices) -> Model:
    """The model, held to the side of those runs that it does not predict for certain."""
    signs = Signs(np.where(runs.y[rows] <= 0, -1.0, 1.0), np.zeros(len(rows)))
    means, variances = model.posterior.at(runs.x[rows])
    variances += model.kernel.noise
    sureness = signs.sides * means / np.sqrt(variances)
    kept = np.argsort(sureness, kind="stable")[: min((sureness < SETTLED).sum(), _MOST_SIGNS)]
    if not len(kept):
        return model
    signs = signs.part(kept)
    added = Sites(runs.x[rows[kept]], *signs.as_gaussians(means[kept], variances[kept]))
    sites = Sites(*map(np.concatenate, zip(added, model.sites, strict=True)))
    return settled(model.kernel, sites, np.r_[rows[kept], model.rows], signs)
