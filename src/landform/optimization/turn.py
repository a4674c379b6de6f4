"""One batch of local and global steps, and when a run is repeated."""

from functools import cached_property

import numpy as np

from landform.arrays import Floats, Indices
from landform.optimization.acquisition import Acquisition
from landform.optimization.learner import Learner
from landform.optimization.local_models import Neighbourhood
from landform.optimization.maximization import Candidates, Region, best_anywhere, best_in_region
from landform.optimization.observations import Observations

_GLOBAL_EVERY = 3  # Tuned.
_BATCH_STEP = 4.0  # Tuned.
_BATCH_WIDENING = 3.0  # Tuned.
_LEAST_GAIN = 5e-4  # Tuned. The share of the objective that a global step aims to gain.
_MOST_DEMANDED = 0.1  # Tuned. On the model's scale, which may end just below the best run.
_LEADERS = 5  # Tuned.
_MOST_EXPECTED = 64  # Tuned. Pending runs that the models allow for.
_UNEXPLAINED = 0.3  # Tuned. A model that misses by this share of the spread suggests noise.
FEWEST_TO_SUSPECT = 16  # Tuned.
_REPEATS = 3  # Tuned.
_LIKELY = 0.9  # Tuned. The chance to pass again that a design needs under noise.
_ABOVE_NOISE = 10.0  # Tuned. Local runs must differ by so many standard deviations of the noise.


