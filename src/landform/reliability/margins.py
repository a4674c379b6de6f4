"""The model of one margin: a Gaussian process in each view, averaged by their evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from landform.arrays import Flags, Floats
from landform.surrogate.classification import fit_classification
from landform.surrogate.expectation_propagation import Signs
from landform.surrogate.gaussian_process import GaussianProcess
from landform.surrogate.hyperparameters import Prior
from landform.surrogate.kernel import Weights
from landform.surrogate.regression import scored_regression

_LOG_WEIGHTS = Weights(level=1, plane=1, quadric=0, bowl=-2, smooth=-3, analytic=-1, noise=-14)
_SPREADS = Weights(level=2, plane=3, quadric=3, bowl=3, smooth=4, analytic=3, noise=5)
_LENGTH = 0.5  # Tuned.
_MOST_ROTATED = 24  # Tuned. With more columns the metric only stretches.
_ORIGINS = (1.1, 1.5, 2.5)  # Tuned. Those of logarithms, as multiples of the farthest value.
_TEMPERATURE = 2.0  # Tuned. Evidence from few runs is trusted less than it asks for.
_LEAST_WEIGHT = 0.03  # Tuned.
_FEWEST_NUMBERS = 3  # Tuned.
_INFLATION = 1.0
_PASSES = 4  # Tuned.


class Member(NamedTuple):
    process: GaussianProcess
    view: int = 0
    weight: float = 1.0
    inflation: float = 1.0  # Of its standard deviations.
    freedom: float = np.inf  # The degrees of freedom of its scale.
    signs_only: bool = False

    def at(self, views: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of a run's margin, on the member's own scale."""
        means, variances = self.process.posterior.at(views[self.view])
        return means, self.inflation * np.sqrt(variances + self.process.kernel.noise)


Model = tuple[Member, ...]
"""The likeliest first. It is empty where the runs tell nothing but one side."""


def fit_margin(views: Floats, y: Floats, exact: Flags, zero: float, last: Model = ()) -> Model:
    """`zero` is the margin of an output of 0. It goes on from a `last` model of the first runs."""
    if exact.sum() < _FEWEST_NUMBERS or not np.ptp(y[exact]):
        return fit_signs(views, y <= 0, ~np.isnan(y), last)
    d = views.shape[2]
    prior = Prior.of(_LOG_WEIGHTS, _SPREADS, np.eye(d), _LENGTH)
    prior = prior._replace(diagonal=d > _MOST_ROTATED)
    starts = {each.view: each.process for each in last if not each.signs_only}
    tried, origins = list(starts or range(len(views))), _origins(y[exact], zero)
    fits = [
        scored_regression(
            views[view], y, exact, prior, starts.get(view), restart=False, origins=origins
        )
        for view in tried
    ]
    weights = softmax([-cost / _TEMPERATURE for _, cost in fits])
    kept = [at for at in np.argsort(-weights) if weights[at] > _LEAST_WEIGHT]
    freedom = max(exact.sum() - d - 1, 1)
    return tuple(
        Member(fits[at][0], tried[at], weights[at] / weights[kept].sum(), _INFLATION, freedom)
        for at in kept
    )


def fit_signs(views: Floats, fails: Flags, known: Flags, last: Model = ()) -> Model:
    if not 0 < (fails & known).sum() < known.sum():
        return ()
    signs = Signs(np.where(fails, -1.0, 1.0), np.where(known, 0.0, 0.5))
    start = last[0].process if last and last[0].signs_only else None
    shape = np.eye(views.shape[2])
    process = fit_classification(views[0], signs, shape, start, 1 if start else _PASSES)
    return (Member(process, signs_only=True),)


def _origins(y: Floats, zero: float) -> Sequence[float]:
    low, high = min(y.min(), 0), max(y.max(), 0)
    origins = [end * factor for end in (low, high) if end for factor in _ORIGINS]
    return origins if low <= zero <= high else [*origins, zero]
