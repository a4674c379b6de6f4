"""What the first so many runs say. It follows from those runs and a seed alone."""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from landform.arrays import Flags, Indices
from landform.reliability.crashes import Crashes, study_crashes
from landform.reliability.integration import Estimate, Integral, integrate
from landform.reliability.margins import Model
from landform.reliability.normal_space import NormalSpace
from landform.reliability.observations import Fit, Observations, fit_limits
from landform.reliability.search import unsearched

_ALWAYS_AFRESH = 40  # Tuned. With more runs, a fit goes on from that of a few runs earlier.
_GROWTH = 1.12  # Tuned. Of the runs, between two fits from the prior.
_UNFOUND = 0.4  # Tuned. Of the tolerance: ways to fail that are too small for the search.
_LEAST = 1e-12  # Distributions end where this much lies beyond.


class Assessment(NamedTuple):
    seen: Observations
    estimate: Estimate
    models: tuple[Model, ...]  # One for each one-sided limit.
    surprises: Indices  # Far runs that failed where the others gave no sign of it.
    crashes: Crashes
    failure: Integral | None  # None while there is no model.
    either: Integral | None  # Of failing or crashing, if there is a zone of crashes.


class Assessor:
    """It keeps fits and estimates to save time, so the runs that it is given may only grow."""

    def __init__(self, normal: NormalSpace, tolerance: float, seed: int) -> None:
        self.normal, self.tolerance, self.seed = normal, tolerance, seed
        self._anchors: dict[int, tuple[Fit, ...]] = {}
        self._fitted: tuple[int, tuple[Fit, ...], Crashes] = -1, (), Crashes()
        self._recent: dict[tuple[int, bool], Assessment] = {}
        self.estimates: dict[int, Estimate] = {}  # By the number of runs.

    def assess(self, seen: Observations, *, precise: bool = False) -> Assessment:
        """Unless it is `precise`, its integrals are only good enough to choose runs by."""
        key = len(seen.u), precise
        if key not in self._recent:
            self._recent = {old: kept for old, kept in self._recent.items() if old[0] == key[0]}
            self._recent[key] = self._assess(seen, precise)
        return self._recent[key]

    def integral(self, models: tuple[Model, ...], runs: int, precise: bool) -> Integral | None:
        if not any(models):
            return None
        generator = np.random.default_rng([self.seed, runs])
        return integrate(models, self.normal, self.tolerance if precise else None, generator)

    def _assess(self, seen: Observations, precise: bool) -> Assessment:
        count = len(seen.u)
        if count != self._fitted[0]:
            self._fitted = count, self._fits(seen), study_crashes(seen.views, seen.crashed)
        _, fits, crashes = self._fitted
        models = tuple(fit.model for fit in fits)
        surprises = np.unique(np.concatenate([fit.surprises for fit in fits]))
        # A limit that every run breaks alike has no model, and the others would hide that.
        is_blind = any((y <= 0).any() for y, m in zip(seen.margins.T, models, strict=True) if not m)
        failure = None if is_blind else self.integral(models, count, precise)
        either = self.integral((*models, crashes.zone), count, precise) if crashes.zone else None
        self.estimates[count] = self._reported(seen, failure)
        return Assessment(seen, self.estimates[count], models, surprises, crashes, failure, either)

    def _reported(self, seen: Observations, failure: Integral | None) -> Estimate:
        """The model's estimate, made wider where the runs are too few to bear it out."""
        if not failure:
            return _counted(seen.fails[seen.uniform & ~seen.crashed])
        value, low, high = failure.estimate
        high = min(value + math.hypot(high - value, _UNFOUND * self.tolerance * value), 1.0)
        if not seen.fails.any():
            low, high = 0.0, max(high, unsearched(self.normal, seen.codes[~seen.crashed]))
        if (~seen.crashed).sum() < self.normal.d + 2 and self.normal.continuous.any():
            low, high = 0.0, 1.0
        return Estimate(max(value, _LEAST), low, max(high, _LEAST))

    def _fits(self, seen: Observations) -> tuple[Fit, ...]:
        count = anchor = len(seen.u)
        if count > _ALWAYS_AFRESH:
            steps = np.floor(np.log(count / _ALWAYS_AFRESH) / np.log(_GROWTH))
            anchor = int(_ALWAYS_AFRESH * _GROWTH**steps)
        if anchor not in self._anchors:
            self._anchors = {anchor: fit_limits(seen.first(anchor), self.normal, ())}
        fits = self._anchors[anchor]
        return fits if anchor == count else fit_limits(seen, self.normal, fits)


def _counted(fails: Flags) -> Estimate:
    """Laplace's rule of succession, with Clopper and Pearson's interval."""
    ends = binomtest(int(fails.sum()), len(fails)).proportion_ci() if len(fails) else (0.0, 1.0)
    return Estimate(float(fails.sum() + 1) / (len(fails) + 2), *map(float, ends))
