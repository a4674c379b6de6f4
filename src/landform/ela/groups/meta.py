"""ela_meta: how well planes and bowls fit."""

from collections.abc import Collection

import numpy as np

from landform.ela.backend import Array
from landform.ela.entries import Feature, Group
from landform.ela.least_squares import Solver, solvers
from landform.ela.polynomials import factors, places, predict, project, terms_of
from landform.ela.sample import Sample, Undefined, Value, Values
from landform.ela.statistics import quotient

MAX_TERMS = 5_200
"""Enough for the full quadratic in 100 inputs."""
MAX_WORK = 10**13
"""The most rows × terms² for one model."""

_FEATURES = (
    Feature("lin_simple.adj_r2", "Adjusted R² of a plane: the share of y that is trend.", "xy"),
    Feature("lin_simple.intercept", "The plane's value at x = 0.", "xy"),
    Feature("lin_simple.coef.min", "The plane's smallest absolute slope.", "xy"),
    Feature("lin_simple.coef.max", "The plane's largest absolute slope.", "xy"),
    Feature("lin_simple.coef.max_by_min", "Largest over smallest absolute slope.", "xy"),
    Feature("lin_w_interact.adj_r2", "Adjusted R² with the products of two inputs added.", "xy"),
    Feature("quad_simple.adj_r2", "Adjusted R² with the square of each input added.", "xy"),
    Feature("quad_simple.cond", "Largest over smallest absolute coefficient of a square.", "xy"),
    Feature("quad_w_interact.adj_r2", "Adjusted R² of the full quadratic.", "xy"),
    Feature(
        "quartic_w_interact.adj_r2",
        "Adjusted R² with all products of two of (x, x²): pflacco's `quad_w_interact`.",
        "xy",
        by_name_only=True,
    ),
)
_COLLINEAR = "the terms are collinear, so the sample does not identify the coefficients"


def ela_meta(sample: Sample, wanted: Collection[str]) -> Values:
    """Least-squares fits with an intercept (Mersmann et al. 2011).

    Adjusted R² = 1 − (RSS / TSS)(n − 1) / (n − r), where r is the rank of the model's terms.
    A model needs more rows than its rank. Coefficients that collinear inputs leave open are
    undefined, and so is a ratio whose smaller coefficient is 0 to rounding.
    """
    d, n = sample.frame.d, sample.n
    models: dict[str, tuple[str, ...]] = {}
    for name in wanted:
        model = name.partition(".")[0]
        terms = terms_of([model], d).size
        if terms > MAX_TERMS or n * terms**2 > MAX_WORK:
            yield from sample.undefined((name,), f"{terms:,} terms on {n:,} rows is past the limit")
        else:
            models[model] = (*models.get(model, ()), name)
    fitted = {}
    for model, solver in solvers(sample.frame, tuple(models), sample.workers).items():
        if solver:
            fitted[model] = solver
        else:
            reason = f"{n:,} rows are too few for {terms_of([model], d).size:,} terms"
            yield from sample.undefined(models[model], reason)
    if fitted:
        yield from _fit(sample, fitted, models)


def _fit(sample: Sample, fitted: dict[str, Solver], wanted: dict[str, tuple[str, ...]]) -> Values:
    backend, y, d = sample.backend, sample.y_spread, sample.frame.d
    among = terms_of(fitted, d)
    rows = sample.shared(("factors", among.plain), lambda: factors(backend, sample.x_spread, among))
    # At a least-squares solution the residual does not move with the coefficients, so they need
    # no gradient here, and an error in them reaches R² only squared.
    projected = project(backend, backend.constant(rows), among, backend.constant(y.z))
    variance = y.norm * y.norm / (sample.n - 1)
    for model, solver in fitted.items():
        terms, whitener = terms_of([model], d), backend.array(solver.whitener)
        coefficients = backend.take(projected, places(terms, among)) @ whitener @ whitener.T
        residuals = y.z - predict(backend, rows, terms, coefficients)
        left = sample.xp.vecdot(residuals, residuals) / (sample.n - solver.rank)
        yield Value(f"{model}.adj_r2", 1 - left / variance, sample.constant_y)
        if wanted[model] != (f"{model}.adj_r2",):
            # One step of refinement gives the coefficients full accuracy, and their exact gradient.
            step = project(backend, rows, terms, residuals) @ whitener @ whitener.T
            report = _plane if model == "lin_simple" else _bowl
            yield from report(sample, solver, coefficients + step)


def _plane(sample: Sample, solver: Solver, coefficients: Array) -> Values:
    """Coefficients of standardised x and y, in the units of the requested scale."""
    xp, x, y, d = sample.xp, sample.x_spread, sample.y_spread, sample.frame.d
    origin, unit = sample.y_scale
    stretch, at_zero = y.span / unit, -x.mean / x.sd
    intercept = coefficients[:, 0] + coefficients[:, 1:] @ at_zero
    intercept = (y.mean - origin) / unit + stretch * intercept
    low, high, ratio, zero = _extremes(sample, coefficients[:, 1:], x.sd)
    low, high = low * stretch / sample.frame.unit, high * stretch / sample.frame.unit
    open_intercept: Undefined = ()
    open_slopes: Undefined = ()
    if solver.rank <= d:
        combination = np.append(1.0, sample.backend.host(at_zero))[None, :]
        open_intercept = sample.where(not solver.identifies(combination), _COLLINEAR)
        open_slopes = sample.where(True, _COLLINEAR)
    overflow = sample.where(xp.isinf(high), "the slope is too large for a float")
    yield Value("lin_simple.intercept", intercept, open_intercept)
    yield Value("lin_simple.coef.min", low, open_slopes + overflow)
    yield Value("lin_simple.coef.max", high, open_slopes + overflow)
    yield Value("lin_simple.coef.max_by_min", ratio, open_slopes + sample.constant_y + zero)


def _bowl(sample: Sample, solver: Solver, coefficients: Array) -> Values:
    d, sd = sample.frame.d, sample.x_spread.sd
    _, _, ratio, zero = _extremes(sample, coefficients[:, d + 1 :], sd * sd)
    identified = solver.rank > 2 * d or solver.identifies(np.eye(2 * d + 1)[d + 1 :])
    undefined = sample.where(not identified, _COLLINEAR) + sample.constant_y + zero
    yield Value("quad_simple.cond", ratio, undefined)


def _extremes(sample: Sample, standard: Array, per: Array) -> tuple[Array, Array, Array, Undefined]:
    """The smallest and largest of |standard| / per, and their ratio with where it is undefined."""
    xp, standard = sample.xp, sample.xp.abs(standard)
    sizes = standard / per
    low, high = xp.min(sizes, axis=1), xp.max(sizes, axis=1)
    zero = sample.where(xp.min(standard, axis=1) < 1e-14, "the smallest coefficient is 0")
    return low, high, quotient(sample.backend, high, low), zero


GROUP = Group("ela_meta", ela_meta, _FEATURES)
