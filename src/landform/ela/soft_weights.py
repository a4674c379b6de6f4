"""The weights behind `nbc_soft`: which point is likely to be each one's nearest better point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.geometry.frame import TOO_MANY_PAIRS
from landform.ela.geometry.soft_links import soft_links
from landform.ela.groups.nbc_soft import note_ties
from landform.ela.sample import Sample
from landform.errors import InputError


@dataclass(frozen=True, eq=False)
class SoftWeights:
    """`weight[k]` is the chance that row `end[k]` is the nearest better point of row `start[k]`,
    and `no_better[i]` the chance that row i has none. A row's chances sum to 1.

    Each row's links are together, nearest first. Links that are left out weigh less than 1e-12.
    With tensors, `weight` and `no_better` are tensors with a gradient in y.
    """

    start: Indices
    end: Indices
    weight: Any
    no_better: Any
    temperature: float
    rank_temperature: float
    notes: tuple[str, ...]


def weigh(sample: Sample, temperature: float, rank_temperature: float) -> SoftWeights:
    """For a sample of one objective."""
    if sample.constant_y:
        raise InputError("y is constant, so no row is better than another")
    if sample.frame.too_large_to_search:
        raise InputError(TOO_MANY_PAIRS)
    note_ties(sample)
    rows, search = sample.rows[0], sample.frame.neighbours(2.0, sample.workers)
    links = soft_links(search, sample.host_y[0], rows, temperature, rank_temperature)
    start, end, chances = links.edges()

    def pull_back(on_chances: Floats, on_no_better: Floats) -> tuple[Floats]:
        on_totals = np.zeros((3, sample.n))
        on_totals[0] = on_no_better[rows]
        return (links.pull_back(on_totals, np.ascontiguousarray(on_chances), False)[0],)

    found = chances, links.totals.leftover[rows.argsort()]
    attached = sample.backend.attach(found, (sample.raw_y[0],), pull_back)
    weight, no_better = (
        sample.call.caller.results([each], "y", single=False)[0] for each in attached
    )
    notes = tuple(sample.call.notes)
    return SoftWeights(
        rows[start], rows[end], weight, no_better, temperature, rank_temperature, notes
    )
