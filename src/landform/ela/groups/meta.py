"""ela_meta: how well planes and bowls fit."""

from __future__ import annotations  # Otherwise each call builds those of its inner functions.

from collections.abc import Collection
from functools import lru_cache
from itertools import groupby

import numpy as np

from landform.arrays import Floats
from landform.ela.entries import Feature, Group
from landform.ela.geometry.fits import fit
from landform.ela.geometry.least_squares import Solver, solvers
from landform.ela.numerics.backend import Array
from landform.ela.numerics.polynomials import terms_of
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
    models = {}
    for model, names in _by_model(tuple(wanted)):
        terms = terms_of(d, model).size
        if terms > MAX_TERMS or n * terms**2 > MAX_WORK:
            yield from sample.undefined(names, f"{terms:,} terms on {n:,} rows is past the limit")
        else:
            models[model] = names
    fitted = {}
    for model, solver in solvers(sample.frame, tuple(models), sample.workers).items():
        if solver:
            fitted[model] = solver
        else:
            reason = f"{n:,} rows are too few for {terms_of(d, model).size:,} terms"
            yield from sample.undefined(models[model], reason)
    if fitted:
        yield from _fit(sample, fitted, models)


@lru_cache(maxsize=64)
def _by_model(wanted: tuple[str, ...]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    groups = groupby(sorted(wanted), lambda name: name.partition(".")[0])
    return tuple((model, tuple(names)) for model, names in groups)


def _fit(sample: Sample, fitted: dict[str, Solver], wanted: dict[str, tuple[str, ...]]) -> Values:
    n, to_x = sample.n, sample.call.tracks_x
    exact = [model for model in fitted if wanted[model] != (f"{model}.adj_r2",)]
    fits = fit(sample.frame, fitted, sample.y_moments.unit, exact)
    penalties = np.array([[(n - 1) / (n - solver.rank)] for solver in fitted.values()])

    def pull_back(*gradients: Floats) -> tuple[Floats, Floats | None]:
        on_r2, on_coefficients = np.array(gradients[: len(fitted)]), gradients[len(fitted) :]
        return fits.pull_back(-penalties * on_r2, list(on_coefficients), to_x)

    found = sample.backend.attach(
        (*(1 - penalties * fits.unexplained), *fits.coefficients),
        (sample.y_spread.unit, sample.x_spread.unit),
        pull_back,
    )
    for model, r2 in zip(fitted, found, strict=False):
        yield Value(f"{model}.adj_r2", r2, sample.constant_y)
    for model, coefficients in zip(exact, found[len(fitted) :], strict=True):
        if model == "quad_simple":
            yield _condition(sample, fitted[model], coefficients)
            continue
        if "lin_simple.intercept" in wanted[model]:
            yield _intercept(sample, fitted[model], coefficients)
        if any(".coef." in name for name in wanted[model]):
            yield from _slopes(sample, fitted[model], coefficients)


# These take the coefficients of `fit`, and answer in the scale that was asked for.


def _intercept(sample: Sample, solver: Solver, coefficients: Array) -> Value:
    x, y, (origin, unit) = sample.x_spread, sample.y_spread, sample.y_scale
    # The plane passes through the means.
    from_zero = x.mean / x.sd
    rise = (coefficients[:, 1:] @ sample.lift(from_zero * (sample.n - 1) ** 0.5)) * y.sd
    unknown = solver.rank <= sample.frame.d and not solver.identifies(
        np.append(1, -sample.x_backend.host(from_zero))[None, :]
    )
    intercept = (y.mean - origin - rise) / unit
    return Value("lin_simple.intercept", intercept, sample.where(unknown, _COLLINEAR))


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


def _extremes(
    sample: Sample, coefficients: Array, per: Array
) -> tuple[Array, Array, Array, Undefined]:
    """The smallest and largest coefficient in standard deviations of y per `per`, their ratio, and
    where that is undefined."""
    xp, standard = sample.xp, sample.xp.abs(coefficients) * (sample.n - 1) ** 0.5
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
