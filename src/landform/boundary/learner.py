"""Which model the runs allow, and how it follows from the last one.

With labels, separate regions each get a model, and so an ellipsoid, of their own. Such a model
hears its region's runs and all runs of the common side.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from landform.boundary.cloud import draw
from landform.boundary.kernel import Field
from landform.boundary.labels import fit_labels
from landform.boundary.margins import fit_margins, telling_numbers
from landform.boundary.model import Model
from landform.boundary.observations import CERTAIN, Observations
from landform.boundary.posterior import Signs
from landform.boundary.survey import regions_of
from landform.runs import Floats, Indices

_REVIEW_EVERY = 5
"""So many fits apart, the margin's kernel starts afresh, or the regions are told apart again."""
_FEWEST_HITS, _MOST_MODELS = 4, 6
_FIRST_PASSES = 4


class Learned(NamedTuple):
    models: tuple[Model, ...]
    fits: int
    runs: int
    owners: Indices | None = None  # With labels: the model of each run on the rarer side, or −1.
    rare_fails: bool = True

    @property
    def of_margins(self) -> bool:
        return self.owners is None

    @property
    def field(self) -> Field:
        return Field(tuple(model.posterior.mean for model in self.models), self.rare_fails)

    def clearances(self, runs: Observations) -> Floats:
        return self.field.combined([model.clearances(runs.x) for model in self.models])

    def doubt(self, runs: Observations) -> tuple[float, float]:
        """The volumes that are expected to be wrongly called failing, and wrongly passing."""
        x, weights, values = draw(self.field, runs.anchors, 12)
        beliefs = [model.posterior.at(x) for model in self.models]
        clearances = self.field.combined([means / np.sqrt(spread) for means, spread in beliefs])
        wrong = weights * ndtr(-np.abs(clearances))
        return float(wrong[values <= 0].sum()), float(wrong[values > 0].sum())


def learn(runs: Observations, shape: Floats, last: Learned | None) -> Learned | None:
    """A model of the margin if its numbers tell anything, else of the labels if both occur.

    `shape` is the metric that is expected, apart from its size.
    """
    telling = telling_numbers(runs.y)
    of_margins = bool(telling.sum() >= len(shape) + 3)
    last = last if last and last.of_margins == of_margins else None
    fits = last.fits + 1 if last else 1
    review = fits % _REVIEW_EVERY == 0
    if of_margins:
        start = last.models[0] if last else None
        return Learned((fit_margins(runs, telling, shape, start, afresh=review),), fits, len(runs))
    lead = runs.votes.lead
    if min(lead.max(initial=0), -lead.min(initial=0)) < (CERTAIN if runs.votes.dissent else 1):
        return None
    if not last:
        rare_fails = bool((lead < 0).sum() <= (lead > 0).sum())
        owners = np.where(lead < 0 if rare_fails else lead > 0, 0, -1)
        model = fit_labels(runs.x, runs.votes.signs, shape, None, _FIRST_PASSES)
        return Learned((model,), fits, len(runs), owners, rare_fails)
    return _next_of_labels(runs, shape, last._replace(fits=fits, runs=len(runs)), review=review)


def conclude(runs: Observations, shape: Floats, last: Learned | None) -> Learned | None:
    """The model for a map: one more fit, or several if the last one saw few of these runs."""
    if not runs.has_both_sides:
        return None
    behind = not last or len(runs) > 1.3 * last.runs
    for _ in range(_REVIEW_EVERY + 1 if behind else 1):
        last = learn(runs, shape, last)
    return last


def _next_of_labels(runs: Observations, shape: Floats, last: Learned, *, review: bool) -> Learned:
    assert last.owners is not None
    side, signs = -1 if last.rare_fails else 1, runs.votes.signs
    rare = side * runs.votes.lead > 0
    owners = np.where(
        rare, np.pad(last.owners, (0, len(runs) - len(last.owners)), constant_values=-1), -1
    )
    new = rare & (owners < 0)
    beliefs = [model.posterior.at(runs.x[new]) for model in last.models]
    owners[new] = np.argmax([side * means / np.sqrt(spread) for means, spread in beliefs], axis=0)
    groups = owners.copy()
    if review:
        groups[rare] = _separate(
            last.field if last.rare_fails else last.field.opposite(), runs.x[rare]
        )
    groups[rare] = np.unique(groups[rare], return_inverse=True)[1]
    models = []
    for group in range(groups.max() + 1):
        own = groups == group
        parent = np.bincount(owners[own]).argmax()
        passes = 1 if np.array_equal(own, owners == parent) else _FIRST_PASSES
        heard = Signs(signs.sides, np.where(rare & ~own, 0.5, signs.flips))
        models.append(fit_labels(runs.x, heard, shape, last.models[parent], passes))
    return last._replace(models=tuple(models), owners=groups)


def _separate(field: Field, hits: Floats) -> Indices:
    """The region of each hit. One with too few hits for a model joins its neighbour."""
    x, _, values = draw(field, hits, 10)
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
