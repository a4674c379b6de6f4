"""The ranking at one point, by the slopes there."""

from collections.abc import Callable
from functools import partial

import numpy as np

from landform.arrays import Floats
from landform.blackbox.strategy import Steps, Stepwise
from landform.errors import RunError
from landform.ranking.crashes import naming
from landform.ranking.differences import STEP, Differences, differences
from landform.ranking.resolution import resolution
from landform.ranking.result import Sensitivity, by_name
from landform.runs.records import explain
from landform.space import Space

_NOISY_STEP = 0.2  # Tuned.
_UNEVEN = 0.1  # Tuned.
_CLEAR = 25  # Tuned. A change of so many last digits gives a slope to about 2%.
_AIM = 5**0.5  # Tuned. Irrational, so that a straight line's outputs fall on no grid.
_LEAST_MOVED = 2  # Tuned. A smaller change says little of the step that is needed.
_BEND = 2.5  # Rounding alone can part the two by 2 last digits per step.
_WIDEST = 1 / 3  # So that two steps fit on one side of a point, or one on each.
_NEGLIGIBLE = 1e-4  # Tuned. A slope that rounding could hide, over the largest one.


def at_point(
    job: Stepwise[Sensitivity], x: Floats, objective: str | int | None
) -> Steps[Sensitivity]:
    runs, space = (yield from job.run(x[None])), job.space
    if runs.failed:
        raise RunError(f"the run at the point failed. {explain(runs.failed[0], space)}")
    column = runs.column(objective)
    of_options = yield from _across_options(job, x, runs.y[0, column], column)
    central = job.remaining >= 2 * len(x)
    measure = partial(differences, job, x, runs.y[0], central=central)
    # Uneven steps, so that only rounding can give outputs with few digits.
    steps = STEP * (1 + _UNEVEN * (np.sqrt(2 + np.arange(len(x))) * np.pi % 1))
    first = yield from measure(steps)
    y, effects, notes = runs.y[0, column], first.slopes[column], []
    # One repeat shows whether the differences are only noise.
    noise = 0.0
    if job.remaining:
        noise = abs((yield from job.run(x[None])).y[0, column] - y)
    if noise > 0.01 * STEP * np.abs(effects + of_options).max():
        effects = (yield from measure(np.full(len(x), _NOISY_STEP))).slopes[column]
        if not noise < 0.3 * _NOISY_STEP * np.abs(effects + of_options).max():
            return Sensitivity(
                "slopes", reason="Repeated runs differ by more than the slopes can show."
            )
        notes.append(
            f"Repeated runs differ by {noise:.2g}, so the slopes span {_NOISY_STEP:.0%} of each "
            "range."
        )
    else:
        effects, notes = yield from _past_rounding(job, measure, steps, first, y, column)
    beside = dict.fromkeys(np.compress(first.failed, space.labels).tolist(), "a small step fails")
    return naming(_ranked(space, x, y, effects, of_options, notes), beside)


def _past_rounding(
    job: Stepwise[Sensitivity],
    measure: Callable[[Floats], Steps[Differences]],
    steps: Floats,
    first: Differences,
    y: float,
    column: int,
) -> Steps[tuple[Floats, list[str]]]:
    """The slopes, once each input's step moves the output well past its last digit; and a note."""
    space, effects, outputs = job.space, first.slopes[column], first.outputs[:, column]
    # A discrete input's slope is that to its next level, which may well be a round number.
    outputs = np.where(np.isin(np.arange(len(steps)), space.discrete), np.nan, outputs)
    seen, is_open = np.append(outputs, y), np.ones(len(steps), bool)
    is_widened = np.zeros(len(steps), bool)
    while True:
        grid = resolution(seen)
        moved = np.nan_to_num(np.abs(outputs - y)).max(axis=0) / grid
        could_matter = grid / steps > _NEGLIGIBLE * np.nan_to_num(np.abs(effects)).max()
        is_rounded = (moved < _CLEAR) & could_matter & np.isfinite(outputs).any(axis=0)
        wanted = is_rounded & is_open & (steps < _WIDEST)
        if not wanted.any() or job.remaining < 2 * wanted.sum():
            break
        wider = np.minimum(steps * _AIM * _CLEAR / np.maximum(moved, _LEAST_MOVED), _WIDEST)
        found = yield from measure(np.where(wanted, wider, 0.0))
        worked = wanted & np.isfinite(found.slopes[column])
        slopes, secants = found.slopes[column], found.secants[column]
        # Beside a bound a parabola magnifies rounding, so it needs a bend that clears the digits.
        grid = resolution(np.append(seen, found.outputs[:, column]))
        slopes = np.where(np.abs(slopes - secants) * wider < _BEND * grid, secants, slopes)
        effects = np.where(worked, slopes, effects)
        outputs = np.where(worked, found.outputs[:, column], outputs)
        steps, seen = np.where(worked, wider, steps), np.append(seen, outputs)
        is_open &= worked
        is_widened |= worked
    notes = []
    is_coarse = np.inf > grid > _NEGLIGIBLE * STEP * np.nan_to_num(np.abs(effects)).max()
    if is_coarse and (is_widened & (moved > 0)).any():
        notes.append(
            f"The output moves in steps of about {grid:.2g}, so the slopes span up to "
            f"{steps[moved > 0].max():.0%} of a range to each side."
        )
    if is_coarse and is_rounded.any():
        names = ", ".join(np.compress(is_rounded, space.labels))
        notes.append(f"The output has too few digits to show more than a rough slope for {names}.")
    return effects, notes


def _ranked(
    space: Space, x: Floats, y: float, effects: Floats, of_options: Floats, notes: list[str]
) -> Sensitivity:
    slopes = dict(by_name(space.labels, space.slopes_from_unit(effects, x)))
    for at in space.choices:
        del slopes[space.labels[at]]
        notes.append(
            f"{space.labels[at]} is a choice and has no slope; each option was run instead."
        )
    for at, kind in space.distributed.items():
        # As much as a uniform input with the same variance would change it.
        spread = kind.quantile(np.linspace(0.0005, 0.9995, 1000)).std()
        effects[at] = slopes[space.labels[at]] * spread * 12**0.5
    effects = effects + of_options
    if np.isnan(effects).any():
        name = space.labels[np.isnan(effects).argmax()]
        cause = "failed or are not allowed" if space.require else "failed"
        return Sensitivity("slopes", reason=f"The runs on both sides of {name} {cause}.")
    largest = np.abs(effects).max()
    if largest <= 1e-12 * abs(y):
        return Sensitivity("slopes", slopes=slopes, reason="No input has a slope at this point.")
    shares = by_name(space.labels, (effects / largest) ** 2 / ((effects / largest) ** 2).sum())
    return Sensitivity(
        "slopes", total=shares, first_order=shares, slopes=slopes, notes=tuple(notes)
    )


def _across_options(job: Stepwise[Sensitivity], x: Floats, y: float, column: int) -> Steps[Floats]:
    """For each choice, the range of a uniform input with the variance that its options cause."""
    effects = np.zeros(len(x))
    for at, choice in job.space.choices.items():
        points = np.tile(x, (len(choice.options), 1))
        points[:, at] = range(len(points))
        points = points[(points[:, at] != x[at]) & job.space.allows(points)]
        if len(points):
            runs = yield from job.run(points)
            effects[at] = np.nanstd([y, *runs.y[:, column]]) * 12**0.5
    return effects
