"""Walks in the unit cube, the way from there to a box, and the slopes between a walk's points."""

import math

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels.metric import power_sums
from landform.jit import kernel, summing_kernel


@kernel
def to_box(unit: Floats, low: Floats, high: Floats) -> Floats:
    """`Space.from_unit` without a log scale, in one pass."""
    points = np.empty(unit.shape)
    for i in range(len(unit)):
        for axis in range(len(low)):
            at = low[axis] + unit[i, axis] * (high[axis] - low[axis])
            points[i, axis] = min(max(at, low[axis]), high[axis])
    return points


@kernel
def walk_along_axes(corner: Floats, axes: Indices, step: float) -> Floats:
    """From the corner nearest to a point, a step along each of the axes; it turns at the walls."""
    across, taken = int(1 / step + 1e-9), np.zeros(len(corner), np.intp)
    points = np.empty((len(axes) + 1, len(corner)))
    points[0] = np.rint(corner)
    for i, axis in enumerate(axes):
        for other in range(len(corner)):
            points[i + 1, other] = points[i, other]
        taken[axis] = (taken[axis] + 1) % (2 * across)
        points[i + 1, axis] = abs(points[0, axis] - step * (across - abs(taken[axis] - across)))
    return points


@kernel
def walk_in_cube(steps: Floats) -> None:
    """Turn a start and the steps after it into the points that they reach."""
    for i in range(1, len(steps)):
        for axis in range(steps.shape[1]):
            steps[i, axis] = min(max(steps[i - 1, axis] + steps[i, axis], 0.0), 1.0)


@summing_kernel
def _add_powers(slopes: Floats, centre: float, sums: Floats) -> None:
    count = first = second = third = fourth = 0.0
    for slot in range(len(slopes)):
        gap = slopes[slot] - centre if slopes[slot] >= 0 else 0.0
        count += slopes[slot] >= 0
        first += gap
        second += gap * gap
        third += gap * gap * gap
        fourth += (gap * gap) * (gap * gap)
    for power, total in enumerate((count, first, second, third, fourth)):
        sums[power] += total


@kernel
def scan_slopes(
    points: Floats, blocks: Floats, y: Floats, centre: float, width: float, bins: Floats
) -> tuple[Floats, float, float]:
    """Of |Δy| / |Δx| over pairs of different points: sums of the 0th to 4th powers about a centre,
    the least and the largest. With a `width`, they are also spread over bins that far apart."""
    size = blocks.shape[2]
    slopes, sums, low, high = np.empty(size), np.zeros(5), np.inf, 0.0
    for block in range(len(blocks)):
        values = y[block * size : (block + 1) * size]
        for i in range(block * size + 1, len(points)):
            count = min(size, i - block * size)
            power_sums(points, i, blocks, block, count, 2.0, slopes)
            for slot in range(count):
                slope = abs(values[slot] - y[i]) / math.sqrt(slopes[slot])
                slopes[slot] = slope if slopes[slot] > 0 else -1.0
            _add_powers(slopes[:count], centre, sums)
            for slot in range(count):
                if slopes[slot] >= 0:
                    low, high = min(low, slopes[slot]), max(high, slopes[slot])
                    if width:
                        place = slopes[slot] / width
                        below = int(place)
                        bins[below] += below + 1 - place
                        bins[below + 1] += place - below
    return sums, low, high
