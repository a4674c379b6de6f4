"""The designs that may be run: the space, with each distributed input held at its median."""

from functools import cached_property

import numpy as np

from landform.arrays import Flags, Floats
from landform.errors import InputError
from landform.space import Space, unit_design
from landform.space.listing import all_points
from landform.surrogate.cube import Cube

_MOST_LISTED = 4096  # Tuned. A finite space of up to so many points is searched whole.
_POOL = 2048  # Tuned.
_RESOLUTION = 2.0**40  # Tuned. Steps of each range.


class Domain:
    """Its cube has the held inputs too, so that runs at other values of them inform the models.

    `movable` picks the coordinates that are the designer's, and `real` the continuous ones of them.
    """

    def __init__(self, space: Space, seed: int) -> None:
        self.space, self._seed = space, seed
        self.medians = {
            at: float(kind.quantile(np.float64(0.5))) for at, kind in space.distributed.items()
        }
        if not set(space.free) - set(self.medians):
            raise InputError(
                "there is nothing to choose: every input is fixed, or has a distribution and is "
                "held at its median. Give at least one a range or some choices."
            )
        inputs = dict(space) | {space.labels[at]: value for at, value in self.medians.items()}
        self._held = Space(inputs, require=space.require)
        self.cube = cube = Cube(space)
        self.movable = ~np.isin(cube.free, list(self.medians))
        self.real = self.movable & cube.continuous
        self.d, self.has_levels = len(self._held.free), bool((self.real != self.movable).any())
        self.middle = cube.inward(self._held.from_unit(np.full(len(space), 0.5)))

    @property
    def ratios(self) -> Floats:
        """For an `InputWarp` in which the power 0 is the logarithm of each positive input."""
        space, free = self.space, self.cube.free
        low, high = space.from_unit(np.zeros(len(space))), space.from_unit(np.ones(len(space)))
        is_positive = (low > 0) & ~np.isin(np.arange(len(space)), space.logs)
        ratios = np.divide(high, low, out=np.zeros(len(space)), where=is_positive)
        return np.where(is_positive, ratios.clip(min=1 + 1e-6), 0.0)[free]

    def codes(self, x: Floats) -> Floats:
        codes = self.cube.outward(x)
        codes[..., list(self.medians)] = list(self.medians.values())
        return codes

    def is_held(self, codes: Floats) -> Flags:
        """Which runs were made at the medians."""
        values = codes[:, list(self.medians)]
        return np.asarray(np.isclose(values, list(self.medians.values()), 1e-9, 0).all(axis=1))

    def snap(self, x: Floats) -> Floats:
        """The nearest designs, whatever the constraints say."""
        return self.cube.snap(np.where(self.movable, x.clip(0, 1), self.middle))

    def allows(self, x: Floats) -> Flags:
        return self.space.allows(self.codes(x)) if self.space.require else np.ones(len(x), bool)

    def valid(self, x: Floats) -> Floats:
        """The points, snapped, without those that break a constraint."""
        x = self.snap(x)
        return x[self.allows(x)]

    def keys(self, x: Floats) -> list[bytes]:
        """Equal for points that are the same design, but for rounding."""
        unit = self.space.to_unit(self.codes(x))
        return [row.tobytes() for row in np.rint(unit * _RESOLUTION).astype(np.int64)]

    def mutated(self, x: Floats, generator: np.random.Generator) -> Floats:
        """With about one integer or choice of each point changed: to a neighbour, or at random."""
        whole = [at for at in self.space.whole if at in self._held.free]
        if not whole:
            return x
        codes = self.codes(x.clip(0, 1))
        low, high = self.space.low[whole], self.space.high[whole]
        shape = len(x), len(whole)
        drawn = np.floor(generator.uniform(low, high + 1, shape))
        stepped = codes[:, whole] + generator.choice([-1, 1], shape)
        moved = np.where(np.isin(whole, list(self.space.choices)), drawn, stepped.clip(low, high))
        is_moved = generator.random(shape) < 1 / (len(whole) + 1)
        codes[:, whole] = np.where(is_moved, moved, codes[:, whole])
        return self.cube.inward(codes)

    def slacks(self, x: Floats) -> Floats:
        return self.space.slacks(self.codes(x))

    @cached_property
    def is_listed(self) -> bool:
        """Whether `pool` has every design."""
        return self._every is not None

    @cached_property
    def _every(self) -> Floats | None:
        return all_points(self._held, _MOST_LISTED)

    @cached_property
    def pool(self) -> Floats:
        """Allowed designs, of which any first few are spread over the space."""
        held = self._held
        # Constraints may allow so little that a full pool cannot be found.
        try:
            codes = held.from_unit(unit_design(held, _POOL, "sobol", self._seed))
        except InputError:
            codes = held.from_unit(unit_design(held, _POOL // 8, "sobol", self._seed))
        if self._every is not None:
            codes = np.r_[codes, self._every]
        return self.cube.inward(codes[np.sort(np.unique(codes, axis=0, return_index=True)[1])])
