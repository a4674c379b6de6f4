"""Which model the runs allow, and how it follows from the last one.

With labels, separate regions each get a model, and so an ellipsoid, of their own. Such a model
is fitted to its region's runs and all runs of the common side.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from landform.arrays import Floats, Indices
from landform.boundary.field import Field
from landform.boundary.importance_sampling import importance_sample
from landform.boundary.observations import Observations
from landform.boundary.regions import regions_of
from landform.surrogate.classification import fit_classification
from landform.surrogate.cube import Cube
from landform.surrogate.expectation_propagation import Signs
from landform.surrogate.gaussian_process import GaussianProcess
from landform.surrogate.regression import fit_regression
from landform.surrogate.thinning import farthest_points

_REVIEW_EVERY = 5  # Tuned.
"""So many fits apart, the margin's kernel starts afresh, or the regions are told apart again."""
_FEWEST_HITS = 4  # Tuned.
_MOST_MODELS = 6  # Tuned.
_MANY_RUNS = 600  # Tuned.
_MOST_VALIDATION_RUNS = 1500  # Tuned.
_FIRST_PASSES = 4  # Tuned.
_BEHIND = 1.5  # Tuned.
_FEWEST_TO_COMPARE = 4  # Tuned.
_CLEAR_LEAD = 3.0  # Tuned.


class BoundaryModel(NamedTuple):
    models: tuple[GaussianProcess, ...]
    runs: int
    owners: Indices | None = None  # With labels: the model of each run on the rarer side, or −1.
    rare_fails: bool = True
    fits: int = 1
    rival: "BoundaryModel | None" = None  # The model of the other kind, as it was last fitted.

    @property
    def of_margins(self) -> bool:
        return self.owners is None

    @property
    def field(self) -> Field:
        return Field(tuple(model.posterior.mean for model in self.models), self.rare_fails)

    def anchors(self, runs: Observations, model: int) -> Floats:
        return runs.anchors if self.of_margins else runs.x[np.flatnonzero(self.owners == model)]

    def is_behind(self, runs: Observations) -> bool:
        return len(runs) > _BEHIND * self.runs

    def z_scores(self, runs: Observations) -> Floats:
        return self.field.combined([model.z_scores(runs.x) for model in self.models])

    def errors(self, runs: Observations) -> int:
        return int(np.where(self.field(runs.x) <= 0, runs.y > 0, runs.y <= 0).sum())

    def log_likelihood(self, runs: Observations) -> float:
        """The log likelihood of each run's side, given the others. No run can cost it much."""
        agrees = ndtr(np.where(runs.y <= 0, -1, 1) * self.z_scores(runs))
        return float(np.log(0.02 + 0.96 * agrees[~np.isnan(runs.y)]).sum())

    def z_scores_at(self, x: Floats) -> Floats:
        return self.field.combined([model.z_scores_at(x) for model in self.models])


