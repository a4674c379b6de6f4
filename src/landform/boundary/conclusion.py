"""From the runs to the final model of each limit, and to how wrong their map is likely to be."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from landform.arrays import Flags, Floats, Indices
from landform.boundary.calibration import STATED, WITHOUT_TAIL, ErrorLaw
from landform.boundary.corners import Corners, find_corners
from landform.boundary.field import Field
from landform.boundary.finite import KnownPoints
from landform.boundary.importance_sampling import importance_sample
from landform.boundary.learner import BoundaryModel, caught_up, of_numbers
from landform.boundary.observations import Observations
from landform.boundary.parts import Accuracy
from landform.boundary.validation import validate
from landform.runs.limits import Limits
from landform.surrogate.crashes import CrashModel, retries

_SHARP = 0.015  # Tuned. Corners are not looked for where a smooth map is wrong on so little.
_HINTED = 0.15  # Tuned.
_UNSURE = 0.3  # Tuned. At this error, over the volume, the interval gets that much slack.
_MOST_SLACK = 1.0  # Tuned.
_UNFOUND = 0.5  # Tuned.
_BY_COUNT = 0.995  # So that cutting an interval to the count of uniform runs costs it little.
_POWER = 12  # Tuned.
Chance = Callable[[Floats], Floats]


class Conclusion(NamedTuple):
    """For one limit. `chance` is that of breaking it, and `earlier` that after half of the runs."""

    field: Field
    chance: Chance
    earlier: Chance | None = None
    by_labels: bool = False


def conclude(
    runs: Observations,
    order: Indices,
    uniform: Flags,
    shape: Floats,
    last: BoundaryModel | None,
    corners: Corners | None,
) -> Conclusion:
    """`order` has the rows as they were made. `last` and `corners` are the search's own."""
    found = _modelled(runs, order, uniform, shape, last, corners)
    if not (known := KnownPoints.of(runs)):
        return found

    def chance(x: Floats) -> Floats:
        sides = known.side_at(runs.cube.snap(x))
        return np.where(sides, sides < 0, found.chance(x))

    is_open = found.by_labels and not known.sides.all()
    return Conclusion(known.corrected(found.field), chance, found.earlier, is_open)


def _modelled(
    runs: Observations,
    order: Indices,
    uniform: Flags,
    shape: Floats,
    last: BoundaryModel | None,
    corners: Corners | None,
) -> Conclusion:
    smooth = caught_up(runs, shape, last)
    constant = Field.constant(len(shape), fails=bool(runs.votes.lead.sum() < 0))
    if not smooth:
        return Conclusion(constant, lambda x: np.where(constant(x) <= 0, 1.0, 0.0))
    seen, first, missed = validate(
        runs.where(order), uniform[order], shape, of_margins=smooth.of_margins
    )
    law = (STATED if smooth.of_margins else WITHOUT_TAIL).given(seen)
    chance = partial(_smooth_chance, smooth, law)
    numbers = of_numbers(runs, shape, smooth)
    if numbers and not smooth.of_margins:
        # Numbers that no model can follow hint at detail that the labels do not show.
        chance = partial(_mixed, chance, partial(_smooth_chance, numbers, WITHOUT_TAIL), _HINTED)
    earlier = partial(_smooth_chance, first, law) if first else None
    if not runs.has_both_sides:  # Only a run can confirm a region.
        return Conclusion(constant, chance, earlier)
    x, weights, values = importance_sample(smooth.field, runs.cube, runs.anchors, _POWER)
    volume, wrong = weights @ (values <= 0), weights @ np.abs(chance(x) - (values <= 0))
    if missed > wrong:  # The runs themselves say that it is worse, and not where.
        chance = partial(
            _mixed, chance, lambda x: np.full(len(x), 0.5), min(2 * float(missed - wrong), 1.0)
        )
    if max(wrong, missed) > _SHARP * min(volume, 1 - volume):
        corners = find_corners(runs, smooth, shape, corners, effort=1, numbers=numbers)
        if corners and corners.leads:
            mixed = partial(corners.chance, chance)
            return Conclusion(
                Field((corners.fit.posterior.mean,)), mixed, earlier, not corners.of_margins
            )
    return Conclusion(smooth.field, chance, earlier, not smooth.of_margins)


def _smooth_chance(model: BoundaryModel, law: ErrorLaw, x: Floats) -> Floats:
    return law.failing(model.z_scores_at(x))


def _mixed(main: Chance, other: Chance, share: float, x: Floats) -> Floats:
    return np.clip((1 - share) * main(x) + share * other(x), 0, 1)


def accuracy(
    conclusions: Sequence[Conclusion], crashes: CrashModel, runs: Observations, uniform: Flags
) -> Accuracy:
    """Of the map on which a case fails if it breaks any of these limits, or crashes."""
    field = Field.any_of([each.field for each in conclusions], crashes.zone)
    anchors = runs.with_crashes(crashes.zone).anchors
    x, weights, values = importance_sample(field, runs.cube, anchors, _POWER)
    passes = before = 1 - WITHOUT_TAIL.failing(crashes.z_scores(x))
    for each in conclusions:
        passes, before = (
            passes * (1 - each.chance(x)),
            before * (1 - (each.earlier or each.chance)(x)),
        )
    fails, volume = values <= 0, float(weights @ (values <= 0))
    false_fails = float(weights[fails] @ passes[fails])
    false_passes = float(weights[~fails] @ (1 - passes[~fails])) + crashes.unexplained / len(runs)

    # The larger the error, the less its own estimate can be trusted.
    error, rarer = false_fails + false_passes, max(min(volume, 1 - volume), 1e-300)
    below = above = error * min(error / rarer / _UNSURE, _MOST_SLACK)
    if any(each.by_labels for each in conclusions):  # Only luck finds a separate region then.
        unfound = min(_UNFOUND / (uniform.sum() + 2), rarer / 2)
        below, above = (below, above + unfound) if volume <= 0.5 else (below + unfound, above)
    # Among failures that strike anywhere, a zone is easily overlooked or drawn too large.
    stray = runs.crashed & ~crashes.contains(runs.x)
    if stray.any():
        tried = retries(runs.x, runs.crashed, runs.answered)
        above += float(stray[tried.first[tried.recovered == 0]].sum() / len(runs) / 2)
        below += min(float(weights @ crashes.contains(x)), crashes.flaky_rate) / 2
    halfway = float(weights @ np.minimum(before, 1 - before))
    ends = (0.0, 1.0)
    if (
        uniform.any()
        and not crashes.has_zone
        and not crashes.unexplained
        and not runs.votes.dissent
    ):
        counted = binomtest(int((runs.y[uniform] <= 0).sum()), int(uniform.sum()))
        ends = counted.proportion_ci(_BY_COUNT)
    return Accuracy(false_fails, false_passes, halfway, (below, above), (ends[0], ends[1]))


def accuracies(
    conclusions: Sequence[Conclusion],
    crashes: CrashModel,
    runs: Observations,
    uniform: Flags,
    limits: Limits,
) -> tuple[Accuracy, ...]:
    """Of each output's own map, if there are several."""
    found = []
    for output in limits.outputs if len(limits.rules) > 1 else ():
        own = [side.output == output for side in limits.sides]
        alone = Observations.ended(runs.x, runs.margins[:, own], runs.cube)
        found.append(accuracy(list(compress(conclusions, own)), crashes, alone, uniform))
    return tuple(found)
