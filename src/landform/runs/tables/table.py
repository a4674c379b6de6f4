"""`read_table`: from a source to complete runs, with an account of what was left out."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, get_args

import numpy as np
from numpy.typing import ArrayLike

from landform.arrays import Flags, Floats, Indices, Missing, check_size
from landform.errors import InputError, check_choice
from landform.result import Shown
from landform.runs.limits import Limits
from landform.runs.tables import categories, inactive, scales
from landform.runs.tables.failures import read_status
from landform.runs.tables.grid import Format, Grid
from landform.runs.tables.names import column_names, names_a_gain
from landform.runs.tables.numbers import Column, read_columns
from landform.runs.tables.request import Request
from landform.runs.tables.roles import choose_roles
from landform.runs.tables.rows import choose_rows
from landform.runs.tables.sources import read_grid, source_name
from landform.runs.tables.tools import Tool, matching, recognise
from landform.space import Choice, Space

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Table(Shown):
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
    logs: tuple[str, ...] = ()  # The inputs that were sampled by their logarithm.
    # For each input that some runs lack, which. x holds a middle value or a level of its own there.
    inactive: Mapping[str, Flags] = field(default_factory=dict)
    # For a choice, the levels at which every run crashed.
    crashed_levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    limits: Limits | None = None  # Those that the outputs of a problem or journal declare,
    passed: Flags | None = None  # and which runs keep them all.

    @cached_property
    def space(self) -> Space:
        """The input space that was declared, or else that of the runs' ranges and categories."""
        if self.declared is not None:
            return self.declared
        logs = tuple(map(self.inputs.index, self.logs))
        seen = Space.box(self.x.min(axis=0), self.x.max(axis=0), self.inputs, logs)
        choices = {
            name: Choice([*sorted(places), *self.crashed_levels.get(name, ())])
            for name, places in self.categories.items()
        }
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
        """The ranges of x, if they were declared or have a log scale. Categories span 0 to 1."""
        if self.declared is None and not self.logs:
            return None
        box = self.space.ranges(self.codes)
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
    missing: Missing | None = None,
    maximize: bool | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    header: int | str | None = None,
) -> Table:
    """Read runs from a text, Excel or Parquet file, a DataFrame or a 2-D array.

    Args:
        path: The table. Without a header, its columns are named x1, x2 ... and y.
        objective: The objective's column; by default that of the tool that wrote it, or the last.
        inputs: Column names, as a list or joined by commas; by default those of the tool, or all
            the others except bookkeeping. Required where one of them may be a second output.
        categorical: Inputs that are choices, whether text or codes. A column of a few repeated
            words is one without being named. Each level is encoded by its mean objective.
        missing: For a cell without a finite number, "error" refuses the table and "drop" leaves
            out the row. "worst" gives a run without an objective the worst one in the table.
            By default a tool's failed trials and likely failure codes are left out, and any other
            such cell is refused.
        maximize: Whether higher is better. By default it is only for a scikit-learn search, or an
            objective with a name such as accuracy or reward. The sign of `y` never changes.
        sheet: A workbook's sheet, by name or by position from 1; by default the first table.
        decimal: "." or ","; needed only where the numbers leave it open, as 1,234 does.
        encoding: A text file's, by Python's name; by default UTF-8, UTF-16 or Windows-1252.
        sep: A text file's separator: one character, "tab", or "space" for any run of blanks.
        header: The line or row that holds the names, counted from 1, or "none".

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
    source = source_name(path)
    with naming(source):
        grid = read_grid(path, Format(sheet, decimal, encoding, sep, header))
        columns = named_columns(grid, decimal)
    return make_table(
        source, grid, columns, Request(objective, inputs, categorical, missing, maximize)
    )


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Errors raised inside start with the source's name."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source}: {error}",)
        raise


def make_table(source: str, grid: Grid, columns: dict[str, Column], request: Request) -> Table:
    if request.missing is not None:
        check_choice("missing", request.missing, get_args(Missing))
    tool, has_header = recognise(list(columns)), grid.names is not None
    with naming(source):
        status = read_status(columns, tool)
        is_array = not has_header and source in ("array", "DataFrame")
        roles = choose_roles(
            columns, request, tool, status, has_header=has_header, is_array=is_array
        )
        maximize, notes = _direction(tool, roles.objective, request.maximize)
        used = {name: columns[name] for name in (*roles.inputs, roles.objective)}
        y = used[roles.objective].values
        check_size(len(y), len(roles.inputs))

        def describe(row: int, j: int) -> str:
            name = list(used)[j]
            return f"{grid.place(row)}, column {name!r} is {used[name].shown(row)}"

        notes += grid.notes + roles.notes + _check_decimals(list(used.values()), describe)
        inputs = {
            name: inactive.read_input(
                used[name],
                ~status.left_out & np.isfinite(y),
                is_choice=name in roles.categorical,
                has_parent=name in roles.parents,
                is_setting=tool is not None and tool.is_tuner,
            )
            for name in roles.inputs
        }
        codes = np.column_stack([each.codes for each in inputs.values()])
        rows = choose_rows(
            codes,
            y,
            status,
            request.missing,
            maximize=maximize,
            may_fail=~used[roles.objective].words & (tool is not None),
            place=grid.place,
            describe=describe,
        )

    x, crashed = codes[rows.used], codes[rows.crashed]
    places, lost, gaps, logs = {}, {}, {}, []
    for at, (name, (values, levels, blank)) in enumerate(inputs.items()):
        if levels is not None:
            x[:, at], places[name] = categories.encode(categories.Levels(levels, x[:, at]), rows.y)
            notes.append(categories.describe(name, places[name]))
            labels = [levels[int(code)] for code in crashed[:, at]]
            lost[name] = sorted(set(labels) - set(places[name]))
            options = [*sorted(places[name]), *lost[name]]
            crashed[:, at] = list(map(options.index, labels))
        elif scales.is_logarithmic(values[np.isfinite(used[name].values)]):
            logs.append(name)
        if blank is not None and blank[rows.used].any():
            gaps[name] = blank[rows.used]
            notes.append(inactive.describe(name, roles.parents.get(name), int(gaps[name].sum())))
    if logs:
        notes.append(scales.describe(tuple(logs)))
    return Table(
        x=x,
        y=rows.y,
        inputs=tuple(roles.inputs),
        objective=roles.objective,
        rows=len(y),
        source=source,
        unused=roles.unused,
        failed=rows.failed,
        notes=(*notes, *rows.notes),
        categories=places,
        maximize=maximize,
        crashed=crashed,
        logs=tuple(logs),
        inactive=gaps,
        crashed_levels=lost,
    )


def _direction(tool: Tool | None, objective: str, given: bool | None) -> tuple[bool, list[str]]:
    """Whether to maximize, with notes on where that comes from."""
    notes = [f"Read as an export of {tool.name}."] if tool else []
    if given is not None:
        return bool(given), notes
    if tool and tool.maximize and matching(tool.objective, [objective]):
        return True, [
            f"Read as an export of {tool.name}, in which a higher {objective!r} is better."
        ]
    if names_a_gain(objective):
        return True, [
            *notes,
            f"{objective!r} is maximized, as its name suggests; add --minimize if lower is better.",
        ]
    if tool:
        notes.append(
            f"The export does not say which way is better, so {objective!r} is minimized; add "
            "--maximize if higher is better."
        )
    return False, notes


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
            "file, separate columns with commas, semicolons, tabs, bars or spaces, or give --sep."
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
                f"{describe(int(column.unsure.argmax()), j)}, which could be a decimal or a "
                f"number of thousands. Give the decimal mark with {option}."
            )
    for j, column in enumerate(columns):
        if column.grouped.any():
            row = int(column.grouped.argmax())
            return [
                f"The decimal marks of other cells show that {describe(row, j)}, meaning "
                f"{column.values[row]:.0f}; {option} overrides this."
            ]
    return []
