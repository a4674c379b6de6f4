"""Soft ranks, and the weighted links between points that follow from them."""

from typing import NamedTuple

import numpy as np

from landform.ela.backend import Array, Backend
from landform.ela.kernels.soft import CUTOFF, logistic_sums
from landform.ela.neighbours import Neighbours
from landform.runs import Floats, Indices


class SoftLinks(NamedTuple):
    """Edge e gives point `start[e]` the chance `weight[e]` that `end[e]` is its nearest better.

    `leftover` is each point's chance of having none; with its weights, it sums to 1.
    """

    start: Indices
    end: Indices
    weight: Array
    leftover: Array


def soft_ranks(backend: Backend, ordered: Array, rank_temperature: float) -> Array:
    """gᵢ = Σⱼ σ((yᵢ − yⱼ) / (ρ s)) / (n − 1) over j ≠ i, for sorted y that is not constant."""
    xp, n = backend.xp, ordered.shape[0]
    gaps = ordered[1:] - ordered[:-1]
    sizes = backend.host(gaps)
    zeros = np.count_nonzero(sizes == 0)
    middle = [(zeros + n - 2) // 2, (zeros + n - 1) // 2]
    middle_gaps = np.argpartition(sizes, middle)[middle]
    width = xp.sum(backend.take(gaps, middle_gaps), axis=0) * (rank_temperature / 2)
    # Nothing reaches across a wide gap, so closing it up changes no sum, and keeps the digits that
    # crowded values beside an outlier would lose.
    wide = sizes / (CUTOFF + 2) > backend.host(width)
    steps = gaps * backend.array(~wide) / width + backend.array(wide * (CUTOFF + 2))
    places = xp.concat([backend.array(np.zeros(1)), xp.cumulative_sum(steps, axis=0)])
    t, ones = backend.host(places), np.ones(n)

    def summed(weights: Floats, slope: bool) -> Floats:
        total = np.empty(n)
        logistic_sums(t, weights, slope, total)
        return total

    def pull_back(gradient: Floats) -> Floats:
        pulled: Floats = gradient * summed(ones, True) - summed(gradient, True)
        return pulled / (n - 1)

    return backend.attach((summed(ones, False) - 0.5) / (n - 1), places, pull_back)


def soft_links(backend: Backend, search: Neighbours, gates: Array, ranking: Indices) -> SoftLinks:
    """Candidate j passes with σ(gates[i] − gates[j]); i links to the nearest that passes.

    `gates` is by point, and rises along `ranking`.
    """
    xp = backend.xp
    end, counts = search.soft_links(backend.host(gates), ranking)
    start, firsts = ranking.repeat(counts), counts.cumsum() - counts
    lead = backend.take(gates, start) - backend.take(gates, end)
    # -log(1 - p); the log of p is the lead minus this.
    blocked = xp.logaddexp(lead, backend.array(np.zeros(1)))
    # One running sum serves every point. It would lose digits as it grew, so each point's last
    # edge, which blocks nothing, instead takes it back to about 0.
    lasts = (firsts + counts - 1)[counts > 0]
    inner = np.ones(len(end), bool)
    inner[lasts] = False
    reset = np.zeros(len(end))
    reset[lasts] = -np.add.reduceat(backend.host(blocked) * inner, firsts[counts > 0])
    terms = blocked * backend.array(inner) + backend.array(reset)
    running = xp.cumulative_sum(terms, axis=0) - terms
    nearer = running - backend.take(running, firsts.repeat(counts))
    weight = xp.exp(lead - blocked - nearer)
    return SoftLinks(start, end, weight, xp.exp(-backend.add_at(blocked, start, len(ranking))))