class Turn:
    """What one batch is chosen from. Each model is made when it is first needed."""

    def __init__(
        self, learner: Learner, runs: Observations, batch: int = 1, *, refit: bool = False
    ) -> None:
        self._learner, self._domain, self._runs = learner, learner.domain, runs
        self._risk, self._batch, self._refit = learner.learn(runs), batch, refit

    @cached_property
    def near(self) -> Neighbourhood | None:
        return self._learner.near(self._runs)

    @cached_property
    def _unranked(self) -> Acquisition:
        models = self._learner.wide.of(self._runs, refit=self._refit)
        return Acquisition.of(models, self._runs, self._risk)

    @cached_property
    def trusted(self) -> Indices:
        """The passing runs, best first, without those that noise may have let through."""
        runs = self._runs
        rows = runs.order[runs.passes[runs.order]]
        if not len(rows) or not runs.has_noisy_limit:
            return rows
        chances = np.exp(self._unranked.log_chance_to_pass(runs.x[rows]))
        chances[np.isin(runs.designs[rows], runs.designs[runs.answered & ~runs.passes])] = 0
        return rows[chances >= min(_LIKELY, chances.max())]

    @cached_property
    def wide(self) -> Acquisition:
        runs, worth = self._runs, self._unranked
        if not len(self.trusted):
            return worth
        x = runs.x[self.trusted if runs.noisy[0] else self.trusted[:1]]
        return worth._replace(best=float(worth.models[0].posterior.mean(x).min()))

    @cached_property
    def _local(self) -> Acquisition | None:
        """None if every basin is finished, or if noise hides what is left to gain."""
        runs, near = self._runs, self.near
        if not near:
            return None
        for column, each in enumerate(near.models):
            y, noise = runs.y[each.rows, column], 0 if runs.noise is None else runs.noise[column]
            if noise and np.median(y) - y.min() < _ABOVE_NOISE * noise:
                return None
        worth = Acquisition.of([each.model for each in near.models], runs, self._risk)
        if not runs.passes[near.centre]:
            return worth
        return worth._replace(best=float(worth.models[0].posterior.mean(runs.x[[near.centre]])[0]))

    def choose(
        self, pending: Floats, seen: set[bytes], generator: np.random.Generator
    ) -> Floats | None:
        expected = pending[-_MOST_EXPECTED:]
        if self._is_local(len(self._runs) + len(pending)) and self.near and self._local:
            worth = self._ambitious(self._local, self.near, pending)
            region = self._region(self.near, pending)
            found = Candidates(worth.expecting(expected), self._domain, seen, generator, region)
            if (x := best_in_region(found, region.centre)) is not None:
                return x
        return self._anywhere(self._demanding.expecting(expected), seen, generator)

    @cached_property
    def _demanding(self) -> Acquisition:
        """The last digits are left to the local steps, so that the global ones look elsewhere."""
        worth = self.wide
        if worth.best is None:
            return worth
        scale, y = worth.models[0].scale, self._runs.tamed[self._runs.answered, 0] / 2
        cost = scale.inverse(np.array([worth.best])) / 2
        size = min(abs(cost[0]), np.ptp(y[: self._learner.fewest]))
        with np.errstate(over="ignore"):
            step = np.diff(scale(2 * (cost - np.array([_LEAST_GAIN * size, 0]))))[0]
        return worth._replace(best=worth.best - min(step, _MOST_DEMANDED))

    def _ambitious(self, worth: Acquisition, near: Neighbourhood, pending: Floats) -> Acquisition:
        """Asking for as much again as the last runs gained keeps the steps long in a valley. A
        batch leaves that to all but its first run."""
        runs, own = self._runs, near.models[0]
        is_earlier = own.rows < len(runs) - self._domain.d - 1
        earlier = own.model.values[runs.passes[own.rows] & is_earlier]
        if worth.best is None or not len(earlier) or (self._batch > 1 and not len(pending)):
            return worth
        return worth._replace(best=worth.best - max(earlier.min() - own.model.values[0], 0))

    def _region(self, near: Neighbourhood, pending: Floats) -> Region:
        """A batch cannot lengthen its steps one by one, so it reaches past the last batch's step,
        and ever further from run to run."""
        runs, centre, metric = self._runs, self._runs.x[near.centre], near.metric
        rows = runs.order[np.isin(runs.order, near.models[0].rows)]
        earlier = rows[rows < len(runs) - self._batch]
        if self._batch > 1 and len(earlier):
            step = np.linalg.norm((centre - runs.x[earlier[0]]) @ metric)
            widening = _BATCH_WIDENING ** (len(pending) / self._batch)
            metric = metric / max(1, _BATCH_STEP * step) / widening
        return Region(centre, metric, pending[-_MOST_EXPECTED:])

    def _anywhere(
        self, worth: Acquisition, seen: set[bytes], generator: np.random.Generator
    ) -> Floats | None:
        leaders = self._domain.snap(self._runs.x[self._runs.order[:_LEADERS]])
        found = Candidates(worth, self._domain, seen, generator)
        return best_anywhere(found, self._domain, leaders, generator)

    def expected_gain(self, seen: set[bytes]) -> float:
        """Of the best further run, in the objective's units."""
        worth = self.wide
        x = self._anywhere(worth, seen, np.random.default_rng(0))
        if x is None or worth.best is None:
            return 0.0
        # What the model would expect of the design itself is only its own blur.
        blur = worth.models[0].at(self._runs.x[self.trusted[:1]])[1][0]
        gain = max(np.exp(worth(x[None])[0]) - blur, 0)
        before, after = worth.models[0].scale.inverse(worth.best - np.array([0, gain]))
        return float(before) - float(after)

    def _is_local(self, place: int) -> bool:
        runs, domain = self._runs, self._domain
        if (stride := self._learner.stride(runs)) > 1:
            return place % stride == 0
        return place % _GLOBAL_EVERY > 0 or runs.stall < domain.d + 1 + self._batch

    def repeat(self, pending: Floats) -> int | None:
        """The best run, if the search has stalled and noise may be the cause. Once a repeat has
        agreed there are no more, and otherwise a few measure the noise."""
        runs, best = self._runs, int(self._runs.order[0])
        if len(runs) < FEWEST_TO_SUSPECT or not runs.eligible[best]:
            return None
        if (pending == runs.x[best]).all(axis=1).any() or runs.repeats >= _REPEATS:
            return None
        if runs.noise is not None:
            return best if runs.noisy.any() else None
        if runs.stall < self._domain.d + 2:
            return None
        if self.near and self._domain.real.any():
            models = [each.model for each in self.near.models]
        else:
            models = self.wide.models
        return best if any(model.unexplained > _UNEXPLAINED for model in models) else None
