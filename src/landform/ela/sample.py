"""What a feature group is given, and what it gives back."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.ela.geometry.frame import Cached, Frame, remember
from landform.ela.numerics.backend import NUMPY, Array, Backend
from landform.ela.numerics.statistics import Moments, Spread
from landform.space import Seed

Undefined = tuple[tuple[Flags, str], ...]
"""For which objectives a value is undefined, and why. Empty when it is defined; join with +."""


class Value(NamedTuple):
    """One feature, by its name within the group, for each of m objectives."""

    name: str
    values: Array
    undefined: Undefined = ()


Values = Iterator[Value]


class Call(NamedTuple):
    """What all the objectives of one call have in common."""

    frame: Frame
    backend: Backend  # For the arithmetic: NumPy, unless a gradient is wanted.
    caller: Backend  # For the results.
    tracked_x: Array  # The caller's x where a gradient in it is wanted, and otherwise None.
    scale_y: bool
    rng: Seed
    cache: dict[Any, Any]
    notes: dict[str, None]  # What groups add to the result's notes, each once.
    maximize: bool
    varying: tuple[bool, ...]  # For each column of the caller's x, whether the frame has it.
    probe: Any = None  # The function as a `Prober`, while a group that runs it is computed.

    @property
    def tracks_x(self) -> bool:
        return self.tracked_x is not None


class Sample:
    """m objectives on one design, already turned so that smaller is better.

    Arithmetic uses `raw_y` (m, n) on `backend` and `x` (d, n) on `x_backend`, both in the caller's
    row order. Without a gradient in x, that is NumPy, so the design can keep the results.
    Selection uses the host arrays, where a "position" counts points in lexicographic order.
    """

    def __init__(self, call: Call, raw_y: Array, workers: int) -> None:
        self.call, self.frame = call, call.frame
        self.backend, self.xp = call.backend, call.backend.xp
        self.raw_y, self.workers = raw_y, workers
        self.m, self.n = raw_y.shape
        self.x_backend = NUMPY if call.tracked_x is None else call.backend
        self.cache: dict[Any, Any] = {}  # For work on these objectives that groups share.

    def shared(self, key: Hashable, make: Callable[[], Cached]) -> Cached:
        """Cache arithmetic on x: with the design, or for this call if it is part of a graph."""
        return remember(
            self.frame.cache if self.call.tracked_x is None else self.call.cache, key, make
        )

    def lift(self, values: Array) -> Array:
        """A result of `x_backend` as an array of `backend`."""
        return self.backend.array(values) if self.call.tracked_x is None else values

    def generator(self) -> np.random.Generator:
        """The same random stream for every group and objective of the call."""
        rng = self.call.rng
        seed = remember(self.call.cache, "seed", lambda: np.random.default_rng(rng).integers(2**63))
        return np.random.default_rng(seed)

    @property
    def x(self) -> Array:
        return self._tracked_points.T if self.call.tracks_x else self.frame.columns

    @property
    def _tracked_points(self) -> Array:
        def rescale() -> Array:
            tracked, varying = self.call.tracked_x, self.call.varying
            points = tracked if tracked.ndim == 2 else tracked[:, None]
            return self.frame.rescale(
                self.backend, points if all(varying) else points[:, [*varying]]
            )

        return self.shared("x", rescale)

    @property
    def x_spread(self) -> Spread:
        moments = self.frame.moments
        return self.shared("spread", lambda: Spread.attached(self.x_backend, self.x, moments))

    @cached_property
    def y_moments(self) -> Moments:
        """Of y before scaling, which serves every feature that has no units."""
        return Moments(self.host_y)

    @cached_property
    def y_spread(self) -> Spread:
        return Spread.attached(self.backend, self.raw_y, self.y_moments)

    @cached_property
    def y_scale(self) -> tuple[Array, Array]:
        """The origin and unit of the scale that the caller asked for."""
        if not self.call.scale_y:
            return self.zeros, self.zeros + 1
        moments = self.y_moments
        ends = moments.low, moments.span
        low, span = self.backend.attach(ends, (self.raw_y,), moments.pull_range)
        return low, span

    @cached_property
    def host_y(self) -> Floats:
        """Unscaled, since scaling can round values that differ into ties."""
        values: Floats = self.backend.host(self.raw_y)
        return values

    @cached_property
    def rows(self) -> Indices:
        """The caller's row at each position, shape (m, n). Repeats of a point go best first."""
        order, repeats = self.frame.order, self.frame.repeats
        if repeats is None:
            return order[None, :].repeat(self.m, axis=0)
        by_value = self.host_y.take(order, axis=1)
        return order[np.lexsort((by_value, np.broadcast_to(repeats.run_of, by_value.shape)))]

    @cached_property
    def y_by_position(self) -> Floats:
        if self.frame.repeats is None:
            return self.host_y.take(self.frame.order, axis=1)
        values: Floats = NUMPY.take_each(self.host_y, self.rows)
        return values

    @cached_property
    def sorted_y(self) -> Floats:
        return np.sort(self.host_y)

    @cached_property
    def best_first(self) -> Indices:
        """The caller's rows by rising y, shape (m, n). Ties go to the earlier position."""
        order = self.host_y.argsort()
        ordered = NUMPY.take_each(self.host_y, order)
        if not np.count_nonzero(ordered[:, 1:] == ordered[:, :-1]):
            return order
        rows: Indices = NUMPY.take_each(self.rows, np.argsort(self.y_by_position, kind="stable"))
        return rows

    @cached_property
    def zeros(self) -> Array:
        return self.backend.array(np.zeros(self.m))

    @cached_property
    def constant_y(self) -> Undefined:
        return self.where(self.y_moments.flat, "y is constant")

    def lengths(self, start: Indices, end: Indices, p: float) -> Array:
        """Distances between the caller's rows, in the frame's units and on `x_backend`."""
        if self.call.tracked_x is None:
            return self.frame.lengths(start, end, p)
        return self.backend.lengths(self._tracked_points, start, end, p)  # type: ignore[attr-defined]

    def where(self, condition: Array, reason: str) -> Undefined:
        """Undefined for the objectives that meet a condition, given for all or for each."""
        if condition is False:
            return ()
        if not isinstance(condition, (np.ndarray, bool, np.bool_)):
            condition = self.backend.host(condition)
        if not np.count_nonzero(condition):
            return ()
        return ((np.full(self.m, condition), reason),)

    def undefined(self, names: tuple[str, ...], reason: str) -> Values:
        """Features that no objective has, for one reason."""
        return (Value(name, self.zeros, self.where(True, reason)) for name in names)
