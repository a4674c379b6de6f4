"""Moments and lengths over the array API, safe for values from 1e-200 to 1e200."""

import math
from functools import cached_property

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.ela.numerics.backend import Array, Backend


class Spread:
    """Values along the last axis, written as mean + span · z, so that powers of z stay in range.

    Values within `rounding` of each other are `flat`; their `span` and `norm`, the length of z, are
    then 1. `span` and `flat` are on the host: the span cancels, so it needs no gradient.
    """

    def __init__(self, backend: Backend, values: Array, rounding: Floats | float = 0.0) -> None:
        self._backend, fixed = backend, backend.host(values)
        self._low = np.minimum.reduce(fixed, axis=-1)
        self.span: Floats = np.maximum.reduce(fixed, axis=-1) - self._low
        self.flat: Flags = self.span <= rounding
        if some_flat := np.count_nonzero(self.flat):
            self.span[self.flat] = 1.0
        scaled = (values - backend.array(self._low[..., None])) / backend.array(
            self.span[..., None]
        )
        self._centre = backend.xp.mean(scaled, axis=-1)
        self.z: Array = scaled - self._centre[..., None]
        self.norm: Array = backend.norm(self.z)
        if some_flat:
            self.norm = backend.xp.where(backend.array(self.flat), 1.0, self.norm)

    @cached_property
    def unit(self) -> Array:
        """z at length 1. The product of two of these is their correlation."""
        return self.z / self.norm[..., None]

    @property
    def mean(self) -> Array:
        return self._backend.array(self._low) + self._backend.array(self.span) * self._centre

    @property
    def sd(self) -> Array:
        spare = max(self.z.shape[-1] - 1, 1)
        return self.norm * self._backend.array(self.span * ~self.flat / math.sqrt(spare))


def quotient(backend: Backend, top: Array, bottom: Array) -> Array:
    """top / bottom, with a finite value and gradient where the bottom is 0."""
    return top / (
        bottom if backend.host(bottom).all() else backend.xp.where(bottom == 0, 1.0, bottom)
    )


def lengths(backend: Backend, columns: Array, start: Indices, end: Indices, p: float) -> Array:
    """Minkowski distances between the points of two index arrays that broadcast together."""
    return backend.minkowski(backend.take(columns, end) - backend.take(columns, start), p)


def quantile_position(n: int, quantile: float) -> float:
    """Where a type-7 quantile lies among n sorted values, without the product's rounding."""
    return round((n - 1) * quantile, 8)
