"""The picture of a probability of failure."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from landform.reliability import Reliability
from landform.report.drawing import BLUE, INK, Picture, legend, log_axis

_SHOWN = 10.0  # Tuned. How many times the last interval the axis may reach beyond it.


def main(found: Reliability) -> Picture:
    text = "The probability of failure and its 95% interval against the number of runs"
    return Picture(partial(_history, found), text)


def _history(found: Reliability, axes: Any) -> None:
    runs, values, lows, highs = np.array(found.history).T
    bottom = max(lows.min(), (found.interval[0] or found.probability) / _SHOWN)
    top = min(highs.max(), found.interval[1] * _SHOWN)
    lows = lows.clip(min=bottom / 2)
    axes.fill_between(runs, lows, highs, color=BLUE, alpha=0.2, lw=0, label="95% interval")
    axes.vlines(runs[-1], lows[-1], highs[-1], color=BLUE)
    axes.plot(runs, values, ".-", color=BLUE, label="Estimate")
    if found.failure_seen and found.tolerance:
        ends = found.probability * (1 + found.tolerance * np.array([-1, 1]))
        axes.axhline(ends[0], color=INK, ls=":", lw=1, label="Tolerance")
        axes.axhline(ends[1], color=INK, ls=":", lw=1)
    axes.set_ylim(bottom / 1.2, top * 1.2)
    log_axis(axes, "y")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Runs", ylabel="Probability of failure")
    legend(axes)
