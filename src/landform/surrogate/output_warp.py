"""A shifted power of the output (Box and Cox 1964), with its inverse."""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import boxcox, inv_boxcox

from landform.arrays import Floats

_REACH = 3.0  # Tuned.
"""Beyond this many times the range of the runs the warp is straight, so it has no pole."""
_LEAST_SIGNED_POWER = 0.1  # Tuned. Smaller ones are like the logarithm, which ends at 0.
_LEAST_BASE = 1e-30  # Tuned.
_FARTHEST = 1e30  # Tuned. In ranges of the runs: so far out, a square still does not overflow.
LARGEST = sys.float_info.max


def moment(y: Floats, power: int) -> float:
    """Of y at mean 0 and variance 1: the skewness for the power 3, and the kurtosis for 4."""
    unit = OutputWarp.linear(y).shares(y)
    return float(np.mean(((unit - unit.mean()) / (unit.std() or 1.0)) ** power))


class OutputWarp(NamedTuple):
    """v = (((t + shift) / pivot)^power − 1) / power, where t = (y − start) / (end − start).

    The runs lie between `start` and `end`. The power 0 is the logarithm, and 1 only a change of
    units. Every difference of y is halved, so that none overflows.
    """

    start: float
    end: float
    power: float = 1.0
    shift: float = 1.0
    pivot: float = 1.0

    @staticmethod
    def linear(y: Floats) -> "OutputWarp":
        return OutputWarp(float(y.min()), float(y.max()))

    @staticmethod
    def standardising(y: Floats) -> "OutputWarp":
        """The straight one that gives y the variance 1."""
        warp = OutputWarp.linear(y)
        return warp._replace(shift=0.0, pivot=float(warp.shares(y).std()) or 1.0)

    def shares(self, y: Floats) -> Floats:
        with np.errstate(over="ignore"):
            shares = (y / 2 - self.start / 2) / (self._half_range or 1.0)
        return shares.clip(-_FARTHEST, _FARTHEST)

    def __call__(self, y: Floats) -> Floats:
        base = (self.shares(y) + self.shift) / self.pivot
        inside = np.minimum(base, self._last_base)
        if self.power > _LEAST_SIGNED_POWER:
            curved = (_signed_power(inside, self.power) - 1) / self.power
        else:
            curved = boxcox(np.maximum(inside, _LEAST_BASE), self.power)
        return np.asarray(curved + (base - inside) * self._last_slope)

    def inverse(self, v: Floats) -> Floats:
        inside = np.minimum(v, boxcox(self._last_base, self.power))
        if self.power > _LEAST_SIGNED_POWER:
            base = _signed_power(1 + self.power * inside, 1 / self.power)
        else:
            base = inv_boxcox(np.maximum(inside, boxcox(_LEAST_BASE, self.power)), self.power)
        shares = (base + (v - inside) / self._last_slope) * self.pivot - self.shift
        with np.errstate(over="ignore"):
            y = 2 * (self.start / 2 + shares * self._half_range)
        return np.asarray(y.clip(-LARGEST, LARGEST))

    @property
    def limits(self) -> tuple[bool, float, float, float]:
        """Whether the power is signed; the least v if not; the last curved v, and its slope."""
        bottom, top = boxcox([_LEAST_BASE, self._last_base], self.power).tolist()
        return self.power > _LEAST_SIGNED_POWER, bottom, top, self._last_slope

    @property
    def _half_range(self) -> float:
        return self.end / 2 - self.start / 2

    @property
    def _last_base(self) -> float:
        return (_REACH + self.shift) / self.pivot

    @property
    def _last_slope(self) -> float:
        return float(self._last_base ** (self.power - 1))


def _signed_power(base: Floats, power: float) -> Floats:
    """Bickel and Doksum's (1981) extension below 0, where a new run may well lie."""
    return np.asarray(np.copysign(np.abs(base) ** power, base))
