"""Which BBOB functions a sample resembles, judged on the sample's own points."""

from dataclasses import asdict, dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from landform import bbob
from landform.arrays import Floats
from landform.ela import Design
from landform.result import Shown

INSTANCES = range(1001, 1013)
"""Far from the numbers that benchmarks use, so that a BBOB sample never meets itself."""
MOST_POINTS = 2000  # Tuned.
_MOST_CELLS = 20_000  # Tuned. Points × inputs. At 30 inputs, more told no more instances apart.
MOST_INPUTS = 40  # Tuned.
FEWEST_POINTS = 30  # Tuned.
_BY_ORDER = ["nbc", "disp.ratio_mean_*"]
_BY_VALUE = [
    *("ela_meta.*.adj_r2", "ela_meta.quad_simple.cond", "ela_meta.lin_simple.coef.max_by_min"),
    *("ela_distr.skewness", "ela_distr.kurtosis", "ic", "pca.expl_var_PC1.*_init"),
    "fitness_distance",
]
_SHRINKAGE = 0.3  # Tuned.
_LEAST_SCATTER = 0.01
"""So that a feature which hardly varies within any function does not decide alone."""


@dataclass(frozen=True)
class Match:
    """A `distance` of 1 is that of the function's own farthest instances."""

    function: int
    name: str
    traits: str
    distance: float


@dataclass(frozen=True)
class Atlas(Shown):
    """All 24 `matches`, the nearest first; or none, and the `reason`.

    `accuracy` is how often an instance that is left out is matched to its own function, on these
    points.
    """

    matches: tuple[Match, ...] = ()
    accuracy: float | None = None
    reason: str | None = None

    @property
    def limit(self) -> float:
        """The largest distance that is near. Past 1.3, it must also stand out from the others."""
        return min(max(1.3, 0.7 * float(np.median([m.distance for m in self.matches]))), 2.0)

    @property
    def near(self) -> tuple[Match, ...]:
        """The matches that are close enough to learn from; perhaps none."""
        return tuple(match for match in self.matches if match.distance <= self.limit)

    def to_dict(self) -> dict[str, Any]:
        matches = [asdict(match) for match in self.matches]
        return {
            "near": bool(self.near),
            "accuracy": self.accuracy,
            "reason": self.reason,
            "matches": matches,
        }


def locate(unit: Floats, y: Floats, workers: int = 1) -> Atlas:
    """Compare minimised y at distinct points of the unit cube, shape (n, d), with BBOB there.

    Features become normal scores among the instances. Distances are Mahalanobis's, with the scatter
    of instances about their own function, so that what a shift or rotation changes counts little.
    """
    kept = np.lexsort(unit.T)
    most = _MOST_CELLS // int(np.clip(np.count_nonzero(np.ptp(unit, axis=0)), 1, MOST_INPUTS))
    kept = np.random.default_rng(0).permutation(kept)[: min(MOST_POINTS, most)]
    unit, y = unit[kept][:, np.ptp(unit[kept], axis=0) > 0], y[kept]
    n, d = unit.shape
    if not 2 <= d <= MOST_INPUTS:
        return Atlas(
            reason=f"It needs 2 to {MOST_INPUTS} inputs, and there {'are' if d > 1 else 'is'} {d}."
        )
    if n < (needed := max(FEWEST_POINTS, 5 * d)):
        return Atlas(reason=f"It needs {needed} distinct points, and there are {n}.")
    if y.min() == y.max():
        return Atlas(reason="The objective is the same at every point.")
    known = bbob.evaluate_each(product(bbob.FUNCTIONS, INSTANCES), unit)
    scores = _normal_scores(_describe(Design(unit, bounds=(0, 1)), np.array([*known, y]), workers))
    own, scores = scores[-1], scores[:-1].reshape(len(bbob.FUNCTIONS), len(INSTANCES), -1)
    # Each instance is also measured as a stranger would be, by a map that has not seen it.
    left_out = np.array(
        [_distances(scores[:, k], np.delete(scores, k, axis=1)) for k in range(len(INSTANCES))]
    )
    accuracy = float(np.mean(left_out.argmin(axis=2) == np.arange(len(scores))))
    reach = np.quantile(left_out.diagonal(axis1=1, axis2=2), 0.9)
    (distances,) = _distances(own[None], scores) / reach
    matches = [Match(f, *bbob.KNOWN[f], float(distances[f - 1])) for f in bbob.FUNCTIONS]
    return Atlas(tuple(sorted(matches, key=lambda match: match.distance)), accuracy)


def _describe(design: Design, y: Floats, workers: int) -> Floats:
    """Features of y, of its logarithm and of its ranks; in y a few huge values hide the rest."""
    y = bbob.scaled(y)
    logs = np.log(y + np.quantile(y, 0.02, axis=1, keepdims=True) + 1e-12)
    columns = list(design.features(y, _BY_ORDER, workers=workers).values())
    # Beyond this the models with products take most of the time.
    select = _BY_VALUE if design.d <= 20 else ["ela_meta.*_simple.adj_r2", *_BY_VALUE[1:]]
    for values in (y, logs, _ranks(y)):
        found = design.features(values, select, workers=workers)
        columns += found.values()
        missed = [np.log(np.maximum(1 - v, 1e-9)) for name, v in found.items() if "r2" in name]
        columns += [a - b for a, b in combinations(missed, 2)]
    return np.array(columns)


def _ranks(values: Floats) -> Floats:
    """Within each row, from 0 to 1; ties share their middle."""
    ordered = np.sort(values)
    doubled: Floats = np.array(
        [
            row.searchsorted(own) + row.searchsorted(own, side="right")
            for row, own in zip(ordered, values, strict=True)
        ]
    )
    return doubled / (2 * int(values.shape[1]))


def _normal_scores(columns: Floats) -> Floats:
    """Shape (objectives, features), without the features that the sample or most instances lack."""
    from scipy.special import ndtri

    defined = np.isfinite(columns)
    columns = columns[defined[:, -1] & (defined.mean(axis=1) > 0.5)]
    columns = np.where(np.isnan(columns), np.nanmedian(columns, axis=1, keepdims=True), columns)
    # Rounding must not rank values that are equal, such as the R² of 1 that planes share.
    scores: Floats = ndtri(_ranks(columns.astype(np.float32).astype(np.float64).round(12))).T
    return scores


def _distances(asked: Floats, scores: Floats) -> Floats:
    """From each asked row to the centre of each function's instances."""
    centres = scores.mean(axis=1)
    offsets = (scores - centres[:, None]).reshape(-1, scores.shape[2])
    scatter = offsets.T @ offsets / len(offsets)
    scatter = (1 - _SHRINKAGE) * scatter + np.diag(_SHRINKAGE * scatter.diagonal() + _LEAST_SCATTER)
    whitener = np.linalg.inv(np.linalg.cholesky(scatter)).T
    distances: Floats = np.linalg.norm((asked @ whitener)[:, None] - centres @ whitener, axis=2)
    return distances
