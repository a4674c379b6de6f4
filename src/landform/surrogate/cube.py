"""The unit cube in which the searching jobs model their runs.

It has a coordinate for each input that varies, and for a choice one for each option. Points between
the levels of an integer or a choice exist there only on the way, and `snap` removes them.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import qmc

from landform.arrays import Flags, Floats
from landform.errors import InputError
from landform.space import Space, unit_design
from landform.surrogate.encoding import column_inputs, one_hot

MAX_INPUTS = 100  # A limit, set above real use.
_TAIL = 1e-4  # Tuned. No run is chosen where less of an endless distribution lies beyond it.
_MOST_TRIED = 2**22  # Tuned. Points, to find those that the constraints allow.


class Cube:
    """Converts points, normals and axes between that cube and the user's units.

    `free` has each coordinate's input. `numeric` and `continuous` pick coordinates.
    """

    def __init__(self, space: Space) -> None:
        self.space, self._inputs = space, np.array(space.free, np.intp)
        self._levels = space.levels[self._inputs]
        self._columns = column_inputs(self._levels)
        self.free = self._inputs[self._columns]
        self.d = len(self.free)
        if not 0 < self.d <= MAX_INPUTS:
            raise InputError(
                f"this job needs from 1 to {MAX_INPUTS} inputs whose bounds differ, with each "
                f"option of a choice counted as one: got {self.d}"
            )
        self.numeric = self._levels[self._columns] == 0
        self.continuous = ~np.isin(self.free, space.discrete)
        self.is_plain = bool(self.continuous.all()) and not space.require and not space.correlation
        self._ends = np.array([np.isinf(space.low) * _TAIL, 1 - np.isinf(space.high) * _TAIL])
        self._designs: dict[int, Floats] = {}
        # A log-scaled input has no one length, so its axes are given at the middle of its range.
        self.lengths = space.unit_lengths(self.outward(np.full(self.d, 0.5)))[self.free]

    def check_plain(self, what: str) -> None:
        if not self.is_plain:
            raise InputError(f"{what} needs continuous inputs, with no constraint or correlation")

    def check_same(self, other: "Cube", what: str) -> None:
        mine, theirs = self.space, other.space
        if not (mine.names and theirs.names) and len(mine) == len(theirs):
            mine, theirs = (Space(list(dict(each).values())) for each in (mine, theirs))
        if mine != theirs:
            raise InputError(f"{what} needs the bounds {self.space}: got {other.space}")

    def encode(self, unit: Floats) -> Floats:
        """From the space's own unit cube, in which a choice has one coordinate."""
        varying = unit[..., self._inputs]
        if self.numeric.all():
            return varying
        return one_hot(np.atleast_2d(varying), self._levels).reshape(*unit.shape[:-1], self.d)

    def _decode(self, x: Floats) -> Floats:
        unit = self.padded(x)
        for at in np.unique(self.free[~self.numeric]):
            own = x[..., self.free == at]
            unit[..., at] = (own.argmax(axis=-1) + 0.5) / own.shape[-1]
        return unit

    def inward(self, codes: Floats) -> Floats:
        return self.encode(self.space.to_unit(codes))

    def outward(self, x: Floats) -> Floats:
        return self.space.from_unit(self._decode(x).clip(*self._ends))

    def to_user(self, x: Floats) -> Any:
        return self.space.decode(self.outward(x))

    def from_user(self, points: Any) -> Floats:
        """A point beyond the bounds is moved onto them."""
        codes = self.space.rows("points", points).clip(self.space.low, self.space.high)
        return self.snap(self.inward(codes))

    def snap(self, x: Floats) -> Floats:
        """Onto the nearest levels of the integers and choices."""
        if self.continuous.all():
            return x
        return np.where(self.continuous, x, self.inward(self.outward(x)))

    def allows(self, x: Floats) -> Flags:
        return self.space.allows(self.outward(x)) if self.space.require else np.ones(len(x), bool)

    def valid(self, x: Floats) -> Floats:
        """The points, snapped, without those that break a constraint."""
        return x if self.is_plain else self.snap(x)[self.allows(x)]

    def spread(self, varying: Floats) -> Floats:
        """Uniform numbers, one for each input that varies, as points that follow the space."""
        unit = np.full((len(varying), len(self.space)), 0.5)
        unit[:, self._inputs] = varying
        return self.encode(self.space.correlate(unit))

    def design(self, power: int) -> Floats:
        """Up to 2^power Sobol points that follow the space, before snapping. Always the same."""
        if power not in self._designs:
            if self.is_plain:
                self._designs[power] = qmc.Sobol(self.d, rng=0).random_base2(power)
            else:
                count = min(2**power, int(_MOST_TRIED * self.allowed_share) + 1)
                self._designs[power] = self.encode(unit_design(self.space, count, "sobol", 0))
        return self._designs[power]

    def density(self, x: Floats) -> Floats:
        """That of `design`, over the numeric coordinates, with each point's own options."""
        options = float(np.prod(np.maximum(self._levels, 1), dtype=float))
        return self.space.density(self._decode(x)) / options / self.allowed_share

    @cached_property
    def allowed_share(self) -> float:
        generator, hits, tried = np.random.default_rng(0), 0, 0
        while self.space.require and hits < 10_000 and tried < _MOST_TRIED:
            drawn = self.spread(generator.random((2**14, len(self._inputs))))
            hits, tried = hits + int(self.allows(drawn).sum()), tried + len(drawn)
        return max(hits, 1) / max(tried, 1)

    def padded(self, values: Floats) -> Floats:
        """One value for each input, which is 0 for a fixed one or a choice."""
        every = np.zeros((*values.shape[:-1], len(self.space)))
        every[..., self.free[self.numeric]] = values[..., self.numeric]
        return every

    def outward_axes(self, axes: Floats) -> Floats:
        """A choice has no direction, so an ellipsoid is given by its shadow on the other inputs."""
        if not self.numeric.all() and self.numeric.any():
            turn, lengths, _ = np.linalg.svd(axes[self.numeric], full_matrices=False)
            axes = np.zeros((self.d, len(lengths)))
            axes[self.numeric] = turn * lengths
        every = np.zeros((len(self.space),) * 2)
        count = int(self.numeric.sum())
        every[:, :count] = self.padded((self.lengths[:, None] * axes[:, :count]).T).T
        return every

    def outward_normals(self, normals: Floats, x: Floats) -> Floats:
        """At the given points of the cube; of length 1 in the user's units."""
        lengths = np.array([self.space.unit_lengths(codes) for codes in self.outward(x)])
        slopes = normals / lengths.reshape(len(x), len(self.space))[:, self.free]
        return unit_vectors(self.padded(slopes))


def lengths_of(vectors: Floats) -> Floats:
    """As a column, and without overflow in any units."""
    return np.asarray(np.hypot.reduce(vectors, axis=-1, keepdims=True, initial=0))


def unit_vectors(vectors: Floats) -> Floats:
    lengths = lengths_of(vectors)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
