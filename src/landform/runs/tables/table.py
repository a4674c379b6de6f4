"""`read_table`: from a source to complete runs, with an account of what was left out."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, get_args

import numpy as np
from numpy.typing import ArrayLike

from landform.arrays import Floats, Indices, Missing, check_size, usable_rows
from landform.errors import InputError, check_choice
from landform.runs.tables import categories
from landform.runs.tables.grid import Grid
from landform.runs.tables.names import column_names
from landform.runs.tables.numbers import Column, read_columns
from landform.runs.tables.roles import choose_roles
from landform.runs.tables.sources import read_grid, source_name
from landform.space import Choice, Space

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """Runs of a function: finite inputs `x` of shape (n, d) and an objective `y` of shape (n,)."""

    x: Floats
    y: Floats
    inputs: tuple[str, ...]
    objective: str
    rows: int  # runs read, before any was dropped
    source: str  # the file's name, "DataFrame" or "array"
    unused: Mapping[str, str]  # every other column, and why it is not used
    failed: Indices  # positions in y that missing="worst" filled
    notes: tuple[str, ...]  # sentences for the user on what was skipped or assumed
    # For each input that is a choice, the number in x that stands for each level.
    categories: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    maximize: bool = False
    crashed: Floats | None = None  # The codes of runs that gave no objective, and were left out.
    declared: Space | None = None  # The space that bounds, a problem or a journal gave it.

    @cached_property
    def space(self) -> Space:
        """The one that was declared, or else that of its own ranges and categories."""
        if self.declared is not None:
            return self.declared
        seen = Space.box(self.x.min(axis=0), self.x.max(axis=0), self.inputs)
        choices = {name: Choice(sorted(places)) for name, places in self.categories.items()}
        return Space(dict(seen) | choices) if choices else seen

    @cached_property
    def codes(self) -> Floats:
        """x with each category as its position among the options of `space`; NaN if it is none."""
        codes = self.x.copy()
        for name, places in self.categories.items():
            at = self.inputs.index(name)
            levels = np.array(list(map(self.space.choices[at].level, places)), np.float64)
            codes[:, at] = levels[np.searchsorted(list(places.values()), self.x[:, at])]
        return codes

    @property
    def unordered(self) -> list[str]:
        """The inputs that were declared to be choices."""
        return [] if self.declared is None else self.declared.unordered

    @property
    def ranges(self) -> Space | None:
        """The box of x, if a space was declared. Categories run from 0 to 1."""
        if self.declared is None:
            return None
        box = self.declared.ranges(self.codes)
        return (
            Space(dict(box) | dict.fromkeys(self.categories, (0.0, 1.0)))
            if self.categories
            else box
        )

    def named_x(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.x, columns=list(self.inputs))


def read_table(
    path: "str | os.PathLike[str] | pd.DataFrame | ArrayLike",
    *,
    objective: str | None = None,
    inputs: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    missing: Missing = "error",
    maximize: bool = False,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> Table:
    """Read runs from a text, Excel or Parquet file, a DataFrame or a 2-D array.

    Args:
        path: The table. Without a header, its columns are named x1, x2 ... and y.
        objective: The objective's column; by default the last.
        inputs: Column names, as a list or joined by commas; by default all the others except
            run numbers. Required where one of them is not an input, or may be a second output.
        categorical: Inputs that are choices, whether text or codes. A column of a few repeated
            words is one without being named. Each level is placed by its mean objective.
        missing: For a cell without a finite number, "error" refuses the table and "drop" leaves
            out the row. "worst" gives a run without an objective the worst one in the table.
        maximize: Whether the worst objective is the smallest. The sign of `y` never changes.
        sheet: A workbook's sheet, by name or by position from 1; by default the first table.
        decimal: "." or ","; needed only where the numbers leave it open, as 1,234 does.

    Raises:
        InputError: The table cannot be read, or could be read in more than one way.

    >>> import pandas as pd
    >>> runs = pd.DataFrame({"run": [1, 2, 3], "speed": [10, 25, 40], "drag": [0.8, None, 2.1]})
    >>> table = read_table(runs, missing="drop")
    >>> table.inputs, table.objective, table.y.tolist()
    (('speed',), 'drag', [0.8, 2.1])
    >>> table.unused
    {'run': 'numbers the rows'}
    """
    check_choice("missing", missing, get_args(Missing))
    source = source_name(path)
    with naming(source):
        grid = read_grid(path, sheet)
        columns = named_columns(grid, decimal)
    return make_table(source, grid, columns, objective, inputs, categorical, missing, maximize)


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Errors raised inside start with the source's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error.__cause__


def make_table(
    source: str,
    grid: Grid,
    columns: dict[str, Column],
    objective: str | None = None,
    inputs: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    missing: Missing = "error",
    maximize: bool = False,
) -> Table:
    with naming(source):
        roles = choose_roles(
            columns, objective, inputs, categorical, has_header=grid.names is not None
        )
        used = {name: columns[name] for name in (*roles.inputs, roles.objective)}
        levels = {name: categories.levels_of(used[name]) for name in roles.categorical}
        *input_values, y = (
            levels[name].codes if name in levels else used[name].values for name in used
        )
        check_size(len(y), len(input_values))

        def describe(row: int, j: int) -> str:
            name = list(used)[j]
            return f"{grid.place(row)}, column {name!r} is {used[name].shown(row)}"

        notes = grid.notes + _check_decimals(list(used.values()), describe)
        x = np.column_stack(input_values)
        rows, y_rows = usable_rows(x, y, missing, maximize=maximize, describe=describe)
        notes += _check_last_row(x[rows], y[y_rows], grid.place(int(rows[-1])))

    places = {}
    for name, (level_names, index) in levels.items():
        kept = categories.Levels(level_names, index[rows])
        x[rows, roles.inputs.index(name)], places[name] = categories.encode(kept, y[y_rows])
        notes.append(categories.describe(name, places[name]))
    failed = np.flatnonzero(rows != y_rows)
    incomplete = np.flatnonzero(~(np.isfinite(x).all(axis=1) & np.isfinite(y)))
    if incomplete.size:
        row = int(incomplete[0])
        first = describe(row, int(np.argmin(np.isfinite([*x[row], y[row]]))))
        share = f"{incomplete.size:,} of {len(y):,} rows"
        notes.append(
            f"Counted {share} as failed, with the worst objective, {y[y_rows[row]]:g} ({first})."
            if failed.size
            else f"Dropped {share} that lack a finite number ({first})."
        )
    return Table(
        x=x[rows],
        y=y[y_rows],
        inputs=tuple(roles.inputs),
        objective=roles.objective,
        rows=len(y),
        source=source,
        unused=roles.unused,
        failed=failed,
        notes=tuple(notes),
        categories=places,
        maximize=bool(maximize),
    )


def named_columns(grid: Grid, decimal: str | None) -> dict[str, Column]:
    """The grid's columns by name, without those that have neither a name nor a cell."""
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    read = read_columns(grid.columns, decimal)
    header = grid.names or [""] * len(read)
    # Without a header, NaN all the way down is still a column; only blanks are not.
    kept = [j for j, c in enumerate(read) if header[j] or not c.is_empty or str(c.cells[0])]
    if len(kept) < 2:
        raise InputError(
            "it has only one column, and a table needs an input and an objective. In a text "
            "file, separate columns with commas, semicolons, tabs, bars or spaces."
        )
    if grid.names is None:
        return dict(zip(column_names(None, len(kept)), (read[j] for j in kept), strict=True))
    names = column_names(header, len(header))
    return {names[j]: read[j] for j in kept}


