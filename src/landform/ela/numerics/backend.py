"""The few operations that the array API lacks, in their NumPy form."""

from collections.abc import Callable
from typing import Any

import numpy as np

from landform import quick_numpy
from landform.arrays import Floats

Array = Any
"""A NumPy array or a Torch tensor; `Backend.xp` holds the functions for it."""
PullBack = Callable[..., tuple[Floats | None, ...]]
"""From a gradient in each of some values to one in each of their sources, all on the host."""


class Backend:
    """Selection works on NumPy arrays on the host. Arithmetic works on this back end's arrays."""

    xp: Any = quick_numpy.xp

    def array(self, values: Any) -> Array:
        """A host array as one of this back end."""
        return values

    def host(self, values: Array) -> Any:
        return values

    def take_each(self, values: Array, indices: Any) -> Array:
        """Pick from each row of a matrix by the matching row of host indices."""
        m, n = values.shape
        return values.take(indices + np.arange(0, m * n, n)[:, None] if m > 1 else indices)

    def attach(
        self, values: tuple[Floats, ...], sources: tuple[Array, ...], pull_back: PullBack
    ) -> tuple[Array, ...]:
        """Host values that were computed from `sources`, as arrays that pass gradients to them."""
        return values

    def results(self, values: list[Array], reached: str, *, single: bool) -> list[Any]:
        """Some features, each of shape (m,), as the caller receives them.

        `reached` has "x" and "y" if they are known to have a gradient in them.
        """
        return [each.item() for each in values] if single else values


NUMPY = Backend()
