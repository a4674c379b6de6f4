"""Sobol's variances of a model, by Jansen's (1999) estimators on Sobol points."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.parallel import spans

_CELLS_PER_BLOCK = 2**18  # Tuned.
_TAIL = 2.5  # Tuned. In standard deviations.
_POOL_SHARE = 4  # Tuned. One prediction in so many goes to the variance, and to find the tail.
_FIRST_SHARE = 8  # Tuned. And one in so many to a first look at which inputs matter at all.
_FEWEST_POINTS = 32  # Tuned.
_MOST_POINTS = 2**12  # Tuned.
_NEGLIGIBLE = 1e-3  # Tuned. As a share of the variance.


class Variances(NamedTuple):
    """The model's variance, and each input's part in it."""

    whole: float
    alone: Floats
    involved: Floats
    points: int  # For each input that matters.


def freeze_terms(at_a: Floats, at_b: Floats, at_mixed: Floats) -> Floats:
    """For centred y, their means are the first-order and the total variance of each input."""
    return np.array([at_b * (at_mixed - at_a), (at_mixed - at_a) ** 2 / 2])


def integrate(
    predict: Callable[[Floats], Floats],
    from_unit: Callable[[Floats], Floats],
    columns: Sequence[Indices],
    predictions: int,
) -> Variances:
    """From about so many `predictions`, for independent inputs with those `columns` of a point.

    A peak holds most of the variance in a few points. So the pairs with an end in the tail of the
    output are counted apart, from a larger pool, in which either end can be the first.
    """
    from scipy.stats import qmc

    d = len(columns)
    unit = qmc.Sobol(2 * d, rng=0).random(_power_of_two(predictions / _POOL_SHARE))
    a, b = from_unit(unit[:, :d]), from_unit(unit[:, d:])
    at_a = predict(a)
    mean, whole, pool = at_a.mean(), float(at_a.var()), len(a)
    if not whole:
        return Variances(0.0, np.zeros(d), np.zeros(d), pool)
    at_a = at_a - mean
    edge = _TAIL**2 * whole
    tail = np.cumsum(at_a**2 * (at_a**2 > edge)) / pool

    def parts(inputs: Indices, points: int) -> Floats:
        # Points of the tail are drawn in proportion to their squares, and so several times.
        draws = int(np.ceil(points * min(tail[-1] / whole, 1)))
        drawn = np.searchsorted(tail, (np.arange(draws) + 0.5) * tail[-1] / max(draws, 1))
        rows, partners = np.r_[:points, drawn], np.r_[:points, :draws]
        at_mixed = _swapped(predict, a[rows], b[partners], [columns[at] for at in inputs]) - mean
        at_b = predict(b[:points])[partners] - mean
        alone, halves = freeze_terms(at_a[rows], at_b, at_mixed)
        first, second = (each**2 * (each**2 > edge) for each in (at_a[rows], at_mixed))
        usual = (halves * (first + second == 0))[:, :points].mean(axis=1)
        rare = (halves[:, points:] / (first + second)[:, points:]).sum(axis=1)
        return np.array(
            [alone[:, :points].mean(axis=1), usual + 2 * tail[-1] * rare / (draws or 1)]
        )

    first_look = _power_of_two(predictions / _FIRST_SHARE / d)
    found = parts(np.arange(d), first_look)
    matter = np.flatnonzero(found[1] > _NEGLIGIBLE * whole)
    points = min(
        _power_of_two(predictions / (len(matter) + 1) / (1 + tail[-1] / whole)), pool, _MOST_POINTS
    )
    if points > first_look:
        found[:, matter] = parts(matter, points)
    alone, involved = found.clip(0, whole)
    return Variances(whole, np.minimum(alone, involved), involved, points)


def _swapped(
    predict: Callable[[Floats], Floats], a: Floats, b: Floats, columns: list[Indices]
) -> Floats:
    """At `a` with each input's columns taken from `b`; shape (input, point)."""
    found = np.empty((len(columns), len(a)))
    for block in spans(len(columns), max(_CELLS_PER_BLOCK // a.size, 1)):
        mixed = np.tile(a, (len(columns[block]), 1, 1))
        for points, own in zip(mixed, columns[block], strict=True):
            points[:, own] = b[:, own]
        found[block] = predict(np.concatenate(mixed)).reshape(-1, len(a))
    return found


def _power_of_two(most: float) -> int:
    return int(2 ** int(np.log2(max(most, _FEWEST_POINTS))))