def _check_decimals(columns: list[Column], describe: Callable[[int, int], str]) -> list[str]:
    """Refuse a number that can be read in two ways, and mention one that the others settled."""
    option = "--decimal , or --decimal . (decimal= in Python)"
    for j, column in enumerate(columns):
        if column.unsure.any():
            raise InputError(
                f"{describe(int(column.unsure.argmax()), j)}, which could be a decimal or "
                f"thousands. Give the decimal mark with {option}."
            )
    for j, column in enumerate(columns):
        if column.grouped.any():
            row = int(column.grouped.argmax())
            return [
                f"The decimal marks of other cells show that {describe(row, j)}, meaning "
                f"{column.values[row]:.0f}; {option} overrides this."
            ]
    return []


def _check_last_row(x: Floats, y: Floats, place: str) -> list[str]:
    """Catch a footer that has no label. A mean is only mentioned: it may be a centre point."""
    if len(y) < 5:
        return []
    with np.errstate(all="ignore"):
        last, total = np.append(x[-1], y[-1]), np.append(x[:-1].sum(axis=0), y[:-1].sum())
        if last.all() and np.allclose(last, total, rtol=1e-6, atol=0):
            raise InputError(
                f"{place} is the sum of the rows above it; delete it, or start it with #"
            )
        if np.ptp(y) > 0 and y[-1] and np.allclose(last, total / (len(y) - 1), rtol=1e-6, atol=0):
            return [
                f"The last run ({place}) is the mean of the others; delete it if it is a footer."
            ]
    return []
