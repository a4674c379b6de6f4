"""ela_meta: how well planes and bowls fit."""

from collections.abc import Collection

import numpy as np

from landform.ela.entries import Feature, Group
from landform.ela.geometry.least_squares import Solver, solvers
from landform.ela.numerics.backend import Array
from landform.ela.numerics.polynomials import factors, places, predict, project, terms_of
from landform.ela.numerics.statistics import quotient
from landform.ela.sample import Sample, Undefined, Value, Values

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
        on_request=True,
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
        terms = terms_of(d, model).size
        if terms > MAX_TERMS or n * terms**2 > MAX_WORK:
            yield from sample.undefined((name,), f"{terms:,} terms on {n:,} rows is past the limit")
        else:
            models[model] = (*models.get(model, ()), name)
    fitted = {}
    for model, solver in solvers(sample.frame, tuple(models), sample.workers).items():
        if solver:
            fitted[model] = solver
        else:
            reason = f"{n:,} rows are too few for {terms_of(d, model).size:,} terms"
            yield from sample.undefined(models[model], reason)
    if fitted:
        yield from _fit(sample, fitted, models)


def _fit(sample: Sample, fitted: dict[str, Solver], wanted: dict[str, tuple[str, ...]]) -> Values:
    backend, x_backend, y, n = sample.backend, sample.x_backend, sample.y_spread, sample.n
    among = terms_of(sample.frame.d, *fitted)
    rows = sample.shared(
        ("factors", among.plain), lambda: factors(x_backend, sample.x_spread, among)
    )
    # At a least-squares solution the residual does not move with the coefficients, so they need
    # no gradient here, and an error in them reaches R² only squared.
    projected = project(x_backend.host(rows), among, backend.host(y.unit))
    coefficients = np.zeros((len(fitted), *projected.shape))
    for own, (model, (whitener, *_)) in zip(coefficients, fitted.items(), strict=True):
        at = places(terms_of(sample.frame.d, model), among)
        own[:, at] = projected.take(at, axis=1) @ whitener @ whitener.T
    residuals = y.unit - sample.lift(predict(x_backend, rows, among, x_backend.array(coefficients)))
    penalties = np.array([[(n - 1) / (n - solver.rank)] for solver in fitted.values()])
    adjusted = sample.xp.vecdot(residuals, residuals) * backend.array(-penalties) + 1
    for index, (model, r2) in enumerate(zip(fitted, adjusted, strict=True)):
        yield Value(f"{model}.adj_r2", r2, sample.constant_y)
        if wanted[model] != (f"{model}.adj_r2",):
            # One step of refinement gives the coefficients full accuracy, and their exact gradient.
            whitener, to_sd = fitted[model].whitener, (n - 1) ** 0.5
            orthonormal = rows[: len(whitener)].T @ x_backend.array(whitener)
            step = residuals[index] @ sample.lift(orthonormal @ x_backend.array(whitener.T * to_sd))
            refined = backend.array(coefficients[index, :, : len(whitener)] * to_sd) + step
            if model == "quad_simple":
                yield _condition(sample, fitted[model], refined)
                continue
            yield _intercept(sample, fitted[model], refined)
            if any(".coef." in name for name in wanted[model]):
                yield from _slopes(sample, fitted[model], refined)


# These take coefficients of standardised x and y, and answer in the scale that was asked for.


def _intercept(sample: Sample, solver: Solver, coefficients: Array) -> Value:
    x, y, (origin, unit) = sample.x_spread, sample.y_spread, sample.y_scale
    at_zero = sample.x_backend.xp.concat([sample.x_backend.array(np.ones(1)), -x.mean / x.sd])
    above_mean = (coefficients @ sample.lift(at_zero)) * y.sd
    unknown = not solver.identifies(sample.x_backend.host(at_zero)[None, :])
    return Value(
        "lin_simple.intercept",
        (y.mean - origin + above_mean) / unit,
        sample.where(unknown, _COLLINEAR),
    )


def _slopes(sample: Sample, solver: Solver, coefficients: Array) -> Values:
    low, high, ratio, zero = _extremes(sample, coefficients[:, 1:], sample.x_spread.sd)
    stretch = sample.y_spread.sd / sample.y_scale[1]
    low, high = low * stretch / sample.frame.unit, high * stretch / sample.frame.unit
    unknown = sample.where(solver.rank <= sample.frame.d, _COLLINEAR)
    overflow = sample.where(sample.xp.isinf(high), "the slope is too large for a float")
    yield Value("lin_simple.coef.min", low, unknown + overflow)
    yield Value("lin_simple.coef.max", high, unknown + overflow)
    yield Value("lin_simple.coef.max_by_min", ratio, unknown + sample.constant_y + zero)


def _condition(sample: Sample, solver: Solver, coefficients: Array) -> Value:
    d, sd = sample.frame.d, sample.x_spread.sd
    _, _, ratio, zero = _extremes(sample, coefficients[:, d + 1 :], sd * sd)
    unknown = sample.where(not solver.identifies(np.eye(2 * d + 1)[d + 1 :]), _COLLINEAR)
    return Value("quad_simple.cond", ratio, unknown + sample.constant_y + zero)


def _extremes(sample: Sample, standard: Array, per: Array) -> tuple[Array, Array, Array, Undefined]:
    """The smallest and largest of |standard| / per, and their ratio with where it is undefined."""
    xp, standard = sample.xp, sample.xp.abs(standard)
    sizes = standard / sample.lift(per)
    low, high = xp.min(sizes, axis=1), xp.max(sizes, axis=1)
    zero = sample.backend.host(standard).min(axis=1) < 1e-13
    return (
        low,
        high,
        quotient(sample.backend, high, low),
        sample.where(zero, "the smallest coefficient is 0"),
    )


GROUP = Group("ela_meta", ela_meta, _FEATURES)
