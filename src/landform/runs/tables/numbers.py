"""Columns of text as floats, with the decimal mark that the table itself gives away."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from landform.arrays import Flags, Floats, Indices
from landform.runs.tables.cells import ABSENT, GROUPING, RESPELLINGS, number_pattern
from landform.runs.tables.grid import Strings


class Column(NamedTuple):
    cells: Floats | Strings
    values: Floats  # NaN where a cell is not a number
    words: Flags  # cells that hold neither a number nor a mark for a missing one
    unsure: Flags  # cells such as 1,234 that nothing in the table settles
    grouped: Flags  # cells such as 1,234 that were settled as thousands

    @property
    def is_text(self) -> bool:
        return bool(self.words.sum() > np.isfinite(self.values).sum())

    @property
    def is_empty(self) -> bool:
        return not self.words.any() and bool(np.isnan(self.values).all())

    @property
    def is_varied(self) -> bool:
        """Whether most rows have a number of their own, as a measurement does."""
        return 2 * len(np.unique(self.values)) > len(self.values)

    def rows(self, rows: Indices) -> "Column":
        return Column._make(field.take(rows) for field in self)

    def shown(self, row: int) -> str:
        """A cell as a message quotes it."""
        cell = str(self.cells[row])
        return repr(cell[:40]) if cell else "empty"


def read_columns(columns: list[Floats | Strings], decimal: str | None) -> list[Column]:
    """Read each column by its own decimal marks, else by those of the other columns."""
    texts = {j: cells for j, cells in enumerate(columns) if not isinstance(cells, np.ndarray)}
    has_commas = any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in texts.values())
    marks = decimal or (".," if has_commas else ".")
    readings = {j: _readings(cells, marks) for j, cells in texts.items()}
    proven = {j: _proven_marks(reading) for j, reading in readings.items()}
    in_table = set().union(*proven.values())
    return [
        _settle(cells, readings[j], proven[j] or in_table)
        if j in texts
        else Column(cells, cells, *np.zeros((3, len(cells)), dtype=bool))
        for j, cells in enumerate(columns)
    ]


def _readings(cells: Strings, marks: str) -> dict[str, Floats]:
    """The column's values under each decimal mark that it might use."""
    is_plain = pc.match_substring_regex(cells, r"^[-+]?[0-9.,]*(?:[eE][-+]?[0-9]+)?$")
    if not pc.all(is_plain).as_py():
        unusual = pc.invert(is_plain)
        respelled = cells.filter(unusual)
        for spelling, plain in RESPELLINGS:
            respelled = pc.replace_substring_regex(respelled, spelling, plain)
        cells = pc.replace_with_mask(cells, unusual, respelled)
    return {mark: _floats(cells, mark) for mark in marks}


def _floats(cells: Strings, decimal: str) -> Floats:
    numbers = pc.if_else(pc.match_substring_regex(cells, number_pattern(decimal)), cells, "nan")
    grouping = f"[{',' if decimal == '.' else '.'}{GROUPING}]"
    numbers = pc.replace_substring_regex(numbers, grouping, "")
    if decimal == ",":
        numbers = pc.replace_substring(numbers, ",", ".")
    return np.asarray(pc.cast(numbers, pa.float64()))


def _proven_marks(readings: dict[str, Floats]) -> set[str]:
    """The marks that some cell cannot be read without. A column of prose proves nothing."""
    read = {mark: ~np.isnan(values) for mark, values in readings.items()}
    ways = np.sum(list(read.values()), axis=0)
    if 2 * np.count_nonzero(ways) < len(ways):
        return set()
    return {mark for mark in read if (read[mark] & (ways == 1)).any()}


def _settle(cells: Strings, readings: dict[str, Floats], proven: set[str]) -> Column:
    values, *others = readings.values()
    unsure = grouped = np.zeros(len(values), dtype=bool)
    if others:
        point, comma = readings["."], readings[","]
        first, second = (comma, point) if proven == {","} else (point, comma)
        values = np.where(np.isnan(first), second, first)
        grouped = np.abs(first) > np.abs(second)
        if len(proven) != 1:
            # 1.234 is a decimal unless commas are too; 1,234 never settles itself.
            unsure = grouped | ((np.abs(first) < np.abs(second)) & bool(proven))
    words = np.isnan(values)
    words[words] = ~np.asarray(pc.match_substring_regex(cells.filter(words), ABSENT), dtype=bool)
    return Column(cells, values, words, unsure, grouped)
