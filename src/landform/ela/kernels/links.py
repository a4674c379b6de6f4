"""Which point links to which. Each looks in a point's short list first, then in the pool."""

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels.pool import Pool, add, remove, search
from landform.jit import kernel


@kernel
def link_nearest(pool: Pool, lists: Indices, lengths: Indices, links: Indices) -> None:
    """Each point's nearest other point."""
    found, sums = np.empty(1, np.intp), np.empty(1)
    for i in range(len(links)):
        add(pool, i)
    for i in range(len(links)):
        if lengths[i]:
            links[i] = lists[i, 0]
        else:
            search(pool, i, found, sums)
            links[i] = found[0]


@kernel
def link_nearest_better(
    pool: Pool, lists: Indices, lengths: Indices, y: Floats, ranking: Indices, links: Indices
) -> None:
    """Each point's nearest better point; for the best, the nearest equal one; else -1."""
    found, sums = np.empty(1, np.intp), np.empty(1)
    best, added = y[ranking[0]], 0
    for i in ranking:
        links[i] = -1
        for slot in range(lengths[i]):
            j = lists[i, slot]
            if y[j] < y[i] or y[j] == best:
                links[i] = j
                break
        if links[i] < 0:
            while added < len(y) and (y[ranking[added]] < y[i] or y[ranking[added]] == best):
                add(pool, ranking[added])
                added += 1
            if search(pool, i, found, sums):
                links[i] = found[0]


@kernel
def walk_greedily(pool: Pool, lists: Indices, lengths: Indices, start: int, tour: Indices) -> None:
    """From `start`, go to the nearest point not yet visited until none is left."""
    found, sums = np.empty(1, np.intp), np.empty(1)
    visited = np.empty(len(tour), np.intp)
    for i in range(len(tour)):
        add(pool, i)
        visited[i] = 0
    here = start
    for step in range(len(tour)):
        tour[step], visited[here] = here, 1
        remove(pool, here)
        following = -1
        for slot in range(lengths[here]):
            if not visited[lists[here, slot]]:
                following = lists[here, slot]
                break
        if following < 0 and search(pool, here, found, sums):
            following = found[0]
        here = following
