"""Turn rough float32 distances into short lists of neighbours that are provably the nearest.

Candidates are dealt into heats. Each query keeps the winner of every heat and the distance of its
best loser, which needs no branch. Winners that beat that loser by more than the rounding error are
exactly the query's nearest points.
"""

import numpy as np
from numpy.typing import NDArray

from landform.arrays import Floats, Indices
from landform.ela.kernels.metric import keep_nearest, power_sum
from landform.jit import kernel

Singles = NDArray[np.float32]


@kernel
def run_heats(
    tile: Singles, offset: int, best: Singles, winners: NDArray[np.int32], best_loser: Singles
) -> None:
    """Enter candidates `offset` onward (the rows of `tile`) for some queries (its columns)."""
    heats = len(best)
    for heat in range(heats):
        for row in range(heat, len(tile), heats):
            candidate = np.int32(offset + row)
            for query in range(tile.shape[1]):
                rough, leader = tile[row, query], best[heat, query]
                wins = rough < leader
                loser = leader if wins else rough
                best_loser[query] = loser if loser < best_loser[query] else best_loser[query]
                best[heat, query] = rough if wins else leader
                winners[heat, query] = candidate if wins else winners[heat, query]


@kernel
def confirm(
    points: Floats,
    norms: Floats,
    coarseness: float,
    first_query: int,
    best: Singles,
    winners: NDArray[np.int32],
    best_loser: Singles,
    lists: Indices,
    lengths: Indices,
) -> None:
    """Measure the winners exactly, and list in order those that no other point can precede."""
    # A float32 product of centred points a and b is off by less than this times (|a| + |b|)².
    error = (points.shape[1] + 8) * 2.0**-23
    sums = np.empty(lists.shape[1])
    finalists = np.empty(len(best), np.intp)
    for query in range(len(best_loser)):
        i = first_query + query
        entered = 0
        for heat in range(len(best)):
            finalists[entered] = winners[heat, query]
            entered += best[heat, query] < best_loser[query]
        found, count = lists[i], 0
        for slot in range(entered):
            j = finalists[slot]
            if j != i:
                count = keep_nearest(
                    found, sums, count, j, power_sum(points, i, j, 2.0), coarseness
                )
        # A point within r of point i has a norm of at most |i| + r, which bounds its error.
        certain = (best_loser[query] - 8 * error * norms[i] - 1e-30) / (1 + 2 * error)
        while count and sums[count - 1] >= certain:
            count -= 1
        lengths[i] = count
