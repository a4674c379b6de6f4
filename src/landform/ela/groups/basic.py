"""basic: the size of the sample, its box and its grid."""

import sys
from collections.abc import Collection

import numpy as np

from landform.ela.cells.grid import CELLS, Blocks, cells_of
from landform.ela.entries import Feature, Group
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, each_objective, summarise, summary_features

_ENDS = ("min", "max")


def basic(sample: Sample, wanted: Collection[str], *, blocks: Blocks) -> Values:
    """What was measured (Kerschke and Trautmann 2019).

    Bounds and y are on the chosen scale, so they say something only with `scale="none"`.
    """
    frame, cells, (origin, unit) = sample.frame, cells_of(sample, blocks), sample.y_scale

    def measure(objective: int) -> Found:
        found: dict[str, float | str] = {
            "dim": frame.d,
            "observations": frame.n,
            "cells_total": float(cells.total) if cells.total < sys.float_info.max else np.inf,
            "cells_filled": len(cells.sizes),
            "minimize_fun": not sample.call.maximize,
        }
        for name, values in (
            ("lower", frame.ends[0] * frame.unit),
            ("upper", frame.ends[1] * frame.unit),
            ("objective", (sample.host_y[objective] - origin[objective]) / unit[objective]),
            ("blocks", np.array(cells.blocks, float)),
        ):
            found |= summarise(f"{name}_{{}}", values, _ENDS, "input")
        return found

    return each_objective(sample, wanted, measure)


GROUP = Group(
    "basic",
    basic,
    (
        Feature("dim", "The number of inputs that vary."),
        Feature("observations", "The number of rows."),
        *summary_features("lower_{}", _ENDS, "the lower bounds"),
        *summary_features("upper_{}", _ENDS, "the upper bounds"),
        *summary_features("objective_{}", _ENDS, "y"),
        *summary_features("blocks_{}", _ENDS, "the numbers of blocks"),
        Feature("cells_total", "The number of cells."),
        Feature("cells_filled", "The number of cells that hold a row."),
        Feature("minimize_fun", "1 if the objective was minimised, 0 if maximised."),
    ),
    default=False,
    shared=CELLS,
)
