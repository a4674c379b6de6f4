"""Which runs to make next: first a design, then local and global steps in turn."""

from functools import cached_property

import numpy as np

from landform.arrays import Floats, Indices
from landform.optimization.acquisition import Acquisition, CrashRisk
from landform.optimization.domain import Domain
from landform.optimization.global_models import GlobalModels, checkpoint
from landform.optimization.local_models import Neighbourhood, fit_neighbourhood
from landform.optimization.maximization import Candidates, Region, best_anywhere, best_in_region
from landform.optimization.observations import Observations
from landform.surrogate.crashes import CrashModel, fit_crashes

_FIRST_WIDTH = 0.6  # Tuned. The share of each range that the first runs are spread over.
_FIRST_PASSES = 5  # Tuned. Of the local fit, when it starts from other jobs' runs.
_AMBITION = 1.0  # Tuned.
_GLOBAL_EVERY = 3  # Tuned.
_MIXED_STRIDE = 2  # Tuned.
_FALSE_ZONES = 0.2  # Tuned. A false zone costs little, and runs along an edge hide a true one.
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


class Search:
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

    def propose(
        self, runs: Observations, pending: Floats, count: int, generator: np.random.Generator
    ) -> tuple[Floats, int | None]:
        """At most `count` new points of the cube, and any run to repeat in place of one."""
        seen = set(self.domain.keys(np.r_[runs.x[runs.eligible], pending]))
        if not self.can_model(runs):
            return self._design(runs, seen, count, generator), None
        if runs.noisy.any() and not self.domain.real.any():
            seen = set(self.domain.keys(pending))  # Another run of a design then says more of it.
        turn = Turn(self, runs, count + len(pending))
        repeat = turn.repeat(pending)
        chosen = np.empty((0, self.domain.cube.d))
        for _ in range(count - (repeat is not None)):
            x = turn.choose(np.r_[pending, chosen], seen, generator)
            if x is None:
                break
            chosen = np.r_[chosen, x[None]]
            seen.update(self.domain.keys(x[None]))
        return chosen, repeat

    def _design(
        self, runs: Observations, seen: set[bytes], count: int, generator: np.random.Generator
    ) -> Floats:
        """The middle, and Sobol's points around it. After a crash or a plateau they go wider."""
        domain = self.domain
        pool = domain.pool
        if runs.answered.all() and len(runs) < self.fewest and domain.real.any():
            narrow = np.where(domain.real, 0.5 + _FIRST_WIDTH * (pool - 0.5), pool)
            pool = np.r_[
                domain.valid(np.r_[domain.middle[None], narrow[: 2 * self.fewest]]),
                pool[2 * self.fewest :],
            ]
        if len(seen) + count > len(pool) and not domain.is_listed:
            pool = np.r_[pool, domain.valid(generator.random((len(pool) + count, domain.cube.d)))]
        fresh = {key: x for key, x in zip(domain.keys(pool), pool, strict=True) if key not in seen}
        return np.array(list(fresh.values())[:count]).reshape(-1, domain.cube.d)


class Turn:
    """What one batch is chosen from. Each model is made when it is first needed."""

    def __init__(
        self, search: Search, runs: Observations, batch: int = 1, *, refit: bool = False
    ) -> None:
        self._search, self._domain, self._runs, self._refit = search, search.domain, runs, refit
        self._risk, self._batch = search.learn(runs), batch

    @cached_property
    def near(self) -> Neighbourhood | None:
        return self._search.near(self._runs)

    @cached_property
    def _unranked(self) -> Acquisition:
        models = self._search.wide.of(self._runs, refit=self._refit)
        return Acquisition.of(models, self._runs, self._risk)

    @cached_property
    def trusted(self) -> Indices:
        """The passing runs, best first, without those that noise may have let through."""
        runs = self._runs
        rows = runs.order[runs.passes[runs.order]]
        if not len(rows) or not runs.noisy[np.isfinite(runs.ranges).any(axis=1)].any():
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
            worth, region = (
                self._ambitious(self._local, self.near, pending),
                self._region(self.near, pending),
            )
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
        size = min(abs(cost[0]), np.ptp(y[: self._search.fewest]))
        with np.errstate(over="ignore"):
            step = np.diff(scale(2 * (cost - np.array([_LEAST_GAIN * size, 0]))))[0]
        return worth._replace(best=worth.best - min(step, _MOST_DEMANDED))

    def _ambitious(self, worth: Acquisition, near: Neighbourhood, pending: Floats) -> Acquisition:
        """Asking for as much again as the last runs gained keeps the steps long in a valley. A
        batch leaves that to all but its first run."""
        runs, own = self._runs, near.models[0]
        earlier = own.model.values[
            runs.passes[own.rows] & (own.rows < len(runs) - self._domain.d - 1)
        ]
        if worth.best is None or not len(earlier) or (self._batch > 1 and not len(pending)):
            return worth
        return worth._replace(
            best=worth.best - _AMBITION * max(earlier.min() - own.model.values[0], 0)
        )

    def _region(self, near: Neighbourhood, pending: Floats) -> Region:
        """A batch cannot lengthen its steps one by one, so it reaches past the last batch's step,
        and ever further from run to run."""
        runs, centre, metric = self._runs, self._runs.x[near.centre], near.metric
        earlier = runs.order[
            np.isin(runs.order, near.models[0].rows) & (runs.order < len(runs) - self._batch)
        ]
        if self._batch > 1 and len(earlier):
            step = np.linalg.norm((centre - runs.x[earlier[0]]) @ metric)
            metric = (
                metric
                / max(1, _BATCH_STEP * step)
                / _BATCH_WIDENING ** (len(pending) / self._batch)
            )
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
        if (stride := self._search.stride(runs)) > 1:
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
        models = (
            self.wide.models
            if not self.near or not self._domain.real.any()
            else [each.model for each in self.near.models]
        )
        return best if any(model.unexplained > _UNEXPLAINED for model in models) else None
