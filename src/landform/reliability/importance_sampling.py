"""Weighted points of standard normal space, gathered where a model fails or may fail.

Subset simulation (Au and Beck 2001) finds those places. A mixture of normal distributions is then
fitted to them, as in the cross-entropy method (Kurtz and Song 2013). Some points always come from
wide distributions about the origin, which bound the weights and catch what the mixture lacks.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from landform.arrays import Floats, Indices
from landform.surrogate.thinning import farthest_points

_PARTICLES = 600  # Tuned.
_KEPT = 0.15  # Tuned. The share of the particles that passes to the next level.
_MOST_LEVELS = 14  # They reach a probability of 3e-12.
_MOVES = 3  # Tuned.
_ACCEPTED = 0.35  # Tuned. The share of the moves that the step size aims for.
_CLUSTERS = 8  # Tuned.
_WIDE = (1.0, 1.7, 2.6)  # Tuned. Standard deviations.
_WIDE_SHARE = 0.15  # Tuned.
_WIDENING = 1.3  # Tuned. Of a cluster's variances.


def subset_simulation(
    score: Callable[[Floats], Floats], d: int, generator: np.random.Generator
) -> Floats:
    """Normal points whose score is at most 0, or else as low as any that were found."""
    u, step = generator.normal(size=(_PARTICLES, d)), 0.6
    scores = score(u)
    for _ in range(_MOST_LEVELS):
        level = np.quantile(scores, _KEPT, method="lower")
        if level <= 0 or level == scores.min():
            return u[scores <= max(level, 0)]
        rows = np.resize(np.flatnonzero(scores <= level), _PARTICLES)
        u, scores = u[rows], scores[rows]
        for _ in range(_MOVES):
            moved = np.sqrt(1 - step**2) * u + step * generator.normal(size=u.shape)
            new = score(moved)
            taken = new <= level
            u[taken], scores[taken] = moved[taken], new[taken]
            step = min(step * np.exp(taken.mean() - _ACCEPTED), 0.95)
    return u


class Mixture(NamedTuple):
    """Of normal distributions, each with the Cholesky factor of its covariance."""

    shares: Floats
    means: Floats
    factors: Floats

    @staticmethod
    def around(points: Floats) -> "Mixture":
        """Each cluster of the points gives one component of its own shape, and a round one."""
        d, labels = points.shape[1], clusters(points, _CLUSTERS)
        parts = [(_WIDE_SHARE / len(_WIDE), np.zeros(d), spread * np.eye(d)) for spread in _WIDE]
        groups = [points[labels == label] for label in np.unique(labels)]
        total = sum(len(group) ** 0.5 for group in groups)
        for group in groups:
            share, mean = (1 - _WIDE_SHARE) * len(group) ** 0.5 / total, group.mean(axis=0)
            count = len(np.unique(group[:, 0]))
            covariance = (group - mean).T @ (group - mean) / len(group)
            size = (covariance.trace() * count + d) / (count + 1) / d
            trust = count / (count + d * d / 2)
            covariance = trust * covariance + (1 - trust) * size * np.eye(d)
            factor = np.linalg.cholesky(_WIDENING ** min(1, 4 / d) * covariance)
            parts += [(0.6 * share, mean, factor), (0.4 * share, mean, np.eye(d))]
        return Mixture(*map(np.array, zip(*parts, strict=True)))

    def draw(self, count: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
        """Points, and the standard normal density over the mixture's at each."""
        sizes = np.diff(np.rint(count * np.r_[0, self.shares.cumsum()]).astype(int))
        d = self.means.shape[1]
        u = np.concatenate(
            [
                mean + generator.normal(size=(size, d)) @ factor.T
                for size, mean, factor in zip(sizes, self.means, self.factors, strict=True)
            ]
        )
        squares, ratios = np.einsum("ij,ij->i", u, u), np.zeros(len(u))
        for size, mean, inverse in zip(sizes, self.means, np.linalg.inv(self.factors), strict=True):
            z = (u - mean) @ inverse.T
            logs = (squares - np.einsum("ij,ij->i", z, z)) / 2 + np.log(inverse.diagonal()).sum()
            ratios += size / count * np.exp(logs.clip(-300, 300))
        return u, 1 / ratios


def clusters(points: Floats, most: int) -> Indices:
    """By k-means from the points farthest apart, so that a small, separate group gets a label."""
    most = min(most, 1 + len(points) // (2 * points.shape[1]))
    centres = points[farthest_points(points, most)]
    for _ in range(4):
        labels = cdist(points, centres, "sqeuclidean").argmin(axis=1)
        centres = np.array([points[labels == label].mean(axis=0) for label in np.unique(labels)])
    return np.asarray(labels)


def resample(masses: Floats, count: int, generator: np.random.Generator) -> Indices:
    """Rows in proportion to their masses (systematic resampling); none if those are all 0."""
    if not masses.sum() > 0:
        return np.empty(0, np.intp)
    totals = masses.cumsum()
    marks = (np.arange(count) + generator.random()) / count * totals[-1]
    return np.asarray(totals.searchsorted(marks).clip(max=len(masses) - 1))
