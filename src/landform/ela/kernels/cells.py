"""Nearest rows on a grid of cells. Distances that agree to ten digits tie, and the first wins."""

import numpy as np

from landform.arrays import Floats, Indices
from landform.jit import kernel, step


@step
def _first_least(sums: Floats, count: int) -> int:
    best, bar = 0, np.inf
    for slot in range(count):
        if sums[slot] < bar:
            best, bar = slot, sums[slot] * (1 - 1e-10)
    return best


@kernel
def nearest_to_centres(columns: Floats, widths: Floats, blocks: Indices, out: Indices) -> None:
    """The nearest point to each cell's centre. `columns` is measured from the grid's corner.

    Consecutive cells differ in their first few coordinates only, so they share the partial sums of
    the others, and a distance costs one or two additions in any dimension.
    """
    d, n = columns.shape
    sums, place = np.zeros((d + 1, n)), np.zeros(d, np.intp)
    changed = d - 1
    for cell in range(len(out)):
        for axis in range(changed, -1, -1):
            centre = (place[axis] + 0.5) * widths[axis]
            for row in range(n):
                sums[axis, row] = sums[axis + 1, row] + (columns[axis, row] - centre) ** 2
        out[cell] = _first_least(sums[0], n)
        changed = 0
        while changed < d - 1 and place[changed] == blocks[changed] - 1:
            place[changed] = 0
            changed += 1
        place[changed] += 1


@kernel
def nearest_mates(columns: Floats, starts: Indices, sizes: Indices, out: Indices) -> None:
    """For points listed cell by cell, the nearest other one of the same cell."""
    sums = np.empty(sizes.max())
    for cell in range(len(starts)):
        first, count = starts[cell], sizes[cell]
        for point in range(first, first + count):
            sums[:count] = 0.0
            for axis in range(len(columns)):
                mates, centre = columns[axis, first : first + count], columns[axis, point]
                for slot in range(count):
                    sums[slot] += (mates[slot] - centre) ** 2
            sums[point - first] = np.inf
            out[point] = first + _first_least(sums, count)
