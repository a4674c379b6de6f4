"""Turn rough float32 distances into short lists of neighbours that are provably the nearest.

Candidates are dealt into heats. Each query keeps the first two of every heat and the distance of
its best loser, which needs no branch. Finalists that beat that loser by more than the rounding
error are exactly the query's nearest points.

A *key* is the bits of a rough distance, which order as integers do, with a number in place of its
last few bits. So a minimum of keys also says whose it is.
"""

import numpy as np
from numpy.typing import NDArray

from landform.arrays import Floats, Indices
from landform.ela.kernels.metric import ZERO, coarsen, insert, power_sum
from landform.jit import kernel, step

Keys = NDArray[np.int32]
NO_KEY = np.float32(np.inf).view(np.int32)


@step
def _in_order(a: np.int32, b: np.int32) -> tuple[np.int32, np.int32]:
    return (a if a < b else b), (b if a < b else a)


@kernel
def split_product(
    points: Floats, centre: Floats, norms: Floats, factors: NDArray[np.float32]
) -> None:
    """|a − b|² is the product of (a, |a|², 1), a column of `factors[0]`, and (−2b, 1, |b|²), one of
    `factors[1]`. Points are measured from the centre, and `norms` gets their squared lengths."""
    d = len(centre)
    for i in range(len(points)):
        norm = 0.0
        for axis in range(d):
            offset = points[i, axis] - centre[axis]
            factors[0, axis, i], factors[1, axis, i] = offset, -2 * offset
            norm += offset * offset
        norms[i] = factors[0, d, i] = factors[1, d + 1, i] = norm
        factors[0, d + 1, i] = factors[1, d, i] = 1


@kernel
def run_heats(tile: Keys, offset: int, mask: int, finalists: Keys, best_loser: Keys) -> None:
    """Enter candidates `offset` onward (the rows of `tile`) for some queries (its columns).

    `finalists` has two rows per heat. Their keys say in which round they were dealt.
    """
    heats = len(finalists) // 2
    for heat in range(heats):
        first, second = finalists[2 * heat], finalists[2 * heat + 1]
        for row in range((heat - offset) % heats, len(tile), heats):
            dealt = (offset + row) // heats
            for query in range(len(first)):
                key = np.int32(tile[row, query] & ~mask | dealt)
                first[query], key = _in_order(first[query], key)
                second[query], key = _in_order(second[query], key)
                best_loser[query], _ = _in_order(best_loser[query], key)


@kernel
def confirm(
    points: Floats,
    norms: Floats,
    coarseness: float,
    first_query: int,
    mask: int,
    finalists: Keys,
    best_loser: Keys,
    ranked: Keys,
    sums: Floats,
    lists: Indices,
    lengths: Indices,
) -> None:
    """Measure the finalists exactly, and list in order those that no other point can precede.

    `ranked` and `sums` are working space; `ranked` starts without keys.
    """
    # Sort the finalists of all queries at once, so that the exact order needs few moves.
    keys = ranked[-1]
    for row in range(len(finalists)):
        for query in range(len(keys)):
            keys[query] = finalists[row, query] & ~mask | row
        for place in range(min(row + 1, len(sums))):
            held = ranked[place]
            for query in range(len(keys)):
                held[query], keys[query] = _in_order(held[query], keys[query])
        for query in range(len(keys)):
            best_loser[query], _ = _in_order(best_loser[query], keys[query])
    # A float32 product of centred points a and b is off by less than this times (|a| + |b|)².
    error = (points.shape[1] + 8) * 2.0**-23
    for query in range(len(keys)):
        i, bar = first_query + query, np.int32(best_loser[query] & ~mask)
        # A point within r of point i has a norm of at most |i| + r, which bounds its error.
        certain = (bar.view(np.float32) - 8 * error * norms[i] - 1e-30) / (1 + 2 * error)
        found, count = lists[i], ZERO
        for place in range(len(sums) if certain > 0 else 0):
            if ranked[place, query] >= bar:
                break
            row = ranked[place, query] & mask
            j = (finalists[row, query] & mask) * (len(finalists) // 2) + row // 2
            total = coarsen(power_sum(points, i, j, 2.0), coarseness)
            if j != i and total < certain:
                insert(found, sums, ZERO, count, j, total)
                count += 1
        lengths[i] = count
