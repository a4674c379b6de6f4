"""From the runs to the final model of each limit, and to how wrong their map is likely to be."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.boundary.calibration import STATED, STATED_BY_LABELS, ErrorLaw, Foretold
from landform.boundary.corners import Corners, find_corners
from landform.boundary.field import Field
from landform.boundary.importance_sampling import importance_sample
from landform.boundary.learner import BoundaryModel, caught_up, learn, of_numbers
from landform.boundary.observations import Observations
from landform.boundary.parts import Accuracy
from landform.runs.limits import Limits
from landform.surrogate.crashes import CrashModel
from landform.surrogate.regression import exact_margins

_STAGES = (0.5, 0.75)  # Tuned. A model of these shares of the runs foretells the next ones.
_SHARP = 0.015  # Tuned. Corners are not looked for where a smooth map is wrong on so little.
_UNSEEN_PIECES = 3  # Tuned. As many runs as this may lie on pieces that were not found.
_UNSEEN_WITH_LABELS = 0.2  # Tuned.
_HINTED = 0.25  # Tuned.
_POWER = 12  # Tuned.
Chance = Callable[[Floats], Floats]


class Conclusion(NamedTuple):
    """For one limit. `chance` is that of breaking it, and `earlier` that after half of the runs."""

    field: Field
    chance: Chance
    earlier: Chance | None = None


def conclude(
    runs: Observations,
    order: Indices,
    shape: Floats,
    last: BoundaryModel | None,
    corners: Corners | None,
) -> Conclusion:
    """`order` has the rows as they were made. `last` and `corners` are the search's own."""
    smooth = caught_up(runs, shape, last)
    constant = Field.constant(len(shape), fails=bool(runs.votes.lead.sum() < 0))
    if not smooth:
        return Conclusion(constant, lambda x: np.where(constant(x) <= 0, 1.0, 0.0))
    in_order = Observations.ended(runs.x[order], runs.y[order], runs.cube)
    seen, first = _foretold(in_order, shape, smooth)
    law = (STATED if smooth.of_margins else STATED_BY_LABELS).given(seen)
    chance = partial(_smooth_chance, smooth, law)
    if not smooth.of_margins and (numbers := of_numbers(runs, shape, smooth)):
        # Numbers that no model can follow hint at detail that the labels do not show.
        chance = partial(_mixed, chance, partial(_smooth_chance, numbers, STATED), _HINTED)
    earlier = partial(_smooth_chance, first, law) if first else None
    if not runs.has_both_sides:  # Only a run can confirm a region.
        return Conclusion(constant, chance, earlier)
    x, weights, values = importance_sample(smooth.field, runs.cube, runs.anchors, _POWER)
    volume, wrong = weights @ (values <= 0), weights @ np.abs(chance(x) - (values <= 0))
    if wrong > _SHARP * min(volume, 1 - volume):
        corners = find_corners(runs, smooth, shape, corners, effort=1)
        if corners and corners.leads:
            unseen = _UNSEEN_PIECES / len(runs) if corners.of_margins else _UNSEEN_WITH_LABELS
            mixed = partial(_mixed, corners.chance, chance, unseen)
            return Conclusion(Field((corners.fit.posterior.mean,)), mixed, earlier)
    return Conclusion(smooth.field, chance, earlier)


def _smooth_chance(model: BoundaryModel, law: ErrorLaw, x: Floats) -> Floats:
    return law.failing(model.z_scores_at(x))


def _mixed(main: Chance, other: Chance, share: float, x: Floats) -> Floats:
    return (1 - share) * main(x) + share * other(x)


def _foretold(
    runs: Observations, shape: Floats, final: BoundaryModel
) -> tuple[Foretold, BoundaryModel | None]:
    """What models of the earlier runs made of the later ones, and the first such model.

    They are fitted afresh, since the final model's metric has already seen every run.
    """
    ends = [*(int(share * len(runs)) for share in _STAGES), len(runs)]
    exact, signs = exact_margins(runs.y, len(shape) + 3), runs.votes.signs
    parts, models, model = [Foretold(*np.empty((3, 0)))], [], None
    for start, stop in pairwise(ends):
        before = runs.first(start)
        for _ in range(1 if final.of_margins or model else 3):
            model = learn(before, shape, model) if start else None
        models.append(model)
        if not model:
            continue
        rows = start + np.flatnonzero(runs.votes.lead[start:stop])
        numbers, errors = rows[exact[rows] & model.of_margins & final.of_margins], np.empty(0)
        if warp := model.models[0].warp:
            means, variances = model.models[0].posterior.at(runs.x[numbers])
            errors = (warp(runs.y[numbers]) - means) / np.sqrt(
                variances + model.models[0].kernel.noise
            )
        others = np.setdiff1d(rows, numbers)
        agreements = signs.sides[others] * model.z_scores_at(runs.x[others])
        parts.append(Foretold(errors, agreements, signs.flips[others]))
    return Foretold(*map(np.concatenate, zip(*parts, strict=True))), models[0]


def accuracy(
    conclusions: Sequence[Conclusion], crashes: CrashModel, runs: Observations
) -> Accuracy:
    """Of the map on which a case fails if it breaks any of these limits, or crashes."""
    field = Field.any_of([each.field for each in conclusions], crashes.zone)
    x, weights, values = importance_sample(
        field, runs.cube, runs.with_crashes(crashes.zone).anchors, _POWER
    )
    answers = 1 - STATED_BY_LABELS.failing(crashes.z_scores(x))
    passes = answers * np.prod([1 - each.chance(x) for each in conclusions], axis=0)
    before = answers * np.prod(
        [1 - (each.earlier or each.chance)(x) for each in conclusions], axis=0
    )
    fails: Flags = values <= 0
    return Accuracy(
        float(weights[fails] @ passes[fails]),
        float(weights[~fails] @ (1 - passes[~fails])) + crashes.unexplained / len(runs),
        float(weights @ np.minimum(before, 1 - before)),
    )


def accuracies(
    conclusions: Sequence[Conclusion], crashes: CrashModel, runs: Observations, limits: Limits
) -> tuple[Accuracy, ...]:
    """Of each output's own map, if there are several."""
    found = []
    for output in limits.outputs if len(limits.rules) > 1 else ():
        own = [side.output == output for side in limits.sides]
        alone = Observations.ended(runs.x, runs.margins[:, own], runs.cube)
        found.append(accuracy(list(compress(conclusions, own)), crashes, alone))
    return tuple(found)
