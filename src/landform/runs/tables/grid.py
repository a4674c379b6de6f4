"""The one shape that every source is brought to before its numbers are read."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from landform.arrays import MAX_CELLS, MAX_INPUTS, MAX_ROWS, Floats, check_size

Strings: TypeAlias = Any  # an Arrow array of text; pyarrow has no type hints

SPARE_ROWS = 1_000  # Tuned.
SPARE_COLUMNS = 100  # Tuned.


class Grid(NamedTuple):
    """Columns of equal length, each holding either numbers or the text of its cells."""

    names: list[str] | None  # None without a header
    columns: list[Floats | Strings]
    place: Callable[[int], str]  # a row as the user knows it, such as "line 12"
    notes: list[str]


def check_rough_size(rows: int, columns: int) -> None:
    """Refuse early what is too large even if it has titles, comments and unused columns."""
    if (
        rows > MAX_ROWS + SPARE_ROWS
        or columns > MAX_INPUTS + SPARE_COLUMNS
        or (rows - SPARE_ROWS) * (columns - 2) > MAX_CELLS
    ):
        check_size(rows, columns - 1)
