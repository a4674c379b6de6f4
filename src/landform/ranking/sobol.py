"""Sobol indices of a black box, with 95% intervals, from as few runs as its smoothness allows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.blackbox.strategy import Steps, Stepwise
from landform.ranking.integration import freeze_terms, integrate
from landform.space import Space
from landform.surrogate.surrogate import Surrogate

_PREDICTIONS = 2**13  # Tuned. For each input, to integrate a model.


class Decomposed(NamedTuple):
    """A model of a standardised output, with its variance and each input's part in that."""

    predict: Callable[[Floats], Floats]  # At codes.
    whole: float
    alone: Floats
    involved: Floats
    unexplained: float
    terms: int  # How many numbers were fitted.
    method: str
    error: float = 0.0  # Of the parts, as shares, from integrating numerically.


class Estimate(NamedTuple):
    """Rows are first-order and total indices; columns are inputs."""

    value: Floats
    low: Floats
    high: Floats
    quality: float
    method: str
    noise: float = 0.0  # Its share of the variance, where that was measured.


def standardised(y: Floats) -> tuple[Floats, float, float]:
    """y at mean 0 and variance 1, without overflow; and its mean and standard deviation."""
    low, span = y.min(), np.ptp(y) or 1.0
    unit = (y - low) / span
    return (
        (unit - unit.mean()) / (unit.std() or 1.0),
        low + span * unit.mean(),
        span * (unit.std() or 1.0),
    )


def of_surrogate(space: Space, surrogate: Surrogate) -> Decomposed:
    """For independent inputs of any kind."""
    columns = list(np.arange(len(space))[:, None])
    found = integrate(surrogate.at_codes, space.from_unit, columns, _PREDICTIONS * (len(space) + 2))
    return Decomposed(
        surrogate.at_codes,
        found.whole,
        found.alone,
        found.involved,
        min(1 - surrogate.quality, 1.0),
        surrogate.evaluations // 3,
        surrogate.form,
        found.points**-0.5,
    )


def from_model(runs: int, model: Decomposed) -> Estimate:
    """What the model misses is shared out like the rest, but the interval lets it be anywhere."""
    missed, value = (
        model.unexplained,
        np.array([model.alone, model.involved]) / (model.whole or 1.0),
    )
    # A share s that rests on coefficients with standard error e has an error of 2e·√(s(1 - s)).
    noise = 2 * 2 * np.sqrt(missed / runs * value * (1 - value)) + missed * model.terms / runs
    noise += model.error * np.sqrt(value)
    low, high = value * (1 - missed) - noise, value * (1 - missed) + missed + noise
    return Estimate(value, low.clip(0, 1), high.clip(0, 1), 1 - missed, model.method)


def by_pick_and_freeze(
    job: Stepwise[Any],
    column: int,
    codes: Floats,
    raw: Floats,
    model: Decomposed,
    generator: np.random.Generator,
) -> Steps[Estimate | None]:
    """Rerun points with one input taken from another point (Jansen 1999), for any function.

    The same estimator on the model, whose indices are known, cancels much of the scatter.
    """
    d, (y, mean, sd) = codes.shape[1], standardised(raw)
    repeats = max(4, job.remaining // 20)
    m = min((job.remaining - repeats) // d, len(y) // 2)
    if m < 8:
        return None
    # Noise changes the output whichever input is changed, and must not be credited to any.
    again = ((yield from job.run(codes[:repeats])).y[:, column] - mean) / sd
    noise = float(np.nan_to_num((again - y[: len(again)]) ** 2 / 2).mean())
    a, b = generator.permutation(len(y))[: 2 * m].reshape(2, m)
    mixed = np.where(np.eye(d, dtype=bool)[:, None, :], codes[b], codes[a]).reshape(d * m, d)
    found = (((yield from job.run(mixed)).y[:, column] - mean) / sd).reshape(d, m)
    direct = freeze_terms(y[a], y[b], found)
    control = freeze_terms(
        model.predict(codes[a]), model.predict(codes[b]), model.predict(mixed).reshape(d, m)
    )
    corrected = direct - control + np.array([model.alone, model.involved])[..., None]
    usable = np.isfinite(direct)
    # The control is used only where it helps: for an idle input, the direct terms are exactly 0.
    scatter = [
        np.where(usable, each, 0).var(axis=-1, keepdims=True) for each in (direct, corrected)
    ]
    samples = np.where(usable, np.where(scatter[0] <= scatter[1], direct, corrected), 0)
    counts = np.maximum(usable.sum(axis=-1), 1)
    value = samples.sum(axis=-1) / counts - [[0], [noise]]
    error = np.sqrt(
        samples.var(axis=-1) / counts
        + value**2 * (y**2).var() / len(y)
        + [[0], [2 * noise**2 / repeats]]
    )
    # The terms have long tails, and a rare jump may not have been met at all.
    half_width = 2.5 * error + 1.5 * (y**4).mean() / counts
    low, high = value - half_width, value + half_width
    return Estimate(
        value.clip(0, 1),
        low.clip(0, 1),
        high.clip(0, 1),
        1 - model.unexplained,
        "pick and freeze",
        noise,
    )
