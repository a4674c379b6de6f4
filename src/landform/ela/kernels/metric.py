"""Minkowski distances, kept as power sums (for p = 2, squared distances), which order alike."""

import math
from typing import cast

import numpy as np

from landform.arrays import Floats, Indices
from landform.jit import step

ZERO = cast(int, np.intp(0))  # With a literal, Numba would compile a step that takes it twice.
_ONE = np.uintp(1)  # An unsigned index skips Numba's test for a negative one.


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
    """From point i to the first `count` points of a block, which has one row per input."""
    d = points.shape[1]
    for slot in range(count):
        out[slot] = 0.0
    paired = d - d % 2 if p == 2.0 else 0
    # Two inputs per pass halve the traffic to `out`, and keep the order of the sum.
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
def coarsen(total: float, coarseness: float) -> float:
    """Drop log2(coarseness) bits of a power sum (Veltkamp's split) before it is compared, so that
    rounding does not decide between points that are equally far."""
    split = total * coarseness
    return split - (split - total)


@step
def _bits(total: float) -> int:
    """Power sums order as their bits do, and integers compare faster and without a branch."""
    return np.float64(total).view(np.int64)  # type: ignore[return-value]


@step
def precedes(total: float, point: int, other_total: float, other: int) -> bool:
    """The order of neighbours: by coarsened distance, then by index."""
    return _bits(total) - (point < other) < _bits(other_total)


@step
def insert(found: Indices, sums: Floats, first: int, slot: int, point: int, total: float) -> None:
    """Put a point into its place in the sorted run that starts at `first` and ends at `slot`."""
    at = np.uintp(slot)
    while at > np.uintp(first) and precedes(total, point, sums[at - _ONE], found[at - _ONE]):
        found[at], sums[at] = found[at - _ONE], sums[at - _ONE]
        at -= _ONE
    found[at], sums[at] = point, total


@step
def least(sums: Floats, count: int) -> float:
    """The smallest of the first `count` power sums, or infinity."""
    bits = _bits(math.inf)
    for slot in range(count):
        own = _bits(sums[slot])
        bits = own if own < bits else bits
    return np.int64(bits).view(np.float64)
