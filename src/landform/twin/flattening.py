"""A fitted surrogate's mean as a `Trend`: plain arrays that need only NumPy."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from landform.arrays import Floats
from landform.surrogate.input_warp import LOGARITHM
from landform.surrogate.kriging import Kriging
from landform.surrogate.main_effects import MainEffects
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.polynomial_chaos import Expansion
from landform.twin.trend import Columns, Polynomial, Process, Trend, Unwarp

_SPLINE_PIECES = 256  # Tuned. The splines are then right to 1e-4 of the values' spread.


def trend(
    form: Kriging | Expansion, columns: Columns, back: Unwarp, knee: float, anchor: Floats
) -> Trend:
    """It is free of rounding noise at the `anchor`, a point of the cube."""
    if isinstance(form, Expansion):
        return Trend(columns, polynomial(form, len(columns.inputs)), back, knee)
    ends = np.where(
        columns.slopes, columns.intercepts + np.outer([-1, 1], columns.slopes), [[0], [1]]
    )
    return Trend(columns, process(form, columns(anchor[None])[0], ends), back, knee)


def polynomial(expansion: Expansion, columns: int) -> Polynomial:
    terms = expansion.terms
    factors = np.zeros((len(terms), max(1, *map(len, terms))), np.intp)
    for row, term in zip(factors, terms, strict=True):
        row[: len(term)] = [degree * columns + column for column, degree in term]
    degrees = factors // columns
    norms = np.sqrt(2 * degrees + 1).prod(axis=1)
    return Polynomial(factors, expansion.coefficients * norms, int(degrees.max()))


def process(kriging: Kriging, anchor: Floats, ends: Floats) -> Process:
    """`anchor` is an encoded point, and `ends` has each column's least and greatest value."""
    (kernel, knots, coefficients), (_, plane, quadric) = kriging.mean, kriging.polynomial
    (z,), weights, effects = kernel.whiten(anchor[None]), kernel.weights, kernel.effects
    columns = np.flatnonzero(effects.analytic + effects.rough)
    splines = np.empty((len(columns), _SPLINE_PIECES, 4))
    for spline, column in zip(splines, columns, strict=True):
        own = MainEffects(effects.analytic[[column]], effects.rough[[column]])
        grid = np.r_[
            np.linspace(ends[0, column], ends[1, column], _SPLINE_PIECES + 1), anchor[column]
        ]
        values = own.sums(grid[:, None], knots[:, [column]], coefficients)
        spline[:] = CubicSpline(np.arange(_SPLINE_PIECES + 1), values[:-1] - values[-1]).c.T
    flat = Process(
        ratios=kernel.warp.ratios,
        powers=np.where(kernel.warp.powers, kernel.warp.powers, LOGARITHM),
        anchor=kernel.warp(anchor),
        metric=kernel.metric,
        level=0.0,
        plane=plane + 2 * z @ quadric,
        quadric=quadric,
        knots=kernel.whiten(knots) - z,
        matern=weights.smooth * coefficients if weights.smooth else np.empty(0),
        gaussian=weights.analytic * coefficients if weights.analytic else np.empty(0),
        spline_columns=columns,
        spline_ends=ends[:, columns],
        splines=splines,
    )
    return replace(flat, level=float((kriging.predict(anchor[None]) - flat(anchor[None]))[0]))


def unwarp(warp: OutputWarp, offset: float, gain: float) -> Unwarp:
    """To heights, which are (y − offset) / gain."""
    signed, bottom, top, top_slope = warp.limits
    power, span = warp.power or LOGARITHM, (warp.end - warp.start) / gain
    shift = (warp.start - offset) / gain - warp.shift * span
    return Unwarp(power, signed, bottom, top, top_slope, warp.pivot * span, shift)
