"""Models of the runs around one centre, each in a metric that it learns from run to run."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from landform.arrays import Floats, Indices
from landform.optimization.observations import Observations
from landform.optimization.output_model import OutputModel, Scales, condition, fit_kernel
from landform.surrogate.hyperparameters import Prior
from landform.surrogate.kernel import Weights

_LOG_WEIGHTS = Weights(level=0, plane=0, quadric=-1, bowl=0, smooth=0, noise=-16)  # Tuned.
_SPREADS = Weights(level=3, plane=3, quadric=3, bowl=3, smooth=4, noise=4)  # Tuned.
_METRIC_STRENGTH = 0.6  # Tuned.
_MEMORY = 0.6  # Tuned. The power of the last metric that the next one is expected to be.
_LENGTH = 1.5  # Tuned. In distances of the neighbours.
_STEPS = 6  # Tuned.
_SETTLING = 3  # Tuned.
_REACH = 2.0  # Tuned.
_NEIGHBOURS_PER_INPUT = 12  # Tuned.
_MOST_NEIGHBOURS = 200  # Tuned.
_MOST_ROTATED = 24  # Tuned. With more coordinates, a metric only stretches them.
_MOST_STRETCH = 1e6  # Tuned.
_TRUST = 1.2  # Tuned. The trust region's radius, over the distance of the (d + 1)th neighbour.
_BASIN = 0.1  # Tuned. A share of the diagonal.
_JUMP = 0.25  # Tuned. A centre that moves by this share of the diagonal forgets its metric.
_PATIENCE = 4  # Tuned. Runs per input without a gain, after which a basin is finished.
_GAIN = 1e-3  # Tuned. A share of the way from a basin's median run to its best.
_ROUNDING = 1e-11  # Tuned.
_CENTRES = 100  # Tuned. So many of the best runs and of the latest may become a centre.


class LocalModel(NamedTuple):
    model: OutputModel
    rows: Indices  # Its runs, nearest first.
    shape: Floats  # Its metric, with the determinant 1.
    size: float  # The metric's own size, in units of the neighbours' distance.
    radius: float  # Of the trust region, in `shape`.


class Neighbourhood(NamedTuple):
    centre: int
    models: tuple[LocalModel, ...]

    @property
    def metric(self) -> Floats:
        """That in which the trust region is the unit ball. It respects every output's."""
        stacked = np.hstack([each.shape / each.radius for each in self.models])
        turn, lengths, _ = np.linalg.svd(stacked, full_matrices=False)
        return np.asarray(turn * lengths / np.sqrt(len(self.models)))


def fit_neighbourhood(runs: Observations, last: Neighbourhood | None) -> Neighbourhood | None:
    """Around the best run whose basin is not finished, if there is one."""
    centre = _centre(runs)
    return None if centre is None else _around(runs, centre, last)


def settled_around(runs: Observations, centre: int, last: Neighbourhood | None) -> Neighbourhood:
    """After enough fits to learn the metrics from nothing."""
    near = _around(runs, centre, last)
    for _ in range(_SETTLING):
        near = _around(runs, centre, near)
    return near


def _around(runs: Observations, centre: int, last: Neighbourhood | None) -> Neighbourhood:
    x = runs.x
    if last and np.linalg.norm(x[centre] - x[last.centre]) > _JUMP * np.sqrt(x.shape[1]):
        last = None
    columns = range(len(runs.ranges))
    models = [_fit(runs, k, x[centre], last.models[k] if last else None) for k in columns]
    return Neighbourhood(centre, tuple(models))


def _centre(runs: Observations) -> int | None:
    """A run with no better one near it starts a basin (Rinnooy Kan and Timmer 1987)."""
    order, d = runs.order, runs.x.shape[1]
    ranks = np.full(len(runs), len(runs))
    ranks[order] = np.arange(len(order))
    is_tried = (ranks[order] < _CENTRES) | (order >= len(runs) - _CENTRES)
    for row in order[is_tried & runs.eligible[order]]:
        near = np.flatnonzero(cdist(runs.x[[row]], runs.x)[0] < _BASIN * np.sqrt(d))
        if ranks[near].min() == ranks[row]:
            merits = runs.costs if runs.passes[row] else runs.violations
            if not _is_finished(merits[near] / 2, merits[np.isfinite(merits)] / 2, d):
                return int(row)
    return None


def _is_finished(own: Floats, every: Floats, d: int) -> bool:
    """From the merits of a basin's runs, in order, and those of all runs."""
    best, patience = np.minimum.accumulate(own), _PATIENCE * (d + 1)
    usual = np.median(own[np.isfinite(own)]) - best[-1]
    if len(own) > patience and best[-patience - 1] - best[-1] <= _GAIN * usual:
        return True
    return len(own) > 4 and np.sort(own)[2] - best[-1] < _ROUNDING * (np.median(every) - best[-1])


def _fit(runs: Observations, column: int, centre: Floats, last: LocalModel | None) -> LocalModel:
    d, answered = len(centre), np.flatnonzero(runs.answered)
    shape, offsets = last.shape if last else np.eye(d), runs.x[answered] - centre
    distances = np.linalg.norm(offsets @ shape, axis=1)
    # Enough for a quadric, and three more per input.
    count = min((d + 1) * (d + 8) // 2, _NEIGHBOURS_PER_INPUT * d, _MOST_NEIGHBOURS)
    nearest = np.argsort(distances, kind="stable")[:count]
    rows, spread = answered[nearest], np.sqrt(np.mean(distances[nearest] ** 2)) or 1.0

    turn, lengths, _ = np.linalg.svd(shape)
    expected = (turn * lengths**_MEMORY) @ turn.T / (_LENGTH * spread)
    prior = Prior(_LOG_WEIGHTS, _SPREADS, expected, _METRIC_STRENGTH, d > _MOST_ROTATED)
    start = prior.kernel()._replace(centre=centre, metric=shape / spread)
    if last:
        start = start._replace(metric=start.metric * last.size, weights=last.model.kernel.weights)
    scales = Scales(runs.tamed[rows, column], runs.ranges[column])
    kernel = fit_kernel(start, prior, runs.x[rows], scales, _STEPS, _REACH)

    turn, lengths, _ = np.linalg.svd(kernel.metric)
    lengths = lengths.clip(min=lengths[0] / _MOST_STRETCH)
    size = float(np.exp(np.log(lengths).mean()))
    shape = (turn * lengths / size) @ turn.T
    distances = np.sort(np.linalg.norm(offsets @ shape, axis=1))
    distances = distances[distances > 0]
    radius = _TRUST * distances[: d + 1].max(initial=1e-15)
    return LocalModel(condition(kernel, runs.x[rows], scales), rows, shape, size * spread, radius)
