"""A fitted model: predictions and intervals in the output's units, from plain fields."""

from dataclasses import dataclass

import numpy as np

from landform.parallel import spans
from landform.runs import Floats
from landform.surrogate.encoding import Encoding
from landform.surrogate.kriging import Kriging
from landform.surrogate.output_warp import LARGEST, OutputWarp
from landform.surrogate.polynomial_chaos import Expansion
from landform.surrogate.trees import Forest

_ROWS_PER_BLOCK = 4096  # Tuned. It bounds the memory.
_LEAST_SPREAD = 1e-14  # Rounding, since warped values are about 1.


@dataclass(frozen=True, eq=False)
class Regressor:
    """A form that was fitted to the warped output, at encoded points."""

    warp: OutputWarp
    form: Kriging | Expansion | Forest

    def predict(self, x: Floats) -> Floats:
        return self.warp.inverse(self.form.predict(x))

    def z_scores(self, x: Floats, y: Floats) -> Floats:
        """How many spreads each y is from its prediction."""
        return np.abs(self.warp(y) - self.form.predict(x)) / self._spread(x)

    def interval(self, x: Floats, z_score: float) -> tuple[Floats, Floats]:
        middle, half = self.form.predict(x), z_score * self._spread(x)
        ends = self.warp.inverse(middle - half), self.warp.inverse(middle + half)
        return np.minimum(*ends), np.maximum(*ends)

    def _spread(self, x: Floats) -> Floats:
        return self.form.spread(x) + _LEAST_SPREAD


@dataclass(frozen=True, eq=False)
class Model:
    """The result of `fit_model`. Points have the shape (m, d), and may lie outside the unit cube.

    `quality` is the R² on runs that were held out. 95% of those were within `z_score` spreads of
    their predictions. `least_half_width` is 0 unless there were too few runs to tell that.
    """

    encoding: Encoding
    regressor: Regressor
    z_score: float
    least_half_width: float
    quality: float

    @property
    def form(self) -> str:
        """Either "Gaussian process", "polynomials" or "extra trees"."""
        return self.regressor.form.kind

    def predict(self, unit: Floats) -> Floats:
        values = np.empty(len(unit))
        for rows in spans(len(unit), _ROWS_PER_BLOCK):
            values[rows] = self.regressor.predict(self.encoding(unit[rows]))
        return values

    def interval(self, unit: Floats) -> tuple[Floats, Floats]:
        """The low and the high ends between which 95% of new runs fall, noise included."""
        low, high = np.empty(len(unit)), np.empty(len(unit))
        for rows in spans(len(unit), _ROWS_PER_BLOCK):
            low[rows], high[rows] = self.regressor.interval(self.encoding(unit[rows]), self.z_score)
        if not self.least_half_width:
            return low, high
        middle = self.predict(unit)
        with np.errstate(over="ignore"):
            low = np.minimum(low, middle - self.least_half_width)
            high = np.maximum(high, middle + self.least_half_width)
        return low.clip(min=-LARGEST), high.clip(max=LARGEST)
