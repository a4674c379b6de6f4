"""Soft ranks, and the weighted links between points that follow from them.

Both are streamed sums, which autograd could follow only by storing every term. So each comes with
the function that takes a gradient back through it.
"""

from __future__ import annotations  # Otherwise each call builds those of its inner functions.

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.kernels.logistic import CUTOFF, logistic_sums
from landform.ela.kernels.soft_links import Links, Totals, link_softly, pull_links

PullBack = Callable[[Floats], Floats]
_LINKS_PER_POINT = 8  # Tuned.


class SoftLinks(NamedTuple):
    """The chance that each point is another's nearest better one. With the chance that it has
    none, a point's chances sum to 1."""

    totals: Totals
    parts: list[tuple[Indices, Links]]  # Some points, and their links.
    pull_back: Callable[[Floats, Floats, bool], tuple[Floats, Floats]]
    """From a gradient in the leftover, length and in-degree, shape (3, n), and one in the chances
    of `edges` or an empty array, to the gradient in y and, if asked, in the points."""

    def edges(self) -> tuple[Indices, Indices, Floats]:
        """The start, end and chance of every link."""
        starts = np.concatenate([starts for starts, _ in self.parts])
        return (
            starts.repeat(self.totals.counts[starts]),
            np.concatenate([links.ends for _, links in self.parts]),
            np.concatenate([links.chances for _, links in self.parts]),
        )


def soft_ranks(ordered: Floats, rank_temperature: float) -> tuple[Floats, PullBack]:
    """gᵢ = Σⱼ σ((yᵢ − yⱼ) / (ρ s)) / (n − 1) over j ≠ i, for sorted y that is not constant."""
    n, gaps = len(ordered), ordered[1:] - ordered[:-1]
    zeros = n - 1 - np.count_nonzero(gaps)
    middle = [(zeros + n - 2) // 2, (zeros + n - 1) // 2]
    lower, upper = np.argpartition(gaps, middle)[middle]
    median = gaps[lower] + (gaps[upper] - gaps[lower]) / 2
    # Nothing reaches across a wide gap, so closing it up changes no sum, and keeps the digits that
    # crowded values beside an outlier would lose.
    steps = np.minimum(gaps / median / rank_temperature, CUTOFF + 2)
    places, ones = np.zeros(n), np.ones(n)
    steps.cumsum(out=places[1:])

    def summed(weights: Floats, slope: bool) -> Floats:
        total = np.empty(n)
        logistic_sums(places, weights, slope, total)
        return total

    def pull_back(gradient: Floats) -> Floats:
        on_places = gradient * summed(ones, True) - summed(gradient, True)
        on_steps = on_places[:0:-1].cumsum()[::-1] * (steps < CUTOFF + 2) / (n - 1)
        on_gaps, on_median = np.zeros(n + 1), -(on_steps @ steps)
        on_gaps[1:-1] = on_steps / rank_temperature
        on_gaps[1 + lower] += on_median / 2
        on_gaps[1 + upper] += on_median / 2
        on_y: Floats = (on_gaps[:-1] - on_gaps[1:]) / median
        return on_y

    return (summed(ones, False) - 0.5) / (n - 1), pull_back


def soft_links(
    search: Neighbours,
    y: Floats,
    rows: Indices,
    temperature: float,
    rank_temperature: float,
    *,
    keep: bool = True,
) -> SoftLinks:
    """Candidate j passes with σ((gᵢ − gⱼ) / τ); i links to the nearest that passes.

    Point i of the search has the value y[rows[i]]. Without `keep`, only the totals are kept.
    """
    n, by_value = len(y), np.argsort(y, kind="stable")
    ranks, pull_ranks = soft_ranks(y[by_value], rank_temperature)
    point_of, gates = np.empty(n, np.intp), np.empty(n)
    point_of[rows] = np.arange(n)
    ranking = point_of[by_value]
    gates[ranking] = ranks / temperature
    totals, parts = _link(search, gates, ranking, keep)

    def pull_back(on_totals: Floats, on_chances: Floats, to_points: bool) -> tuple[Floats, Floats]:
        on_gates, on_y = np.zeros(n), np.empty(n)
        on_points = np.zeros((n if to_points else 0, search.points.shape[1]))
        for starts, links in parts:
            own, on_chances = on_chances[: len(links.ends)], on_chances[len(links.ends) :]
            pull_links(search.points, starts, links, totals, on_totals, own, on_gates, on_points)
        on_y[by_value] = pull_ranks(on_gates[ranking] / temperature)
        return on_y, on_points

    return SoftLinks(totals, parts, pull_back)


def _link(
    search: Neighbours, gates: Floats, ranking: Indices, keep: bool
) -> tuple[Totals, list[tuple[Indices, Links]]]:
    """The number of links is not known beforehand, so they are stored in parts."""
    n, pool, parts, rank = len(gates), search.empty_pool(), [], 0
    totals = Totals(np.empty(n, np.intp), *np.zeros((3, n)))
    work, room = (np.empty((2, n), np.intp), np.empty(n)), _LINKS_PER_POINT * n
    while rank < n:
        if keep or not rank:
            links = Links(np.empty(room, np.intp), np.empty(room), np.empty(room))
        first = rank
        rank, size = link_softly(pool, *search.lists, gates, ranking, first, *work, links, totals)
        if keep:
            parts.append((ranking[first:rank], Links._make(each[:size] for each in links)))
    return totals, parts
