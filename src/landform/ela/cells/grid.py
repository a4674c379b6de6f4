"""A grid of equal cells over the box. Only the cells that hold rows are stored."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.entries import Option, SharedOptions, whole_number
from landform.ela.geometry.frame import Frame, Repeats, remember
from landform.ela.kernels.cells import nearest_to_centres
from landform.ela.sample import Sample
from landform.ela.summaries import UndefinedError
from landform.errors import InputError

Blocks = int | tuple[int, ...]
MAX_BLOCKS = 1_000_000  # A limit, set above real use.
MAX_PROTOTYPES = 5_000_000  # A limit, set above real use.
MAX_PROTOTYPE_WORK = 2 * 10**10
"""The most cells × rows for which every cell is given its nearest row without a tree."""


class Cells:
    """`members` lists positions cell by cell, and `runs` marks each cell's stretch of that list.

    Cells are in the order in which the first axis varies fastest. Lengths are the frame's.
    """

    def __init__(self, frame: Frame, blocks: tuple[int, ...]) -> None:
        self.blocks, self.total = blocks, math.prod(blocks)
        self._points, counts = frame.points, np.array(blocks)
        self.low, high = frame.ends
        self.widths = (high - self.low) / counts
        # A point on a wall is in the upper cell, whichever way its units made it round.
        places = (self._points - self.low) / self.widths + 1e-9
        places = places.astype(np.intp).clip(0, counts - 1)
        self.members: Indices = np.lexsort(places.T)
        places = places[self.members]
        self.runs = Repeats.of(places)
        self.sizes: Indices = np.bincount(self.runs.run_of)
        self.filled: Indices = places[self.runs.starts]

    @cached_property
    def offsets(self) -> Floats:
        """From the centre of its cell to each member."""
        centres = self.low + (self.filled + 0.5) * self.widths
        offsets: Floats = self._points[self.members] - centres[self.runs.run_of]
        return offsets

    def values(self, sample: Sample, objective: int) -> Floats:
        """The y of each member."""
        values: Floats = sample.y_by_position[objective, self.members]
        return values

    def every_place(self) -> Indices:
        """The coordinates of all the cells."""
        strides = np.cumprod([1, *self.blocks[:-1]])
        places: Indices = np.arange(self.total)[:, None] // strides % self.blocks
        return places

    def check_total(self, limit: int) -> None:
        if self.total > limit:
            size, most = (
                f"{k:,}" if k < 1e15 else f"1e{math.log10(k):.0f}" for k in (self.total, limit)
            )
            raise UndefinedError(f"{size} cells is past the limit of {most}; use fewer blocks")

    @cached_property
    def prototypes(self) -> Indices:
        """For every cell, filled or not, the position of the row nearest to its centre."""
        n, d = self._points.shape
        if d <= 6 and min(n, self.total) > 500:
            self.check_total(MAX_PROTOTYPES)
            return _nearest_by_tree(
                self._points, self.low + (self.every_place() + 0.5) * self.widths
            )
        self.check_total(min(MAX_PROTOTYPES, MAX_PROTOTYPE_WORK // n))
        found = np.empty(self.total, np.intp)
        columns = np.ascontiguousarray((self._points - self.low).T)
        nearest_to_centres(columns, self.widths, np.array(self.blocks), found)
        return found


def _nearest_by_tree(points: Floats, centres: Floats) -> Indices:
    """As `nearest_to_centres`, ties included."""
    from scipy.spatial import cKDTree

    tree = cKDTree(points)
    distances, nearest = tree.query(centres, 2)
    reach = distances[:, 0] * (1 + 5e-11)
    found: Indices = nearest[:, 0]
    for cell in np.flatnonzero(distances[:, 1] <= reach):
        found[cell] = min(tree.query_ball_point(centres[cell], reach[cell]))
    return found


def cells_of(sample: Sample, blocks: Blocks) -> Cells:
    varying = sample.call.varying
    if isinstance(blocks, int):
        each = (blocks,) * sample.frame.d
    elif len(blocks) == len(varying):
        each = tuple(count for count, varies in zip(blocks, varying, strict=True) if varies)
    else:
        raise InputError(
            f"the cells option blocks needs one number, or one per input: got {len(blocks)} for "
            f"{len(varying)} inputs"
        )
    return remember(sample.frame.cache, ("cells", each), lambda: Cells(sample.frame, each))


def _check_blocks(name: str, value: Any) -> Blocks:
    several = np.iterable(value) and not isinstance(value, str)
    counts = tuple(
        whole_number(1, MAX_BLOCKS)(name, count) for count in (value if several else [value])
    )
    return counts if several else counts[0]


CELLS = SharedOptions(
    "cells",
    {"blocks": Option(3, "Cells along each input: one number, or one per input.", _check_blocks)},
)
