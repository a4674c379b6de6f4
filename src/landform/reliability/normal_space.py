"""Standard normal space, in which probabilities are integrated, and the scales that models see.

A point u has an independent standard normal variable for each input that varies. An output is
seldom simple in those, but often in the inputs themselves or in their logarithms. So a point has
up to three *views*, one on each of these scales, each scaled to lie about within the unit cube.
"""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

from landform.arrays import Flags, Floats, Indices
from landform.space import Space
from landform.surrogate.cube import Cube

REACH = 7.0  # A distribution ends here, in standard deviations: 1e-12 of it lies beyond.
_COARSE = np.linspace(-REACH, REACH, 2**8 + 1)  # Tuned. SciPy's quantiles can be very slow.
_FINE = np.linspace(-REACH, REACH, 2**14 + 1)  # Tuned.
_CUBE_WIDTH = 12  # Tuned. In standard deviations.
_FARTHEST = 1e3  # Tuned. In standard deviations, so that a heavy tail does not overflow a kernel.
_ALIKE = 2e-3  # Tuned. Views that differ by less are one.


class NormalSpace:
    """Converts between codes, normal points and views. Views have the shape (view, point, column).

    The first view is always that of the normal variables.
    """

    def __init__(self, space: Space) -> None:
        self.space, self.cube, self.free = space, Cube(space), space.free
        self.d = len(self.free)
        self.factor = space.normal_factor[np.ix_(self.free, self.free)]
        self.ordered = np.array([at not in space.choices for at in self.free])
        self.continuous = ~np.isin(self.free, space.discrete)
        self._inputs = [_Input(space.part([at])) for at in self.free]
        tables = np.stack([each.table() for each in self._inputs], axis=1)
        self._codes, views = tables[0], tables[1:]
        usual = views[:, :, np.abs(_FINE) < 4]
        self._kept = [
            view
            for view in range(len(views))
            if all(np.abs(usual[view] - other).max() > _ALIKE for other in usual[:view])
        ]
        self._views = views[self._kept].reshape(len(self._kept), -1)

    def to_codes(self, u: Floats) -> Floats:
        every = np.zeros((len(u), len(self.space)))
        every[:, self.free] = u
        return self.space.from_normal(every)

    def from_codes(self, codes: Floats) -> Floats:
        """A discrete value lies in the middle of its probability."""
        return self.space.to_normal(codes)[:, self.free]

    def views_of(self, codes: Floats) -> Floats:
        own = [each.views(codes[:, at]) for at, each in zip(self.free, self._inputs, strict=True)]
        return self._with_options(np.stack(own, axis=2)[self._kept])

    def views(self, u: Floats) -> Floats:
        """As `views_of` their codes, but from a table, to within 0.0005 standard deviations."""
        return self._with_options(self._views.take(self._cells(u), axis=1))

    def allows(self, u: Floats) -> Flags:
        if not self.space.require:
            return np.ones(len(u), bool)
        codes = np.tile(self.space.low, (len(u), 1))
        codes[:, self.free] = self._codes.take(self._cells(u))
        return self.space.allows(codes)

    def _cells(self, u: Floats) -> Indices:
        z = u @ self.factor.T if self.space.correlation else u
        steps = (z.clip(-REACH, REACH) + REACH) / (_FINE[1] - _FINE[0]) + 0.5
        return np.asarray(steps.astype(np.intp) + len(_FINE) * np.arange(self.d))

    def _with_options(self, views: Floats) -> Floats:
        """A choice gets a column for each option."""
        if self.ordered.all():
            return views
        unit = np.zeros((*views.shape[:2], len(self.space)))
        unit[..., self.free] = views
        encoded = np.array([self.cube.encode(view) for view in unit])
        return np.where(self.cube.numeric, encoded, 0.5 + encoded * 3 / _CUBE_WIDTH)


class _Input:
    """One input on its three scales."""

    def __init__(self, space: Space) -> None:
        self._space = space
        lowest, low, self._median, high, highest = self._at(np.array([-4.0, -1, 0, 1, 4]))
        # A rare event has no spread within one standard deviation.
        self._spread = np.array([low, high] if high > low else [lowest, highest])
        nearest = min(abs(lowest), abs(highest))
        self._knee = np.inf  # Below this size the logarithm turns into a straight line.
        if lowest * highest > 0:
            self._knee = nearest / 10
        elif abs(self._median) > 1.5 * (high - low):
            self._knee = abs(self._median) / 50

    def _at(self, z: Floats) -> Floats:
        return self._space.from_unit(ndtr(z)[:, None])[:, 0]

    def views(self, codes: Floats) -> Floats:
        unit = self._space.to_unit(codes[:, None])[:, 0]
        if self._space.choices:
            return np.tile(unit, (3, 1))
        plain = np.r_[self._median, self._spread, codes]
        logs = np.arcsinh(plain / self._knee) if 0 < self._knee < np.inf else plain
        scaled = [2 * (x[3:] - x[0]) / (x[2] - x[1] or 1.0) for x in (plain, logs)]
        deviations = np.array([ndtri(unit).clip(-REACH, REACH), *scaled])
        return np.asarray(0.5 + deviations.clip(-_FARTHEST, _FARTHEST) / _CUBE_WIDTH)

    def table(self) -> Floats:
        """Its codes and then its views, on the fine grid."""
        if self._space.discrete:
            codes, places = np.unique(self._at(_FINE), return_inverse=True)
            return np.asarray(np.r_[[codes], self.views(codes)][:, places])
        codes = self._at(_COARSE)
        with np.errstate(over="ignore"):  # Near an end, the steps between values vanish.
            curves = PchipInterpolator(_COARSE, np.r_[[codes], self.views(codes)], axis=1)
        return np.asarray(curves(_FINE))
