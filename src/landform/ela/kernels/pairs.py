"""One pass over all pairs of points, in constant memory."""

import math

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels.metric import power_sum, power_sums, to_distances
from landform.ela.kernels.moments import sum_and_squares
from landform.jit import kernel


@kernel
def measure_pairs(points: Floats, first: Indices, second: Indices, p: float, out: Floats) -> None:
    """The power sum of each pair of points."""
    for pair in range(len(out)):
        out[pair] = power_sum(points, first[pair], second[pair], p)


@kernel
def scan_pairs(
    points: Floats,
    blocks: Floats,
    chosen: Indices,
    p: float,
    low: float,
    high: float,
    kept: Floats,
) -> tuple[float, int, int, int, int, int]:
    """Pair the points of the chosen blocks with all later points.

    Returns the total distance; how many power sums are below `low`, equal to it, strictly between
    and equal to `high`; and a stride. `kept` gets one in every stride of those between.
    """
    width = blocks.shape[2]
    sums, distances = np.empty(width), np.empty(width)
    total, below, at_low, between, at_high, stride = 0.0, 0, 0, 0, 0, 1
    stored = 0
    for block in chosen:
        for i in range(block * width + 1, len(points)):
            count = min(width, i - block * width)
            power_sums(points, i, blocks, block, count, p, sums)
            to_distances(sums, count, p, distances)
            total += sum_and_squares(distances, count)[0]
            hits = 0
            for slot in range(count):
                value = sums[slot]
                below += value < low
                at_low += value == low
                at_high += (value == high) & (value != low)
                hits += (value > low) & (value < high)
            if not hits:
                continue
            hits = 0
            for slot in range(count):
                value = sums[slot]
                sums[np.uintp(hits)] = value
                hits += (value > low) & (value < high)
            for slot in range(hits):
                if stored == len(kept):
                    stored, stride = stored // 2, stride * 2
                    for place in range(stored):
                        kept[place] = kept[2 * place]
                if between & (stride - 1) == 0:
                    kept[stored] = sums[slot]
                    stored += 1
                between += 1
    return total, below, at_low, between, at_high, stride


@kernel
def pair_gradients(
    points: Floats, blocks: Floats, p: float, lower: float, upper: float, out: Floats
) -> tuple[int, int]:
    """Add up the gradients of distances: of all in out[0], and in out[1] and out[2] of those whose
    power sum is `lower` and `upper`. `out` is laid out as `blocks`. Returns how many those were."""
    width = blocks.shape[2]
    sums, inverse, pulls = np.empty(width), np.empty(width), np.empty(width)
    at_lower, at_upper = 0, 0
    for block in range(len(blocks)):
        for i in range(block * width + 1, len(points)):
            count = min(width, i - block * width)
            power_sums(points, i, blocks, block, count, p, sums)
            to_distances(sums, count, p, inverse)
            middles = 0
            for slot in range(count):
                inverse[slot] = 1 / inverse[slot] if sums[slot] else 0.0
                middles += (sums[slot] == lower) | (sums[slot] == upper)
            for slot in range(count if middles else 0):
                at_lower, at_upper = (
                    at_lower + (sums[slot] == lower),
                    at_upper + (sums[slot] == upper),
                )
            for axis in range(points.shape[1]):
                centre = points[i, axis]
                for slot in range(count):
                    pulls[slot] = (blocks[block, axis, slot] - centre) * inverse[slot]
                for slot in range(count if p != 2.0 else 0):
                    share = abs(pulls[slot])
                    size = 1.0 * (share > 1 - 1e-15) if p == math.inf else math.pow(share, p - 1)
                    pulls[slot] = math.copysign(size, pulls[slot]) if share else 0.0
                for slot in range(count):
                    out[0, block, axis, slot] += pulls[slot]
                out[0, i // width, axis, i % width] -= sum_and_squares(pulls, count)[0]
                for slot in range(count if middles else 0):
                    for layer, middle in ((1, lower), (2, upper)):
                        if sums[slot] == middle:
                            out[layer, block, axis, slot] += pulls[slot]
                            out[layer, i // width, axis, i % width] -= pulls[slot]
    return at_lower, at_upper
