"""The inputs of a space, each by itself: its range, its map to the unit cube, and its values.

Inside landform a point is a float array, its *codes*, in which a choice is its option's position.
`rows` makes codes from what users give, and `decode` turns them back.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.digits import within
from landform.errors import InputError
from landform.plain import with_names
from landform.space.inputs import Choice, Distributed, Kind, LogScale


class Coordinates(Mapping[str, Any]):
    """The part of `Space` that knows nothing of what joins its inputs."""

    low: Floats
    high: Floats
    names: tuple[str, ...] | None  # None when the inputs were given by position.
    logs: tuple[int, ...] = ()  # The positions of the log-scaled inputs.
    kinds: Mapping[int, Kind] = {}  # By position, each input that is not a range of real numbers.
    _fixed_ints: tuple[int, ...] = ()

    def _which(self, at: int) -> str | int:
        return repr(self.names[at]) if self.names else at

    def _check_ranges(self) -> None:
        for at, (low, high) in enumerate(zip(self.low.tolist(), self.high.tolist(), strict=True)):
            if at in self.logs and not low > 0:
                raise InputError(
                    f"bounds of input {self._which(at)} must be above 0 for a log scale: got {low}"
                )
            if not 0 <= high - low < np.inf and at not in self.distributed:
                raise InputError(
                    f"bounds of input {self._which(at)} must be finite, with low before high: got "
                    f"{low, high}"
                )

    def __getitem__(self, name: str) -> Any:
        at = self._positions[name]
        if at in self._fixed_ints and at not in self.kinds:
            return int(self.low[at])
        ends = float(self.low[at]), float(self.high[at])
        return self.kinds.get(at) or (LogScale(*ends) if at in self.logs else ends)

    def __iter__(self) -> Iterator[str]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.low)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The inputs' names; x1, x2 and so on if they have none."""
        return self.names or tuple(f"x{position + 1}" for position in range(len(self)))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.labels)}

    @property
    def free(self) -> list[int]:
        """The positions of the inputs that are not fixed."""
        return [int(at) for at in np.flatnonzero(self.high > self.low)]

    @cached_property
    def choices(self) -> dict[int, Choice]:
        return {at: kind for at, kind in self.kinds.items() if isinstance(kind, Choice)}

    @property
    def unordered(self) -> list[str]:
        """The names of the choices that have several options."""
        return [self.labels[at] for at, choice in self.choices.items() if len(choice.options) > 1]

    @cached_property
    def distributed(self) -> dict[int, Distributed]:
        return {at: kind for at, kind in self.kinds.items() if isinstance(kind, Distributed)}

    @cached_property
    def whole(self) -> list[int]:
        """The positions of the integers and choices."""
        return [at for at in self.kinds if at not in self.distributed]

    @cached_property
    def discrete(self) -> list[int]:
        """Those, and the inputs with a discrete distribution."""
        return sorted([*self.whole, *(at for at, k in self.distributed.items() if k.is_discrete)])

    @property
    def levels(self) -> Indices:
        """For each input, how many options it has if it is a choice, and otherwise 0."""
        return np.array(
            [self.high[at] + 1 if at in self.choices else 0 for at in range(len(self))], np.intp
        )

    def straightened(self, x: Floats) -> Floats:
        """Points with each log-scaled input replaced by its logarithm."""
        straight = np.array(x, np.float64)
        straight[..., self.logs] = np.log(straight[..., self.logs])
        return straight

    @cached_property
    def _edges(self) -> tuple[Floats, Floats]:
        """Where the unit cube starts on the straightened scale, and its lengths there."""
        low, high = self.low.copy(), self.high.copy()
        stepped = [at for at in self.whole if high[at] > low[at]]
        low[stepped], high[stepped] = low[stepped] - 0.5, high[stepped] + 0.5
        low[list(self.distributed)], high[list(self.distributed)] = 0, 1
        return self.straightened(low), self.straightened(high) - self.straightened(low)

    def to_unit(self, x: Floats) -> Floats:
        """Codes as points of the unit cube, where each input alone is uniform.

        A whole number is at the middle of its share, and a fixed input at 0.
        """
        start, lengths = self._edges
        unit = (self.straightened(x) - start) / np.where(lengths > 0, lengths, 1.0)
        for at, kind in self.distributed.items():
            unit[..., at] = kind.share_below(x[..., at])
        return unit

    def from_unit(self, unit: Floats) -> Floats:
        """Points of the unit cube as codes, never outside an input's range by rounding."""
        start, lengths = self._edges
        x = start + unit * lengths
        x[..., self.logs] = np.exp(x[..., self.logs])
        x = np.where(unit <= 0, self.low, np.where(unit >= 1, self.high, x))
        x[..., self.whole] = np.floor(x[..., self.whole] + 0.5)
        for at, kind in self.distributed.items():
            x[..., at] = kind.quantile(unit[..., at])
        return x.clip(self.low, self.high)

    def unit_lengths(self, x: Floats) -> Floats:
        """How far each input moves at x for a step of 1 in the unit cube."""
        lengths = self._edges[1].copy()
        lengths[..., self.logs] *= x[..., self.logs]
        for at, kind in self.distributed.items():
            reach = 0.25 if kind.is_discrete else 1e-6
            ends = np.clip(kind.share_below(x[at]) + np.array([-reach, reach]), 0, 1)
            lengths[at] = np.ptp(kind.quantile(ends)) / np.ptp(ends) or 1.0
        return lengths

    def slopes_from_unit(self, slopes: Floats, x: Floats) -> Floats:
        """Slopes at x in the unit cube, as slopes in the inputs' own units."""
        lengths = self.unit_lengths(x)
        return slopes / np.where(lengths > 0, lengths, 1.0)

    def _within(self, x: Floats) -> Flags:
        """For each cell, whether its input can have that value."""
        within: Flags = (self.low <= x) & (x <= self.high)
        for at in self.kinds:
            within[:, at] &= np.isfinite(x[:, at])
            if at in self.whole:
                within[:, at] &= np.floor(x[:, at]) == x[:, at]
            elif at in self.discrete:
                within[:, at] &= self.distributed[at].law.pmf(x[:, at]) > 0
        return within

    def rows(self, argument: str, given: Any) -> Floats:
        """The codes of one point or rows of them, anywhere. Whatever has names goes by name."""
        named = with_names(given) if self.names or isinstance(given, Mapping) else given
        if isinstance(given, list) and given and isinstance(with_names(given[0]), Mapping):
            return np.array([self.rows(argument, each) for each in given])
        try:
            if isinstance(named, Mapping):
                x = self._coded([self._column(named, at) for at in range(len(self))])
            elif self.choices:
                cells = as_objects(given, len(self))
                x = self._coded(list(cells.T)) if cells.shape[-1] == len(self) else cells
            else:
                x = np.asarray(given, np.float64)
        except InputError as error:
            raise InputError(f"{argument} {error}") from None
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError(
                f"{argument} needs numbers for the inputs {self.labels}: {error}"
            ) from None
        if x.ndim not in (1, 2) or x.shape[-1] != len(self):
            raise InputError(f"{argument} needs shape (m, {len(self)}): got {x.shape}")
        if np.isnan(x).any():
            row, at = np.argwhere(np.isnan(np.atleast_2d(x)))[0]
            raise InputError(f"{argument} has {self.labels[at]} = nan in row {row}")
        return x

    def _column(self, named: Mapping[str, Any], at: int) -> Any:
        if self.labels[at] in named or self.high[at] > self.low[at]:
            return named[self.labels[at]]
        return self.choices[at].options[0] if at in self.choices else self.low[at]

    def _coded(self, columns: list[Any]) -> Floats:
        for at, choice in self.choices.items():
            given = columns[at]
            is_one = isinstance(given, str | tuple) or not isinstance(given, Iterable)
            is_one = is_one or any(given is option for option in choice.options)
            cells = [given] if is_one else list(given)
            levels = list(map(choice.level, cells))
            if None in levels:
                raise InputError(
                    f"has {self.labels[at]} = {cells[levels.index(None)]!r:.100}, which is not "
                    f"one of {choice.labels!r:.300}"
                )
            columns[at] = levels[0] if is_one else levels
        arrays = np.broadcast_arrays(*(np.asarray(column, np.float64) for column in columns))
        return np.stack(arrays, axis=-1)

    def decode(self, x: Floats) -> Any:
        """Codes as the user's points: floats, or objects if any input is an integer or a choice."""
        return self.objects(x) if self.whole else x

    def objects(self, x: Floats, *, labels: bool = False) -> Any:
        """Codes as an array of `float`, `int` and options; or their `labels`, for a file."""
        cells = x.astype(object)
        for at in {*self.whole, *self._fixed_ints}:
            whole = np.rint(x[..., at]).astype(np.int64)
            if at in self.choices:
                choice = self.choices[at]
                options = np.fromiter(choice.labels if labels else choice.options, object)
                cells[..., at : at + 1] = options[whole[..., None]]
            else:
                cells[..., at : at + 1] = whole[..., None].astype(object)
        return cells

    def by_name(self, x: Floats) -> dict[str, Any]:
        """One point in plain values for JSON."""
        return dict(zip(self.labels, self.objects(x, labels=True).tolist(), strict=True))

    def describe(self, x: Floats) -> str:
        return ", ".join(f"{name} = {text}" for name, text in self.shown(x).items())

    def shown(self, x: Floats, least: int = 6) -> dict[str, str]:
        """One point as text by name, with enough digits to place each value in its range."""
        return {
            name: within(value, width, least) if isinstance(value, float) else str(value)
            for (name, value), width in zip(self.by_name(x).items(), self._widths, strict=True)
        }

    @cached_property
    def _widths(self) -> list[float]:
        """Of each range; for a distribution, of its middle 98%."""
        widths: list[float] = (self.high - self.low).tolist()
        for at, kind in self.distributed.items():
            widths[at] = float(np.ptp(kind.quantile(np.array([0.01, 0.99]))))
        return widths


def as_objects(given: Any, width: int = 0) -> Any:
    """As an array of objects, in which an option that is itself a sequence stays whole."""
    if hasattr(given, "shape") or not isinstance(given, Sequence) or isinstance(given, str):
        return np.asarray(given, object)
    if width and all(
        isinstance(row, list | np.ndarray) or (isinstance(row, tuple) and len(row) == width)
        for row in given
    ):
        return np.array([np.fromiter(row, object) for row in given], object)
    return np.fromiter(given, object)
