"""Moments and quotients on either back end, safe for values from 1e-200 to 1e200."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.ela.kernels.moments import pull_moments, standardise
from landform.ela.numerics.backend import Array, Backend

_EXACT = np.zeros(1)


class Moments:
    """Of each row of a matrix on the host. `unit` is the row centred and at length 1, so the
    product of two is their correlation.

    A row whose values are within `rounding` of each other is `flat`: its `sd` is 0 and its `span`
    is 1. Give one rounding for all rows, or one per row.
    """

    def __init__(self, values: Floats, rounding: Floats = _EXACT) -> None:
        self._values, facts = np.ascontiguousarray(values, np.float64), np.empty((5, len(values)))
        self.unit = np.empty(values.shape)
        standardise(self._values, rounding, self.unit, facts)
        self.mean, self.sd, self.low, self.span = facts[0], facts[1], facts[2], facts[3]
        self.flat: Flags = np.logical_not(facts[4])
        self._facts = facts

    def pull_back(self, on_unit: Floats, *on_facts: Floats | float) -> tuple[Floats]:
        """Take gradients back to the values: in `unit`, and then in as many as are given of the
        mean, sd, low and span."""
        on_all = np.zeros((4, len(on_unit)))
        for row, gradient in enumerate(on_facts):
            on_all[row] = gradient
        on_unit, on_values = np.ascontiguousarray(on_unit), np.empty(on_unit.shape)
        pull_moments(self._values, self.unit, self._facts, on_unit, on_all, on_values)
        return (on_values,)

    def pull_range(self, on_low: Floats, on_span: Floats) -> tuple[Floats]:
        return self.pull_back(np.zeros(self.unit.shape), 0.0, 0.0, on_low, on_span)


class Spread(NamedTuple):
    """Some `Moments` as arrays of a back end, with their gradients. `flat` stays on the host."""

    unit: Array
    mean: Array
    sd: Array
    flat: Flags

    @staticmethod
    def of(backend: Backend, values: Array, rounding: Floats = _EXACT) -> "Spread":
        return Spread.attached(backend, values, Moments(backend.host(values), rounding))

    @staticmethod
    def attached(backend: Backend, values: Array, known: Moments) -> "Spread":
        found = known.unit, known.mean, known.sd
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
