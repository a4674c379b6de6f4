"""The models that a search keeps from one batch to the next."""

import numpy as np

from landform.optimization.acquisition import CrashRisk
from landform.optimization.domain import Domain
from landform.optimization.global_models import GlobalModels, checkpoint
from landform.optimization.local_models import Neighbourhood, fit_neighbourhood
from landform.optimization.observations import Observations
from landform.surrogate.crashes import CrashModel, fit_crashes

_FIRST_PASSES = 5  # Tuned. Of the local fit, when it starts from other jobs' runs.
_MIXED_STRIDE = 2  # Tuned.
_FALSE_ZONES = 0.2  # Tuned. A false zone costs little, and runs along an edge hide a true one.


class Learner:
    """The local metrics and the crash zone are learned run by run from the `inherited`th on, so
    they follow from the runs in their order. To catch up, it goes over at most `replayed` runs."""

    def __init__(self, domain: Domain, inherited: int, replayed: int) -> None:
        self.domain, self._inherited, self._replayed = domain, inherited, replayed
        self.wide = GlobalModels(domain.ratios)
        self._learned, self._zone = 0, CrashModel()
        self._near: tuple[int, Neighbourhood | None] = 0, None  # With its count of runs.

    @property
    def fewest(self) -> int:
        """The answers that a model needs."""
        return self.domain.cube.d + 2

    def can_model(self, runs: Observations) -> bool:
        y = runs.y[runs.answered]
        return len(y) >= self.fewest and bool((y != y[0]).any())

    def stride(self, runs: Observations) -> int:
        """One in so many steps is local. With limits or levels, the global models do more."""
        is_plain = not np.isfinite(runs.ranges).any() and not self.domain.has_levels
        return 1 if is_plain else _MIXED_STRIDE

    def learn(self, runs: Observations) -> CrashRisk:
        first = max(self._learned + 1, self._inherited, len(runs) - self._replayed)
        for count in range(first, len(runs) + 1):
            so_far = runs.first(count)
            if not self.can_model(so_far):
                continue
            is_cold = count == first > max(self._learned + 1, self.fewest)
            if not self.domain.is_listed and (is_cold or count % self.stride(runs) == 0):
                for _ in range(_FIRST_PASSES if is_cold else 1):
                    self._near = count, fit_neighbourhood(so_far, self._near[1])
            answered = so_far.answered
            if is_cold or not answered[-1] or checkpoint(count) == count:
                self._zone = fit_crashes(
                    so_far.x, ~answered, answered, self._zone, false_alarms=_FALSE_ZONES
                )
        self._learned = len(runs)
        return CrashRisk.of(runs, self._zone)

    def near(self, runs: Observations) -> Neighbourhood | None:
        """For the runs that it has learned from."""
        count, near = self._near
        if count == len(runs) or self.domain.is_listed:
            return near
        return fit_neighbourhood(runs, near)
