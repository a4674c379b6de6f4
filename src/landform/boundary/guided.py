"""`method="auto"`: runs go where a model of all earlier runs is most in doubt."""

import numpy as np
from scipy.spatial.distance import cdist

from landform.boundary.learner import Learned, learn
from landform.boundary.observations import CERTAIN, Observations, repeats_of
from landform.boundary.proposals import across, candidates, into_dip, most_telling
from landform.boundary.search import Search
from landform.runs import Floats, Indices

_ROUND_SHARE, _LARGEST_ROUND = 15, 128
_BLURS, _SEARCH_SHARES = (0.01, 0.05), (0.5, 0.1)
_MOST_BLUR, _RESOLUTION = 0.3, 2e-5
_TWINS_A_SEARCH, _RECENT = 0.3, 10
_SURPRISE, _MOST_VOTES = -1.5, 10  # The first is in standard deviations.
_RUNS_A_CHECK, _CONFIRMED = 40, 2


class Guided:
    """A round refits the model, then repeats surprising runs, searches on, and refines."""

    def __init__(self, shape: Floats, search: Search, generator: np.random.Generator) -> None:
        self._shape, self.search, self._generator = shape, search, generator
        self.learned: Learned | None = None
        self.blur = np.inf
        self.guided = 0  # The runs chosen with a model.
        self._owed = np.zeros(2)  # The searching runs and the twins that are due.

    def propose(self, runs: Observations, count: int) -> list[Floats]:
        """A multiple of `count` points. Rounds grow with the runs, so a run's cost stays level."""
        self.learned = learned = learn(runs, self._shape, self.learned)
        size = self.guided if learned else len(runs) // 4
        count *= max(min(size // _ROUND_SHARE, _LARGEST_ROUND) // count, 1)
        points = list(repeats_of(runs.x[self._suspects(runs)[:count]], self._generator))
        if not len(runs):
            # The nominal case, but not exactly, since boundaries like to run through the middle.
            points.append(self._generator.uniform(0.49, 0.51, len(self._shape)))
        if not learned:
            return points + [self.search.leaning() for _ in range(count - len(points))]
        self.guided += count
        points += _unknown(self._refining(learned, runs, count - len(points)), runs)
        return points + [self.search.uniform() for _ in range(count - len(points))]

    def _refining(self, learned: Learned, runs: Observations, count: int) -> list[Floats]:
        """At most `count` points. The sharper the boundary, the more are left to the search."""
        pools = [
            candidates(model.posterior, learned.anchors(runs, index), self._generator)
            for index, model in enumerate(learned.models)
        ]
        blurs = np.clip([pool.blur for pool in pools], 1e-9, _MOST_BLUR)
        self.blur = blurs.max()
        share = np.interp(np.log(self.blur), np.log(_BLURS), _SEARCH_SHARES)
        self._owed += count * np.array([share, share * _TWINS_A_SEARCH])
        searching = min(int(self._owed[0]), count)
        twins = min(int(self._owed[1]), count - searching, 1) * runs.has_both_sides
        self._owed = np.minimum(self._owed - [searching, twins], [np.inf, 1])
        count -= searching + twins

        points = []
        if twins:
            recent = np.flatnonzero(~np.isnan(runs.y))[-_RECENT:]
            posterior = learned.models[self._generator.integers(len(pools))].posterior
            points.append(across(posterior, runs.x[recent], runs.votes.signs.sides[recent]))
        elif count and not runs.has_both_sides and np.isfinite(pools[0].blur):
            # Only a run can confirm a region that the margins predict.
            points.append(pools[0].extremes[int((runs.y <= 0).any())])
            count -= 1
        if count and learned.of_margins:
            dip = list(into_dip(learned.models[0].posterior, runs, self._generator))
            points, count = points + dip, count - len(dip)
        shares = self._generator.multinomial(count, blurs / blurs.sum())
        for model, pool, own in zip(learned.models, pools, shares, strict=True):
            if own:
                points += list(
                    most_telling(model.posterior, pool.x, runs, own, exact=learned.of_margins)
                )
        return points

    def _suspects(self, runs: Observations) -> Indices:
        """The runs to repeat, because their label is against all that the others suggest.

        Until one repeat disagrees, the black box gets the benefit of the doubt after a few.
        """
        if self.learned and self.learned.of_margins:
            return np.empty(0, np.intp)
        votes = runs.votes
        lead, sides, enough = np.abs(votes.lead), votes.signs.sides, CERTAIN if votes.dissent else 2
        sureness = sides * self.learned.clearances(runs) if self.learned else np.zeros(len(runs))
        rare = sides == -np.sign(votes.lead.sum())
        if (lead[rare] >= enough).sum() < min(len(runs) / _RUNS_A_CHECK, _CONFIRMED):
            sureness[rare] += 2 * _SURPRISE  # They may all be flips, which a model cannot tell.
        doubted = (lead > 0) & (lead < enough) & (sureness < _SURPRISE) & (votes.cast < _MOST_VOTES)
        rows = np.flatnonzero(doubted)
        spare = max(3 + len(runs) // _RUNS_A_CHECK - (votes.cast > 1).sum(), 0)
        rows = rows[np.argsort(sureness[rows], kind="stable")]
        return rows if votes.dissent else rows[:spare]


def _unknown(points: list[Floats], runs: Observations) -> list[Floats]:
    """Without those that all but repeat a run, as they do once a boundary is pinned down."""
    kept: list[Floats] = []
    for point in points:
        if cdist([point], np.vstack([runs.x, *kept])).min() > _RESOLUTION:
            kept.append(point)
    return kept
