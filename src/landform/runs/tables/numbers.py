"""Columns of text as floats, with the decimal mark that the table itself gives away."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.runs.tables.cells import ABSENT, GROUPING, number_pattern, respelled
from landform.runs.tables.grid import Cells

_UNUSUAL = re.compile(r"\n(?![-+]?[0-9.,]*+(?:[eE][-+]?[0-9]+)?\n)(.+)")


class Column(NamedTuple):
    cells: Cells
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


def read_columns(columns: list[Cells], decimal: str | None) -> list[Column]:
    """Read each column by its own decimal marks, else by those of the other columns."""
    texts = {j: _as_lines(cells) for j, cells in enumerate(columns) if cells.dtype == object}
    marks = decimal or (".," if any("," in text for text in texts.values()) else ".")
    readings = {j: {mark: _floats(text, mark) for mark in marks} for j, text in texts.items()}
    proven = {j: _proven_marks(reading) for j, reading in readings.items()}
    in_table = set().union(*proven.values())
    return [
        _settle(cells, readings[j], proven[j] or in_table)
        if j in texts
        else Column(cells, cells, *np.zeros((3, len(cells)), dtype=bool))
        for j, cells in enumerate(columns)
    ]


def _as_lines(cells: Cells) -> str:
    """A column as one text, with each cell between two line ends and each number spelled plainly.

    One search of this text is several times as fast as a search of each cell.
    """
    text = "\n".join([cell.replace("\n", "\r") for cell in cells])
    plain = lru_cache(maxsize=1024)(respelled)  # Words repeat.
    return _UNUSUAL.sub(lambda found: f"\n{plain(found[1])}", f"\n{text}\n")


def _floats(text: str, decimal: str) -> Floats:
    """Each line as the nearest float, or NaN unless it is a number with this decimal mark."""
    text = re.sub(rf"\n(?!{number_pattern(decimal)}\n|\Z).*", "\nnan", text)
    for grouping in GROUPING + ("," if decimal == "." else "."):
        text = text.replace(grouping, "")
    return np.array(text.replace(",", ".").split(), np.float64)


def _proven_marks(readings: dict[str, Floats]) -> set[str]:
    """The marks that some cell cannot be read without. A column of prose proves nothing."""
    read = {mark: ~np.isnan(values) for mark, values in readings.items()}
    ways = np.sum(list(read.values()), axis=0)
    if 2 * np.count_nonzero(ways) < len(ways):
        return set()
    return {mark for mark in read if (read[mark] & (ways == 1)).any()}


def _settle(cells: Cells, readings: dict[str, Floats], proven: set[str]) -> Column:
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
    unread = cells[words].tolist()
    absent = set(filter(ABSENT.fullmatch, set(unread)))
    words[words] = [cell not in absent for cell in unread]
    return Column(cells, values, words, unsure, grouped)
