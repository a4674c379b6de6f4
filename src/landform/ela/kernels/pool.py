"""Exact nearest-point search in a set that grows and shrinks, which no k-d tree library offers.

Points have fixed places in compact blocks. A search skips each block whose bounding box is too far.
"""

import math
from typing import NamedTuple

from landform.arrays import Floats, Indices
from landform.ela.kernels.metric import ZERO, add_power, coarsen, least, power_sums, precedes
from landform.jit import step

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
    slot_of: Indices  # (n,), and -1 for a point that is not in the pool.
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
    pool.slot_of[point] = -1


@step
def measure_boxes(pool: Pool, i: int) -> None:
    """Find the distance from point i to every box. An empty block is infinitely far."""
    low, high, box_sums, p = pool.low, pool.high, pool.box_sums, pool.p
    blocks = len(box_sums)
    for block in range(blocks):
        box_sums[block] = 0.0 if pool.counts[block] else math.inf
    for axis in range(pool.points.shape[1] if blocks > 1 else 0):
        centre = pool.points[i, axis]
        for block in range(blocks):
            below, above = low[axis, block] - centre, centre - high[axis, block]
            outside = below if below > above else above
            box_sums[block] = add_power(box_sums[block], outside if outside > 0 else 0.0, p)


@step
def open_block(pool: Pool, i: int, box_sum: float) -> int:
    """Take a block at that distance, and put its members' distances from point i in `pool.sums`.

    Point i itself is infinitely far. Returns the block.
    """
    block, sums = ZERO, pool.sums
    for other in range(len(pool.box_sums)):
        block = max(block, other if pool.box_sums[other] == box_sum else 0)
    pool.box_sums[block] = math.inf
    power_sums(pool.points, i, pool.columns, block, pool.counts[block], pool.p, sums)
    for slot in range(pool.counts[block]):
        sums[slot] = coarsen(sums[slot], pool.coarseness)
    if pool.block_of[i] == block and pool.slot_of[i] >= 0:
        sums[pool.slot_of[i]] = math.inf
    return block


@step
def search(pool: Pool, i: int) -> int:
    """The member nearest to point i, other than i; -1 if there is none."""
    measure_boxes(pool, i)
    nearest, nearest_sum = ZERO - 1, math.inf
    while True:
        box_sum = least(pool.box_sums, len(pool.box_sums))
        if box_sum >= nearest_sum * TIE_REACH + 1e-300:
            return nearest
        block = open_block(pool, i, box_sum)
        total = least(pool.sums, pool.counts[block])
        if total <= nearest_sum:
            point = none = len(pool.points)
            for slot in range(pool.counts[block]):
                member = pool.members[block, slot]
                point = min(point, member if pool.sums[slot] == total else none)
            if precedes(total, point, nearest_sum, nearest):
                nearest, nearest_sum = point, total
