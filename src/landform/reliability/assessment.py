"""What the first so many runs say. It follows from those runs and a seed alone."""

from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from landform.arrays import Flags, Floats
from landform.reliability.crashes import Crashes, study_crashes
from landform.reliability.integration import Estimate, Integral, chances_of, integrate
from landform.reliability.margins import Model, fit_margin
from landform.reliability.normal_space import NormalSpace
from landform.reliability.search import unsearched
from landform.runs.limits import Limits
from landform.runs.records import Runs
from landform.surrogate.regression import exact_margins

_ALWAYS_AFRESH = 40  # Tuned. With more runs, a fit goes on from that of a few runs earlier.
_GROWTH = 1.12  # Tuned. Of the runs, between two fits from the prior.
_LEAST = 1e-12  # Distributions end where this much lies beyond.
_FAR = (1.3, 1.5)  # Tuned. A factor on the radius of the nearest failure, and a further distance.


class Observations(NamedTuple):
    """Runs that have ended. `margins` has a column for each one-sided limit, or NaN for a crash."""

    codes: Floats
    u: Floats
    views: Floats
    margins: Floats
    uniform: Flags  # Which were drawn from the distributions.
    limits: Limits

    @staticmethod
    def of(runs: Runs, uniform: Flags, limits: Limits, normal: NormalSpace) -> "Observations":
        codes, limits = runs.codes, limits.named(runs)
        margins = limits.margins(limits.answers(runs))
        u, views = normal.from_codes(codes), normal.views_of(codes)
        return Observations(codes, u, views, margins, uniform, limits)

    def rows(self, rows: list[int] | slice) -> "Observations":
        codes, u, views, margins, uniform, limits = self
        return Observations(
            codes[rows], u[rows], views[:, rows], margins[rows], uniform[rows], limits
        )

    def first(self, count: int) -> "Observations":
        return self.rows(slice(count))

    @property
    def fails(self) -> Flags:
        return np.asarray((self.margins <= 0).any(axis=1))

    @property
    def crashed(self) -> Flags:
        return np.asarray(np.isnan(self.margins).any(axis=1))


class Assessment(NamedTuple):
    seen: Observations
    estimate: Estimate
    models: tuple[Model, ...]  # One for each one-sided limit.
    crashes: Crashes
    failure: Integral | None  # None while there is no model.
    either: Integral | None  # Of failing or crashing, if there is a zone of crashes.


class Assessor:
    """It keeps fits and estimates to save time, so the runs that it is given may only grow."""

    def __init__(self, normal: NormalSpace, tolerance: float, seed: int) -> None:
        self.normal, self.tolerance, self.seed = normal, tolerance, seed
        self._anchors: dict[int, tuple[Model, ...]] = {}
        self._last: Assessment | None = None
        self.estimates: dict[int, Estimate] = {}  # By the number of runs.

    def estimate(self, seen: Observations) -> Estimate:
        if len(seen.u) not in self.estimates:
            self._assess(seen)
        return self.estimates[len(seen.u)]

    def assess(self, seen: Observations) -> Assessment:
        if not self._last or len(self._last.seen.u) != len(seen.u):
            self._last = self._assess(seen)
        return self._last

    def integral(self, models: tuple[Model, ...], runs: int) -> Integral | None:
        if not any(models):
            return None
        generator = np.random.default_rng([self.seed, runs])
        return integrate(models, self.normal, self.tolerance, generator)

    def _assess(self, seen: Observations) -> Assessment:
        count = len(seen.u)
        models, crashes = self._models(seen), study_crashes(seen.u, seen.views, seen.crashed)
        # A limit that every run breaks alike has no model, and the others would hide that.
        is_blind = any((y <= 0).any() for y, m in zip(seen.margins.T, models, strict=True) if not m)
        failure = None if is_blind else self.integral(models, count)
        either = self.integral((*models, crashes.zone), count) if crashes.zone else None
        self.estimates[count] = self._reported(seen, failure)
        return Assessment(seen, self.estimates[count], models, crashes, failure, either)

    def _reported(self, seen: Observations, failure: Integral | None) -> Estimate:
        """The model's estimate, made wider where the runs are too few to bear it out."""
        if not failure:
            return _counted(seen.fails[seen.uniform & ~seen.crashed])
        value, low, high = failure.estimate
        if not seen.fails.any():
            low, high = 0.0, max(high, unsearched(self.normal, seen.codes[~seen.crashed]))
        if (~seen.crashed).sum() < self.normal.d + 2 and self.normal.continuous.any():
            low, high = 0.0, 1.0
        return Estimate(max(value, _LEAST), low, max(high, _LEAST))

    def _models(self, seen: Observations) -> tuple[Model, ...]:
        count = anchor = len(seen.u)
        if count > _ALWAYS_AFRESH:
            steps = np.floor(np.log(count / _ALWAYS_AFRESH) / np.log(_GROWTH))
            anchor = int(_ALWAYS_AFRESH * _GROWTH**steps)
        if anchor not in self._anchors:
            self._anchors = {anchor: self._fit(seen.first(anchor), None)}
        return self._anchors[anchor] if anchor == count else self._fit(seen, self._anchors[anchor])

    def _fit(self, seen: Observations, last: tuple[Model, ...] | None) -> tuple[Model, ...]:
        radii = np.linalg.norm(seen.u, axis=1)
        nearest = max(radii[seen.fails].min(initial=np.inf), 2.5, np.sqrt(self.normal.d))
        far = radii > _FAR[0] * nearest + _FAR[1]
        models = []
        for at, (side, y) in enumerate(zip(seen.limits.sides, seen.margins.T, strict=True)):
            start = last[at] if last else ()
            if side.verdicts:
                models.append(fit_margin(seen.views, y, np.zeros(len(y), bool), 0.0, start))
                continue
            zero = float(side.margins(np.zeros(1))[0])
            exact = exact_margins(y, self.normal.d + 2)
            if not self.normal.continuous.any():
                exact = ~np.isnan(y) if len(np.unique(y[~np.isnan(y)])) > 2 else exact
                y = y - (y == 0).any() * y[y > 0].min(initial=np.abs(y[exact]).max(initial=0)) / 2
            # The far runs of the search would only spoil the fit, unless they are a surprise.
            kept = ~far
            while True:
                model = fit_margin(seen.views, np.where(kept, y, np.nan), exact & kept, zero, start)
                surprising = ~kept & (y <= 0) & (chances_of([model], seen.views)[0] < 0.5)
                if not surprising.any():
                    break
                kept = kept | surprising
            models.append(model)
        return tuple(models)


def _counted(fails: Flags) -> Estimate:
    """Laplace's rule of succession, with Clopper and Pearson's interval."""
    ends = binomtest(int(fails.sum()), len(fails)).proportion_ci() if len(fails) else (0.0, 1.0)
    return Estimate(float(fails.sum() + 1) / (len(fails) + 2), *map(float, ends))
