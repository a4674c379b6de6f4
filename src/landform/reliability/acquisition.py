"""Which runs tell the most about a probability (Bect et al. 2012)."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from landform.arrays import Floats
from landform.reliability.integration import Sample, covariance_of
from landform.reliability.margins import Member, Model

_BLEND = 0.5  # Tuned. The weight of the variance of the probability, against that of its parts.


class _Learner:
    """What one process would learn from a run at each point, given the runs that are chosen."""

    def __init__(self, member: Member, views: Floats, masses: Floats) -> None:
        self._covariance = covariance_of(member, views)
        self._covariance += member.process.kernel.noise * np.eye(views.shape[1])
        self._first = self._covariance.diagonal().copy()
        self._z = (member.mean(views) / self._first**0.5).clip(-6, 6)
        density = np.exp(-(self._z**2) / 2) / np.sqrt(2 * np.pi)
        # How fast the probability moves with the margin at each point.
        self._slopes = masses * density / self._first**0.5
        self._weight = member.weight
        self._information = (
            density**2 / (ndtr(self._z) * ndtr(-self._z)) if member.signs_only else 1.0
        )

    def gains(self) -> Floats:
        variances = np.maximum(self._covariance.diagonal(), 1e-6 * self._first)
        together = np.square(self._slopes @ self._covariance)
        spreads = self._first**0.5
        apart = (self._slopes @ spreads) * ((self._slopes / spreads) @ self._covariance**2)
        gains = (_BLEND * together + (1 - _BLEND) * apart) / variances
        return np.asarray(self._weight * self._information * gains)

    def take(self, row: int) -> None:
        column = self._covariance[row].copy()
        share = np.broadcast_to(self._information, len(column))[row]
        variance = max(column[row], 1e-6 * self._first[row])
        self._covariance -= np.outer(column, column) * share / variance


def most_informative(
    models: Sequence[Model], uncertain: Sample, views: Floats, appeal: Floats, count: int
) -> list[int]:
    """Rows of the uncertain points, each chosen as if the earlier ones had been answered.

    `views` has those points and then the pending runs. `appeal` scales the gain of each point.
    """
    size = len(uncertain.u)
    learners = []
    for at, model in enumerate(models):
        others_pass = np.delete(1 - uncertain.chances, at, axis=0).prod(axis=0)
        masses = np.pad(uncertain.weights * others_pass, (0, views.shape[1] - size))
        learners += [_Learner(member, views, masses / uncertain.weights.sum()) for member in model]
    for row in range(size, views.shape[1]):
        for learner in learners:
            learner.take(row)
    chosen: list[int] = []
    appeal = appeal.copy()
    while len(chosen) < count and appeal.any():
        gains = np.sum([learner.gains()[:size] for learner in learners], axis=0)
        chosen.append(int(np.where(appeal > 0, gains * appeal, -1).argmax()))
        appeal[(views[0, :size] == views[0, chosen[-1]]).all(axis=1)] = 0
        for learner in learners:
            learner.take(chosen[-1])
    return chosen
