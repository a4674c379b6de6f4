"""The trend of a twin of runs: their `Surrogate`, with what it predicts for unseen runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.runs.tables import Table
from landform.surrogate import forms
from landform.surrogate.kriging import Kriging
from landform.surrogate.model import Regressor
from landform.surrogate.polynomial_chaos import Expansion
from landform.surrogate.selection import FINE, Validation
from landform.surrogate.surrogate import Fitted, Surrogate, fit_surrogate
from landform.twin import flattening
from landform.twin.sample import Sample
from landform.twin.surface import Inputs
from landform.twin.trend import Columns, Trend, expanded

_EXACT = 1e-7  # Tuned. The error near the best runs, over the spread of those.
_LONG_TAIL = 100.0  # Tuned. The worst height from which a logarithm is tried.


class TrendFit(NamedTuple):
    """`predicted` has each run's height by a fit that has not seen it."""

    trend_at: Callable[[Floats], Trend]  # Given the point at which it is to be free of rounding.
    predicted: Floats
    quality: float
    error: float  # Near the best runs.
    is_exact: bool


def fit_trend(
    table: Table, inputs: Inputs, sample: Sample, offset: float, gain: float, fitted: Fitted | None
) -> TrendFit:
    """The table begins with the sample's runs, whose heights are (y − offset) / gain."""
    fit = _fit(_without_trees(table, fitted), table, inputs, sample, offset, gain, knee=0.0)
    if fit.is_exact or sample.heights.max() <= _LONG_TAIL:
        return fit
    # A surrogate minimises squared errors, so the worst runs would decide it alone.
    logs = replace(table, y=np.log1p(((table.y - offset) / gain).clip(0) / sample.spread))
    other = _fit(_without_trees(logs), logs, inputs, sample, 0.0, 1.0, knee=sample.spread)
    return other._replace(is_exact=False) if other.error < fit.error else fit


def _fit(
    fitted: Fitted,
    table: Table,
    inputs: Inputs,
    sample: Sample,
    offset: float,
    gain: float,
    knee: float,
) -> TrendFit:
    surrogate, fit = fitted
    held_out = _held_out(surrogate, fit, table.codes[: len(sample)])
    predicted = expanded((held_out - offset) / gain, knee)
    unwarp = flattening.unwarp(fit.model.regressor.warp, offset, gain)
    form = fit.model.regressor.form
    assert isinstance(form, Kriging | Expansion)
    trend_at = partial(flattening.trend, form, _columns(surrogate, table, inputs), unwarp, knee)
    error = sample.error_near_best(predicted)
    return TrendFit(trend_at, predicted, surrogate.quality, error, error <= _EXACT * sample.spread)


def _without_trees(table: Table, fitted: Fitted | None = None) -> Fitted:
    """Trees are flat between their steps, where the original need not be."""

    def process(x: Floats, y: Floats) -> Regressor:
        if x.shape[1] > FINE.most_columns:
            return forms.polynomials(x, y, FINE.enough, FINE.most_offers)
        ratios = np.zeros(x.shape[1])
        searches = forms.KernelSearches(x, y, ratios, FINE.most_searched, FINE.most_knots)
        return (searches.fitters or [forms.constant])[-1](x, y)

    runs = table.space, table.codes, table.y, table.objective, FINE
    surrogate, fit = fitted or fit_surrogate(*runs)
    is_smooth = isinstance(fit.model.regressor.form, Kriging | Expansion)
    return (surrogate, fit) if is_smooth else fit_surrogate(*runs, fitter=process)


def _held_out(surrogate: Surrogate, fit: Validation, codes: Floats) -> Floats:
    """Each run's prediction by the fold that left it out. The folds have their own order."""
    by_point: dict[bytes, float] = {}
    for rows, regressor, _ in fit.folds:
        by_point |= zip(map(bytes, fit.x[rows]), regressor.predict(fit.x[rows]), strict=True)
    return np.array([by_point[bytes(point)] for point in surrogate.encoded(codes)])


def _columns(surrogate: Surrogate, table: Table, inputs: Inputs) -> Columns:
    """The surrogate's columns are straight in the cube, so two runs tell each one."""
    points, encoded = inputs.cube.to_cube(table.x), surrogate.encoded(table.codes)
    own = np.searchsorted(inputs.box.free, surrogate.column_inputs)
    low, high = points[encoded.argmin(axis=0), own], points[encoded.argmax(axis=0), own]
    is_option = table.space.levels[surrogate.column_inputs] > 0
    slopes = np.where(is_option, 0, np.ptp(encoded, axis=0) / (high - low))
    return Columns(own, slopes, np.where(is_option, high, encoded.min(axis=0) - slopes * low))
