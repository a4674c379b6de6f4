"""`method="auto"`: runs go where a model of all earlier runs is least certain."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from landform.arrays import Flags, Floats, Indices
from landform.boundary.acquisition import (
    AnyPosterior,
    Candidates,
    bracketing_point,
    candidates,
    into_local_minimum,
    stepwise_uncertainty_reduction,
)
from landform.boundary.corners import Corners, updated
from landform.boundary.field import Field
from landform.boundary.learner import BoundaryModel, caught_up, learn
from landform.boundary.observations import CERTAIN, Observations, repeats_of
from landform.boundary.search import GlobalSearch
from landform.surrogate.crashes import CrashModel, fit_crashes, next_retries

_RUNS_PER_PROPOSAL = 15  # Tuned. A round has one point for so many earlier runs.
_LARGEST_ROUND = 128  # Tuned.
_UNCERTAINTIES = (0.01, 0.05)  # Tuned.
_SEARCH_SHARES = (0.5, 0.1)  # Tuned. The share of a round that searches, at those uncertainties.
_MANY_INPUTS = 10  # Tuned.
_FEW_RUNS_PER_INPUT = 8  # Tuned.
_CHECKING_SHARE = 0.35  # Tuned.
_MOST_UNCERTAINTY = 0.3  # Tuned.
_RESOLUTION = 2e-5  # Tuned.
_BRACKETS_PER_SEARCH = 0.3  # Tuned.
_RECENT = 10  # Tuned.
_SURPRISE = -1.5  # Tuned. In standard deviations.
_MOST_VOTES = 10  # Tuned.
_RUNS_PER_CHECK = 40  # Tuned.
_CONFIRMED = 2  # Tuned.
_SPARE_CRASHES = 0.04  # Tuned. The share of the runs that may crash beyond the zone's own share.
_SAFE = 0.1  # Tuned. The chance of a crash that is still taken after that.
_MOST_SKIPPED = 20  # Tuned.
_WORTH_OF_ZONE = 0.5  # Tuned.
_WORTH_IF_FAILING = 0.15  # Tuned.
_SHARP = 0.01  # Tuned. No corners are looked for at a smaller uncertainty.
_LEAST_OF_CORNERS = 0.1  # Tuned. Their need, over that of the smooth model.
_SMOOTH_SHARE = 0.4  # Tuned.
_IDLE = 0.002  # Tuned. The need of a limit that neither a run nor its model breaks.
_PER_UNSURE = 10  # Tuned.
_DRAWS_PER_KNOWN_POINT = 10  # Then one point that is left is missed with a chance of e^-10.


class _Target(NamedTuple):
    """A boundary to refine: that of one model of a `limit`, or with None that of the crash zone."""

    limit: int | None
    posterior: AnyPosterior
    pool: Candidates
    need: float
    exact: bool  # Whether its runs give numbers.


class ActiveLearner:
    """A round refits the models, then repeats surprising runs, searches on, and refines."""

    def __init__(self, shape: Floats, search: GlobalSearch, generator: np.random.Generator) -> None:
        self._shape, self.search, self._generator = shape, search, generator
        self.learned: dict[int, BoundaryModel] = {}  # By limit.
        self.corners: dict[int, Corners | None] = {}
        self.crashes = CrashModel()
        self.uncertainty = np.inf
        self.guided = 0  # The runs chosen with a model.
        self._owed = np.zeros(2)  # The searching runs and the brackets that are due.
        self._is_sparing = False  # Whether the crash zone has had its share of the runs.

    @property
    def field(self) -> Field:
        return Field.any_of([each.field for each in self.learned.values()], None)

    def propose(self, runs: Observations, count: int) -> list[Floats]:
        """A multiple of `count` points. Rounds grow with the runs, so a run's cost stays level."""
        self._refit(runs, learn)
        cube, is_guided = runs.cube, bool(self.learned) or self.crashes.has_zone
        size = self.guided if is_guided else len(runs) // 4
        count *= max(min(size // _RUNS_PER_PROPOSAL, _LARGEST_ROUND) // count, 1)
        points = list(cube.valid(repeats_of(runs.x[self._suspects(runs)[:count]], self._generator)))
        if cube.continuous.any():
            again = next_retries(runs.x, runs.crashed, runs.answered, self.crashes, self._generator)
            points = [*points, *cube.valid(again)][:count]
        if not len(runs):
            # The nominal case, but not exactly, since boundaries like to run through the middle.
            points += list(cube.valid(self._generator.uniform(0.49, 0.51, (1, cube.d))))
        if is_guided:
            self.guided += count
            points += _unknown(self._refining(runs, count - len(points)), runs)
        draw = self.search.uniform if self.learned else self.search.leaning
        return _filled(points, count, partial(self._outside_zone, draw), runs)

    def resume(self, runs: Observations) -> None:
        """Catch up with runs that it did not choose itself, as if it had."""
        self._refit(runs, caught_up)
        self._owed = self._generator.random(2)

    def _refit(self, runs: Observations, fit: Callable[..., BoundaryModel | None]) -> None:
        fitted = (
            fit(own, self._shape, self.learned.get(at)) for at, own in enumerate(runs.by_limit)
        )
        self.learned = {at: model for at, model in enumerate(fitted) if model}
        self.crashes = fit_crashes(runs.x, runs.crashed, runs.answered, self.crashes)
        share = self.crashes.contains(runs.cube.snap(runs.cube.design(10))).mean()
        allowed = (share + self.crashes.flaky_rate + _SPARE_CRASHES) * len(runs)
        self._is_sparing = bool(runs.crashed.sum() + runs.pending.sum() / 4 > allowed)

    def _is_open(self, x: Floats) -> Flags:
        return self.crashes.chance(x) < (_SAFE if self._is_sparing else 0.5)

    def _outside_zone(self, draw: Callable[[], Floats]) -> Floats:
        for _ in range(_MOST_SKIPPED):
            point = draw()
            if not self._is_sparing or self.crashes.chance(point[None])[0] < 1 - _SAFE:
                break
        return point

    def _targets(self, runs: Observations) -> list[_Target]:
        targets, cube, generator = list[_Target](), runs.cube, self._generator
        for at, learned in self.learned.items():
            own, found = runs.by_limit[at], []
            for index, model in enumerate(learned.models):
                anchors = learned.anchors(own, index)
                pool = candidates(model.posterior, cube, anchors, self._is_open, generator)
                need = np.clip(pool.uncertainty, 1e-9, _MOST_UNCERTAINTY)
                if not own.has_both_sides and not np.isfinite(pool.uncertainty):
                    need = min(need, _IDLE + _PER_UNSURE * pool.unsure)
                found.append(_Target(at, model.posterior, pool, need, learned.of_margins))
            targets += self._with_corners(found, at, own)
        if zone := self.crashes.process:
            is_open = self._is_open if self._is_sparing else lambda x: np.ones(len(x), bool)
            pool = candidates(zone.posterior, cube, runs.x[runs.crashed], is_open, generator)
            need = np.clip(pool.uncertainty, 1e-9, _MOST_UNCERTAINTY) * _WORTH_OF_ZONE
            targets.append(_Target(None, zone.posterior, pool, need, exact=False))
        return targets

    def _with_corners(self, smooth: list[_Target], at: int, runs: Observations) -> list[_Target]:
        """Pieces that lead get most of a limit's runs. The rest may show where they are wrong."""
        need = sum(target.need for target in smooth)
        if not runs.has_both_sides or need < _SHARP:
            return smooth
        self.corners[at] = corners = updated(
            runs, self.learned[at], self._shape, self.corners.get(at)
        )
        if not corners or not corners.leads:
            return smooth
        posterior = corners.fit.posterior
        pool = candidates(posterior, runs.cube, runs.anchors, self._is_open, self._generator)
        need = float(np.clip(pool.uncertainty, _LEAST_OF_CORNERS * need, need))
        rest = _SMOOTH_SHARE * need / len(smooth)
        own = _Target(at, posterior, pool, need, corners.of_margins)
        return [own, *(target._replace(need=rest) for target in smooth)]

    def _refining(self, runs: Observations, count: int) -> list[Floats]:
        """At most `count` points. The sharper the boundary, the more are left to the search."""
        targets, generator = self._targets(runs), self._generator
        needs = np.array([target.need for target in targets])
        self.uncertainty = needs.max() if runs.has_both_sides else _MOST_UNCERTAINTY
        share = np.interp(np.log(self.uncertainty), np.log(_UNCERTAINTIES), _SEARCH_SHARES)
        if runs.cube.d > _MANY_INPUTS and len(runs) < _FEW_RUNS_PER_INPUT * runs.cube.d:
            share = max(share, _CHECKING_SHARE)  # Only such runs show that a model has overfitted.
        self._owed += count * np.array([share, share * _BRACKETS_PER_SEARCH])
        searching = min(int(self._owed[0]), count)
        brackets = min(int(self._owed[1]), count - searching, 1) if runs.has_both_sides else 0
        self._owed = np.minimum(self._owed - [searching, brackets], [np.inf, 1])
        count -= searching

        points = self._special(targets, runs, with_bracket=bool(brackets))
        points = [point for point in points if self._is_open(point[None])[0]][:count]
        shares = generator.multinomial(count - len(points), needs / needs.sum())
        for (limit, posterior, pool, _, exact), own in zip(targets, shares, strict=True):
            if own:
                worth = self._worth(pool.x, limit, runs)
                points += list(
                    stepwise_uncertainty_reduction(posterior, pool.x, worth, runs, own, exact=exact)
                )
        return points

    def _special(
        self, targets: list[_Target], runs: Observations, *, with_bracket: bool
    ) -> list[Floats]:
        """A run just across the boundary from another, and those that may find a new region."""
        points, generator, by_limit = [], self._generator, runs.by_limit
        limits = [(each, by_limit[each.limit]) for each in targets if each.limit is not None]
        broken = [(target, own) for target, own in limits if own.has_both_sides]
        if with_bracket and broken:
            target, own = broken[generator.integers(len(broken))]
            recent = np.flatnonzero(own.answered)[-_RECENT:]
            sides, moved = own.votes.signs.sides[recent], runs.cube.numeric
            points.append(bracketing_point(target.posterior, runs.x[recent], sides, moved))
        for target, own in limits:
            # Only a run can confirm a region that the margins predict.
            if not own.has_both_sides and np.isfinite(target.pool.uncertainty):
                points.append(target.pool.extremes[int((own.y <= 0).any())])
        if numbers := [at for at, learned in self.learned.items() if learned.of_margins]:
            at = numbers[generator.integers(len(numbers))]
            points += list(
                into_local_minimum(self.learned[at].models[0].posterior, by_limit[at], generator)
            )
        return points

    def _worth(self, x: Floats, limit: int | None, runs: Observations) -> Floats:
        """A boundary matters less where the case fails anyway."""
        worth = np.ones(len(x))
        for at, learned in self.learned.items():
            if at != limit and runs.by_limit[at].has_both_sides:
                worth[learned.field(x) <= 0] = _WORTH_IF_FAILING
        return worth

    def _suspects(self, runs: Observations) -> Indices:
        """The runs to repeat, because their label is against all that the others suggest.

        Until one repeat disagrees, only a few are made.
        """
        if any(learned.of_margins for learned in self.learned.values()):
            return np.empty(0, np.intp)
        votes = runs.votes
        lead, sides, enough = np.abs(votes.lead), votes.signs.sides, CERTAIN if votes.dissent else 2
        scores = [learned.z_scores(runs) for learned in self.learned.values()]
        agreement = sides * np.min(scores, axis=0) if scores else np.zeros(len(runs))
        rare = sides == -np.sign(votes.lead.sum())
        if (lead[rare] >= enough).sum() < min(len(runs) / _RUNS_PER_CHECK, _CONFIRMED):
            agreement[rare] += 2 * _SURPRISE  # They may all be flips, which a model cannot tell.
        suspect = (
            (lead > 0) & (lead < enough) & (agreement < _SURPRISE) & (votes.cast < _MOST_VOTES)
        )
        rows = np.flatnonzero(suspect)
        spare = max(3 + len(runs) // _RUNS_PER_CHECK - (votes.cast > 1).sum(), 0)
        rows = rows[np.argsort(agreement[rows], kind="stable")]
        return rows if votes.dissent else rows[:spare]


def _filled(
    points: list[Floats], count: int, draw: Callable[[], Floats], runs: Observations
) -> list[Floats]:
    """Up to `count`; fewer only when every point of a finite space has been run."""
    if runs.cube.continuous.any():
        return points + [draw() for _ in range(count - len(points))]
    known, repeats = {point.tobytes() for point in (*runs.x, *points)}, 0
    while len(points) < count and repeats < _DRAWS_PER_KNOWN_POINT * (len(known) + 10):
        point, repeats = draw(), repeats + 1
        if point.tobytes() not in known:
            known.add(point.tobytes())
            points, repeats = [*points, point], 0
    return points


def _unknown(points: list[Floats], runs: Observations) -> list[Floats]:
    """Without those that all but repeat a run, as they do once a boundary is pinned down."""
    kept: list[Floats] = []
    for point in runs.cube.valid(np.reshape(points, (-1, runs.cube.d))):
        if cdist([point], np.vstack([runs.x, *kept])).min() > _RESOLUTION:
            kept.append(point)
    return kept
