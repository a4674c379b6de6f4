"""What a run at a point is worth: its expected improvement, times its chance to pass."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import erfcx, log_ndtr, ndtr

from landform.arrays import Flags, Floats
from landform.optimization.observations import Observations
from landform.optimization.output_model import OutputModel
from landform.surrogate.crashes import CrashModel

_CAUTION = 2.0  # Tuned. The power of the chance to pass, which keeps runs on the passing side.
_CRASH_CAUTION = 3.0  # Tuned. That of the chance of an answer.
_CRASH_NEIGHBOURS = 200  # Tuned.
_MOST_RISK = 0.15  # Tuned. Of lying in the zone.
_IN_ZONE = -1e200  # Below any logarithm of a gain, so that none makes up for a greater risk.


def log_expected_improvement(means: Floats, spreads: Floats, best: float) -> Floats:
    """log E[max(best − y, 0)] = log σ + log(z Φ(z) + φ(z)), with z = (best − μ) / σ.

    It stays finite far into the tail (Ament et al. 2023).

    >>> np.exp(log_expected_improvement(np.zeros(1), np.ones(1), 0.0)).round(4)
    array([0.3989])
    """
    z = (best - means) / spreads
    high, low = np.maximum(z, -1), np.minimum(z, -1)
    plain = np.log(high * ndtr(high) + np.exp(-(high**2) / 2) / np.sqrt(2 * np.pi))
    rest = np.where(low > -1e3, 1 + low * np.sqrt(np.pi / 2) * erfcx(-low / np.sqrt(2)), low**-2)
    tail = np.log(rest) - low**2 / 2 - np.log(2 * np.pi) / 2
    return np.asarray(np.log(spreads) + np.where(z > -1, plain, tail))


def log_chance_between(means: Floats, spreads: Floats, ends: Floats) -> Floats:
    """Of a normal variable. At least one end is finite."""
    low, high = (ends[:, None] - means) / spreads
    # The difference is taken in the lower tail, where it does not cancel.
    low, high = np.where(low + high > 0, [-high, -low], [low, high])
    upper = log_ndtr(high)
    return np.asarray(upper + np.log(np.maximum(-np.expm1(log_ndtr(low) - upper), 1e-300)))


class CrashRisk(NamedTuple):
    """A zone needs several crashes before it shows, and blurs its edge. So it also counts whether
    a point is nearer to a crash than to an answer."""

    zone: CrashModel
    crashed: Floats
    answered: Floats

    @staticmethod
    def of(runs: Observations, zone: CrashModel) -> "CrashRisk":
        answered = np.union1d(
            runs.order[:_CRASH_NEIGHBOURS], np.sort(runs.order)[-_CRASH_NEIGHBOURS:]
        )
        return CrashRisk(zone, runs.x[~runs.answered][-_CRASH_NEIGHBOURS:], runs.x[answered])

    def log_chance_of_answer(self, x: Floats) -> Floats:
        if not len(self.crashed):
            return np.zeros(len(x))
        crash, answer = (
            cdist(x, others, "sqeuclidean").min(axis=1) ** 2 + 1e-100
            for others in (self.crashed, self.answered)
        )
        chance = self.zone.chance(x)
        total = np.log(crash / (crash + answer)) + np.log1p(-chance.clip(max=1 - 1e-9))
        return np.where(chance > _MOST_RISK, _IN_ZONE * chance, total)


class Acquisition(NamedTuple):
    """Gardner et al. (2014), in logarithms. Until a run has passed, only the chance counts."""

    models: list[OutputModel]
    ranges: Floats  # For each output the ends between which it passes, on its model's scale.
    noisy: Flags
    risk: CrashRisk
    best: float | None = None  # The cost to beat, on its model's scale.

    @staticmethod
    def of(models: list[OutputModel], runs: Observations, risk: CrashRisk) -> "Acquisition":
        ranges = [model.scale(ends) for model, ends in zip(models, runs.ranges, strict=True)]
        return Acquisition(models, np.array(ranges), runs.noisy, risk)

    @property
    def limited(self) -> list[int]:
        return [int(k) for k in np.flatnonzero(np.isfinite(self.ranges).any(axis=1))]

    def __call__(self, x: Floats) -> Floats:
        total = _CAUTION * self.log_chance_to_pass(x)
        total += _CRASH_CAUTION * self.risk.log_chance_of_answer(x)
        if self.best is not None:
            return total + log_expected_improvement(*self.models[0].at(x), self.best)
        return total

    def spreads(self, column: int, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of a further run's output."""
        model = self.models[column]
        means, spreads = model.at(x)
        return means, np.sqrt(spreads**2 + self.noisy[column] * model.kernel.noise)

    def log_chance_to_pass(self, x: Floats) -> Floats:
        total = np.zeros(len(x))
        for column in self.limited:
            total += log_chance_between(*self.spreads(column, x), self.ranges[column])
        return total

    def expecting(self, x: Floats) -> "Acquisition":
        """With runs at x still to come, so that a batch spreads out."""
        if not len(x):
            return self
        is_likely = self.log_chance_to_pass(x) > np.log(0.5)
        costs = [*self.models[0].posterior.mean(x[is_likely]).tolist(), self.best]
        best = min((cost for cost in costs if cost is not None), default=None)
        return self._replace(models=[model.expecting(x) for model in self.models], best=best)
