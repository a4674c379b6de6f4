"""A ranking of inputs, as bars."""

from functools import partial
from typing import Any

import numpy as np

from landform.ranking import Sensitivity
from landform.report.drawing import BLUE, INK, Picture, name_rows, only_words, rows_size
from landform.report.wording import MOST_RANKED


def main(found: Sensitivity) -> Picture:
    if not found.ranking:
        return only_words(found.summary)
    size = rows_size(len(found.ranking[:MOST_RANKED]))
    return Picture(partial(_bars, found), f"Bars for {found.summary}", size)


def _bars(found: Sensitivity, axes: Any) -> None:
    names = found.ranking[:MOST_RANKED]
    axes.barh(range(len(names)), [100 * found.total[name] for name in names], color=BLUE, alpha=0.6)
    meaning = "Share of the variation (%)"
    if found.total_interval:
        ends = 100 * np.array([found.total_interval[name] for name in names])
        axes.hlines(range(len(names)), *ends.T, color=INK)
        meaning += ", with 95% interval"
    if others := len(found.ranking) - len(names):
        meaning += f"\nThe other {others} matter less"
    name_rows(axes, found.ranking, MOST_RANKED)
    axes.set(xlabel=meaning, xlim=(0, None))
