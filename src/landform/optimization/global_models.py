"""Models of each output over the whole space."""

import numpy as np

from landform.arrays import Floats, Indices
from landform.optimization.observations import Observations
from landform.optimization.output_model import OutputModel, Scales, condition, fit_kernel
from landform.surrogate.hyperparameters import Prior
from landform.surrogate.input_warp import InputWarp
from landform.surrogate.kernel import Kernel, Weights
from landform.surrogate.thinning import thinned

_LOG_WEIGHTS = Weights(level=1, plane=0, quadric=-1, bowl=-1, smooth=-1, noise=-10)  # Tuned.
_SPREADS = Weights(level=2, plane=3, quadric=3, bowl=3, smooth=3, noise=5)  # Tuned.
_FIRST_NOISE = 1e-3  # Tuned.
_LENGTH = 0.5  # Tuned.
_STEPS = 40  # Tuned.
_REACH = 5.0  # Tuned.
_GROWTH = 1.1  # Tuned. That of the runs between two fits of the kernels.
_MOST_FITTED = 100  # Tuned.
_MOST_SITES = 160  # Tuned.


class GlobalModels:
    """The kernels are fitted afresh at fixed counts of runs, and kept only to save time."""

    def __init__(self, ratios: Floats) -> None:
        self._ratios, self._fitted = ratios, (0, list[Kernel]())

    def of(self, runs: Observations, *, refit: bool = False) -> list[OutputModel]:
        answered = np.flatnonzero(runs.answered)
        count = len(runs) if refit else int(answered[checkpoint(len(answered)) - 1]) + 1
        if self._fitted[0] != count:
            self._fitted = count, self._kernels(runs.first(count))
        rows = _useful_rows(runs, _MOST_SITES)
        return [
            condition(kernel, runs.x[rows], Scales(y[rows], ends))
            for kernel, y, ends in zip(self._fitted[1], runs.tamed.T, runs.ranges, strict=True)
        ]

    def _kernels(self, runs: Observations) -> list[Kernel]:
        d, rows = len(self._ratios), _useful_rows(runs, _MOST_FITTED)
        prior = Prior.of(_LOG_WEIGHTS, _SPREADS, np.eye(d), _LENGTH)._replace(diagonal=True)
        start = prior.kernel()._replace(warp=InputWarp.identity(self._ratios))
        start = start._replace(weights=start.weights._replace(noise=_FIRST_NOISE))
        return [
            fit_kernel(start, prior, runs.x[rows], Scales(y[rows], ends), _STEPS, _REACH)
            for y, ends in zip(runs.tamed.T, runs.ranges, strict=True)
        ]


def checkpoint(count: int) -> int:
    """The last of a geometric series of counts that is not past this one."""
    last = 1
    while (following := max(last + 1, int(last * _GROWTH))) <= count:
        last = following
    return last


def _useful_rows(runs: Observations, most: int) -> Indices:
    """All the answered runs; or of too many, the best, the latest and a spread over the rest."""
    order = runs.order
    if len(order) <= most:
        return order
    kept = np.union1d(order[: most // 4], np.sort(order)[-(most // 4) :])
    rest = order[~np.isin(order, kept)]
    return np.concatenate([kept, thinned(rest, runs.x, most - len(kept))])
