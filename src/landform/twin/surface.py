"""A twin's formula, with the names of its inputs and options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.plain import with_names
from landform.space import Choice, Space
from landform.space.inputs import Label
from landform.twin.formula import Formula, Levels
from landform.twin.landscape import Landscape
from landform.twin.model import Synthetic

_MOST_LEVELS = 1000  # Tuned. An integer with more is as good as a real number.


@dataclass(frozen=True, eq=False)
class Inputs:
    """Plain ranges, since optimizers need them. `places` has, for each choice, the number from 0
    to 1 that stands for each option."""

    box: Space
    integers: tuple[str, ...] = ()
    places: Mapping[str, Mapping[Label, float]] = field(default_factory=dict)

    @cached_property
    def cube(self) -> Formula:
        """The map to the cube, in a formula that has no shape yet."""
        box = self.box
        logs = np.array(box.logs, np.intp)
        bare = Formula(box.low, box.high, logs, (), lambda points: points[:, 0], 0.0, 1.0)
        levels = []
        for column, at in enumerate(box.free):
            values = sorted(self.places.get(box.labels[at], {}).values())
            if box.labels[at] in self.integers and box.high[at] - box.low[at] < _MOST_LEVELS:
                values = np.arange(box.low[at], box.high[at] + 1).tolist()
            if values:
                x = np.tile(box.low, (len(values), 1))
                x[:, at] = values
                levels.append(Levels(column, bare.to_cube(x)[:, column]))
        return Formula(box.low, box.high, logs, tuple(levels), bare.shape, 0.0, 1.0)

    def from_cube(self, points: Floats) -> Floats:
        """In the user's units, with each integer and choice at its nearest level."""
        box, unit = self.box, np.zeros((len(points), len(self.box)))
        unit[:, box.free] = (self.cube.rounded(points) + 1) / 2
        x = box.from_unit(unit)
        for at, name in enumerate(box.labels):
            if name in self.integers:
                x[:, at] = np.round(x[:, at])
            elif name in self.places:
                places = np.array([*self.places[name].values()])
                x[:, at] = places[abs(x[:, at, None] - places).argmin(axis=1)]
        return x

    def rows(self, given: Any) -> Floats:
        """One point or several. Unless it is plain floats in order, it may name options."""
        if not self.places or (isinstance(given, np.ndarray) and given.dtype.kind == "f"):
            return self.box.rows("x", given)
        named = with_names(given)
        if isinstance(given, list) and given and isinstance(with_names(given[0]), Mapping):
            return np.array(list(map(self.rows, given)))
        if not isinstance(named, Mapping):
            cells = np.asarray(given, object)
            if cells.ndim not in (1, 2) or cells.shape[-1] != len(self.box):
                return self.box.rows("x", given)  # It says what is wrong.
            of_choices = cells[..., [self.box.labels.index(name) for name in self.places]]
            is_floats = all(isinstance(cell, float) for cell in cells.flat)
            if is_floats and given is not cells and all(0 <= cell <= 1 for cell in of_choices.flat):
                return self.box.rows("x", given)  # From an optimizer, whose 1.0 is not True.
            named = dict(zip(self.box.labels, cells.T, strict=True))
        placed = {name: self._placed(name, named[name]) for name in self.places if name in named}
        return self.box.rows("x", {**named, **placed})

    def _placed(self, name: str, cells: Any) -> Any:
        choice, places = Choice(self.places[name]), [*self.places[name].values()]

        def place(cell: Any) -> Any:
            level = choice.level(cell)
            return cell if level is None else places[level]

        return np.frompyfunc(place, 1, 1)(np.asarray(cells, object))

    def by_name(self, x: Floats) -> dict[str, Any]:
        """One point as the original takes it, with integers and the options' names."""
        named: dict[str, Any] = dict(zip(self.box.labels, x.tolist(), strict=True))
        for name, places in self.places.items():
            gaps = [abs(place - named[name]) for place in places.values()]
            named[name] = [*places][int(np.argmin(gaps))]
        return named | {name: round(named[name]) for name in self.integers}


@dataclass(frozen=True, eq=False)
class Surface:
    """offset + gain × the shape. A negative gain makes higher values the better."""

    inputs: Inputs
    shape: Synthetic | Landscape
    offset: float = 0.0
    gain: float = 1.0

    @property
    def box(self) -> Space:
        return self.inputs.box

    @cached_property
    def formula(self) -> Formula:
        cube = self.inputs.cube
        return Formula(
            cube.low, cube.high, cube.logs, cube.levels, self.shape, self.offset, self.gain
        )

    def __call__(self, x: Floats) -> Floats:
        return self.formula(x)

    def varying(self, x: Floats) -> Floats:
        """Lower is better, at points that hold only the inputs that vary."""
        whole = np.tile(self.box.low, (len(x), 1))
        whole[:, self.formula.free] = x
        return np.asarray(np.sign(self.gain) * self(whole))
