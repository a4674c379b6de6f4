"""Which of the columns that would be inputs may be outputs, by their names or their values."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags
from landform.runs.tables.categories import codes_of
from landform.runs.tables.dependence import Dependence, dependence
from landform.runs.tables.inactive import blanks
from landform.runs.tables.names import listed, names_a_metric
from landform.runs.tables.numbers import Column
from landform.runs.tables.scales import FACTOR_LEVELS, is_even
from landform.runs.tables.tools import Tool, matching

_ROWS_PER_SETTING = 10  # Tuned. A column with so few values was set, even if by a formula.
_ROWS_FOR_SPREAD = 25  # Tuned. In fewer, any column looks evenly spread and independent.


class Determined(NamedTuple):
    outputs: list[str]
    derived: list[str]  # Inputs all the same, which only get a note.

    @property
    def notes(self) -> list[str]:
        if not self.derived:
            return []
        return [
            f"Kept {listed(self.derived)} among the inputs, although determined by earlier "
            "columns. To leave out an output, name the inputs with --inputs."
        ]


def by_convention(tool: Tool, columns: dict[str, Column], failed: Flags) -> list[str]:
    """The outputs that a tool marks, among columns that are not bookkeeping."""
    names = list(columns)
    if tool.marks_inputs:
        inputs = set(matching(tool.inputs, names))
        return [name for name in names if name not in inputs]
    if marked := matching(f"{tool.objective}|{tool.outputs}", names):
        return names[names.index(marked[0]) :]
    if tool.first_is_objective:
        return _last_outputs(columns, failed)
    if not tool.is_tuner:
        return []
    numeric = [name for name in names if not columns[name].is_text]
    metrics = [name for name in numeric if names_a_metric(name)]
    starts = [b for a, b in pairwise(numeric) if a > b and a.casefold() > b.casefold()]
    if not tool.is_sorted or len(starts) > 1:  # The user has moved the columns.
        return metrics
    first = min(map(names.index, [*starts, *(() if starts else metrics)]), default=len(names))
    return [name for at, name in enumerate(names) if at >= first or name in metrics]


def by_values(columns: dict[str, Column], sure: Collection[str] = ()) -> Determined:
    """Those that the earlier ones determine. Those in `sure` are inputs even so."""
    names, found = list(columns), _dependence(columns, quick=columns.keys() <= set(sure))
    marked = [name for name, flag in zip(names, found.determined, strict=True) if flag]
    if not marked:
        return Determined([], [])
    derived = [
        name
        for name in marked
        if name in sure
        or _is_setting(columns[name], [columns[each] for each in names[: names.index(name)]])
    ]
    if marked == derived:
        return Determined([], derived)
    start = names.index(next(name for name in marked if name not in derived))
    while start > 1 and not found.independent[start - 1] and names[start - 1] not in sure:
        if not columns[names[start - 1]].is_varied:
            break
        start -= 1
    # An output may be too rough to predict. A later column is an input only if it looks chosen.
    design = [columns[name] for name in names[:start]]
    outputs = [
        name
        for name, is_free in zip(names[start:], found.independent[start:], strict=True)
        if name in marked or not (is_free and _looks_chosen(columns[name], design))
    ]
    return Determined(outputs, [name for name in derived if name not in outputs])


def comes_first(columns: dict[str, Column]) -> bool:
    """Whether the first column, and not the last, behaves as the objective."""
    first, *others = columns
    values, last = columns[first].values, columns[others[-1]].values
    if len(others) < 2 or not columns[first].is_varied:
        return False
    is_design = all(_is_factor(columns[name]) for name in others)
    is_factor = is_design and np.isclose(last.mean(), last.min() / 2 + last.max() / 2)
    if not is_factor and (len(last) < _ROWS_FOR_SPREAD or not is_even(last)):
        return False
    found = _dependence({name: columns[name] for name in (*others, first)})
    if not found.determined[-1] or not found.independent[:-1].all():
        return False
    # Where only the first input matters, it follows from the objective just as well.
    inputs = _dependence({name: columns[name] for name in (first, *others[:-1])})
    return bool(is_factor or not is_even(values) or not inputs.independent.all())


def _last_outputs(columns: dict[str, Column], failed: Flags) -> list[str]:
    """A failed run has inputs and no outputs. Without one, only the values tell them apart."""
    *before, last = columns
    if failed.any():
        return [name for name, column in columns.items() if blanks(column)[failed].all()]
    found = by_values({name: columns[name] for name in before}).outputs if before else []
    return [*found, last] if before[len(before) - len(found) :] == found else []


def _dependence(columns: dict[str, Column], *, quick: bool = False) -> Dependence:
    codes = np.column_stack([codes_of(column) for column in columns.values()])
    return dependence(codes, np.array([column.is_text for column in columns.values()]), quick=quick)


def _is_factor(column: Column) -> bool:
    return len(np.unique(codes_of(column))) <= FACTOR_LEVELS


def _looks_chosen(column: Column, design: list[Column]) -> bool:
    return _is_factor(column) if all(map(_is_factor, design)) else is_even(codes_of(column))


def _is_setting(column: Column, earlier: list[Column]) -> bool:
    """Whether it has few values, as those before it do: an area, say, beside its two sides."""
    most = len(column.values) / _ROWS_PER_SETTING
    return all(len(np.unique(each.values)) <= most for each in (column, *earlier))
