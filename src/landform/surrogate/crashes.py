"""Where runs give no answer: a zone in which all do, and a chance that any other does.

The chance of a crash at x is ρ + (1 − ρ) Φ(−f(x)), where f is a Gaussian process of the zone and ρ
the rate of failures that strike anywhere, such as those of a flaky licence.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from scipy.special import ndtr

from landform.arrays import Flags, Floats, Indices
from landform.surrogate.classification import fit_classification
from landform.surrogate.expectation_propagation import Signs
from landform.surrogate.gaussian_process import GaussianProcess
from landform.surrogate.kernel import KernelExpansion

_FALSE_ALARMS = 0.01  # By convention. The chance that random failures are taken for a zone.
_IF_REPEATABLE = 0.2  # Tuned. The same, where every retry has crashed too.
_TOO_FEW = 5  # Tuned. Crashes, for that test to see a zone.
RETRY_STEP = 1e-3  # Tuned.
_CONFIRMED = 3  # Tuned. Retries.
_RUNS_PER_RETRY = 50  # Tuned. After those, since an outage can take them all.
_RETRY_SHARE = 0.15  # Tuned. Of the runs, at most.
_SHUFFLES = 999
_MOST_TESTED = 400  # Tuned.
_NEAR = (0.3, 0.05)  # Tuned. The shares of all pairs of runs that count as near each other.
_LONGEST_STREAK = 16  # Tuned.
_RETEST = 1.1  # Tuned. The growth of the runs after which a zone is tested again.
_LEAST_RATE = 1e-3  # Tuned.
_RATES = np.r_[_LEAST_RATE, np.linspace(0.01, 0.9, 90)][:, None]
_FIRST_PASSES = 2  # Tuned.
_FLOOR = 0.02  # Tuned. No single run can count against a zone by more than this chance.


class CrashModel(NamedTuple):
    process: GaussianProcess | None = None  # Of the zone, if there is one.
    flaky_rate: float = 0.0  # ρ
    tested: int = 0  # The number of runs when the zone was last tested.
    unexplained: int = 0  # Crashes that are too few to tell a zone from chance.

    @property
    def has_zone(self) -> bool:
        return self.process is not None

    @property
    def zone(self) -> KernelExpansion | None:
        """At or below 0 inside."""
        return self.process.posterior.mean if self.process else None

    def z_scores(self, x: Floats) -> Floats:
        """By how many standard deviations each point lies outside the zone."""
        return self.process.z_scores_at(x) if self.process else np.full(len(x), np.inf)

    def chance(self, x: Floats) -> Floats:
        """That each point lies in the zone."""
        return np.asarray(ndtr(-self.z_scores(x)))

    def contains(self, x: Floats) -> Flags:
        return self.zone(x) <= 0 if self.zone else np.zeros(len(x), bool)


class Retries(NamedTuple):
    """`first` has each crash's row, unless it only retried an earlier one. The other arrays count
    the retries of each: all, those that crashed again, and those that answered."""

    first: Indices
    tried: Indices
    failed: Indices
    recovered: Indices
    rate: float  # Of first crashes, among the runs that are no retries.

    @property
    def is_repeatable(self) -> bool:
        return bool(self.failed.sum() >= _CONFIRMED and not self.recovered.any())

    @property
    def is_certain(self) -> Flags:
        """Where so many retries crashed that chance would hardly do that to any of these."""
        by_chance = len(self.first) * self.rate**self.failed
        is_streak = (self.recovered == 0) & (self.failed >= _CONFIRMED)
        return np.asarray(is_streak & (by_chance < _FALSE_ALARMS))


def retries(x: Floats, crashed: Flags, answered: Flags) -> Retries:
    """A later run within `RETRY_STEP` of a crash, along each input, counts as its retry."""
    rows, is_retry, counts = np.flatnonzero(crashed), np.zeros(len(x), bool), []
    near = KDTree(x).query_ball_point(x[rows], 1.01 * RETRY_STEP, p=np.inf) if len(rows) else []
    for row, others in zip(rows, near, strict=True):
        if not is_retry[row]:
            later = [other for other in others if other > row]
            is_retry[later] = True
            counts.append((row, len(later), crashed[later].sum(), answered[later].sum()))
    first, tried, failed, recovered = np.array(counts, np.intp).reshape(-1, 4).T
    return Retries(first, tried, failed, recovered, len(first) / max((~is_retry).sum(), 1))


def next_retries(
    x: Floats, crashed: Flags, answered: Flags, model: CrashModel, generator: np.random.Generator
) -> Floats:
    """None or a few points beside earlier crashes, which tell a zone from bad luck soonest.

    They are not the same points, so that a crash which hangs on the last digits shows as luck.
    """
    found = retries(x, crashed, answered)
    is_open = (found.recovered == 0) & (found.tried == found.failed)
    if model.has_zone:
        due = found.is_repeatable * (len(x) // _RUNS_PER_RETRY + _CONFIRMED - found.tried.sum())
    elif found.recovered.any():  # A small zone may hide among the failures that strike anywhere.
        due = int(_RETRY_SHARE * len(x)) + _CONFIRMED - found.tried.sum()
        due = max(due, (is_open & (found.failed > 1) & ~found.is_certain).any())
    else:
        due = _CONFIRMED + len(x) // _RUNS_PER_RETRY - found.tried.sum()
    turns = -found.failed if found.recovered.any() else found.failed
    rows = found.first[is_open][np.argsort(turns[is_open], kind="stable")[: max(int(due), 0)]]
    steps = generator.uniform(-RETRY_STEP, RETRY_STEP, x[rows].shape)
    return np.asarray(np.clip(x[rows] + steps, 0, 1))


def fit_crashes(
    x: Floats,
    crashed: Flags,
    answered: Flags,
    last: CrashModel | None = None,
    *,
    false_alarms: float = _FALSE_ALARMS,
) -> CrashModel:
    """From runs in the unit cube; one that is neither `crashed` nor `answered` is pending.

    It goes on from the `last` model, whose runs must be the first of these. There is a zone if the
    crashes gather more than chance allows, by a permutation test at `false_alarms`; or if retries
    crashed too.

    >>> x = np.linspace(0, 1, 30)[:, None]
    >>> fit_crashes(x, x[:, 0] > 0.7, x[:, 0] <= 0.7).contains(np.array([[0.6], [0.8]])).tolist()
    [False, True]
    >>> unlucky = np.arange(30) % 5 == 2
    >>> fit_crashes(x, unlucky, ~unlucky).has_zone
    False
    """
    ended = crashed | answered
    rate = float(crashed.sum() / max(ended.sum(), 1))
    if not 0 < rate < 1:
        return CrashModel(flaky_rate=rate)
    found = retries(x, crashed, answered)
    process, tested = (last.process, last.tested) if last else (None, 0)
    rounds = [1] if process and len(x) < 1.5 * tested else [_FIRST_PASSES] * 2
    if not process or len(x) > _RETEST * tested:
        rows = np.union1d(found.first, np.flatnonzero(answered))
        level = false_alarms
        if found.is_repeatable:
            level = 1.0 if len(found.first) <= _TOO_FEW else max(level, _IF_REPEATABLE)
        if not found.is_certain.any() and _chance_of_gathering(x[rows], crashed[rows]) > level:
            is_open = len(found.first) <= _TOO_FEW and not found.recovered.any()
            return CrashModel(flaky_rate=rate, unexplained=is_open * len(found.first))
        tested = len(x)
    rate = last.flaky_rate if last and process else rate / 2
    for passes in rounds:
        rate = 0.0 if found.is_repeatable else rate
        # An answer rules the zone out there, while a crash may be bad luck.
        flips = np.where(ended, crashed * rate / (1 + rate), 0.5)
        flips[found.first[found.is_certain]] = 0
        signs = Signs(np.where(crashed, -1.0, 1.0), flips)
        process = fit_classification(x, signs, np.eye(x.shape[1]), process, passes)
        in_zone = ndtr(-process.z_scores(x))[ended] * (1 - _FLOOR)
        rate = _likeliest_rate(in_zone, crashed[ended])
    return CrashModel(process, rate, tested)


def _chance_of_gathering(x: Floats, crashed: Flags) -> float:
    """The p-value of the most striking of several signs, allowing for their number (Westfall and
    Young 1993): a trend along one input or along several, nothing but crashes at an input's end,
    and crashes that are near each other."""
    generator = np.random.default_rng(0)
    if len(x) > _MOST_TESTED:
        sides = sorted([np.flatnonzero(crashed), np.flatnonzero(~crashed)], key=len)
        rare = generator.permutation(sides[0])[: _MOST_TESTED // 2]
        rows = np.r_[rare, generator.permutation(sides[1])[: _MOST_TESTED - len(rare)]]
        x, crashed = x[rows], crashed[rows]
    centred = (crashed - crashed.mean()).astype(np.float32)
    labels = np.vstack([centred, generator.permuted(np.tile(centred, (_SHUFFLES, 1)), axis=1)])
    z = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-12)
    trends, squares = np.square(labels @ z), pdist(x, "sqeuclidean")
    signs = [trends.max(axis=1), trends.sum(axis=1), np.square(labels @ z**2).max(axis=1)]
    ends = np.argsort(np.c_[x, -x].T, axis=1, kind="stable")[:, :_LONGEST_STREAK]
    signs.append((labels[:, ends] > 0).cumprod(axis=2, dtype=np.int8).sum(axis=2).max(axis=1))
    for width in np.quantile(squares, [*_NEAR, 1 / len(x)]) + 1e-12:
        nearness = squareform(np.exp(-np.minimum(2 * squares / width, 30))).astype(np.float32)
        signs.append((labels @ nearness * labels).sum(axis=1))
    # Ties count against a zone, and the sum of the ranks settles those of the best rank.
    ranks = np.array([np.sort(-sign).searchsorted(-sign + 1e-4, "right") for sign in signs])
    best = ranks.min(axis=0) + ranks.mean(axis=0) / (_SHUFFLES + 2)
    return float((best <= best[0]).mean())


def _likeliest_rate(in_zone: Floats, crashed: Flags) -> float:
    """Of failures outside the zone."""
    chances = _RATES + (1 - _RATES) * in_zone
    return float(_RATES[np.log(np.where(crashed, chances, 1 - chances)).sum(axis=1).argmax(), 0])
