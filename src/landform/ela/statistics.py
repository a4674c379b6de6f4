"""Moments and lengths over the array API, safe for values from 1e-200 to 1e200."""

import math
from typing import NamedTuple

from landform.ela.backend import Array, Backend
from landform.runs import Indices


class Spread(NamedTuple):
    """Values along the last axis, written as mean + span · z, so that powers of z stay in range."""

    mean: Array
    span: Array  # Largest minus smallest, or 1 where flat. It cancels, so it has no gradient.
    z: Array
    norm: Array  # The length of z, or 1 where flat.
    sd: Array
    flat: Array

    def part(self, index: int) -> "Spread":
        """One of several series that were measured together."""
        return Spread(*(field[index] for field in self))


def spread(backend: Backend, values: Array, rounding: Array = 0.0) -> Spread:
    """Centre and scale values. Those within `rounding` of each other count as equal."""
    xp, n = backend.xp, values.shape[-1]
    fixed = backend.constant(values)
    low = xp.min(fixed, axis=-1)
    span = xp.max(fixed, axis=-1) - low
    flat = span <= rounding
    span = xp.where(flat, 1.0, span)
    unit = (values - low[..., None]) / span[..., None]
    centre = xp.sum(unit, axis=-1) / n
    z = unit - centre[..., None]
    norm = xp.sqrt(xp.where(flat, 1.0, xp.vecdot(z, z)))
    sd = xp.where(flat, 0.0, norm * (span / math.sqrt(max(n - 1, 1))))
    return Spread(low + span * centre, span, z, norm, sd, flat)


def correlation(backend: Backend, a: Spread, b: Spread) -> Array:
    """Pearson's correlation; meaningless where either side is flat."""
    return backend.xp.vecdot(a.z, b.z) / (a.norm * b.norm)


def quotient(backend: Backend, top: Array, bottom: Array) -> Array:
    """top / bottom, with a finite value and gradient where the bottom is 0."""
    return top / backend.xp.where(bottom == 0, 1.0, bottom)


def lengths(backend: Backend, columns: Array, start: Indices, end: Indices, p: float) -> Array:
    """Minkowski distances between the points of two index arrays that broadcast together."""
    xp = backend.xp
    steps = backend.take(columns, end) - backend.take(columns, start)
    if p == 2:
        return backend.root(xp.sum(steps * steps, axis=0))
    if p == math.inf:
        return xp.max(xp.abs(steps), axis=0)
    return backend.root(xp.sum(xp.abs(steps) ** p, axis=0), p)


def quantile_position(n: int, quantile: float) -> float:
    """Where a type-7 quantile lies among n sorted values, without the product's rounding."""
    return round((n - 1) * quantile, 8)
