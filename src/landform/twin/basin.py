"""Fit a `Basin` to the better runs. It resolves heights far below a surrogate's error.

The model is log(height + shift) = log(basin + lift) + noise. So its errors are relative where the
runs allow that, and absolute where they do not, and the floor is at lift − shift.
"""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.twin.landscape import Basin

RUNS_PER_PARAMETER = 2.5  # Tuned.
_EXPONENTS = (1.0, 0.5)  # A bowl and a cone, to start from.
_MOST_STEPS = 150  # Tuned.
_LEAST_GAIN = 0.01  # Tuned. In twice the log likelihood.
_MOST_DAMPING = 1e8  # Tuned.
_LONGEST_STEP = 2.0  # Tuned.
_FIRST_MOVE = 0.3  # Tuned. How far the first centre may be from the best run, along each axis.
_LEAST_CURVATURE = 1e-8  # Tuned. As a share of the greatest.


class _Parameters(NamedTuple):
    """Each is its change from the start, on a log scale where it must be positive."""

    centre: Floats
    turn: Floats
    lean: Floats
    powers: Floats
    exponent: Floats
    size: Floats
    lift: Floats
    shift: Floats


_PRIOR_WEIGHTS = (1.0, 0.3, 1.0, 3.0, 1.0, 0.1, 0.3, 0.3)  # Tuned. 1 / sd of each of those.


def _sizes(d: int) -> list[int]:
    return [d, d * d, d, d, 1, 1, 1, 1]


def parameter_count(d: int) -> int:
    return sum(_sizes(d))


def fit_basin(points: Floats, heights: Floats) -> Basin:
    """The likeliest one for heights of 0 or more, not all equal. Its rim is still to be set."""
    fits = [_Likelihood(points, heights, exponent).maximised() for exponent in _EXPONENTS]
    return min(fits, key=lambda fit: fit[0])[1]


class _Likelihood:
    """It starts from a quadratic through the heights' root."""

    def __init__(self, points: Floats, heights: Floats, exponent: float) -> None:
        self.points, self.heights, self.exponent = points, heights, exponent
        n, d = points.shape
        self.shift = float(np.sort(heights[heights > 0])[:3].max())
        roots, pairs = (heights + self.shift) ** (1 / exponent), np.triu_indices(d)
        offsets = points - (best := points[heights.argmin()])
        basis = np.c_[np.ones(n), offsets, offsets[:, pairs[0]] * offsets[:, pairs[1]]]
        weights = 1 / (roots + np.quantile(roots, 0.1))
        found, form = (
            np.linalg.lstsq(basis * weights[:, None], roots * weights)[0],
            np.zeros((d, d)),
        )
        form[pairs] = found[d + 1 :]
        curvatures, self.directions = np.linalg.eigh((form + form.T) / 2)
        curvatures = np.maximum(abs(curvatures), _LEAST_CURVATURE * abs(curvatures).max() + 1e-30)
        move = np.clip(
            found[1 : d + 1] @ self.directions / curvatures / 2, -_FIRST_MOVE, _FIRST_MOVE
        )
        self.centre, self.stretch = (best - self.directions @ move).clip(-1, 1), curvatures**0.5

    def _basin(self, vector: Floats) -> tuple[Basin, float, float]:
        d = len(self.centre)
        p = _Parameters(*np.split(vector, np.cumsum(_sizes(d))[:-1]))
        lift, shift = self.shift * np.exp(p.lift[0] - 1), self.shift * np.exp(p.shift[0])
        basin = Basin(
            centre=self.centre + p.centre,
            axes=(self.directions + p.turn.reshape(d, d)) * self.stretch,
            lean=p.lean,
            powers=2 * np.exp(p.powers),
            exponent=float(self.exponent * np.exp(p.exponent[0])),
            size=float(p.size[0]),
            floor=float(lift - shift),
            rim=np.inf,
        )
        return basin, lift, shift

    def _errors(self, vector: Floats) -> tuple[Floats, float]:
        """The errors of the logarithm, and the factor that gives them the heights' units."""
        basin, lift, shift = self._basin(vector)
        logs = np.log(self.heights + shift)
        return np.log(basin.heights(self.points) + lift) - logs, float(np.exp(logs.mean()))

    def _slopes(self, vector: Floats, errors: Floats) -> Floats:
        """Of the errors times that factor, over the factor."""
        basin, lift, shift = self._basin(vector)
        offsets, own = self.points - basin.centre, basin.heights(self.points)
        z = offsets @ basin.axes
        terms, share = basin.terms(z), own / (own + lift)
        sums, shifted = terms.sum(axis=1), shift / (self.heights + shift)
        by_log = (share * basin.exponent)[:, None] * (terms / sums[:, None]) * basin.powers
        by_z = by_log / np.where(z, z, 1.0)
        return np.column_stack(
            _Parameters(
                centre=-by_z @ basin.axes.T,
                turn=(offsets[:, :, None] * (by_z * self.stretch)[:, None]).reshape(len(z), -1),
                lean=by_log * np.sign(z),
                powers=by_log * basin.log_distances(z),
                exponent=share * basin.exponent * np.log(sums),
                size=share,
                lift=1 - share,
                shift=errors * shifted.mean() - shifted,
            )
        )

    def maximised(self) -> tuple[float, Basin]:
        """By Levenberg and Marquardt's method; SciPy's cannot profile out the noise."""
        n, prior = len(self.points), np.repeat(_PRIOR_WEIGHTS, _sizes(len(self.centre))) ** 2

        def cost(vector: Floats) -> float:
            errors, factor = self._errors(vector)
            return float(n * np.log((errors @ errors + 1e-28) * factor**2) + prior @ vector**2)

        vector, damping = np.zeros(len(prior)), 0.01
        least, gain, steps = cost(vector), np.inf, 0
        while gain > _LEAST_GAIN and steps < _MOST_STEPS:
            errors = self._errors(vector)[0]
            slopes, weight = self._slopes(vector, errors), n / (errors @ errors + 1e-28)
            curvature = weight * slopes.T @ slopes + np.diag(prior)
            gradient, gain, steps = weight * errors @ slopes + prior * vector, 0.0, steps + 1
            while not gain and damping < _MOST_DAMPING:
                damped = curvature + damping * np.diag(curvature.diagonal())
                tried = vector - np.linalg.solve(damped, gradient).clip(
                    -_LONGEST_STEP, _LONGEST_STEP
                )
                if (found := cost(tried)) < least:
                    vector, gain, least, damping = (
                        tried,
                        least - found,
                        found,
                        max(damping / 5, 1e-12),
                    )
                else:
                    damping *= 4
        return least, self._basin(vector)[0]
