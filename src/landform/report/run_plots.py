"""Pictures of plain runs, and of a surrogate of them."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from landform.arrays import Floats
from landform.report.drawing import (
    BLUE,
    INK,
    Picture,
    axis_label,
    legend,
    log_axis,
    name_levels,
    only_words,
    wants_log,
)
from landform.runs import Runs
from landform.space import Space

if TYPE_CHECKING:
    from landform.runs.tables import Table
    from landform.surrogate.surrogate import Surrogate

_STEPS = 60  # Tuned.


def of_runs(runs: Runs) -> Picture:
    if np.isnan(runs.y[:, :1]).all():
        return only_words("No run has an answer.")
    name = runs.outputs[0].name
    return Picture(partial(_in_order, name, runs.y[:, 0]), f"{name} in each run")


def of_table(table: "Table") -> Picture:
    return Picture(partial(_in_order, table.objective, table.y), f"{table.objective} in each run")


def _in_order(name: str, y: Floats, axes: Any) -> None:
    numbers, silent = np.arange(1, len(y) + 1), np.isnan(y)
    axes.plot(numbers, y, "o", color=BLUE, ms=3, alpha=0.7, rasterized=True)
    if silent.any():
        top = {"transform": axes.get_xaxis_transform(), "clip_on": False, "rasterized": True}
        axes.plot(numbers[silent], np.ones(silent.sum()), "x", color=INK, label="No answer", **top)
        legend(axes)
    if wants_log(y[~silent]):
        log_axis(axes, "y")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set(xlabel="Run", ylabel=axis_label(name))


def of_surrogate(model: "Surrogate") -> Picture:
    """Along the input that moves the prediction most, through the middle of the others."""
    space = model.space
    lines = {at: _line(space, at) for at in space.free}
    if not lines:
        return only_words("No input varies.")
    at = max(lines, key=lambda at: np.ptp(model.at_codes(lines[at])))
    text = f"The predicted {model.objective} and its 95% interval as {model.inputs[at]} changes"
    return Picture(partial(_prediction, model, at, lines[at]), text)


def _line(space: Space, at: int) -> Floats:
    box = space.ranges()
    along = np.linspace(0, 1, _STEPS)[:, None]
    steps = box.part([at]).from_unit(along)[:, 0]
    if at in space.whole:
        steps = np.arange(space.levels[at]) if at in space.choices else np.unique(steps.round())
    codes = np.tile(space.from_unit(np.full(len(space), 0.5)), (len(steps), 1))
    codes[:, at] = steps
    return codes


def _prediction(model: "Surrogate", at: int, codes: Floats, axes: Any) -> None:
    space, across, mean = model.space, codes[:, at], model.at_codes(codes)
    ends = np.array(model.interval(space.decode(codes)))
    low, high = np.where(np.isfinite(ends), ends, np.nan)
    if at in space.choices:
        axes.plot(across, mean, "o", color=BLUE, label="Prediction")
        axes.vlines(across, low, high, color=BLUE, label="95% interval")
        name_levels(axes, "x", across, space.choices[at].labels)
    else:
        axes.plot(across, mean, color=BLUE, label="Prediction")
        axes.fill_between(across, low, high, color=BLUE, alpha=0.2, lw=0, label="95% interval")
    if at in space.logs:
        log_axis(axes, "x")
    names = *model.inputs, model.objective
    others = "\n(other inputs at their middle)" if len(space.free) > 1 else ""
    axes.set_xlabel(axis_label(model.inputs[at], names) + others)
    axes.set_ylabel(axis_label(model.objective, names))
    legend(axes)
