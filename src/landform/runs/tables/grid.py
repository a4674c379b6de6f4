"""The one shape that every source is brought to before its numbers are read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from landform.arrays import MAX_CELLS, MAX_INPUTS, MAX_ROWS, check_size
from landform.errors import InputError

Cells: TypeAlias = NDArray[Any]  # Floats, or text with the dtype object.

SPARE_ROWS = 1_000  # Tuned.
SPARE_COLUMNS = 100  # Tuned.


class Format(NamedTuple):
    """What the user says about a file, as in `read_table`. None leaves it to be found."""

    sheet: str | int | None = None
    decimal: str | None = None
    encoding: str | None = None
    sep: str | None = None
    header: int | str | None = None

    @property
    def header_line(self) -> int | None:
        """Counted from 1; 0 if there is no header."""
        if self.header is None:
            return None
        typed = str(self.header).strip().lower()
        if typed == "none":
            return 0
        if not typed.isdecimal() or not int(typed):
            raise InputError(
                "--header (header= in Python) is the line of the names, counted from 1, or "
                f"'none': got {self.header!r}"
            )
        return int(typed)


class Grid(NamedTuple):
    """Columns of equal length, each holding either numbers or the text of its cells."""

    names: list[str] | None  # None without a header
    columns: list[Cells]
    place: Callable[[int], str]  # a row as the user knows it, such as "line 12"
    notes: list[str]


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """The libraries raise many types of error on damaged input; the user needs one."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it cannot be read as {kind} ({error})") from error


def check_rough_size(rows: int, columns: int) -> None:
    """Refuse early what is too large even if it has titles, comments and unused columns."""
    if (
        rows > MAX_ROWS + SPARE_ROWS
        or columns > MAX_INPUTS + SPARE_COLUMNS
        or (rows - SPARE_ROWS) * (columns - 2) > MAX_CELLS
    ):
        check_size(rows, columns - 1)