def learn(runs: Observations, shape: Floats, last: BoundaryModel | None) -> BoundaryModel | None:
    """The model that follows the last. `shape` is the metric that is expected, but for its size."""
    found = _refitted(runs, shape, last)
    # A model of many runs holds only some of them, and an unlucky selection must not stick.
    if found and last and last.runs > _MANY_RUNS:
        # Runs on the boundary are a toss-up for any model, so spread ones validate it.
        rows = farthest_points(runs.x, min(len(runs) // 2, _MOST_VALIDATION_RUNS))
        validation = Observations.ended(runs.x[rows], runs.y[rows], runs.cube)
        if found.errors(validation) > last.errors(validation):
            return last._replace(fits=found.fits, runs=len(runs))
    return found


def _refitted(
    runs: Observations, shape: Floats, last: BoundaryModel | None
) -> BoundaryModel | None:
    """A model of the margin if its numbers tell anything, else of the labels if both occur."""
    fewest, exact = runs.fewest_numbers, runs.exact
    fits = last.fits + 1 if last else 1
    review = fits % _REVIEW_EVERY == 0
    earlier = {each.of_margins: each for each in (last, last.rival) if each} if last else {}

    def fit(of_margins: bool) -> BoundaryModel | None:
        start = earlier.get(of_margins)
        if not of_margins:
            return _of_labels(runs, shape, start, review=review)
        process = start.models[0] if start else None
        model = fit_regression(runs.x, runs.y, exact, shape, process, restart=review)
        return BoundaryModel((model,), len(runs))

    if exact.sum() < fewest:
        found = fit(False)
        return found._replace(fits=fits) if found else None
    # A wild margin can mislead, so now and then its model must predict sides as well as labels do.
    leads = bool(not last or not last.rival or last.of_margins)
    found, rival = fit(leads), earlier.get(not leads)
    if not found or (review and len(runs) >= _FEWEST_TO_COMPARE * fewest):
        rival = fit(not leads)
        if rival and (
            not found or rival.log_likelihood(runs) > found.log_likelihood(runs) + _CLEAR_LEAD
        ):
            found, rival = rival, found
    if not found:
        return None
    return found._replace(fits=fits, rival=rival._replace(rival=None) if rival else None)


def _of_labels(
    runs: Observations, shape: Floats, last: BoundaryModel | None, *, review: bool
) -> BoundaryModel | None:
    if not runs.has_both_sides:
        return None
    if last:
        return _next_of_labels(runs, shape, last, review=review)
    lead = runs.votes.lead
    rare_fails = bool((lead < 0).sum() <= (lead > 0).sum())
    owners = np.where(lead < 0 if rare_fails else lead > 0, 0, -1)
    model = fit_classification(runs.x, runs.votes.signs, shape, None, _FIRST_PASSES)
    return BoundaryModel((model,), len(runs), owners, rare_fails)


def caught_up(
    runs: Observations, shape: Floats, last: BoundaryModel | None
) -> BoundaryModel | None:
    """The model for a map: one more fit, or several if the last one saw few of these runs."""
    behind = not last or last.is_behind(runs)
    for _ in range(_REVIEW_EVERY + 1 if behind else 1):
        last = learn(runs, shape, last)
    return last


def of_numbers(runs: Observations, shape: Floats, model: BoundaryModel) -> BoundaryModel | None:
    """The model of the margin, even where that of the labels leads; if the runs allow one."""
    if model.of_margins:
        return model
    if runs.exact.sum() < runs.fewest_numbers:
        return None
    start = model.rival.models[0] if model.rival else None
    process = fit_regression(runs.x, runs.y, runs.exact, shape, start, restart=False)
    return BoundaryModel((process,), len(runs))


def _next_of_labels(
    runs: Observations, shape: Floats, last: BoundaryModel, *, review: bool
) -> BoundaryModel:
    assert last.owners is not None
    side, signs = -1 if last.rare_fails else 1, runs.votes.signs
    rare = side * runs.votes.lead > 0
    owners = np.where(
        rare, np.pad(last.owners, (0, len(runs) - len(last.owners)), constant_values=-1), -1
    )
    new = rare & (owners < 0)
    predictions = [model.posterior.at(runs.x[new]) for model in last.models]
    owners[new] = np.argmax(
        [side * means / np.sqrt(spread) for means, spread in predictions], axis=0
    )
    groups = owners.copy()
    if review:
        means = [model.posterior.mean for model in last.models]
        rarer = Field(tuple(m._replace(coefficients=-side * m.coefficients) for m in means))
        groups[rare] = _separate(rarer, runs.cube, runs.x[rare])
    groups[rare] = np.unique(groups[rare], return_inverse=True)[1]
    models = []
    for group in range(groups.max() + 1):
        own = groups == group
        parent = np.bincount(owners[own]).argmax()
        is_current = np.array_equal(own, owners == parent) and not last.is_behind(runs)
        passes = 1 if is_current else _FIRST_PASSES
        own_signs = Signs(signs.sides, np.where(rare & ~own, 0.5, signs.flips))
        models.append(fit_classification(runs.x, own_signs, shape, last.models[parent], passes))
    return BoundaryModel(tuple(models), len(runs), groups, last.rare_fails)


def _separate(field: Field, cube: Cube, hits: Floats) -> Indices:
    """The region of each hit. One with too few hits for a model joins its neighbour."""
    x, _, values = importance_sample(field, cube, hits, 10)
    inside = np.r_[x[values <= 0], hits[field(hits) <= 0]]
    groups = regions_of(field, hits, inside, 120) if len(inside) else np.zeros(len(hits), np.intp)
    sizes = np.bincount(groups)
    kept = np.argsort(-sizes, kind="stable")[
        : np.clip((sizes >= _FEWEST_HITS).sum(), 1, _MOST_MODELS)
    ]
    placed = np.isin(groups, kept)
    for row in np.flatnonzero(~placed):
        groups[row] = groups[placed][np.linalg.norm(hits[placed] - hits[row], axis=1).argmin()]
    return groups
