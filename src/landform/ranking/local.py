"""The ranking at one point, by the slopes there."""

from functools import partial

import numpy as np

from landform.arrays import Floats
from landform.blackbox.strategy import Steps, Stepwise
from landform.errors import RunError
from landform.ranking.differences import STEP, unit_slopes
from landform.ranking.result import Sensitivity, by_name
from landform.runs.records import explain

_NOISY_STEP = 0.2  # Tuned.


def at_point(
    job: Stepwise[Sensitivity], x: Floats, objective: str | int | None
) -> Steps[Sensitivity]:
    runs, space = (yield from job.run(x[None])), job.space
    if runs.failed:
        raise RunError(f"the run at the point failed. {explain(runs.failed[0], space)}")
    column = runs.column(objective)
    of_options = yield from _across_options(job, x, runs.y[0, column], column)
    central = job.remaining >= 2 * len(x)
    slopes_at = partial(unit_slopes, job, x, runs.y[0], [column], central=central, widen=True)
    (effects,) = yield from slopes_at()
    notes = []
    # One repeat shows whether the differences are only noise.
    noise = 0.0
    if job.remaining:
        noise = abs((yield from job.run(x[None])).y[0, column] - runs.y[0, column])
    if noise > 0.01 * STEP * np.abs(effects + of_options).max():
        (effects,) = yield from slopes_at(step=_NOISY_STEP)
        if not noise < 0.3 * _NOISY_STEP * np.abs(effects + of_options).max():
            return Sensitivity(
                "slopes", reason="Repeated runs differ by more than the slopes can show."
            )
        notes.append(
            f"Repeated runs differ by {noise:.2g}, so the slopes span {_NOISY_STEP:.0%} of each "
            "range."
        )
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
    if largest <= 1e-12 * abs(runs.y[0, column]):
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
