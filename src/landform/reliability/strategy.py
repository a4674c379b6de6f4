"""Which runs to make for a probability of failure, and when to stop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from landform.arrays import Flags, Floats
from landform.blackbox.adaptive import Adaptive
from landform.blackbox.strategy import Proposal
from landform.errors import InputError, check_number
from landform.reliability.acquisition import most_informative
from landform.reliability.assessment import Assessment, Assessor, Observations
from landform.reliability.crashes import NUDGE, beside
from landform.reliability.integration import Integral, chances_of
from landform.reliability.normal_space import NormalSpace
from landform.reliability.search import LEAST_GAIN, Search, first_design
from landform.runs.limits import Limits
from landform.runs.records import Output
from landform.space import Seed, Space, unit_design

MAX_RUNS = 5_000  # A limit, set above real use.
_ROUGH_WIDTH = 0.4  # Tuned. With an interval this narrow, the search for other failures begins.
_MATTERS = 0.1  # Tuned. The share of the probability from which another way to fail matters.
_SEARCH_EVERY = 5  # Tuned.
_CRASH_WIDTH = 1.0  # Tuned. The width of the interval that is enough where crashes count.
_NEGLIGIBLE = 1e-10  # Tuned.
_AGREEING = 1


class ReliabilitySearch(Adaptive[Any]):
    purpose = "reliability"

    def __init__(
        self,
        space: Space,
        outputs: Sequence[Output],
        budget: int,
        *,
        threshold: Any = None,
        above: bool = False,
        limits: Any = None,
        objective: str | int | None = None,
        tolerance: float = 0.1,
        batch: int | None = None,
        rng: Seed = 0,
    ) -> None:
        super().__init__(space, budget, batch, rng)
        if budget > MAX_RUNS:
            raise InputError(f"budget is past the limit of {MAX_RUNS:,}: got {budget:,}")
        check_number("tolerance", tolerance, "from 0 to below 1, as 0.1", lambda t: 0 <= t < 1)
        self._limits = Limits.of(outputs, limits, threshold, above, objective)
        self.needs, self.settings = self._limits.needs, f"{self._limits}, seed {self.seed}"
        self._normal, self._tolerance = NormalSpace(space), float(tolerance)
        self._assessor = Assessor(self._normal, self._tolerance, self.seed)

    def choose(self, count: int, generator: np.random.Generator) -> Proposal | None:
        seen = self._observations()
        first = self._first_runs(seen)
        if len(first):
            return self._filled(first[:count], count, generator)
        found = self._assessor.assess(seen)
        if self._is_done(found):
            return None
        points = self._repeats(found, generator)[:count]
        for step in (self._probes, self._refinements):
            if len(points) < count:
                points = np.r_[points, step(found, points, count - len(points))]
        return self._filled(points, count, generator)

    def result(self) -> Any:
        found = self._assessor.assess(self._observations())
        return found, self._is_converged(found), self._assessor.estimates

    def _observations(self, *, final: bool = False) -> Observations:
        """In an order that neither parallel runs nor resuming change."""
        runs = self.runs.runs
        ended = [row for row, run in enumerate(runs) if run.state != "pending"]
        ended.sort(key=lambda row: runs[row].place if runs[row].job == self._job else -1)
        limits = self._limits.named(self.runs)
        limits.check_meaning(limits.answers(self.runs), final=final)
        return Observations.of(self.runs, limits, self._normal).rows(ended)

    def _pending(self, chosen: Floats) -> Floats:
        waiting = np.array([run.state == "pending" for run in self.runs.runs], bool)
        return np.concatenate([self.runs.codes[waiting], chosen])

    def _first_runs(self, seen: Observations) -> Floats:
        design = self._normal.to_codes(first_design(self._normal.d, self.seed))
        return design[self.space.allows(design)][len(self.runs) :]

    def _filled(self, points: Floats, count: int, generator: np.random.Generator) -> Proposal:
        """With points from anywhere: in turn as the inputs fall, and from far wider."""
        missing, normal = count - len(points), self._normal
        if not missing:
            return Proposal(points)
        unit = unit_design(self.space, missing, "random", generator)
        plain = self.space.from_unit(unit)
        spreads = generator.uniform(1.5, 3.5, (missing, 1))
        wide = normal.to_codes(normal.from_codes(plain) * spreads)
        is_plain = ((len(self.runs) + len(points) + np.arange(missing)) % 2 == 0)
        is_plain |= ~self.space.allows(wide)
        added = np.where(is_plain[:, None], plain, wide)
        return Proposal(np.r_[points, added], np.r_[np.zeros(len(points), bool), is_plain])

    def _repeats(self, found: Assessment, generator: np.random.Generator) -> Floats:
        normal, rows = self._normal, found.crashes.unsettled
        pending = normal.from_codes(self._pending(found.seen.codes[:0]))
        rows = rows[~beside(found.seen.u[rows], pending).any(axis=1)]
        u = found.seen.u[rows]
        nudged = normal.to_codes(u + NUDGE * generator.uniform(-1, 1, u.shape))
        return np.where(self.space.allows(nudged)[:, None], nudged, found.seen.codes[rows])

    def _search(self, found: Assessment) -> Search:
        models, normal = (*found.models, found.crashes.zone), self._normal

        def passes(u: Floats) -> Flags:
            return np.asarray(chances_of(models, normal.views(u)).max(axis=0) < 0.5)

        value = found.failure.estimate.value if found.failure else 0.0
        harmful = np.zeros(normal.d)
        if found.failure and value:
            harmful = found.failure.sample.failing @ found.failure.sample.u / value
        search = Search(normal, -ndtri(_MATTERS * value), harmful, passes, self.seed)
        search.rule_out(found.seen.codes)
        return search

    def _probes(self, found: Assessment, chosen: Floats, count: int) -> Floats:
        is_due = len(self.runs) % _SEARCH_EVERY < count and len(self.runs) > 10 + 3 * self._normal.d
        is_rough = found.failure and found.failure.estimate.width > _ROUGH_WIDTH
        if is_rough and not is_due:
            return chosen[:0]
        search = self._search(found)
        search.rule_out(self._pending(chosen))
        return search.probes(-(-count // _SEARCH_EVERY) if is_rough else count, LEAST_GAIN)

    def _refinements(self, found: Assessment, chosen: Floats, count: int) -> Floats:
        normal, models, integral = self._normal, found.models, found.failure
        if found.either and (not integral or self._is_narrow(found)):
            models, integral = (*models, found.crashes.zone), found.either
        if not integral:
            return chosen[:0]
        if not found.seen.fails.any() and integral.estimate.width <= _ROUGH_WIDTH:
            return self._likeliest_failure(integral)
        doubtful = integral.doubtful
        if not len(doubtful.u):
            return chosen[:0]
        views = normal.views(doubtful.u)
        appeal = np.ones(len(doubtful.u))
        if integral is found.failure:
            appeal = np.square(1 - chances_of([found.crashes.zone], views)[0])
        views = np.concatenate([views, normal.views_of(self._pending(chosen))], axis=1)
        codes = normal.to_codes(doubtful.u[most_informative(models, doubtful, views, appeal, count)])
        return codes[self.space.allows(codes)]

    def _likeliest_failure(self, integral: Integral) -> Floats:
        sample = integral.sample
        u = sample.u[(sample.chance > 0.9) & (sample.weights > 0)]
        codes = self._normal.to_codes(u[np.linalg.norm(u, axis=1).argsort()[:1]])
        return codes[self.space.allows(codes)]

    def _is_narrow(self, found: Assessment) -> bool:
        return bool(found.failure and found.failure.estimate.width <= self._tolerance)

    def _is_converged(self, found: Assessment) -> bool:
        seen = found.seen
        if not found.failure or not self._is_narrow(found) or not seen.fails.any():
            return False
        for back in range(1, _AGREEING + 1):
            earlier = self._assessor.estimate(seen.first(len(seen.u) - back))
            if not earlier or abs(earlier.value / found.failure.estimate.value - 1) > max(self._tolerance, .03):
                return False
        return not len(self._search(found).probes(1, LEAST_GAIN))

    def _is_done(self, found: Assessment) -> bool:
        if len(found.crashes.unsettled):
            return False
        if found.either and found.either.estimate.width > _CRASH_WIDTH:
            return False
        return self._is_converged(found)
