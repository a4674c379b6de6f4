"""One pass over all pairs of points, in constant memory."""

import math

import numpy as np

from landform.ela.kernels.compile import kernel, summing_kernel
from landform.ela.kernels.metric import power_sum, power_sums, to_distance
from landform.runs import Floats, Indices


@kernel
def measure_pairs(points: Floats, first: Indices, second: Indices, p: float, out: Floats) -> None:
    for pair in range(len(out)):
        out[pair] = power_sum(points, first[pair], second[pair], p)


@summing_kernel
def _total_distance(sums: Floats, count: int, p: float) -> float:
    total = 0.0
    if p == 2.0:  # Apart, so that it can use vector instructions.
        for slot in range(count):
            total += math.sqrt(sums[slot])
    else:
        for slot in range(count):
            total += to_distance(sums[slot], p)
    return total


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
    sums = np.empty(width)
    total, below, at_low, between, at_high, stride = 0.0, 0, 0, 0, 0, 1
    stored = 0
    for block in chosen:
        for i in range(block * width + 1, len(points)):
            count = min(width, i - block * width)
            power_sums(points, i, blocks, block, count, p, sums)
            total += _total_distance(sums, count, p)
            for slot in range(count):
                below += sums[slot] < low
            hits = 0
            for slot in range(count):
                value = sums[slot]
                sums[np.uintp(hits)] = value
                hits += (value >= low) & (value <= high)
            for slot in range(hits):
                if sums[slot] == low:
                    at_low += 1
                elif sums[slot] == high:
                    at_high += 1
                else:
                    if stored == len(kept):
                        stored, stride = stored // 2, stride * 2
                        for place in range(stored):
                            kept[place] = kept[2 * place]
                    if between & (stride - 1) == 0:
                        kept[stored] = sums[slot]
                        stored += 1
                    between += 1
    return total, below, at_low, between, at_high, stride
