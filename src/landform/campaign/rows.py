"""Reading a table of rows that come back from elsewhere."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError
from landform.runs import History, Output
from landform.space import Space

if TYPE_CHECKING:
    from landform.runs.tables.numbers import Column

_BLANK = re.compile(r"(?i)|[-–—?]+|<na>|null|none|pending|running|queued")
_FAILED = re.compile(r"(?i)\W*(fail|error|crash|abort|time ?d? ?-?out|diverged).*")
_VERDICT = re.compile(r"(?i)true|false|wahr|falsch|vrai|faux")
_NO = re.compile(r"(?i)no?|nein|non|ok(ay)?|nan|n/?a")
_YES = re.compile(r"(?i)y(es)?|ja|oui")
_UNNAMED = re.compile(r"\(column \d+\)|unnamed: \d+|index")
_BOOKKEEPING = {"id", "purpose", "seconds", "failure", "log"}


class Row(NamedTuple):
    place: str
    id: int | None = None
    codes: Floats = np.empty(0)  # NaN where the cell is empty.
    answer: Mapping[str, float] = {}
    failure: str | None = None
    lost: frozenset[str] = frozenset()  # The outputs that are marked as failed.
    fault: str | None = None  # Why it cannot be read.


class Sheet(NamedTuple):
    source: str
    rows: list[Row]
    notes: tuple[str, ...]


def read_told(source: Any, history: History, **given: Any) -> Sheet:
    """Where the history has no outputs yet, the table's further columns become them.

    `given` holds the fields of a `Format`.
    """
    import pandas as pd

    from landform.runs.tables.grid import Format
    from landform.runs.tables.sources import read_grid, source_name
    from landform.runs.tables.table import named_columns, naming

    if isinstance(source, Mapping | list):
        is_one = isinstance(source, Mapping) and not any(np.ndim(each) for each in source.values())
        source = pd.DataFrame([source] if is_one else source)
    if isinstance(source, pd.DataFrame):
        if source.empty:
            return Sheet("DataFrame", [], ())
        source = _as_cells(source, history.space)
    form = Format(**given)
    with naming(name := source_name(source)):
        grid = read_grid(source, form)
        if grid.names is None:
            raise InputError("it needs a header with the names of its columns")
        named = named_columns(grid, form.decimal)
        columns = {_folded(name): (name, each) for name, each in named.items()}
        unused = _settle_columns(columns, history)
        for one in named:
            other = columns[_folded(one)][0]
            if one != other and other not in unused:
                raise InputError(f"the columns {one!r} and {other!r} are one name; delete one")
    cells = {name: column for name, (_, column) in columns.items()}
    count = len(next(iter(cells.values())).values)
    notes = (f"Ignored the columns {', '.join(unused)}.",) if unused else ()
    return Sheet(name, [_row(cells, row, grid.place(row), history) for row in range(count)], notes)


def _as_cells(frame: Any, space: Space) -> Any:
    """With options and verdicts as a file would have them, and NaN as an empty cell."""
    frame = frame.copy()
    choices = {_folded(space.labels[at]): choice for at, choice in space.choices.items()}
    for at, (name, series) in enumerate(frame.items()):
        if choice := choices.get(_folded(str(name))):
            levels = [(choice.level(cell), cell) for cell in series]
            texts = [str(cell if level is None else choice.labels[level]) for level, cell in levels]
            frame.isetitem(at, texts)
        elif series.dtype.kind not in "iuf":
            frame.isetitem(at, series.astype(object).where(series.notna(), ""))
    return frame


def _folded(name: str) -> str:
    return name.strip().removeprefix("'").casefold()


def _settle_columns(columns: Mapping[str, tuple[str, "Column"]], history: History) -> list[str]:
    """Returns those that are not used."""
    inputs = set(map(_folded, history.space))
    others = [key for key in columns if key not in inputs | _BOOKKEEPING]
    if not history.outputs:
        names = [
            columns[key][0]
            for key in others
            if not _UNNAMED.fullmatch(key) and _may_be_output(columns[key][1])
        ]
        history.outputs = tuple(map(Output, names or [columns[key][0] for key in others[:1]]))
    outputs = set(map(_folded, history.names))
    if not outputs & columns.keys() and "failure" not in columns:
        raise InputError(f"it has no column for the outputs {', '.join(history.names)}".strip())
    return [columns[key][0] for key in others if key not in outputs]


def _may_be_output(column: "Column") -> bool:
    """It has a number, or could still get one."""
    words = (str(column.cells[row]).strip() for row in np.flatnonzero(column.words).tolist())
    return bool(np.isfinite(column.values).any()) or all(
        _BLANK.fullmatch(word) or _FAILED.fullmatch(word) for word in words
    )


def _row(columns: Mapping[str, "Column"], row: int, place: str, history: History) -> Row:
    space, failure, answer, lost = history.space, None, {}, set()
    try:
        id_ = _number(columns, "id", row)
        if not math.isnan(id_) and id_ % 1:
            raise ValueError(f"its id is {id_:g}, which is not a whole number")
        codes = np.array([_setting(columns, space, at, row) for at in range(len(space))])
        for name in history.names:
            text = _text(columns, name, row)
            if _is_failure(columns, name, row):
                failure = f"it was told as failed: {name} is {text[:100]!r}"
                lost.add(name)
            elif not math.isnan(value := _number(columns, name, row)):
                answer[name] = bool(value) if _VERDICT.fullmatch(text) else value
        if "failure" not in map(_folded, [*space, *history.names]):
            failure = _cause(columns, row, seems_good=bool(answer) and not lost) or failure
    except ValueError as error:
        return Row(place, fault=str(error))
    if len(history.names) > 1 and any(isinstance(value, bool) for value in answer.values()):
        return Row(place, fault="true or false can only be the one output")
    return Row(
        place, None if math.isnan(id_) else int(id_), codes, answer, failure, frozenset(lost)
    )


def _cause(columns: Mapping[str, "Column"], row: int, *, seems_good: bool) -> str | None:
    """What the column `failure` says. Only a clear yes there discards good answers."""
    text = _text(columns, "failure", row)
    if (
        _BLANK.fullmatch(text)
        or _NO.fullmatch(text)
        or not (flag := columns["failure"].values[row])
    ):
        return None
    if seems_good and not (np.isfinite(flag) or _YES.fullmatch(text) or _FAILED.fullmatch(text)):
        raise ValueError(
            f"it has answers, but failure is {text[:100]!r}. Write 'failed' there, or nothing"
        )
    return text[:300]


def _text(columns: Mapping[str, "Column"], name: str, row: int) -> str:
    column = columns.get(_folded(name))
    if column is None:
        return ""
    cell = column.cells[row]
    return "" if isinstance(cell, float) and math.isnan(cell) else str(cell).strip()


def _is_failure(columns: Mapping[str, "Column"], name: str, row: int) -> bool:
    """A word such as "failed", or a mark such as NaN, inf or #N/A."""
    text = _text(columns, name, row)
    if _BLANK.fullmatch(text) or np.isfinite((column := columns[_folded(name)]).values[row]):
        return False
    return bool(_FAILED.fullmatch(text)) or not column.words[row]


def _number(columns: Mapping[str, "Column"], name: str, row: int) -> float:
    """NaN for an empty cell."""
    if _BLANK.fullmatch(text := _text(columns, name, row)):
        return math.nan
    column = columns[_folded(name)]
    if column.unsure[row]:
        raise ValueError(
            f"{name} is {text!r}, which could be a decimal or thousands; give --decimal , or "
            "--decimal . (decimal= in Python)"
        )
    if not np.isfinite(column.values[row]):
        raise ValueError(f"{name} is {text[:100]!r}, which is not a number")
    return float(column.values[row])


def _setting(columns: Mapping[str, "Column"], space: Space, at: int, row: int) -> float:
    name = space.labels[at]
    if at not in space.choices:
        return _number(columns, name, row)
    choice, text = space.choices[at], _text(columns, name, row)
    level = choice.level(text)
    if level is None and text:
        level = choice.level(columns[_folded(name)].values[row])
    if level is None and text not in ("", "nan"):
        raise ValueError(f"{name} is {text[:100]!r}, which is not one of {choice.labels!r:.300}")
    return math.nan if level is None else level
