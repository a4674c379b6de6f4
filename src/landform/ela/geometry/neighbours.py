"""Exact neighbour queries on one set of points. Ties go to the point that comes first."""

import math
from functools import cached_property

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels import links, shortlist
from landform.ela.kernels.pool import Pool
from landform.parallel import map_blocks, spans

_FEW = 150  # Points, up to which comparing them all is quickest. Tuned.
_PROBES = 64  # Tuned.
_CLUSTERED = 2e-3  # Tuned.
_TIGHT = 3e-5
"""Below this crowding, float32 cannot tell neighbours apart, and short lists would be empty."""
_LIST_LENGTH = 24  # Tuned.
_ROWS_PER_OBJECTIVE = 500  # Tuned.
_QUERIES_PER_TILE = 512  # Tuned.
_CANDIDATES_PER_TILE = 256  # Tuned.


class Neighbours:
    """Short lists answer most queries, and a pool of blocks answers the rest.

    `points` has shape (n, d) and spans at most 1 on each axis. With `rounded`, distances that agree
    to about ten digits tie.
    """

    def __init__(self, points: Floats, p: float, *, rounded: bool, workers: int) -> None:
        n, d = points.shape
        self.points, self.p = points, p
        self.coarseness = 2.0**20 + 1 if rounded else 1.0
        # The median of a few rows is central enough to keep products from cancelling.
        stride = max(1, n // _PROBES)
        probes = points[:-1:stride]
        self._centre = np.sort(probes, axis=0)[len(probes) // 2] if n > _FEW else points[0]
        crowding = _crowding(probes, points[1::stride], self._centre) if n > _FEW else 1.0
        # Boxes prune less with every input, so blocks grow until one holds all the points. Around
        # tight clusters they prune well with any number of inputs.
        clustered, self._can_list = crowding < _CLUSTERED, p == 2 and n > _FEW and crowding > _TIGHT
        capacity = 1.5 * math.sqrt(n) * (1 if clustered else 1.4 ** max(min(d, 40) - 3, 0))
        listed = self._can_list and n < _FEW * 2 ** min(d, 40)
        is_small = n <= (2000 if listed and not clustered else 200)
        depth = 0 if is_small else max(0, round(math.log2(n / capacity)))
        self.block_of, self.low, self.high = _cut_into_blocks(points, depth)
        self.capacity = -(-n >> depth)
        self._workers, self._objectives = workers, 0
        # One value, so that a thread never sees the lengths of other lists.
        self.lists = np.empty((n, 0), np.intp), np.zeros(n, np.intp)
        if listed:
            self.lists = _short_lists(points, self._centre, self.coarseness, workers)

    def _expect(self, objectives: int) -> None:
        """Lists that one objective would not repay are made once enough have come."""
        n, self._objectives = len(self.points), self._objectives + objectives
        is_worthwhile = self._can_list and n < _ROWS_PER_OBJECTIVE * (self._objectives - 1)
        if is_worthwhile and not self.lists[0].size:
            self.lists = _short_lists(self.points, self._centre, self.coarseness, self._workers)

    def empty_pool(self) -> Pool:
        """A pool for one query. They are not shared, so threads can share the rest."""
        (n, d), blocks = self.points.shape, self.low.shape[1]
        return Pool(
            self.points,
            self.p,
            self.coarseness,
            self.block_of,
            self.low,
            self.high,
            counts=np.zeros(blocks, np.intp),
            members=np.empty((blocks, self.capacity), np.intp),
            columns=np.empty((blocks, d, self.capacity)),
            slot_of=np.full(n, -1),
            box_sums=np.empty(blocks),
            sums=np.empty(self.capacity),
        )

    @cached_property
    def nearest(self) -> Indices:
        """Each point's nearest other point."""
        lists, lengths = self.lists
        if lengths.all():
            return lists[:, 0].copy()
        # Where all values are equal, every point links to its nearest.
        n = len(self.points)
        found = np.empty(n, np.intp)
        links.link_nearest_better(
            self.empty_pool(), lists, lengths, np.zeros(n), np.arange(n), found
        )
        return found

    def nearest_better(self, y: Floats) -> Indices:
        """For each row of y: each point's nearest better point, else nearest equal, else -1."""
        self._expect(len(y))
        found = np.empty(y.shape, np.intp)
        rankings, lists = y.argsort(), self.lists
        if not lists[0].size:  # Half the points link to their nearest, which all objectives share.
            lists = self.nearest[:, None].copy(), (self.nearest >= 0).astype(np.intp)
        for row in range(len(y)):
            pool = self.empty_pool()
            links.link_nearest_better(pool, *lists, y[row], rankings[row], found[row])
        return found

    def tour(self, start: int) -> Indices:
        """The greedy walk from `start` through every point."""
        order = np.empty(len(self.points), np.intp)
        links.walk_greedily(self.empty_pool(), *self.lists, start, order)
        return order


def _crowding(probes: Floats, following: Floats, centre: Floats) -> float:
    """The lower quartile of the squared step from a row to the next, over the row's squared
    distance from the centre. In sorted rows, it is tiny where points form tight clusters."""
    steps, offsets = following - probes, probes - centre
    ratios = np.vecdot(steps, steps) / (np.vecdot(offsets, offsets) + 1e-300)
    ratios.sort()
    return float(ratios[len(ratios) // 4])


def _cut_into_blocks(points: Floats, depth: int) -> tuple[Indices, Floats, Floats]:
    """Halve the points `depth` times, as a k-d tree does. Returns blocks and their boxes."""
    n, d = points.shape
    block_of = np.zeros(n, np.intp)
    if not depth:
        return block_of, np.empty((d, 1)), np.empty((d, 1))  # A lone block's box is never read.
    # Some points are taken twice, so that the blocks have one size and are all cut at once.
    size = -(-n >> depth) << depth
    order = np.arange(size) * n // size
    columns = points.T.take(order, axis=1)
    for level in range(depth):
        blocks = columns.reshape(d, 1 << level, -1)
        count, length = blocks.shape[1:]
        widest = (blocks.max(axis=2) - blocks.min(axis=2)).argmax(axis=0)
        # Ties go by position, so that a plane of a grid is cut in two, not shared at random.
        keys = blocks[widest, np.arange(count)] + order.reshape(count, -1) * (1e-10 / n)
        moves = keys.argpartition(length // 2)
        moves += np.arange(0, size, length)[:, None]
        order, columns = order.take(moves.ravel()), columns.take(moves.ravel(), axis=1)
    block_of[order] = np.arange(size) // (size >> depth)
    blocks = columns.reshape(d, 1 << depth, -1)
    return block_of, blocks.min(axis=2), blocks.max(axis=2)


def _short_lists(
    points: Floats, centre: Floats, coarseness: float, workers: int
) -> tuple[Indices, Indices]:
    """The 20 or so points nearest to each point, in order, and the length of each list."""
    n, d = points.shape
    norms, factors = np.empty(n), np.empty((2, d + 2, n), np.float32)
    shortlist.split_product(points, centre, norms, factors)
    # A prime, since on a grid the neighbours' indices differ by round numbers.
    heats = 13 if n < 1500 else 23 if n < 5000 else 43
    length = min(_LIST_LENGTH, heats)
    lists, lengths = np.empty((n, length), np.intp), np.empty(n, np.intp)
    mask = (1 << max(2 * heats, n // heats).bit_length()) - 1

    def fill(rows: slice) -> None:
        keys = np.full((2 * heats + length + 2, rows.stop - rows.start), shortlist.NO_KEY)
        state = mask, keys[: 2 * heats], keys[2 * heats]
        for part in spans(n, _CANDIDATES_PER_TILE):
            tile = factors[0, :, part].T @ factors[1, :, rows]
            shortlist.run_heats(tile.view(np.int32), part.start, *state)
        space = keys[2 * heats + 1 :], np.empty(length)
        shortlist.confirm(points, norms, coarseness, rows.start, *state, *space, lists, lengths)

    map_blocks(fill, spans(n, _QUERIES_PER_TILE), workers)
    return lists, lengths
