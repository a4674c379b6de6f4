"""The few operations that the array API lacks, in their NumPy form."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from landform.runs import Floats, Indices

Array = Any
"""A NumPy array or a Torch tensor; `Backend.xp` holds the functions for it."""

# NumPy follows the array API. On small samples its Python wrappers would be a third of the time,
# so the busiest are skipped; always give these an axis.
_NUMPY_API = SimpleNamespace(**vars(np))
_NUMPY_API.sum, _NUMPY_API.min, _NUMPY_API.max = np.add.reduce, np.minimum.reduce, np.maximum.reduce


class Backend:
    """Selection works on NumPy arrays on the host. Arithmetic works on this back end's arrays."""

    xp: Any = _NUMPY_API
    key: Any = "numpy"
    """Back ends with equal keys can share cached arrays."""

    def array(self, values: Any) -> Array:
        """A host array as one of this back end."""
        return values

    def host(self, values: Array) -> Any:
        return values

    def constant(self, values: Array) -> Array:
        """The same values, with no gradient."""
        return values

    def root(self, values: Array, degree: float = 2.0) -> Array:
        """A root whose gradient at 0 is 0."""
        return np.sqrt(values) if degree == 2 else values ** (1 / degree)

    def take(self, values: Array, indices: Any) -> Array:
        """Pick along the last axis by host indices of any shape."""
        return values.take(indices, axis=-1)

    def take_each(self, values: Array, indices: Any) -> Array:
        """Pick from each row of a matrix by the matching row of host indices."""
        m, n = values.shape
        flat = indices + np.arange(0, m * n, n)[:, None] if m > 1 else indices
        return self.take(self.xp.reshape(values, (-1,)), flat)

    def add_at(self, values: Array, indices: Indices, size: int) -> Array:
        """The sum of the values that have each index."""
        return np.bincount(indices, values, size).astype(np.float64, copy=False)

    def attach(self, value: Floats, source: Array, pull_back: Callable[[Floats], Floats]) -> Array:
        """A streamed sum over `source`, with the function that takes a gradient back through it."""
        return value

    def result(self, values: Array, gradients: str, *, single: bool) -> Any:
        """One feature as the caller receives it; it has `gradients` in "x", "y" or both."""
        return float(values[0]) if single else values


NUMPY = Backend()
