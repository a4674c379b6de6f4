"""One long table as several samples, told apart by the values of some columns."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Indices
from landform.errors import InputError
from landform.runs.tables.categories import Levels, levels_of
from landform.runs.tables.grid import Format
from landform.runs.tables.names import find_names
from landform.runs.tables.numbers import Column
from landform.runs.tables.request import Request
from landform.runs.tables.sources import read_grid, source_name
from landform.runs.tables.table import Table, make_table, named_columns, naming


class Part(NamedTuple):
    """One sample of a source. `read` may raise, which does not affect the other parts."""

    labels: dict[str, str]
    read: Callable[[], Table]


def split_table(path: Any, by: str | Sequence[str], **reading: Any) -> list[Part]:
    """The parts in order of first appearance. Each is read as a table of its own would be."""
    source = source_name(path)
    form = Format(*map(reading.get, Format._fields))
    request = Request(*map(reading.get, Request._fields))
    with naming(source):
        grid = read_grid(path, form)
        columns = named_columns(grid, form.decimal)
        keys = {
            name: _labels(name, columns.pop(name)) for name in find_names(by, list(columns), "by")
        }
        for name, levels in keys.items():
            if np.isnan(levels.codes).any():
                row = int(np.isnan(levels.codes).argmax())
                raise InputError(f"{grid.place(row)} has no {name!r}, so it belongs to no sample")
        if len(columns) < 2:
            raise InputError("--by leaves fewer columns than an input and an objective")
    index = np.array([levels.codes for levels in keys.values()], np.intp)
    order = np.lexsort(index)
    starts = np.flatnonzero(np.diff(index[:, order]).any(axis=0)) + 1

    def read(rows: Indices) -> Table:
        part = {name: column.rows(rows) for name, column in columns.items()}
        within = grid._replace(place=lambda row: grid.place(int(rows[row])))
        return make_table(source, within, part, request)

    return [
        Part(
            {name: levels.names[int(levels.codes[rows[0]])] for name, levels in keys.items()},
            partial(read, rows),
        )
        for rows in sorted(np.split(order, starts), key=lambda rows: int(rows[0]))
    ]


def _labels(name: str, column: Column) -> Levels:
    """Numbers keep their spelling, and two spellings of one, such as 1.1 and 1.10, are refused."""
    levels = levels_of(column)
    if column.cells.dtype != object:
        return levels
    is_number = np.isfinite(column.values)
    codes = dict(zip(column.cells[is_number], levels.codes[is_number].astype(int), strict=True))
    typed: dict[int, str] = {}
    for cell, code in codes.items():
        if typed.setdefault(code, cell) != cell:
            raise InputError(
                f"{name!r} has both {typed[code]!r} and {cell!r}, which are the same number. Spell "
                "them alike, or put a letter in front if they are different samples"
            )
        # A fraction in a workbook was never typed, and has no better spelling than its own.
        if not re.fullmatch(r"-?\d+e-\d+", cell):
            levels.names[code] = cell
    return levels
