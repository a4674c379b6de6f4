"""A power of each input (Box and Cox 1964), as a map of the unit interval onto itself."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats

LOGARITHM = 1e-20  # A power that equals the limit at 0, to rounding.
_USUAL_RATIO = 3.0  # Tuned. It lets an input that is not known to be positive bend too.
_LARGEST_RATIO = 1e12  # Tuned. So that no power of it overflows.
_STEP = 1e-5  # About the cube root of the precision, the best step for a central difference.


class InputWarp(NamedTuple):
    """u ↦ ((1 + u (r − 1))^p − 1) / (r^p − 1), and its tangent outside [0, 1].

    For an input whose bounds have the ratio r, p = 1 is the input and p = 0 its logarithm. With
    empty arrays, no input is warped.
    """

    ratios: Floats = np.empty(0)
    powers: Floats = np.empty(0)

    @staticmethod
    def identity(ratios: Floats) -> "InputWarp":
        """With every power at 1. A ratio of 0 marks an input that is not known to be positive."""
        usable = np.where(ratios > 1, ratios.clip(max=_LARGEST_RATIO), _USUAL_RATIO)
        return InputWarp(usable, np.ones(len(ratios)))

    def __call__(self, x: Floats) -> Floats:
        if not len(self.powers):
            return x
        inside = x.clip(0, 1)
        warped: Floats = self._powered(inside) / self._powered(1.0)
        return warped if (inside == x).all() else warped + (x - inside) * self.slopes(x)

    def slopes(self, x: Floats) -> Floats:
        if not len(self.powers):
            return np.ones(x.shape)
        base = 1 + x.clip(0, 1) * (self.ratios - 1)
        return np.asarray(base ** (self.powers - 1) * (self.ratios - 1) / self._powered(1.0))

    def power_slopes(self, x: Floats) -> Floats:
        """By a difference, since the formula cancels near p = 0."""
        above, below = (self._replace(powers=self.powers + step) for step in (_STEP, -_STEP))
        return (above(x) - below(x)) / (2 * _STEP)

    def _powered(self, x: Floats | float) -> Floats:
        powers = np.where(self.powers, self.powers, LOGARITHM)
        return np.asarray(np.expm1(powers * np.log1p(x * (self.ratios - 1))) / powers)
