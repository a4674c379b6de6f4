"""Separate good areas, where the runs are too sparse to show the ridges that their model has."""

from itertools import combinations

import numpy as np

from landform.analysis.neighbourhood import Areas, best_rows
from landform.arrays import Floats
from landform.surrogate.grouping import components
from landform.surrogate.surrogate import Surrogate

_BEST = 0.12  # Tuned. The share of the runs that count as good.
_MOST_RUNS = 36  # Tuned.
_RIDGE = 0.4  # Tuned. A ridge is worse than this share of the runs.
_ALONG = np.linspace(0, 1, 7)[1:-1, None, None]  # Tuned.
_SMALLEST_AREA = 0.15  # Tuned. Of the good runs.


def modelled_areas(model: Surrogate, codes: Floats, badness: Floats, sign: int) -> Areas:
    """Two good runs share an area if the model has no ridge on the straight way between them.

    `badness` is `sign` times the objective.
    """
    space, best = model.space, best_rows(badness, _BEST)
    best = best[np.lexsort((*codes[best].T, badness[best]))]
    good = space.straightened(codes[best[:: -(-len(best) // _MOST_RUNS)]])
    if len(good) < 2:
        return Areas(1, len(best) / len(badness))
    pairs = np.array(list(combinations(range(len(good)), 2))).T
    way = good[pairs[0]] + _ALONG * (good[pairs[1]] - good[pairs[0]])
    way[..., space.logs] = np.exp(way[..., space.logs])
    # Nothing lies between two options, so one is exchanged for the other halfway.
    choices = list(space.choices)
    way[..., choices] = np.where(
        _ALONG < 0.5, good[pairs[0]][:, choices], good[pairs[1]][:, choices]
    )
    heights = sign * model.at_codes(way.reshape(-1, len(space))).reshape(len(_ALONG), -1)
    links = pairs[:, heights.max(axis=0) <= np.quantile(badness, _RIDGE)]
    sizes = np.bincount(components(len(good), links))
    number = int((sizes >= max(3, _SMALLEST_AREA * len(good))).sum())
    return Areas(number, len(best) / len(badness))
