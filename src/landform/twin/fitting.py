"""The smooth part of a twin of runs: their surrogate, and a basin where one explains them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.runs.tables import Table
from landform.surrogate.output_warp import moment
from landform.surrogate.surrogate import Fitted
from landform.surrogate.thinning import farthest_points
from landform.twin.basin import RUNS_PER_PARAMETER, fit_basin, parameter_count
from landform.twin.landscape import Basin, Landscape
from landform.twin.optimum import polished
from landform.twin.sample import Sample
from landform.twin.surface import Inputs
from landform.twin.trend import Polynomial, Trend
from landform.twin.trend_fitting import fit_trend

_FINE = 0.1  # Tuned. The error near the best runs, over their spread, that calls for texture.
_FAINT = 0.003  # Tuned. As a height. Features cannot see a smooth error below this.
_FLAT = 0.006  # Tuned. As a height: the error of a basin that may stand for a flat valley.
_FALSE_MINIMA = 0.02  # Tuned. A larger error makes them in a flat valley.
_WHITE = 0.5  # Tuned. The share of its error that a surrogate must put down to noise.
_LEAST_QUALITY = 0.4  # Tuned. A surrogate that explains less has not found a smooth function.
_WELLS = -0.3  # Tuned. A skewness.
_DEPTH = 2.0  # Tuned.
_DEPTH_MARGIN = 2.0  # Tuned.
_TRUSTED_DEGREE = 4  # Tuned. An exact fit of a higher one is a series, which diverges outside.
_NO_FLOOR = 1e30  # Finite, for JSON.
_STARTS = 3  # Tuned.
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


def fit_smooth(
    table: Table,
    inputs: Inputs,
    sample: Sample,
    searched: Sample,
    offset: float,
    gain: float,
    fitted: Fitted | None,
) -> Smooth:
    """The table holds the sample's runs, whose heights are (y − offset) / gain."""
    far = _thinned(searched, _APART * sample.spacing)
    x, y = inputs.from_cube(far.points), offset + gain * far.heights
    table = replace(table, x=np.r_[table.x, x], y=np.r_[table.y, y])
    trend_at, predicted, quality, error, is_exact = fit_trend(
        table, inputs, sample, offset, gain, fitted
    )
    starts = (sample + searched).best_points(_STARTS)
    trend = trend_at(starts[0])
    is_white = _is_white(sample, trend, error, quality)
    is_fine = error < _FINE * sample.spread or (error < _FAINT and not is_white)
    near = _thinned(searched, _NEARLY_APART * sample.spacing)
    basin = None if is_exact else _basin(sample, near, predicted, is_fine)
    if basin:
        starts = basin.centre.clip(-1, 1)[None]
        predicted, is_white = basin.joined(basin.heights(sample.points), predicted), True
        error = sample.error_near_best(predicted)
        is_fine = is_fine or error < _FINE * sample.spread
    is_plain = isinstance(trend.form, Polynomial) and trend.form.degree <= _TRUSTED_DEGREE
    if basin or (is_exact and is_plain):
        depth = _NO_FLOOR
    elif is_fine or (is_white and sample.is_scattered):
        depth = _DEPTH
    else:
        depth = _depth(sample)
    landscape = Landscape(trend, depth, basin)
    lowest = polished(replace(inputs.cube, shape=landscape.smooth).on_cube, starts)
    lowest = inputs.cube.rounded(lowest[None])[0]
    landscape = replace(landscape, trend=trend_at(lowest))
    return Smooth(landscape, predicted, lowest, error, is_fine, is_white)


def _is_white(sample: Sample, trend: Trend, error: float, quality: float) -> bool:
    """Whether the surrogate puts its error down to noise, or passes through runs that it cannot
    predict."""
    if sample.error_near_best(trend(sample.points)) > _WHITE * error:
        return True
    has_wells = moment(sample.heights, 3) < _WELLS  # They are smooth, but few runs fall in them.
    return quality < _LEAST_QUALITY and sample.is_scattered and not has_wells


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
    if is_fine and _FINE * spread < error < _FLAT and rival > _FALSE_MINIMA * spread:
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
