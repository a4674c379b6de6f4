"""Sobol indices of a black box, with 95% intervals, from as few runs as its smoothness allows."""

from typing import NamedTuple

import numpy as np

from landform.blackbox import Session
from landform.runs import Floats
from landform.surrogate.polynomial_chaos import Expansion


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


def from_expansion(unit: Floats, model: Expansion) -> Estimate:
    """What the model misses is shared out like the rest, but the interval lets it be anywhere."""
    (n, d), missed = unit.shape, model.unexplained
    whole, *parts = model.variances(d)
    value = np.array(parts) / (whole or 1.0)
    # A share s that rests on coefficients with standard error e has an error of 2e·√(s(1 - s)).
    noise = 2 * 2 * np.sqrt(missed / n * value * (1 - value)) + missed * len(model.terms) / n
    low, high = value * (1 - missed) - noise, value * (1 - missed) + missed + noise
    return Estimate(value, low.clip(0, 1), high.clip(0, 1), 1 - missed, "polynomial chaos")


def freeze_terms(at_a: Floats, at_b: Floats, at_mixed: Floats) -> Floats:
    """For centred y, their means are the first-order and the total variance of each input."""
    return np.array([at_b * (at_mixed - at_a), (at_mixed - at_a) ** 2 / 2])


def by_pick_and_freeze(
    session: Session,
    column: int,
    unit: Floats,
    raw: Floats,
    model: Expansion,
    generator: np.random.Generator,
) -> Estimate | None:
    """Rerun points with one input taken from another point (Jansen 1999), for any function.

    The same estimator on the model, whose indices are known, cancels much of the scatter.
    """
    d, (y, mean, sd) = unit.shape[1], standardised(raw)
    repeats = max(4, session.remaining // 20)
    m = min((session.remaining - repeats) // d, len(y) // 2)
    if m < 8:
        return None
    # Noise changes the output whichever input is changed, and must not be credited to any.
    again = (session.run(session.box.from_unit(unit[:repeats])).y[:, column] - mean) / sd
    noise = float(np.nan_to_num((again - y[: len(again)]) ** 2 / 2).mean())
    a, b = generator.permutation(len(y))[: 2 * m].reshape(2, m)
    mixed = np.where(np.eye(d, dtype=bool)[:, None, :], unit[b], unit[a]).reshape(d * m, d)
    found = ((session.run(session.box.from_unit(mixed)).y[:, column] - mean) / sd).reshape(d, m)
    direct = freeze_terms(y[a], y[b], found)
    control = freeze_terms(
        model.predict(unit[a]), model.predict(unit[b]), model.predict(mixed).reshape(d, m)
    )
    corrected = direct - control + np.array(model.variances(d)[1:])[..., None]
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
    doubt = 2.5 * error + 1.5 * (y**4).mean() / counts
    low, high = value - doubt, value + doubt
    return Estimate(
        value.clip(0, 1),
        low.clip(0, 1),
        high.clip(0, 1),
        1 - model.unexplained,
        "pick and freeze",
        noise,
    )
