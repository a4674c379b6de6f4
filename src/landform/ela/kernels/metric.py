"""Minkowski distances, kept as power sums (for p = 2, squared distances), which order alike."""

import math

from landform.arrays import Floats, Indices
from landform.jit import step


@step
def add_power(total: float, difference: float, p: float) -> float:
    if p == 2.0:
        return total + difference * difference
    if p == math.inf:
        return max(total, abs(difference))
    return total + (abs(difference) if p == 1.0 else math.pow(abs(difference), p))


@step
def to_distance(total: float, p: float) -> float:
    if p == 2.0:
        return math.sqrt(total)
    return total if p in (1.0, math.inf) else math.pow(total, 1.0 / p)


@step
def to_distances(sums: Floats, count: int, p: float, out: Floats) -> None:
    if p == 2.0:  # A literal p lets the loop use vector instructions.
        for slot in range(count):
            out[slot] = to_distance(sums[slot], 2.0)
    else:
        for slot in range(count):
            out[slot] = to_distance(sums[slot], p)


@step
def power_sum(points: Floats, i: int, j: int, p: float) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        total = add_power(total, points[j, axis] - points[i, axis], p)
    return total


@step
def power_sums(
    points: Floats, i: int, blocks: Floats, block: int, count: int, p: float, out: Floats
) -> None:
    """From point i to the first `count` points of a block, which is stored one input a row."""
    d = points.shape[1]
    for slot in range(count):
        out[slot] = 0.0
    paired = d - d % 2 if p == 2.0 else 0
    # Two inputs a pass halve the traffic to `out`, and keep the order of the sum.
    for axis in range(0, paired, 2):
        first, second = points[i, axis], points[i, axis + 1]
        for slot in range(count):
            a, b = blocks[block, axis, slot] - first, blocks[block, axis + 1, slot] - second
            out[slot] = out[slot] + a * a + b * b
    for axis in range(paired, d):
        centre = points[i, axis]
        if p == 2.0:
            for slot in range(count):
                out[slot] = add_power(out[slot], blocks[block, axis, slot] - centre, 2.0)
        else:
            for slot in range(count):
                out[slot] = add_power(out[slot], blocks[block, axis, slot] - centre, p)


@step
def keep_nearest(
    found: Indices, sums: Floats, count: int, point: int, total: float, coarseness: float
) -> int:
    """Put a point into a short list sorted by distance, then by index. Returns the new length.

    This is the one tie rule. Distances are compared after dropping log2(coarseness) bits of them
    (Veltkamp's split), so that rounding does not decide between points that are equally far.
    """
    split = total * coarseness
    total = split - (split - total)
    slot = count
    while slot and (
        sums[slot - 1] > total or (sums[slot - 1] == total and found[slot - 1] > point)
    ):
        if slot < len(found):
            found[slot], sums[slot] = found[slot - 1], sums[slot - 1]
        slot -= 1
    if slot < len(found):
        found[slot], sums[slot] = point, total
    return min(count + 1, len(found))
