"""Rows that come back from elsewhere. Each is taken once, or refused with its cause."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError
from landform.result import result_dict
from landform.runs import History, Outcome, Output, Run
from landform.runs.records import TOLD, codes_of, keys_of
from landform.space import Space

if TYPE_CHECKING:
    from landform.runs.tables.numbers import Column

_BLANK = re.compile(r"(?i)|[-–—?]+|<na>|null|none|pending|running|queued")
_FAILED = re.compile(r"(?i)\W*(fail|error|crash|abort|time ?d? ?-?out|diverged).*")
_VERDICT = re.compile(r"(?i)true|false|wahr|falsch|vrai|faux")
_BOOKKEEPING = {"id", "purpose", "seconds", "failure", "log"}
_NEAR = 0.1  # Of an input's range: how far a setting may be from the one that was asked for.
_DIGITS_KEPT = 9  # By a spreadsheet, when it saves a number again.
_MOST_SHOWN = 10  # Tuned.


class Told(NamedTuple):
    """How many rows were `taken`, of which some `failed`; were `known` already; or were `empty`.

    `pending` counts the points that are still to be told.
    """

    taken: int
    failed: int
    known: int
    empty: int
    pending: int
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        failed = f", of which {self.failed:,} failed" if self.failed else ""
        known = f" {self.known:,} had been told before." if self.known else ""
        return f"Took {self.taken:,} row(s){failed}.{known} {self.pending:,} still pending."

    @property
    def evaluations(self) -> int:
        return self.taken

    def to_dict(self) -> dict[str, Any]:
        return result_dict(self, **self._asdict())


class _Row(NamedTuple):
    place: str
    id: int | None = None
    codes: Floats = np.empty(0)  # NaN where the cell is empty.
    answer: Mapping[str, float] = {}
    failure: str | None = None
    fault: str | None = None  # Why it cannot be read.


class Sheet(NamedTuple):
    source: str
    rows: list[_Row]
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
        columns = {
            _folded(name): (name, each) for name, each in named_columns(grid, form.decimal).items()
        }
        unused = _settle_columns(columns, history)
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
        filled = [key for key in others if np.isfinite(columns[key][1].values).any()]
        filled = [
            key for key in filled if not re.fullmatch(r"\(column \d+\)|unnamed: \d+|index", key)
        ]
        history.outputs = tuple(Output(columns[key][0]) for key in filled or others[:1])
    outputs = set(map(_folded, history.names))
    if not outputs & columns.keys() and "failure" not in columns:
        raise InputError(f"it has no column for the outputs {', '.join(history.names)}".strip())
    return [columns[key][0] for key in others if key not in outputs]


def _row(columns: Mapping[str, "Column"], row: int, place: str, history: History) -> _Row:
    space, failure, answer = history.space, None, {}
    try:
        id_ = _number(columns, "id", row)
        if not math.isnan(id_) and id_ % 1:
            raise ValueError(f"its id is {id_:g}, which is not a whole number")
        codes = np.array([_setting(columns, space, at, row) for at in range(len(space))])
        for name in history.names:
            text = _text(columns, name, row)
            if _is_failure(columns, name, row):
                failure = f"it was told as failed: {name} is {text[:100]!r}"
            elif not math.isnan(value := _number(columns, name, row)):
                answer[name] = bool(value) if _VERDICT.fullmatch(text) else value
    except ValueError as error:
        return _Row(place, fault=str(error))
    if len(history.names) > 1 and any(isinstance(value, bool) for value in answer.values()):
        return _Row(place, fault="true or false can only be the one output")
    if "failure" not in map(_folded, [*space, *history.names]):
        cause = _text(columns, "failure", row)
        failure = (
            failure
            if _BLANK.fullmatch(cause) or cause.lower() in ("nan", "0.0", "0", "false")
            else cause[:300]
        )
    return _Row(place, None if math.isnan(id_) else int(id_), codes, answer, failure)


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


def take(history: History, sheet: Sheet) -> Told:
    """Add the rows to the history. If any is refused, the history must be thrown away."""
    counts: Counter[str] = Counter()
    faults = []
    ended = [history.named(run) for run in history.runs.values() if run.state != "pending"]
    before = Counter(_likeness(run, history) for run in ended)
    for row in sheet.rows:
        try:
            if row.fault:
                raise InputError(row.fault)
            fate = _take(history, row, before) if row.answer or row.failure else "empty"
        except InputError as error:
            faults.append(f"{row.place}: {error}")
            continue
        counts[fate] += 1
    if faults:
        more = [f"and {len(faults) - _MOST_SHOWN:,} more"] if faults[_MOST_SHOWN:] else []
        raise InputError(
            f"{sheet.source}: nothing was taken, since {len(faults):,} row(s) cannot be. Mend or "
            "delete them, and tell it again.\n  " + "\n  ".join([*faults[:_MOST_SHOWN], *more])
        )
    pending = len(history.known(None).pending)
    taken = counts["done"] + counts["failed"]
    return Told(taken, counts["failed"], counts["known"], counts["empty"], pending, sheet.notes)


def _take(history: History, row: _Row, before: Counter[Any]) -> str:
    space, outcome = history.space, _outcome(row.answer, row.failure)
    is_verdict = {isinstance(value, bool) for value in row.answer.values()}
    first = next(
        (run.outcome.values[0] for run in history.runs.values() if run.outcome.values), None
    )
    if first is not None and is_verdict - {isinstance(first, bool)}:
        raise InputError(
            f"the answers so far are {'true or false' if isinstance(first, bool) else 'numbers'}"
        )
    if row.id is None:
        codes = np.where(np.isnan(row.codes) & (space.low == space.high), space.low, row.codes)
        if np.isnan(codes).any():
            raise InputError(f"it has neither an id nor {space.labels[np.isnan(codes).argmax()]}")
        run = Run(_inside(space, codes), TOLD, outcome)
        # The same file may be told twice, but a repeat within one is a further run.
        if before[likeness := _likeness(run, history)] > 0:
            before[likeness] -= 1
            return "known"
        return history.add(run).state
    if row.id not in history.runs:
        raise InputError(f"the id {row.id} was never asked for in this journal")
    old = history.named(history.runs[row.id])
    x = _as_set(space, old, row.codes)
    if old.state == "done":
        stored = old.outcome.by_name
        if row.failure or not all(
            _agree(stored.get(name, new), new) for name, new in row.answer.items()
        ):
            was = ", ".join(
                f"{name} = {value}" for name, value in stored.items() if name in history.names
            )
            raise InputError(
                f"the id {row.id} was told before, as {was}. For a repeat, clear its id"
            )
        if row.answer.keys() <= stored.keys():
            return "known"
        x, outcome = (
            old.x,
            _outcome({**row.answer, **stored}, None)._replace(seconds=old.outcome.seconds),
        )
    elif old.state == "failed" and row.failure:
        return "known"
    return history.add(old._replace(x=x, outcome=outcome)).state


def _outcome(answer: Mapping[str, float], failure: str | None) -> Outcome:
    if failure:
        return Outcome(
            (), failure, ", ".join(f"{name} = {value}" for name, value in answer.items())
        )
    return Outcome(tuple(answer.values()), names=tuple(answer))


def _as_set(space: Space, asked: Run, told: Floats) -> tuple[Any, ...]:
    """The point that was really run: the one that was asked for, as far as it was rounded."""
    (wanted,) = codes_of(space, [asked])
    if not space.contains(wanted[None])[0]:
        return asked.x  # The bounds have changed since. It is kept for when they change back.
    codes = np.where(
        np.isnan(told) | np.isclose(told, wanted, 10.0**-_DIGITS_KEPT, 0), wanted, told
    )
    with np.errstate(all="ignore"):
        is_near = np.abs(space.to_unit(codes) - space.to_unit(wanted)) <= _NEAR
    for at in np.flatnonzero(codes != wanted):
        is_fixed = space.low[at] == space.high[at]
        if at not in space.discrete and _is_rounded(wanted[at], codes[at]):
            codes[at] = wanted[at] if is_fixed else codes[at]
        elif at in space.discrete or is_fixed or not is_near[at]:
            name = space.labels[at]
            raise InputError(
                f"{name} is {space.by_name(codes)[name]}, but the id {asked.id} was asked for with "
                f"{space.by_name(wanted)[name]}. If that is what was run, clear its id"
            )
    return _inside(space, codes)


def _inside(space: Space, codes: Floats) -> tuple[Any, ...]:
    space.check_inside("it", codes[None])
    return keys_of(space, codes[None])[0]


def _is_rounded(exact: float, shown: float) -> bool:
    """Whether it is the exact number, to as many decimals as it has."""
    exponent = Decimal(repr(float(shown))).normalize().as_tuple().exponent
    return bool(abs(exact - shown) <= 0.5000001 * 10.0 ** min(int(exponent), 0))


def _agree(stored: float, told: float) -> bool:
    """The same number, perhaps saved again with fewer digits."""
    return math.isclose(stored, told, rel_tol=1e-2) and (
        _is_rounded(stored, told)
        or _is_rounded(told, stored)
        or math.isclose(stored, told, rel_tol=1e-5)
    )


def _likeness(run: Run, history: History) -> tuple[Any, ...]:
    values = [run.outcome.by_name.get(name) for name in history.names]
    cells = [*run.x, *values]
    return tuple(f"{cell:.6g}" if type(cell) in (int, float) else cell for cell in cells)
