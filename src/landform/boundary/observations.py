"""The runs as the learners see them, and what repeats of a run say about noise."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.space import Space
from landform.surrogate.cube import Cube
from landform.surrogate.expectation_propagation import Signs
from landform.surrogate.kernel import KernelExpansion
from landform.surrogate.regression import exact_margins

_CELLS = 2**20  # Tuned.
"""Runs in the same one of this many cells along each input are repeats of each other."""
CERTAIN = 4  # Tuned.
"""An answer that leads by this many votes is taken as true."""


class Votes(NamedTuple):
    """For each run, the answers at its point. Only the first of a point's runs holds them."""

    lead: Indices  # Passes minus fails.
    cast: Indices

    @property
    def dissent(self) -> int:
        return int((self.cast - np.abs(self.lead)).sum()) // 2

    @property
    def flip_rate(self) -> float:
        """Twice the share of answers that were outvoted, since only some flips are noticed."""
        return min(2 * self.dissent / max(int(self.cast.sum()), 1), 0.2)

    @property
    def signs(self) -> Signs:
        lead, rate = np.abs(self.lead), self.flip_rate
        odds = (rate / (1 - rate)) ** lead * (lead < CERTAIN)
        return Signs(np.where(self.lead < 0, -1.0, 1.0), odds / (1 + odds))


@dataclass(frozen=True, eq=False)
class Observations:
    """Points of the unit cube and their margins, which fail at or below 0.

    `margins` has a column for each limit, and `y` is the least of them. A verdict is ∓1. A run that
    gave no answer, or has not ended yet, is NaN.
    """

    x: Floats
    margins: Floats
    pending: Flags
    cube: Cube

    @staticmethod
    def ended(x: Floats, y: Floats, cube: Cube | None = None) -> "Observations":
        """By default, of inputs that are plain ranges."""
        cube = cube or Cube(Space([(0, 1)] * x.shape[1]))
        return Observations(x, y.reshape(len(x), -1), np.zeros(len(y), bool), cube)

    @cached_property
    def y(self) -> Floats:
        return np.asarray(self.margins.min(axis=1))

    @cached_property
    def by_limit(self) -> tuple["Observations", ...]:
        if self.margins.shape[1] == 1:
            return (self,)
        return tuple(replace(self, margins=column[:, None]) for column in self.margins.T)

    @property
    def answered(self) -> Flags:
        return ~np.isnan(self.y)

    @property
    def fewest_numbers(self) -> int:
        """How many exact margins a regression needs."""
        return int(self.x.shape[1]) + 3

    @cached_property
    def exact(self) -> Flags:
        """The runs whose margin counts by its size, and not only by its sign."""
        return exact_margins(self.y, self.fewest_numbers)

    @property
    def crashed(self) -> Flags:
        return np.isnan(self.y) & ~self.pending

    def where(self, rows: Indices) -> "Observations":
        return Observations(self.x[rows], self.margins[rows], self.pending[rows], self.cube)

    def with_crashes(self, zone: KernelExpansion | None) -> "Observations":
        """A run that crashed inside the zone counts as one that fails."""
        if zone is None:
            return self
        inside = self.crashed & (zone(self.x) <= 0)
        return replace(self, margins=np.where(inside, -1.0, self.y)[:, None])

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def has_both_sides(self) -> bool:
        """Whether some point fails and some point passes, beyond what flipped answers explain."""
        votes = self.votes
        unchecked_flips = 3 + np.sqrt(votes.dissent) if votes.dissent else 0
        return all(
            lead.max(initial=0) >= CERTAIN or (lead > 0).sum() > unchecked_flips
            for lead in (votes.lead, -votes.lead)
        )

    @property
    def anchors(self) -> Floats:
        """The runs on the rarer side, or else those that come nearest to it."""
        fails, passes = self.y <= 0, self.y > 0
        if fails.any() and passes.any():
            return self.x[fails if fails.sum() <= 2 * passes.sum() else passes]
        return self.x[np.argsort(np.abs(self.y))[:3]]

    @cached_property
    def votes(self) -> Votes:
        rows = np.flatnonzero(~np.isnan(self.y))
        cells = np.ascontiguousarray(_cell(self.x[rows]), np.int32)
        keys = cells.view(f"V{cells.shape[1] * 4}").ravel()
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        holders = rows[first[group]]
        count = np.bincount(holders, minlength=len(self))
        fails = np.bincount(holders[self.y[rows] <= 0], minlength=len(self))
        return Votes(count - 2 * fails, count)


def _cell(x: Floats) -> Floats:
    return np.minimum(np.floor(x * _CELLS), _CELLS - 1)


def repeats_of(x: Floats, generator: np.random.Generator) -> Floats:
    """All but the same points, so that neither a cache nor a seed made from them hides noise."""
    return (_cell(x) + generator.uniform(0.1, 0.9, x.shape)) / _CELLS
