"""Moments and quotients on either back end, safe for values from 1e-200 to 1e200."""

import math
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.ela.kernels.moments import standardise
from landform.ela.numerics.backend import Array, Backend

_EXACT = np.zeros(1)


class Moments:
    """Of each row of a matrix on the host. `unit` is the row centred and at length 1, so the
    product of two is their correlation.

    A row whose values are within `rounding` of each other is `flat`: its `sd` is 0 and its `span`
    is 1. Give one rounding for all rows, or one per row.
    """

    def __init__(self, values: Floats, rounding: Floats = _EXACT) -> None:
        self._values, facts = np.ascontiguousarray(values), np.empty((5, len(values)))
        self.unit = np.empty(values.shape)
        standardise(self._values, rounding, self.unit, facts)
        self.mean, self.sd, self.low, self.span = facts[0], facts[1], facts[2], facts[3]
        self._norm = facts[4]
        self.flat: Flags = np.logical_not(self._norm)

    def pull_unit(self, gradient: Floats) -> Floats:
        """Take a gradient in `unit` back to the values. Shifts and stretches do not move it."""
        across = gradient - np.vecdot(gradient, self.unit, keepdims=True) * self.unit
        across -= np.add.reduce(across, 1, keepdims=True) / across.shape[1]
        on_values: Floats = across / (self._norm + self.flat)[:, None] / self.span[:, None]
        return on_values

    def pull_back(
        self, on_unit: Floats, on_mean: Floats, on_sd: Floats, on_low: Floats, on_span: Floats
    ) -> tuple[Floats]:
        (m, n), varies = self.unit.shape, ~self.flat
        on_values = self.unit * (on_sd * varies / math.sqrt(max(n - 1, 1)))[:, None]
        on_values += on_mean[:, None] / n
        if np.count_nonzero(on_unit):
            on_values += self.pull_unit(on_unit)
        if np.count_nonzero(on_low) or np.count_nonzero(on_span):
            rows, on_high = np.arange(m), on_span * varies
            on_values[rows, self._values.argmin(axis=1)] += on_low - on_high
            on_values[rows, self._values.argmax(axis=1)] += on_high
        return (on_values,)


class Spread(NamedTuple):
    """`Moments` as arrays of a back end, with their gradients. `flat` stays on the host."""

    unit: Array
    mean: Array
    sd: Array
    low: Array
    span: Array
    flat: Flags

    @staticmethod
    def of(backend: Backend, values: Array, rounding: Floats = _EXACT) -> "Spread":
        return Spread.attached(backend, values, Moments(backend.host(values), rounding))

    @staticmethod
    def attached(backend: Backend, values: Array, known: Moments) -> "Spread":
        found = known.unit, known.mean, known.sd, known.low, known.span
        return Spread._make((*backend.attach(found, (values,), known.pull_back), known.flat))


def norm(values: Floats) -> Floats:
    """The length along the last axis."""
    lengths: Floats = np.sqrt(np.vecdot(values, values))
    return lengths


def quotient(backend: Backend, top: Array, bottom: Array) -> Array:
    """top / bottom, with a finite value and gradient where the bottom is 0."""
    divisors = backend.host(bottom)
    if np.count_nonzero(divisors) < divisors.size:
        bottom = backend.xp.where(bottom == 0, 1.0, bottom)
    return top / bottom


def quantile_position(n: int, quantile: float) -> float:
    """Where a type-7 quantile lies among n sorted values, without the product's rounding."""
    return round((n - 1) * quantile, 8)
