"""The progress of a search, run by run."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from landform.optimization import Optimum
from landform.report.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Picture,
    axis_label,
    legend,
    log_axis,
    wants_log,
)


def main(found: Optimum) -> Picture:
    return Picture(partial(_progress, found), f"Each run's {found.objective}, and the best so far")


def gap(found: Optimum) -> Picture | None:
    """How far the best so far was from the final one, which shows the small late gains."""
    progress = found.progress
    if found.noise or len(np.unique(progress[~np.isnan(progress)])) <= 2:
        return None
    return Picture(partial(_gap, found), f"The gap to the final best {found.objective}, run by run")


def _progress(found: Optimum, axes: Any) -> None:
    values = found.runs.y[:, found.runs.column(found.objective)]
    numbers, crashed = np.arange(1, len(values) + 1), np.isnan(values)
    others = "Fails, or is off the medians" if found.held else "Fails a limit"
    for shown, marker, colour, label in [
        (found.passed, "o", BLUE, "Passes" if found.limits else "Run"),
        (~found.passed & ~crashed, "^", ORANGE, others),
    ]:
        if shown.any():
            style = {"color": colour, "markersize": 5, "alpha": 0.8, "label": label}
            axes.plot(numbers[shown], values[shown], marker, **style)
    if crashed.any():
        style = {"color": INK, "transform": axes.get_xaxis_transform(), "label": "No answer"}
        axes.plot(numbers[crashed], np.full(crashed.sum(), 0.98), "x", **style)
    if found.feasible:
        label = "Best measured so far" if found.noise else "Best so far"
        axes.step(numbers, found.progress, where="post", color=BLUE, label=label)
    style = {"color": INK, "markersize": 11, "markerfacecolor": "none"}
    label = "The design" if found.feasible else "The nearest"
    axes.plot(numbers[found.row], values[found.row], "o", label=label, **style)
    if 0 < (earlier := len(values) - found.evaluations) < len(values):
        axes.axvspan(0.5, earlier + 0.5, color=GREY, alpha=0.18, linewidth=0, label="Earlier runs")
    if wants_log(values[~crashed]):
        log_axis(axes, "y")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Run", ylabel=axis_label(found.objective))
    legend(axes)


def _gap(found: Optimum, axes: Any) -> None:
    gaps = np.abs(found.progress - found.progress[-1])
    shown = np.flatnonzero(gaps > 0)
    # The last gap lasts until the run that closes it.
    numbers, gaps = np.r_[shown, shown[-1] + 1] + 1, gaps[np.r_[shown, shown[-1]]]
    axes.step(numbers, gaps, where="post", color=BLUE)
    log_axis(axes, "y")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Run", xlim=(0, len(found.runs) + 1))
    axes.set_ylabel(f"Gap to the final best, in\n{axis_label(found.objective)}")
