"""Soft ranks, and the weighted links between points that follow from them.

Both are streamed sums, which autograd could follow only by storing every term. So each comes with
the function that takes a gradient back through it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.kernels.soft import CUTOFF, logistic_sums, pull_links, weigh_links

PullBack = Callable[[Floats], Floats]


class SoftLinks(NamedTuple):
    """`chances` holds, for each edge, the chance that its end is its start's nearest better point;
    then, for each point, the chance that it has none. A point's chances sum to 1."""

    start: Indices
    end: Indices
    chances: Floats
    pull_back: PullBack  # From a gradient in the chances to one in y.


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
    search: Neighbours, y: Floats, rows: Indices, temperature: float, rank_temperature: float
) -> SoftLinks:
    """Candidate j passes with σ((gᵢ − gⱼ) / τ); i links to the nearest that passes.

    Point i of the search has the value y[rows[i]].
    """
    n, by_value = len(y), np.argsort(y, kind="stable")
    ranks, pull_ranks = soft_ranks(y[by_value], rank_temperature)
    point_of, gates = np.empty(n, np.intp), np.empty(n)
    point_of[rows] = np.arange(n)
    ranking = point_of[by_value]
    gates[ranking] = ranks / temperature
    ends, counts = search.soft_links(gates, ranking)
    passes, chances = np.empty(len(ends)), np.empty(len(ends) + n)
    weigh_links(gates, ranking, counts, ends, passes, chances)

    def pull_back(gradient: Floats) -> Floats:
        on_gates, on_y = np.zeros(n), np.empty(n)
        pull_links(ranking, counts, ends, passes, chances, np.ascontiguousarray(gradient), on_gates)
        on_y[by_value] = pull_ranks(on_gates[ranking] / temperature)
        return on_y

    return SoftLinks(ranking.repeat(counts), ends, chances, pull_back)
