"""Which point links to which. Each looks in a point's short list first, then in the pool."""

from landform.arrays import Floats, Indices
from landform.ela.kernels.pool import Pool, add, remove, search
from landform.jit import kernel


@kernel
def link_nearest_better(
    pool: Pool, lists: Indices, lengths: Indices, y: Floats, ranking: Indices, links: Indices
) -> None:
    """Each point's nearest better point; for the best, the nearest equal one; else -1."""
    best, added = y[ranking[0]], 0
    for i in range(len(y)):
        links[i] = -1
        for slot in range(lengths[i]):
            j = lists[i, slot]
            if (y[j] < y[i]) | (y[j] == best):
                links[i] = j
                break
    for i in ranking:
        if links[i] < 0:
            while added < len(y) and (y[ranking[added]] < y[i] or y[ranking[added]] == best):
                add(pool, ranking[added])
                added += 1
            links[i] = search(pool, i)


@kernel
def walk_greedily(pool: Pool, lists: Indices, lengths: Indices, start: int, tour: Indices) -> None:
    """From `start`, go to the nearest point not yet visited until none is left."""
    for i in range(len(tour)):
        add(pool, i)
    here = start
    for step in range(len(tour)):
        tour[step] = here
        remove(pool, here)
        following = -1
        for slot in range(lengths[here]):
            if pool.slot_of[lists[here, slot]] >= 0:
                following = lists[here, slot]
                break
        here = search(pool, here) if following < 0 else following
