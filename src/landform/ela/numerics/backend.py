"""The few operations that the array API lacks, in their NumPy form."""

from collections.abc import Callable
from typing import Any

import numpy as np

from landform import quick_numpy
from landform.arrays import Floats, Indices

Array = Any
"""A NumPy array or a Torch tensor; `Backend.xp` holds the functions for it."""


class Backend:
    """Selection works on NumPy arrays on the host. Arithmetic works on this back end's arrays."""

    xp: Any = quick_numpy.xp

    def array(self, values: Any) -> Array:
        """A host array as one of this back end."""
        return values

    def host(self, values: Array) -> Any:
        return values

    def norm(self, values: Array) -> Array:
        """The length along the last axis; its gradient at 0 is 0."""
        return np.sqrt(np.vecdot(values, values))

    def minkowski(self, steps: Array, p: float) -> Array:
        """The p-norm along the first axis; its gradient at 0 is 0."""
        if p == 2:
            return np.sqrt(np.einsum("i...,i...->...", steps, steps))
        return np.linalg.vector_norm(steps, axis=0, ord=p)

    def take(self, values: Array, indices: Any) -> Array:
        """Pick along the last axis by host indices of any shape."""
        return values.take(indices, axis=-1)

    def take_each(self, values: Array, indices: Any) -> Array:
        """Pick from each row of a matrix by the matching row of host indices."""
        m, n = values.shape
        return values.take(indices + np.arange(0, m * n, n)[:, None] if m > 1 else indices)

    def add_at(self, values: Array, indices: Indices, size: int) -> Array:
        """The sum of the values that have each index."""
        return np.bincount(indices, values, size).astype(np.float64, copy=False)

    def attach(self, value: Floats, source: Array, pull_back: Callable[[Floats], Floats]) -> Array:
        """A streamed sum over `source`, with the function that takes a gradient back through it."""
        return value

    def results(self, values: list[Array], *, single: bool) -> list[Any]:
        """Some features, each of shape (m,), as the caller receives them."""
        return [float(each[0]) for each in values] if single else values


NUMPY = Backend()
