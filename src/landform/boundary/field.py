"""The function whose sign is the map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.surrogate.kernel import Kernel, KernelExpansion, Weights
from landform.surrogate.pieces.model import Piecewise


class Field(NamedTuple):
    """The least of its parts, so the `union` of their failing sides; or else the greatest.

    A point fails where it is at or below 0.
    """

    parts: "tuple[KernelExpansion | Piecewise | Field, ...]"
    union: bool = True

    @staticmethod
    def constant(d: int, *, fails: bool) -> "Field":
        kernel = Kernel(np.zeros(d), np.eye(d), Weights(level=1.0))
        sign = np.array([-1.0 if fails else 1.0])
        return Field((KernelExpansion(kernel, np.zeros((1, d)), sign),))

    @staticmethod
    def any_of(limits: Sequence["Field"], crash_zone: KernelExpansion | None) -> "Field":
        """A limit that no run has broken has no slope, so it would only flatten the others."""
        parts = [each for each in limits if each.varies or each.fails_everywhere]
        if crash_zone is not None:
            return Field((*parts, crash_zone))
        if len(parts) > 1:
            return Field(tuple(parts))
        return parts[0] if parts else limits[0]

    @property
    def varies(self) -> bool:
        first = self.parts[0]
        return not isinstance(first, KernelExpansion) or any(first.kernel.weights[1:])

    @property
    def fails_everywhere(self) -> bool:
        return not self.varies and bool(self(np.zeros((1, len(self.metric))))[0] <= 0)

    @property
    def metric(self) -> Floats:
        """The parts' metrics as one: a step is long if it is long in any of them."""
        squares = [part.metric @ part.metric.T for part in self.parts]
        stretches, turn = np.linalg.eigh(np.mean(squares, axis=0))
        return np.asarray(turn * np.sqrt(np.maximum(stretches, 1e-12)))

    def __call__(self, x: Floats) -> Floats:
        return self.combined([part(x) for part in self.parts])

    def combined(self, values: list[Floats]) -> Floats:
        return np.asarray((np.min if self.union else np.max)(values, axis=0))

    def with_slopes(self, x: Floats) -> tuple[Floats, Floats]:
        each = [part.with_slopes(x) for part in self.parts]
        values, slopes = (np.array(column) for column in zip(*each, strict=True))
        deciding = (np.argmin if self.union else np.argmax)(values, axis=0), np.arange(len(x))
        return values[deciding], slopes[deciding]
