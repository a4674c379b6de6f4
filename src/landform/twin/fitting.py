"""The smooth part of a twin of runs: their surrogate, and a basin where one explains them."""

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
from landform.surrogate.output_warp import moment
from landform.surrogate.polynomial_chaos import Expansion
from landform.surrogate.selection import QUICK, Validation
from landform.surrogate.surrogate import Surrogate, fit_surrogate
from landform.surrogate.thinning import farthest_points
from landform.twin import flattening
from landform.twin.basin import RUNS_PER_PARAMETER, fit_basin, parameter_count
from landform.twin.landscape import Basin, Landscape
from landform.twin.optimum import polished
from landform.twin.sample import Sample
from landform.twin.surface import Inputs
from landform.twin.trend import Columns, Polynomial, Trend, expanded

_EFFORT = QUICK._replace(  # Tuned. Every run is held out once, and a point stays cheap.
    enough=1e-20,
    good=1e-12,
    most_rows=10**6,
    most_cells=10**9,
    held_out=10**6,
    most_searched=150,
    most_knots=1500,
)
_EXACT = 1e-7  # Tuned. Errors are measured near the best runs, over the spread of those.
_FINE = 0.1  # Tuned. A larger error calls for texture.
_FAINT = 0.003  # Tuned. As a height. Features cannot see a smooth error below this.
_FALSE_MINIMA = 0.02  # Tuned. A larger error makes them in a flat valley.
_WHITE = 0.5  # Tuned. The share of its error that a surrogate must put down to noise.
_LEAST_QUALITY = 0.4  # Tuned. A surrogate that explains less has not found a smooth function.
_LONG_TAIL = 100.0  # Tuned. The worst height from which a logarithm is tried.
_WELLS = -0.3  # Tuned. A skewness.
_DEPTH = 2.0  # Tuned.
_DEPTH_MARGIN = 2.0  # Tuned.
_TRUSTED_DEGREE = 4  # Tuned. An exact fit of a higher one is a series, which diverges outside.
_NO_FLOOR = 1e30
_APART = 0.25  # Tuned. In distances between neighbouring runs.
_NEARLY_APART = 0.05  # Tuned. The same, for a basin.
_MOST_BASIN_INPUTS = 20  # Tuned. Its cost grows with the fourth power of their number.
_RIM_SHARES = (0.04, 0.08, 0.16, 0.3)  # Tuned. The shares of the runs that a basin may take over.
_CLEAR_GAIN = 0.8  # Tuned.
_TOLERATED = 30.0  # Tuned. A fine basin may have so many times the surrogate's error.
_BASIN_DEPTHS = (-0.2, 3.0)  # Tuned. Below the best run, over the spread of the best ones.


class Smooth(NamedTuple):
    """`predicted` has each run's height by a trend that has not seen it."""

    landscape: Landscape
    predicted: Floats
    lowest: Floats  # The lowest point near the best runs.
    error: float  # Near the best runs.
    is_fine: bool
    is_white: bool  # Whether the errors look like noise, and not like a shape between the runs.


class _Fit(NamedTuple):
    trend_at: Callable[[Floats], Trend]  # Given the point at which it is to be free of rounding.
    predicted: Floats
    quality: float


def fit_smooth(
    table: Table, inputs: Inputs, sample: Sample, searched: Sample, offset: float, gain: float
) -> Smooth:
    """The table holds the sample's runs, whose heights are (y − offset) / gain."""
    far = _thinned(searched, _APART * sample.spacing)
    x, y = inputs.from_cube(far.points), offset + gain * far.heights
    table = replace(table, x=np.r_[table.x, x], y=np.r_[table.y, y])
    fit = _fit(table, inputs, sample, offset, gain, knee=0.0)
    is_exact = sample.error_near_best(fit.predicted) <= _EXACT * sample.spread
    if not is_exact and sample.heights.max() > _LONG_TAIL:
        # A surrogate minimises squared errors, so the worst runs would decide it alone.
        logs = replace(table, y=np.log1p(((table.y - offset) / gain).clip(0) / sample.spread))
        other = _fit(logs, inputs, sample, 0.0, 1.0, knee=sample.spread)
        fit = min(fit, other, key=lambda each: sample.error_near_best(each.predicted))
    trend_at, predicted, quality = fit
    starts = (sample + searched).best_points(3)
    landscape, error = Landscape(trend_at(starts[0]), _NO_FLOOR), sample.error_near_best(predicted)
    own_error = sample.error_near_best(landscape.trend(sample.points))
    is_white = own_error > _WHITE * error
    has_wells = moment(sample.heights, 3) < _WELLS  # They are smooth, but few runs fall in them.
    is_white |= quality < _LEAST_QUALITY and sample.is_scattered and not has_wells
    is_fine = error < _FINE * sample.spread or (error < _FAINT and not is_white)
    if not is_exact:
        near = _thinned(searched, _NEARLY_APART * sample.spacing)
        if basin := _basin(sample, near, predicted, is_fine):
            landscape, starts = replace(landscape, basin=basin), basin.centre.clip(-1, 1)[None]
            predicted, is_white = basin.joined(basin.heights(sample.points), predicted), True
            error = sample.error_near_best(predicted)
            is_fine = is_fine or error < _FINE * sample.spread
        else:
            landscape = replace(landscape, depth=_DEPTH if is_fine or is_white else _depth(sample))
    elif not isinstance(form := landscape.trend.form, Polynomial) or form.degree > _TRUSTED_DEGREE:
        landscape = replace(landscape, depth=_DEPTH)
    lowest = polished(replace(inputs.cube, shape=landscape.smooth).on_cube, starts)
    lowest = inputs.cube.rounded(lowest[None])[0]
    if not (landscape.basin or sample.is_scattered or is_fine):  # There may be wide gaps.
        landscape = replace(landscape, depth=_depth(sample))
    landscape = replace(landscape, trend=trend_at(lowest))
    return Smooth(landscape, predicted, lowest, error, is_fine, is_white)


