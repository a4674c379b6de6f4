"""A few rows that stand for many."""

import numpy as np
from scipy.constants import golden
from scipy.spatial.distance import cdist

from landform.arrays import Floats, Indices


def farthest_points(z: Floats, most: int, apart: float = 1e-6) -> list[int]:
    """Rows in farthest-point order, so that any first few of them are spread over all."""
    rows: list[int] = []
    distances = np.full(len(z), np.inf)
    while len(rows) < most and distances.max(initial=0) > apart:
        rows.append(int(distances.argmax()))
        distances = np.minimum(distances, cdist(z[rows[-1:]], z)[0])
    return rows


def thinned(rows: Indices, z: Floats, most: int) -> Indices:
    """Of too many rows, the least certain first: those few, a spread over all, and a fair draw.

    The least certain alone would all contradict each other, and a model would learn nothing.
    """
    order = rows * (golden - 1) % 1  # The same draw in every round.
    if len(rows) > most:
        order[: most // 10] = order[farthest_points(z[rows], most // 2)] = -1
    return np.sort(rows[np.argsort(order, kind="stable")[:most]])
