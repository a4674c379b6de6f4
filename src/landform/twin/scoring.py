"""Which candidates are nearest to the target, when every measurement of them is noisy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.ela import list_features
from landform.feedback import Feedback
from landform.twin.stages import Bench
from landform.twin.target import Target


class Candidate(NamedTuple):
    """Parameters, and the feedback of each step that led to them."""

    vector: Floats
    steps: tuple[Feedback, ...] = ()


@dataclass(frozen=True, eq=False)
class Judge:
    """`names` has the trained features, then those that are only verified; never those held out.
    `tolerance` is a covariance, in their `units`, of the errors that are not worth removing."""

    target: Target
    names: list[str]
    units: Floats
    tolerance: Floats

    @classmethod
    def of(cls, target: Target, spread: Mapping[str, float]) -> "Judge":
        usual = {info.name for info in list_features() if info.default}  # The others can be slow.
        names = target.named("trained") + [n for n in target.named("verified only") if n in usual]
        judge = cls(target, names, np.array([spread[name] for name in names]), np.empty(0))
        return replace(judge, tolerance=judge._least_tolerance(0.025))

    @property
    def trained(self) -> "Judge":
        """A judge of the trained features alone, which are the cheap ones too."""
        k = len(self.target.named("trained"))
        return Judge(self.target, self.names[:k], self.units[:k], self.tolerance[:k, :k])

    @property
    def lenient(self) -> "Judge":
        """For candidates that will still be trained. Steps correct `nbc` least easily."""
        slack = [0.025 if name.startswith("nbc.") else 0.05 for name in self.names]
        return replace(self, tolerance=self.tolerance + np.diag(slack) ** 2)

    def _least_tolerance(self, share: float) -> Floats:
        # Near its limit a small difference means much: R² of 0.999 leaves room for ripples of 3%.
        room = [
            1 - value if name.endswith("adj_r2") else value / unit if ".fitness_" in name else 1
            for name, unit in zip(self.names, self.units, strict=True)
            for value in [self.target.values[name]]
        ]
        least: Floats = share * np.minimum(0.05 + 2 * np.sqrt(np.maximum(room, 0)), 1)
        return np.diag(least**2)

    def measure(self, candidates: Sequence[Candidate], benches: Sequence[Bench]) -> Floats:
        """Offsets from the target, by bench, candidate and feature. Undefined counts as a unit."""
        found = [
            bench.offsets(np.array([bench.heights(each.vector) for each in candidates]), self.names)
            for bench in benches
        ]
        return np.nan_to_num(np.array(found) / self.units, nan=1.0).clip(-1e6, 1e6)

    def informed(self, offsets: Floats) -> "Judge":
        """A target from one sample carries its noise, which the nearest candidates' noise shows."""
        if not self.target.sampled:
            return self
        means = offsets.mean(axis=0)
        nearest = (means**2).sum(axis=1).argsort()[:20]
        deviations = (offsets - means)[:, nearest].reshape(-1, len(self.names))
        covariance = deviations.T @ deviations / len(deviations)
        shrunk = 0.7 * covariance + 0.3 * np.diag(covariance.diagonal())
        return replace(self, tolerance=shrunk + self._least_tolerance(0.015))

    def costs(self, offsets: Floats) -> Floats:
        """Each candidate's squared Mahalanobis bias, plus its variance."""
        white = offsets @ np.linalg.inv(np.linalg.cholesky(self.tolerance)).T
        weight = 0.3 if self.target.sampled else 1.0  # The original has that noise too.
        costs: Floats = (white.mean(axis=0) ** 2 + weight * white.var(axis=0)).sum(axis=1)
        return costs

    def ranked(self, candidates: Sequence[Candidate], offsets: Floats) -> list[Candidate]:
        return [candidates[at] for at in self.costs(offsets).argsort(kind="stable")]

    def rank(self, candidates: Sequence[Candidate], benches: Sequence[Bench]) -> list[Candidate]:
        return self.ranked(candidates, self.measure(candidates, benches))
