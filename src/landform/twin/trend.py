"""A `Surrogate`'s mean in NumPy alone, in a form whose rounding errors vanish at one point.

A kernel's large coefficients cancel, and leave noise that stops a finite-difference optimizer. So
each knot adds only its change from its value at an anchor, which is put at the optimum.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from landform.arrays import Floats, Indices

_CELLS_AT_ONCE = 2**15  # Tuned. They fit the processor's cache.
LARGEST_LOG = 200.0  # So that no power overflows.
_LARGEST_EXPONENT = 40.0  # exp(−40) is below the rounding of 1.


@dataclass(frozen=True, eq=False)
class Polynomial:
    """Σ coefficient × Π Pₖ(2u − 1), with Legendre's Pₖ. Each row of `factors` is a term, and each
    entry is k × columns + column."""

    factors: Indices
    coefficients: Floats
    degree: int
    kind: Literal["polynomial"] = "polynomial"

    def __call__(self, u: Floats) -> Floats:
        table = np.polynomial.legendre.legvander(2 * u - 1, self.degree).T.reshape(-1, len(u))
        return np.asarray(self.coefficients @ table[self.factors].prod(axis=1))


@dataclass(frozen=True, eq=False)
class Process:
    """A quadric, a sum of kernels and a cubic spline per column, each 0 at the anchor.

    With z = (warp(u) − anchor) @ metric, the kernels are Matérn 5/2 and the squared exponential of
    |z − knot|. The warp is Box and Cox's, for columns whose ends have `ratios`.
    """

    ratios: Floats
    powers: Floats
    anchor: Floats
    metric: Floats
    level: float
    plane: Floats
    quadric: Floats
    knots: Floats
    matern: Floats  # A coefficient per knot, or none.
    gaussian: Floats
    spline_columns: Indices
    spline_ends: Floats  # Shape (2, splines).
    splines: Floats  # Shape (splines, pieces, 4), the highest power first.
    kind: Literal["process"] = "process"

    def __call__(self, u: Floats) -> Floats:
        z = (self._warped(u) - self.anchor) @ self.metric
        total: Floats = ((self.plane + z @ self.quadric) * z).sum(axis=1)
        size = max(_CELLS_AT_ONCE // len(self.knots), 16)
        for start in range(0, len(z), size):
            total[start : start + size] += self._kernels(z[start : start + size])
        if len(self.spline_columns):
            total += self._main_effects(u)
        return total + self.level

    def _warped(self, u: Floats) -> Floats:
        if not len(self.powers):
            return u
        inside, rise = np.minimum(np.maximum(u, 0), 1), self.ratios - 1
        logs, whole = np.log1p(inside * rise), np.expm1(self.powers * np.log1p(rise))
        tangent = np.exp((self.powers - 1) * logs) * rise * self.powers
        return np.asarray((np.expm1(self.powers * logs) + (u - inside) * tangent) / whole)

    @cached_property
    def _from_anchor(self) -> tuple[Floats, ...]:
        """Each knot's distance, and its coefficients times its decay. A far knot counts from a
        nearer place, so that nothing overflows; `beyond` is what that leaves of its square."""
        squares = (self.knots**2).sum(axis=1)
        r = np.sqrt(5 * squares).clip(1e-150, _LARGEST_EXPONENT)
        exponents = np.minimum(squares / 2, _LARGEST_EXPONENT)
        matern = self.matern * np.exp(-r[: len(self.matern)])
        gaussian = self.gaussian * np.exp(-exponents[: len(self.gaussian)])
        beyond = np.where(r < _LARGEST_EXPONENT, 0, 5 * squares - r * r)
        return r, beyond, matern, exponents - squares / 2, gaussian, -2 * self.knots.T

    def _kernels(self, z: Floats) -> Floats:
        r_anchor, beyond, matern, gaussian_beyond, gaussian, doubled = self._from_anchor
        change = z @ doubled
        change += (z * z).sum(axis=1, keepdims=True)  # |z − knot|² − |knot|²
        total = np.zeros(len(z))
        if len(gaussian):
            total += np.expm1(gaussian_beyond - 0.5 * change) @ gaussian
        if len(matern):
            change *= 5
            change += beyond
            r = np.sqrt(np.abs(change + r_anchor * r_anchor))
            both = r + r_anchor
            step = change / both  # r − r_anchor
            terms = np.expm1(-step)
            terms *= 3 + r * (3 + r)
            both += 3
            terms += step * both
            total += terms @ matern / 3
        return total

    def _main_effects(self, u: Floats) -> Floats:
        (start, end), (count, pieces, _) = self.spline_ends, self.splines.shape
        places = (u[:, self.spline_columns] - start) * (pieces / (end - start))
        piece = np.minimum(np.maximum(places, 0), pieces - 1).astype(np.intp)
        t, c = (places - piece).T, self.splines[np.arange(count), piece].T
        return np.asarray((((c[0] * t + c[1]) * t + c[2]) * t + c[3]).sum(axis=0))


class Unwarp(NamedTuple):
    """The inverse of Box and Cox's power, straight beyond `top`; then a change of units."""

    power: float
    signed: bool
    bottom: float
    top: float
    top_slope: float
    scale: float
    shift: float

    def __call__(self, v: Floats) -> Floats:
        inside = np.minimum(v, self.top)
        if self.signed:
            base = 1 + self.power * inside
            base = np.copysign(np.abs(base) ** (1 / self.power), base)
        else:
            base = np.exp(np.log1p(self.power * np.maximum(inside, self.bottom)) / self.power)
        return np.asarray((base + (v - inside) / self.top_slope) * self.scale + self.shift)


class Columns(NamedTuple):
    """Each is intercept + slope × one of the point's `inputs`. A slope of 0 marks an option of a
    choice: its column is 1 where the input equals the intercept."""

    inputs: Indices
    slopes: Floats
    intercepts: Floats

    def __call__(self, points: Floats) -> Floats:
        own = points[:, self.inputs]
        u = self.intercepts + self.slopes * own
        return u if self.slopes.all() else np.where(self.slopes, u, abs(own - u) < 1e-9)


class Trend(NamedTuple):
    """With a `knee`, the form was fitted to log(1 + height / knee)."""

    columns: Columns
    form: Polynomial | Process
    unwarp: Unwarp
    knee: float

    def __call__(self, points: Floats) -> Floats:
        return expanded(self.unwarp(self.form(self.columns(points))), self.knee)


def expanded(values: Floats, knee: float) -> Floats:
    """The inverse of that logarithm, straight below 0."""
    if not knee:
        return values
    above = np.expm1(np.minimum(np.maximum(values, 0), LARGEST_LOG))
    return np.asarray(knee * (above + np.minimum(values, 0)))
