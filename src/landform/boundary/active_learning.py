"""`method="auto"`: runs go where a model of all earlier runs is least certain."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from landform.arrays import Floats, Indices
from landform.boundary.acquisition import (
    bracketing_point,
    candidates,
    into_local_minimum,
    stepwise_uncertainty_reduction,
)
from landform.boundary.learner import BoundaryModel, conclude, learn
from landform.boundary.observations import CERTAIN, Observations, repeats_of
from landform.boundary.search import GlobalSearch

_RUNS_PER_PROPOSAL = 15  # Tuned. A round has one point for so many earlier runs.
_LARGEST_ROUND = 128  # Tuned.
_UNCERTAINTIES = (0.01, 0.05)  # Tuned.
_SEARCH_SHARES = (0.5, 0.1)  # Tuned. The share of a round that searches, at those uncertainties.
_MOST_UNCERTAINTY = 0.3  # Tuned.
_RESOLUTION = 2e-5  # Tuned.
_BRACKETS_PER_SEARCH = 0.3  # Tuned.
_RECENT = 10  # Tuned.
_SURPRISE = -1.5  # Tuned. In standard deviations.
_MOST_VOTES = 10  # Tuned.
_RUNS_PER_CHECK = 40  # Tuned.
_CONFIRMED = 2  # Tuned.
_DRAWS_PER_KNOWN_POINT = 10  # Then one point that is left is missed with a chance of e^-10.


class ActiveLearner:
    """A round refits the model, then repeats surprising runs, searches on, and refines."""

    def __init__(self, shape: Floats, search: GlobalSearch, generator: np.random.Generator) -> None:
        self._shape, self.search, self._generator = shape, search, generator
        self.learned: BoundaryModel | None = None
        self.uncertainty = np.inf
        self.guided = 0  # The runs chosen with a model.
        self._owed = np.zeros(2)  # The searching runs and the brackets that are due.

    def propose(self, runs: Observations, count: int) -> list[Floats]:
        """A multiple of `count` points. Rounds grow with the runs, so a run's cost stays level."""
        self.learned = learned = learn(runs, self._shape, self.learned)
        size = self.guided if learned else len(runs) // 4
        count *= max(min(size // _RUNS_PER_PROPOSAL, _LARGEST_ROUND) // count, 1)
        cube, suspects = runs.cube, runs.x[self._suspects(runs)[:count]]
        points = list(cube.valid(repeats_of(suspects, self._generator)))
        if not len(runs):
            # The nominal case, but not exactly, since boundaries like to run through the middle.
            points += list(cube.valid(self._generator.uniform(0.49, 0.51, (1, cube.d))))
        if not learned:
            return _filled(points, count, self.search.leaning, runs)
        self.guided += count
        points += _unknown(self._refining(learned, runs, count - len(points)), runs)
        return _filled(points, count, self.search.uniform, runs)

    def resume(self, runs: Observations) -> None:
        """Catch up with runs that it did not choose itself, as if it had."""
        self.learned = conclude(runs, self._shape, None)
        self._owed = self._generator.random(2)

    def _refining(self, learned: BoundaryModel, runs: Observations, count: int) -> list[Floats]:
        """At most `count` points. The sharper the boundary, the more are left to the search."""
        pools = [
            candidates(model.posterior, runs.cube, learned.anchors(runs, index), self._generator)
            for index, model in enumerate(learned.models)
        ]
        uncertainties = np.clip([pool.uncertainty for pool in pools], 1e-9, _MOST_UNCERTAINTY)
        self.uncertainty = uncertainties.max()
        share = np.interp(np.log(self.uncertainty), np.log(_UNCERTAINTIES), _SEARCH_SHARES)
        self._owed += count * np.array([share, share * _BRACKETS_PER_SEARCH])
        searching = min(int(self._owed[0]), count)
        brackets = min(int(self._owed[1]), count - searching, 1) if runs.has_both_sides else 0
        self._owed = np.minimum(self._owed - [searching, brackets], [np.inf, 1])
        count -= searching + brackets

        points = []
        if brackets:
            recent = np.flatnonzero(~np.isnan(runs.y))[-_RECENT:]
            posterior = learned.models[self._generator.integers(len(pools))].posterior
            points.append(
                bracketing_point(
                    posterior, runs.x[recent], runs.votes.signs.sides[recent], runs.cube.numeric
                )
            )
        elif count and not runs.has_both_sides and np.isfinite(pools[0].uncertainty):
            # Only a run can confirm a region that the margins predict.
            points.append(pools[0].extremes[int((runs.y <= 0).any())])
            count -= 1
        if count and learned.of_margins:
            descent = list(into_local_minimum(learned.models[0].posterior, runs, self._generator))
            points, count = points + descent, count - len(descent)
        shares = self._generator.multinomial(count, uncertainties / uncertainties.sum())
        for model, pool, own in zip(learned.models, pools, shares, strict=True):
            if own:
                points += list(
                    stepwise_uncertainty_reduction(
                        model.posterior, pool.x, runs, own, exact=learned.of_margins
                    )
                )
        return points

    def _suspects(self, runs: Observations) -> Indices:
        """The runs to repeat, because their label is against all that the others suggest.

        Until one repeat disagrees, only a few are made.
        """
        if self.learned and self.learned.of_margins:
            return np.empty(0, np.intp)
        votes = runs.votes
        lead, sides, enough = np.abs(votes.lead), votes.signs.sides, CERTAIN if votes.dissent else 2
        agreement = sides * self.learned.z_scores(runs) if self.learned else np.zeros(len(runs))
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
