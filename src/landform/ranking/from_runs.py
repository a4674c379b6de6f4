"""The ranking that finished runs support, at whatever points they were made."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from landform.arrays import Floats
from landform.ranking import permutation
from landform.ranking.result import Sensitivity, from_estimate, unless_poor
from landform.space import Space
from landform.surrogate.selection import QUICK
from landform.surrogate.surrogate import Surrogate, fit_surrogate

if TYPE_CHECKING:
    from landform.runs.tables import Table

_FEWEST_POINTS = 20  # Tuned.
_TIED_ABOVE = 0.5  # Tuned. The share of one input's variance that the others explain.


def of_table(
    table: "Table", generator: np.random.Generator
) -> tuple[Sensitivity, Surrogate | None]:
    return of_runs(table.space, table.codes, table.y, generator, table.objective)


def of_runs(
    space: Space, codes: Floats, y: Floats, generator: np.random.Generator, objective: str = "y"
) -> tuple[Sensitivity, Surrogate | None]:
    """With the model behind it, where there is one."""
    points = len(np.unique(codes, axis=0))
    if points < _FEWEST_POINTS:
        reason = f"A model needs {_FEWEST_POINTS} distinct points, and there are {points}."
        return Sensitivity("no model", reason=reason), None
    if y.min() == y.max():
        return Sensitivity("no model", reason="The output is the same in every run."), None
    surrogate, fit = fit_surrogate(space, codes, y, objective, QUICK)
    inputs = fit.model.encoding.inputs
    names = tuple(space.labels[at] for at in np.unique(inputs))
    found = from_estimate(names, permutation.by_permutation(fit, generator))
    if space.joined or permutation.strongest_link(fit.x, inputs) > _TIED_ABOVE:
        note = (
            "Some inputs move together in these runs, so they can stand in for each other, "
            "and the split between them is not reliable."
        )
        found = replace(found, notes=(note,))
    return unless_poor(found, "more runs, less noise or a missing input"), surrogate
