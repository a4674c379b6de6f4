"""Exact nearest-point search in a set that grows and shrinks, which no k-d tree library offers.

Points have fixed places in compact blocks. A search skips each block whose bounding box is too far.
"""

import math
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels.metric import add_power, keep_nearest, power_sums
from landform.jit import kernel, step

TIE_REACH = 1 + 1e-8
"""No power sum beyond this multiple of another can tie with it."""


class Pool(NamedTuple):
    points: Floats  # (n, d)
    p: float
    coarseness: float
    block_of: Indices  # (n,)
    low: Floats  # (d, blocks)
    high: Floats
    # The rest changes as points come and go.
    counts: Indices  # (blocks,)
    members: Indices  # (blocks, capacity)
    columns: Floats  # (blocks, d, capacity)
    slot_of: Indices  # (n,)
    box_sums: Floats  # (blocks,)
    sums: Floats  # (capacity,)


@step
def _place(pool: Pool, point: int, block: int, slot: int) -> None:
    pool.members[block, slot] = point
    pool.slot_of[point] = slot
    for axis in range(pool.points.shape[1]):
        pool.columns[block, axis, slot] = pool.points[point, axis]


@step
def add(pool: Pool, point: int) -> None:
    block = pool.block_of[point]
    _place(pool, point, block, pool.counts[block])
    pool.counts[block] += 1


@step
def remove(pool: Pool, point: int) -> None:
    block = pool.block_of[point]
    pool.counts[block] -= 1
    _place(pool, pool.members[block, pool.counts[block]], block, pool.slot_of[point])


@step
def _measure_boxes(pool: Pool, i: int) -> int:
    """Find the distance from point i to every box. Returns the nearest block with members."""
    low, high, box_sums, p = pool.low, pool.high, pool.box_sums, pool.p
    blocks = len(box_sums)
    for block in range(blocks):
        box_sums[block] = 0.0 if pool.counts[block] else math.inf
    if blocks == 1:
        return 0
    for axis in range(pool.points.shape[1]):
        centre = pool.points[i, axis]
        for block in range(blocks):
            outside = max(low[axis, block] - centre, centre - high[axis, block], 0.0)
            box_sums[block] = add_power(box_sums[block], outside, p)
    nearest, least = 0, math.inf
    for block in range(blocks):
        if box_sums[block] < least:
            nearest, least = block, box_sums[block]
    return nearest


@step
def search(pool: Pool, i: int, found: Indices, found_sums: Floats) -> int:
    """Fill `found` with the members nearest to point i, other than i. Returns how many."""
    nearest = _measure_boxes(pool, i)
    box_sums, sums, members = pool.box_sums, pool.sums, pool.members
    count, reach = 0, math.inf
    for turn in range(-1, len(box_sums)):
        block = nearest if turn < 0 else turn
        if turn == nearest or box_sums[block] >= reach:
            continue
        power_sums(pool.points, i, pool.columns, block, pool.counts[block], pool.p, sums)
        for slot in range(pool.counts[block]):
            if sums[slot] < reach and members[block, slot] != i:
                point = members[block, slot]
                count = keep_nearest(found, found_sums, count, point, sums[slot], pool.coarseness)
                if count == len(found):
                    reach = found_sums[count - 1] * TIE_REACH + 1e-300
    return count


@kernel
def search_widely(pool: Pool, i: int, found: Indices, found_sums: Floats) -> int:
    """As `search`, for so many that putting each into its place would take their square."""
    _measure_boxes(pool, i)
    points, totals = np.empty(len(pool.points), np.intp), np.empty(len(pool.points))
    seen, reach = 0, math.inf
    for block in np.argsort(pool.box_sums):
        if pool.box_sums[block] >= reach:
            break
        power_sums(pool.points, i, pool.columns, block, pool.counts[block], pool.p, pool.sums)
        for slot in range(pool.counts[block]):
            points[seen], totals[seen] = pool.members[block, slot], pool.sums[slot]
            seen += totals[seen] < reach and points[seen] != i
        if seen >= len(found) and reach == math.inf:
            reach = totals[:seen].max() * TIE_REACH + 1e-300
    count = 0
    for at in np.argsort(totals[:seen]):  # In order, so only ties move.
        count = keep_nearest(found, found_sums, count, points[at], totals[at], pool.coarseness)
    return count