def _depth(sample: Sample) -> float:
    """How far below the best run a kernel may overshoot between its runs. In a bowl, the kth best
    run lies k^(2/d) times as high above the optimum as the best."""
    rise = (sample.best_count + 1) ** (2 / sample.points.shape[1]) - 1
    depth = _DEPTH_MARGIN * sample.spread / rise
    return float(min(max(depth - sample.heights.min(), depth / _DEPTH_MARGIN**2), _DEPTH))


def _thinned(searched: Sample, apart: float) -> Sample:
    """The best run, and others that are apart. A search that stalls would outweigh the rest."""
    order = np.argsort(searched.heights, kind="stable")
    rows = order[farthest_points(searched.points[order], len(order), apart)]
    return Sample(searched.points[rows], searched.heights[rows])


def _fit(
    table: Table, inputs: Inputs, sample: Sample, offset: float, gain: float, knee: float
) -> _Fit:
    surrogate, fit = _fit_without_trees(table)
    predicted = (_held_out(surrogate, fit, table.codes)[: len(sample)] - offset) / gain
    unwarp = flattening.unwarp(fit.model.regressor.warp, offset, gain)
    form = fit.model.regressor.form
    assert isinstance(form, Kriging | Expansion)
    trend_at = partial(flattening.trend, form, _columns(surrogate, table, inputs), unwarp, knee)
    return _Fit(trend_at, expanded(predicted, knee), surrogate.quality)


def _fit_without_trees(table: Table) -> tuple[Surrogate, Validation]:
    """Trees are flat between their steps, where the original need not be."""

    def process(x: Floats, y: Floats) -> Regressor:
        if x.shape[1] > _EFFORT.most_columns:
            return forms.polynomials(x, y, _EFFORT.enough, _EFFORT.most_offers)
        ratios = np.zeros(x.shape[1])
        searches = forms.KernelSearches(x, y, ratios, _EFFORT.most_searched, _EFFORT.most_knots)
        return (searches.fitters or [forms.constant])[-1](x, y)

    runs = table.space, table.codes, table.y, table.objective, _EFFORT
    surrogate, fit = fit_surrogate(*runs)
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


def _basin(sample: Sample, searched: Sample, predicted: Floats, is_fine: bool) -> Basin | None:
    """One that explains the better half of the runs finely, or better than the surrogate does."""
    (n, d), heights, spread = sample.points.shape, sample.heights, sample.spread
    rows, count = np.argsort(predicted + heights, kind="stable")[: n // 2], parameter_count(d)
    known = Sample(sample.points[rows], heights[rows]) + searched
    if d > _MOST_BASIN_INPUTS or len(np.unique(known.heights)) < RUNS_PER_PARAMETER * count:
        return None
    least = float(known.heights.min())
    basin = fit_basin(known.points, known.heights - least)
    basin = basin._replace(floor=basin.floor + least)
    own, rival = basin.heights(sample.points), sample.error_near_best(predicted)
    # It has seen these runs, and the surrogate has not.
    error = sample.error_near_best(basin.floor + own) / (1 - count / len(known))
    depth = -(basin.floor + basin.heights(basin.centre.clip(-1, 1)[None])[0]) / spread
    rims = np.quantile(own, _RIM_SHARES).clip(1e-100)
    if is_fine and _FINE * spread < error < 2 * _FAINT and rival > _FALSE_MINIMA * spread:
        # A valley too flat for either. The surrogate's errors would fill it with false minima.
        return basin._replace(rim=float(rims[-1]))
    is_better = error < min(_CLEAR_GAIN * rival, spread)
    is_plausible = _BASIN_DEPTHS[0] < depth < _BASIN_DEPTHS[1]
    if not (error < min(_FINE * spread, _TOLERATED * rival) or (is_better and is_plausible)):
        return None

    def misfit(option: Basin) -> float:
        errors = (option.joined(own, predicted) - heights) / (heights + spread)
        return float(errors @ errors)

    return min((basin._replace(rim=float(rim)) for rim in rims), key=misfit)
