"""The soft links that carry weight, and the gradient through them."""

import math
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels.logistic import CUTOFF
from landform.ela.kernels.metric import ZERO, insert, least, power_sum, precedes
from landform.ela.kernels.pool import TIE_REACH, Pool, add, measure_boxes, open_block
from landform.jit import kernel, step

_NEGLIGIBLE = 1 / (1 + math.exp(CUTOFF))
_SHORT_RUN = 18  # Tuned.


class Links(NamedTuple):
    """The links of some points, one point after another and nearest first."""

    ends: Indices
    passes: Floats  # The chance that the end passes,
    chances: Floats  # and that it is the first to pass.


class Totals(NamedTuple):
    """For each point: its number of links, the chance that none passes, the sum of their lengths
    times their chances, and the sum of the chances of the links that end at it."""

    counts: Indices
    leftover: Floats
    length: Floats
    in_degree: Floats


@step
def _follow(
    gates: Floats, i: int, near: Indices, links: Links, edge: int, survival: float
) -> tuple[int, float]:
    """Link i to these candidates in turn, until the chance that none has passed is negligible.

    Returns the next free place in `links`, and that chance.
    """
    for slot in range(len(near)):
        lag = gates[np.uintp(near[slot])] - gates[i]
        if lag < CUTOFF:
            odds, at = math.exp(lag), np.uintp(edge)
            passes = 1 / (1 + odds)
            links.ends[at], links.passes[at] = near[slot], passes
            links.chances[at] = survival * passes
            edge, survival = edge + 1, survival * (odds * passes)
            if survival < _NEGLIGIBLE:
                break
    return edge, survival


@step
def _partition(found: Indices, sums: Floats, pivot: int, pivot_sum: float) -> int:
    """Move the points that precede the pivot to the front, without a branch. Returns how many."""
    count = np.uintp(0)
    for slot in range(len(sums)):
        point, total = found[slot], sums[slot]
        found[slot], sums[slot] = found[count], sums[count]
        found[count], sums[count] = point, total
        count += np.uintp(precedes(total, point, pivot_sum, pivot))
    return np.intp(count)  # type: ignore[return-value]


@step
def _split(found: Indices, sums: Floats, wanted: int) -> int:
    """Move about `wanted` of the nearest points to the front, or half. Returns how many."""
    # The second nearest of a sample has points on both sides, so both parts are smaller.
    size = min(max(2 * len(sums) // wanted, 3), 32)
    first = second = ZERO
    first_sum = second_sum = math.inf
    for slot in range(0, len(sums), len(sums) // size):
        point, total = found[slot], sums[slot]
        if precedes(total, point, first_sum, first):
            first, first_sum, point, total = point, total, first, first_sum
        if precedes(total, point, second_sum, second):
            second, second_sum = point, total
    return _partition(found, sums, second, second_sum)


@step
def _follow_pool(
    pool: Pool, gates: Floats, i: int, links: Links, start: int, work: Indices, sums: Floats
) -> tuple[int, float]:
    """As `_follow`, through the whole pool. It opens blocks and sorts their points only as far as
    the links reach: the incremental quicksort of Paredes and Navarro (2006)."""
    found, stops = work[0], work[1]
    edge, survival, done, held, enough = start, 1.0, ZERO, ZERO, 0
    measure_boxes(pool, i)
    box_sum = least(pool.box_sums, len(pool.box_sums))
    while box_sum < math.inf:
        block = open_block(pool, i, box_sum)
        for slot in range(pool.counts[block]):
            at = np.uintp(held + slot)
            found[at], sums[at] = pool.members[block, slot], pool.sums[slot]
        held += pool.counts[block]
        if pool.block_of[i] == block:  # Point i is always in the pool, and is no candidate.
            own, held = held - pool.counts[block] + pool.slot_of[i], held - 1
            found[own], sums[own] = found[held], sums[held]
        # No point of a closed block can precede those that are nearer than every closed box.
        box_sum = least(pool.box_sums, len(pool.box_sums))
        reach = box_sum / TIE_REACH
        # Open a few more blocks rather than pass over the same waiting points again and again.
        if reach < math.inf and (held < enough or least(sums[done:], held - done) >= reach):
            continue
        stops[0], depth = held, 0
        if reach < math.inf:
            stops[0] = done + _partition(found[done:held], sums[done:held], ZERO, reach)
        enough = held + (held - stops[0]) // 2
        while depth >= 0:
            stop = stops[depth]
            if stop - done > _SHORT_RUN:
                depth += 1
                wanted = 2 * done + _SHORT_RUN
                stops[depth] = done + _split(found[done:stop], sums[done:stop], wanted)
                continue
            for slot in range(done + 1, stop):
                insert(found, sums, done, slot, found[slot], sums[slot])
            edge, survival = _follow(gates, i, found[done:stop], links, edge, survival)
            if survival < _NEGLIGIBLE:
                return edge, survival
            done, depth = stop, depth - 1
    return edge, survival


@kernel
def link_softly(
    pool: Pool,
    lists: Indices,
    lengths: Indices,
    gates: Floats,
    ranking: Indices,
    first_rank: int,
    work: Indices,
    sums: Floats,
    links: Links,
    totals: Totals,
) -> tuple[int, int]:
    """Link the points of `ranking` from `first_rank` on, while `links` has room.

    Returns the first rank that is left, and the number of links. `work`, of shape (2, n), and
    `sums` are working space.
    """
    n, added, start = len(ranking), 0, ZERO
    for count in pool.counts:
        added += count
    for rank in range(first_rank, n):
        if start + n > len(links.ends):
            return rank, start
        i = ranking[rank]
        stop, survival = _follow(gates, i, lists[i, : lengths[i]], links, start, 1.0)
        if survival >= _NEGLIGIBLE:
            while added < n and gates[ranking[added]] - gates[i] < CUTOFF:
                add(pool, ranking[added])
                added += 1
            stop, survival = _follow_pool(pool, gates, i, links, start, work, sums)
        length = 0.0
        for edge in range(np.uintp(start), np.uintp(stop)):
            j = links.ends[edge]
            length += links.chances[edge] * math.sqrt(power_sum(pool.points, i, j, 2.0))
            totals.in_degree[j] += links.chances[edge]
        totals.counts[i], totals.leftover[i], totals.length[i] = stop - start, survival, length
        start = stop
    return n, start


@kernel
def pull_links(
    points: Floats,
    starts: Indices,
    links: Links,
    totals: Totals,
    on_totals: Floats,
    on_chances: Floats,
    on_gates: Floats,
    on_points: Floats,
) -> None:
    """Take gradients in the leftover, length and in-degree, and in the chances, back to the gates
    and the points. A link gains what later ones lose. `on_chances` and `on_points` may be empty.
    """
    edge = len(links.ends)
    for rank in range(len(starts) - 1, -1, -1):
        i = starts[rank]
        later = on_totals[0, i] * totals.leftover[i]
        for _ in range(totals.counts[i]):
            edge -= 1
            j, passes, chance = links.ends[edge], links.passes[edge], links.chances[edge]
            length = math.sqrt(power_sum(points, i, j, 2.0))
            own = (on_totals[1, i] * length + on_totals[2, j]) * chance
            if len(on_chances):
                own += on_chances[edge] * chance
            pull = own * (1 - passes) - later * passes
            on_gates[i] += pull
            on_gates[j] -= pull
            later += own
            if len(on_points) and length:
                stretch = on_totals[1, i] * chance / length
                for axis in range(points.shape[1]):
                    pull = stretch * (points[i, axis] - points[j, axis])
                    on_points[i, axis] += pull
                    on_points[j, axis] -= pull
