"""The unit cube of the inputs that can vary, in which all mapping is done."""

from typing import Any

import numpy as np

from landform.errors import InputError
from landform.runs import Floats
from landform.space import Box

MAX_INPUTS = 100


class Cube:
    """Converts points, normals and axes between that cube and the user's units."""

    def __init__(self, box: Box) -> None:
        self.box, self.free = box, np.array(box.free)
        self.d = len(self.free)
        if not 0 < self.d <= MAX_INPUTS:
            raise InputError(
                f"a boundary needs from 1 to {MAX_INPUTS} inputs whose bounds differ: got {self.d}"
            )
        # A log-scaled input has no one length, so its axes are given at the middle of its range.
        self.lengths = box.unit_lengths(self.outward(np.full(self.d, 0.5)))[self.free]

    def check_same(self, other: "Cube", what: str) -> None:
        mine, theirs = ([*each.box.bounds.values(), each.box.logs] for each in (self, other))
        named = self.box.names and other.box.names
        if mine != theirs or (named and self.box.names != other.box.names):
            raise InputError(f"{what} needs the bounds {self.box.bounds}: got {other.box.bounds}")

    def inward(self, x: Floats) -> Floats:
        return self.box.to_unit(x)[..., self.free]

    def outward(self, unit: Floats) -> Floats:
        return self.box.from_unit(self.padded(unit))

    def padded(self, values: Floats) -> Floats:
        """With zeros for the fixed inputs."""
        every = np.zeros((*values.shape[:-1], len(self.box.low)))
        every[..., self.free] = values
        return every

    def outward_axes(self, axes: Floats) -> Floats:
        every = np.zeros((len(self.box.low),) * 2)
        every[self.free, : self.d] = self.lengths[:, None] * axes
        return every

    def outward_normals(self, normals: Floats, unit: Floats) -> Floats:
        """At the given points of the cube; of length 1 in the user's units."""
        lengths = np.array([self.box.unit_lengths(x) for x in self.outward(unit)])
        slopes = normals / lengths.reshape(len(unit), len(self.box.low))[:, self.free]
        return self.padded(unit_vectors(slopes))

    def nearest_inside(self, points: Any) -> Floats:
        """A user's points in the cube; one beyond the bounds is moved onto them."""
        return self.inward(self.box.rows("points", points).clip(self.box.low, self.box.high))


def lengths_of(vectors: Floats) -> Floats:
    """As a column, and without overflow in any units."""
    return np.asarray(np.hypot.reduce(vectors, axis=-1, keepdims=True, initial=0))


def unit_vectors(vectors: Floats) -> Floats:
    lengths = lengths_of(vectors)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
