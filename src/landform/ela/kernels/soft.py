"""What makes the soft features sparse: banded logistic sums, and the links that carry weight."""

import math

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.kernels.pool import Pool, add, search, search_widely
from landform.jit import kernel, step

CUTOFF = 28.0
"""Beyond this, the logistic function is within 1e-12 of 0 or 1."""
_NODES = 14  # Tuned.
_MANY = 150  # Tuned.


@kernel
def _thin_out(t: Floats, weights: Floats, places: Floats, masses: Floats) -> int:
    """Replace each crowd of points within 1 of each other by Chebyshev nodes that act alike.

    The logistic function's poles are π away, so the error is about 12.6 ** -14 of the crowd's mass.
    """
    count, first = 0, 0
    moments = np.empty(_NODES)
    while first < len(t):
        if first + _NODES >= len(t) or t[first + _NODES] > t[first] + 1:
            places[count], masses[count] = t[first], weights[first]
            count, first = count + 1, first + 1
            continue
        start = t[first]
        for degree in range(_NODES):
            moments[degree] = 0.0
        while first < len(t) and t[first] <= start + 1:
            u = 2 * (t[first] - start) - 1
            previous, current = u * weights[first], weights[first]
            for degree in range(_NODES):
                moments[degree] += current
                previous, current = current, 2 * u * current - previous
            first += 1
        for node in range(_NODES):
            angle = math.pi * (1 - (node + 0.5) / _NODES)
            mass = moments[0]
            for degree in range(1, _NODES):
                mass += 2 * moments[degree] * math.cos(degree * angle)
            places[count], masses[count] = start + (math.cos(angle) + 1) / 2, mass / _NODES
            count += 1
    return count


@kernel
def logistic_sums(t: Floats, weights: Floats, slope: bool, out: Floats) -> None:
    """out[i] = Σⱼ weights[j] · σ(t[i] − t[j]), or with σ′ for `slope`. t is sorted."""
    places, masses, ratios = np.empty(len(t)), np.empty(len(t)), np.empty(len(t))
    count = _thin_out(t, weights, places, masses)
    for j in range(count):
        ratios[j] = math.exp(places[min(j + 1, count - 1)] - places[j])
    low, passed = 0, 0.0
    for i in range(len(t)):
        while places[low] < t[i] - CUTOFF:
            passed += masses[low]
            low += 1
        total, odds, j = 0.0, math.exp(places[low] - t[i]), low
        while j < count and places[j] < t[i] + CUTOFF:
            sigma = 1 / (1 + odds)
            total += masses[j] * (sigma * sigma * odds if slope else sigma)
            odds, j = odds * ratios[j], j + 1
        out[i] = total if slope else total + passed


@step
def _follow(gates: Floats, i: int, near: Indices, count: int, ends: Indices, first: int) -> int:
    """Link i to its candidates until the chance that none passed is negligible.

    Returns how many links that took, or -1 minus that if the candidates ran out first.
    """
    made, odds = 0, 1.0
    for slot in range(count):
        lead = gates[i] - gates[near[slot]]
        if lead > -CUTOFF:
            ends[first + made] = near[slot]
            made += 1
            if lead > CUTOFF:
                return made
            odds *= 1 + math.exp(lead)
            if odds > math.exp(CUTOFF):
                return made
    return -1 - made


@kernel
def link_softly(
    pool: Pool,
    lists: Indices,
    lengths: Indices,
    gates: Floats,
    ranking: Indices,
    ends: Indices,
    counts: Indices,
) -> bool:
    """The links of each point of `ranking` in turn, nearest first. False if `ends` is too short."""
    n = len(ranking)
    found, sums = np.empty(n, np.intp), np.empty(n)
    added, filled, asked = 0, 0, 16
    for rank in range(n):
        if filled + n > len(ends):
            return False
        i = ranking[rank]
        made = _follow(gates, i, lists[i], lengths[i], ends, filled)
        if made < 0:
            while added < n and gates[i] - gates[ranking[added]] > -CUTOFF:
                add(pool, ranking[added])
                added += 1
            while made < 0:
                near = found[: min(asked, n)]
                is_few = asked < _MANY
                count = (
                    search(pool, i, near, sums) if is_few else search_widely(pool, i, near, sums)
                )
                made = _follow(gates, i, found, count, ends, filled)
                if made < 0 and count < asked:
                    made = -1 - made
                # Points of like rank need about as many links, so start the next one from here.
                asked = 3 * asked if made < 0 else max(8, (asked + 3 * made) // 3)
        counts[rank] = made
        filled += made
    return True


@kernel
def weigh_links(
    gates: Floats, ranking: Indices, counts: Indices, ends: Indices, passes: Floats, chances: Floats
) -> None:
    """Each link's chance to pass, and to be the first that does; then each point's to have none."""
    edge = 0
    for rank in range(len(ranking)):
        i, survival = ranking[rank], 1.0
        for _ in range(counts[rank]):
            odds = math.exp(gates[ends[edge]] - gates[i])
            passes[edge] = 1 / (1 + odds)
            chances[edge] = survival * passes[edge]
            survival *= odds * passes[edge]
            edge += 1
        chances[len(ends) + i] = survival


@kernel
def pull_links(
    ranking: Indices,
    counts: Indices,
    ends: Indices,
    passes: Floats,
    chances: Floats,
    gradient: Floats,
    out: Floats,
) -> None:
    """Take a gradient in the chances back to the gates: a link gains what later ones lose."""
    edge = len(ends)
    for rank in range(len(ranking) - 1, -1, -1):
        i = ranking[rank]
        later = gradient[len(ends) + i] * chances[len(ends) + i]
        for _ in range(counts[rank]):
            edge -= 1
            own = gradient[edge] * chances[edge]
            pull = own * (1 - passes[edge]) - later * passes[edge]
            out[i] += pull
            out[ends[edge]] -= pull
            later += own
