"""Which runs to make for a probability of failure, and when to stop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from landform.arrays import Flags, Floats
from landform.blackbox.adaptive import Adaptive
from landform.blackbox.strategy import Proposal
from landform.errors import InputError, check_number
from landform.reliability.acquisition import most_informative
from landform.reliability.assessment import Assessment, Assessor
from landform.reliability.conclusion import conclude
from landform.reliability.crashes import NUDGE, beside
from landform.reliability.importance_sampling import resample
from landform.reliability.integration import Integral, chances_of
from landform.reliability.normal_space import NormalSpace
from landform.reliability.observations import Observations
from landform.reliability.result import Reliability
from landform.reliability.search import Search, first_design, first_size, unvisited
from landform.runs.limits import Limits, limit_of
from landform.runs.records import Output
from landform.space import Seed, Space, unit_design

MAX_BUDGET = 1_000_000  # A limit, set above real use.
_ROUGH_WIDTH = 0.5  # Tuned. With an interval this narrow, the search for other failures begins.
_MATTERS = (0.01, 0.07)  # Tuned. The share of the probability that the search should not miss.
_SEARCH_EVERY = 5  # Tuned. While the interval stays wide, as it does if nothing fails.
_BLIND_DISTANCES = (4.0, np.inf)  # Tuned. Where to search while there is no model.
_SPREADS = (1.5, 3.5)  # Tuned. Of runs from anywhere, in standard deviations.
_CRASH_WIDTH = 0.5  # Tuned. The width of the interval that is enough where crashes count.
_KNOWN_WIDTH = 0.1  # Tuned. From this width on, the crashes get their turn.
_BLOCKED = 0.6  # Tuned. With this share of the uncertainty where runs crash, more runs cannot help.
_NEGLIGIBLE = 1e-9  # Tuned. With no failure and a bound below this, it stops.
_COMMON = 0.15  # Tuned.
_PLAIN_RUNS = 10  # Tuned.
_SURELY = 0.9  # Tuned.
_KNOWN_FAILURES = 100  # Tuned. Points that stand for all failures.


class ReliabilitySearch(Adaptive[Reliability]):
    """The arguments are those of `failure_probability`."""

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
        if budget > MAX_BUDGET:
            raise InputError(f"budget is past the limit of {MAX_BUDGET:,}: got {budget:,}")
        check_number("tolerance", tolerance, "from 0 to below 1, as 0.1", lambda t: 0 <= t < 1)
        self._limits = Limits.of(outputs, limits, threshold, above, objective)
        if limits is None and threshold is None and not above and objective is None:
            limit_of(outputs, None, None, None)  # It refuses several outputs without a limit.
        self.needs, self.settings = self._limits.needs, f"{self._limits}, seed {self.seed}"
        self._normal, self._tolerance = NormalSpace(space), float(tolerance)
        self._assessor = Assessor(self._normal, self._tolerance, self.seed)
        design = self._normal.to_codes(first_design(self._normal.d, self.seed))
        self._design = design[space.allows(design)]

    def choose(self, count: int, generator: np.random.Generator) -> Proposal | None:
        seen = self._observations()
        if len(self.runs) < first_size(self._normal.d):
            return self._filled(self._design[len(self.runs) :][:count], count, generator)
        found = self._assessor.assess(seen)
        is_near = found.failure and found.failure.model_width < self._tolerance
        if (is_near and self._is_searched(found)) or self._is_done(found):
            found = self._assessor.assess(seen, precise=True)
            if self._is_done(found):
                return None
        if self._is_narrow(found) and self._lacks_plain_runs(found):
            plain = unit_design(self.space, count, "random", generator)
            return Proposal(self.space.from_unit(plain), uniform=True)
        points = self._repeats(found, generator)[:count]
        for step in (self._probes, self._refinements):
            if len(points) < count:
                points = np.r_[points, step(found, points, count - len(points))]
        return self._filled(points, count, generator)

    def result(self) -> Reliability:
        seen = self._observations(final=True)
        if seen.crashed.all():
            raise InputError("no run has an answer yet, so there is no probability to give")
        found = self._assessor.assess(seen, precise=True)
        shortfall, is_done = self._shortfall(found), self._is_done(found)
        result = conclude(
            self._assessor,
            found,
            self.runs,
            self.evaluations,
            shortfall=shortfall,
            is_stopped=is_done,
        )
        return replace(result, notes=(*self._limits.unused(self.runs.outputs), *result.notes))

    def _observations(self, *, final: bool = False) -> Observations:
        """In an order that neither parallel runs nor resuming change."""
        runs, limits = self.runs.runs, self._limits.named(self.runs)
        limits.check_meaning(limits.answers(self.runs), final=final)
        ended = [row for row, run in enumerate(runs) if run.state != "pending"]
        ended.sort(key=lambda row: runs[row].place if runs[row].job == self._job else -1)
        uniform = self._history.is_uniform(runs)
        return Observations.of(self.runs, uniform, limits, self._normal).rows(ended)

    def _pending(self, chosen: Floats) -> Floats:
        waiting = np.array([run.state == "pending" for run in self.runs.runs], bool)
        return np.concatenate([self.runs.codes[waiting], chosen])

    def _filled(self, points: Floats, count: int, generator: np.random.Generator) -> Proposal:
        """With points from anywhere: in turn as the inputs fall, and from far wider."""
        missing, normal = count - len(points), self._normal
        if not missing:
            return Proposal(points)
        plain = self.space.from_unit(unit_design(self.space, missing, "random", generator))
        spreads = generator.uniform(*_SPREADS, (missing, 1))
        wide = normal.to_codes(spreads * generator.normal(size=(missing, normal.d)))
        is_plain = (len(self.runs) + len(points) + np.arange(missing)) % 2 == 0
        is_plain |= ~self.space.allows(wide)
        added = np.where(is_plain[:, None], plain, wide)
        return Proposal(np.r_[points, added], np.r_[np.zeros(len(points), bool), is_plain])

    def _repeats(self, found: Assessment, generator: np.random.Generator) -> Floats:
        normal, rows = self._normal, found.crashes.unsettled
        pending = normal.views_of(self._pending(found.seen.codes[:0]))[0]
        rows = rows[~beside(found.seen.views[0, rows], pending)]
        u = found.seen.u[rows]
        nudged = normal.to_codes(u + NUDGE * generator.uniform(-1, 1, u.shape))
        return np.where(self.space.allows(nudged)[:, None], nudged, found.seen.codes[rows])

    def _searched(self, found: Assessment, pending: Floats, count: int) -> Floats:
        """Runs that look for another way to fail; none once the search is complete."""
        models, normal = (*found.models, found.crashes.zone), self._normal

        def passes(u: Floats) -> Flags:
            return np.asarray(chances_of(models, normal.views(u)).max(axis=0) < 0.5)

        known, distances = found.seen.u[:0], list(_BLIND_DISTANCES)
        if integral := found.either or found.failure:
            sample, generator = integral.sample, np.random.default_rng(0)
            known = sample.u[resample(sample.failing, _KNOWN_FAILURES, generator)]
            share = np.clip(self._tolerance or 1, *_MATTERS)
            distances = [-ndtri(share * (found.failure or integral).estimate.value)]
        made = np.r_[found.seen.codes, pending]
        if found.seen.fails.any() and len(known) and len(far := unvisited(normal, known, made)):
            return far
        for distance in distances:
            search = Search(normal, distance, known, passes, self.seed)
            search.rule_out(np.r_[np.delete(found.seen.codes, found.surprises, axis=0), pending])
            for row in found.surprises:
                near = np.r_[found.seen.codes[~found.seen.far], pending]
                if len(probes := search.follow_up(found.seen.codes[row], near)):
                    return probes
            search.rule_out(found.seen.codes[found.surprises])
            if len(probes := search.probes(count)):
                break
        return probes

    def _probes(self, found: Assessment, chosen: Floats, count: int) -> Floats:
        if found.failure and found.failure.model_width > _ROUGH_WIDTH:
            turns = len(self.runs) + np.arange(count)
            count = int(((turns % _SEARCH_EVERY == 0) & self._is_long(turns)).sum())
        return self._searched(found, self._pending(chosen), count) if count else chosen[:0]

    def _is_searched(self, found: Assessment) -> bool:
        return not len(self._searched(found, found.seen.codes[:0], 1))

    def _is_long(self, runs: Any) -> Any:
        """Whether a simple function would be known after so many runs."""
        return runs > 10 + 3 * self._normal.d

    def _refinements(self, found: Assessment, chosen: Floats, count: int) -> Floats:
        normal, models, integral = self._normal, found.models, found.failure
        is_known = integral and integral.model_width < max(self._tolerance, _KNOWN_WIDTH)
        if self._is_blocked(found) or (is_known and self._has_open_crashes(found)):
            models, integral = (*models, found.crashes.zone), found.either
        if not integral or integral.estimate.high < _NEGLIGIBLE:
            return chosen[:0]
        pending = self._pending(chosen)
        is_unseen = not found.seen.fails.any() and integral is found.failure
        if is_unseen and integral.model_width <= _ROUGH_WIDTH and not len(pending):
            u = self._likeliest_failure(found, integral)
        elif len(u := integral.uncertain.u):
            views, appeal = normal.views(u), np.ones(len(u))
            if integral is found.failure:
                appeal = np.square(1 - chances_of([found.crashes.zone], views)[0])
            views = np.concatenate([views, normal.views_of(pending)], axis=1)
            u = u[most_informative(models, integral.uncertain, views, appeal, count)]
        codes = normal.to_codes(u)
        return codes[self.space.allows(codes)]

    def _likeliest_failure(self, found: Assessment, integral: Integral) -> Floats:
        """The model is not believed until some run has failed."""
        sample = integral.sample
        u = sample.u[(sample.chance > _SURELY) & (sample.weights > 0)]
        u = u[chances_of([found.crashes.zone], self._normal.views(u))[0] < 0.5]
        return np.asarray(u[np.linalg.norm(u, axis=1).argsort()[:1]])

    def _is_narrow(self, found: Assessment) -> bool:
        return bool(found.failure and found.estimate.width < self._tolerance)

    def _lacks_plain_runs(self, found: Assessment) -> bool:
        """Where failure is common, the search far out says nothing of where most cases lie."""
        is_common = found.estimate.value > _COMMON and self._normal.continuous.any()
        return bool(is_common and found.seen.uniform.sum() < _PLAIN_RUNS)

    def _has_open_crashes(self, found: Assessment) -> bool:
        return bool(found.either and found.either.estimate.width > _CRASH_WIDTH)

    def _is_blocked(self, found: Assessment) -> bool:
        """Whether crashes hide what is left to learn of the failures."""
        if not found.either or not found.failure:
            return False
        sample = found.failure.sample
        masses = sample.uncertainty if found.seen.fails.any() else sample.weights * sample.chance
        u = sample.u[resample(masses, _KNOWN_FAILURES, np.random.default_rng(0))]
        crashing = chances_of([found.crashes.zone], self._normal.views(u))[0]
        return bool(crashing.sum() > _BLOCKED * len(u))

    def _shortfall(self, found: Assessment) -> str | None:
        """Why it has not converged."""
        if not found.seen.fails.any():
            return "no failure was found"
        if not self._is_narrow(found):
            if self._is_blocked(found):
                return "runs crash where the boundary is still uncertain"
            return "the interval is wider than the tolerance"
        if not self._is_searched(found):
            return "the search for other ways to fail is not complete"
        if self._lacks_plain_runs(found):
            return "too few ordinary cases have checked the model"
        return None

    def _is_done(self, found: Assessment) -> bool:
        if len(found.crashes.unsettled) or self._has_open_crashes(found) or not self._tolerance:
            return False
        is_hopeless = found.estimate.high < _NEGLIGIBLE
        if found.either and self._is_blocked(found):
            is_hopeless = found.either.estimate.width <= max(self._tolerance, _ROUGH_WIDTH)
        if is_hopeless and self._is_long(len(found.seen.u)):
            return self._is_searched(found)
        return not self._shortfall(found)
