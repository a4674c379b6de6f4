"""Decide which column is the objective and which are inputs, or ask the user."""

import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from landform.errors import InputError
from landform.runs.tables.categories import why_not_categories
from landform.runs.tables.names import (
    find_name,
    find_names,
    is_statistic,
    is_unnamed,
    listed,
    names_a_counter,
    names_an_output,
    plain,
    relatives,
)
from landform.runs.tables.numbers import Column

MIN_COUNTED_ROWS = 4  # Tuned.


class Roles(NamedTuple):
    inputs: list[str]
    objective: str
    unused: dict[str, str]
    categorical: list[str]


def choose_roles(
    columns: dict[str, Column],
    objective: str | None,
    inputs: str | Iterable[str] | None,
    categorical: str | Iterable[str] | None,
    *,
    has_header: bool,
) -> Roles:
    names = list(columns)
    named = None if objective is None else find_name(objective, names, "objective")
    chosen = None if inputs is None else find_names(inputs, names, "inputs")
    declared = find_names(categorical, names, "categorical") if categorical else []
    taken = {named, *(chosen or ()), *declared}
    unused = {name: "is empty" for name in names if columns[name].is_empty}
    unused |= dict.fromkeys(_counters(columns, has_header), "numbers the rows")
    unused = {name: why for name, why in unused.items() if name not in taken}
    kept = [name for name in names if name not in unused]
    plain_kept = [name for name in kept if name not in declared]

    objective = named or _default_objective(columns, plain_kept, chosen)
    if objective in declared:
        raise InputError(f"the objective {objective!r} must be numbers, not categories")
    doubts = _doubts(columns, chosen or kept, objective, declared)
    usable = [name for name in chosen or kept if name != objective and name not in doubts]
    if chosen is None:
        chosen = [name for name in kept if name != objective]
        if not chosen:
            left_out = "".join(f"; {name!r} {why}" for name, why in unused.items())
            raise InputError(f"no column is left as an input{left_out}. Name one with --inputs.")
        _refuse_text(columns, doubts, objective, usable)
        _refuse_doubtful_inputs(columns, plain_kept, objective, is_named=named is not None)
    elif objective in chosen:
        raise InputError(f"{objective!r} cannot be both an input and the objective")
    else:
        _refuse_text(columns, doubts, objective, usable)
    others = (name for name in names if name != objective and name not in chosen)
    levelled = [name for name in chosen if name in declared or columns[name].is_text]
    return Roles(
        chosen, objective, {name: unused.get(name, "not in --inputs") for name in others}, levelled
    )


def _counters(columns: dict[str, Column], has_header: bool) -> list[str]:
    """Columns that only tell the rows apart, as their names or their values show."""
    names = list(columns)
    counters = [
        name
        for name, column in columns.items()
        if (names_a_counter(name) or (is_unnamed(name) and name == names[0])) and _labels(column)
    ]
    varying = [
        name
        for name, column in columns.items()
        if name not in counters and not column.is_text and len(np.unique(column.values[:999])) > 1
    ]
    for name in list(varying) if has_header else names[:1]:
        is_variable = has_header and (
            re.fullmatch(r"[xyf] ?\d*", plain(name)) or names_an_output(name, names)
        )
        # With nothing else that varies, 1, 2, 3 ... is a sweep of the one input.
        if len(varying) > 2 and not is_variable and _counts_rows(columns[name]):
            counters.append(name)
            varying.remove(name)
    return counters


def _labels(column: Column) -> bool:
    """Whether the values could label runs: text, or whole numbers that are distinct or dense."""
    values = column.values[np.isfinite(column.values)]
    if column.is_text or not values.size:
        return column.is_text
    distinct = np.unique(values)
    is_dense = distinct[0] in (0, 1) and distinct[-1] < 2 * len(distinct)
    return bool((values == np.floor(values)).all() and (len(distinct) == len(values) or is_dense))


def _counts_rows(column: Column) -> bool:
    """Whether the values go 1, 2, 3 ... or 0, 1, 2 ... down the whole table."""
    values = column.values
    return (
        len(values) >= MIN_COUNTED_ROWS
        and values[0] in (0, 1)
        and np.array_equal(values, values[0] + np.arange(len(values)))
    )


def _once_counted_rows(column: Column) -> bool:
    """Whether the values could be row numbers after the table was sorted or a few rows deleted."""
    ordered = np.sort(column.values)
    is_distinct = bool((np.diff(ordered) > 0).all() and (ordered == np.floor(ordered)).all())
    return len(ordered) >= 8 and is_distinct and 0 <= ordered[0] < ordered[-1] < 1.5 * len(ordered)


def _default_objective(
    columns: dict[str, Column], kept: list[str], inputs: list[str] | None
) -> str:
    numeric = [name for name in kept if np.isfinite(columns[name].values).any()]
    free = [name for name in numeric if name not in (inputs or ())]
    last = list(columns)[-1]
    if columns[last].is_empty and not re.match(r"note|comment|remark", plain(last)):
        problem = f"the last column, {last!r}, has no numbers"
    elif not free:
        problem = "no column of numbers is left as the objective"
    elif len(free) > 1 and free[-1] != numeric[-1]:
        problem = f"the last column is an input, so the objective could be any of {listed(free)}"
    else:
        return free[-1]
    raise InputError(f"{problem}. Name the objective with --objective (objective= in Python).")


def _doubts(
    columns: dict[str, Column], used: list[str], objective: str, declared: list[str]
) -> dict[str, str]:
    """The columns of text that are not plainly categories, and why not."""
    later = used[used.index(objective) + 1 :] if objective in used[1:] else []
    doubts = {
        name: "it comes after the objective"
        if name in later
        else why_not_categories(name, columns[name])
        for name in used
        if columns[name].is_text and name not in (objective, *declared)
    }
    return {name: doubt for name, doubt in doubts.items() if doubt}


def _refuse_text(
    columns: dict[str, Column], doubts: dict[str, str], objective: str, usable: list[str]
) -> None:
    texts = [objective] * columns[objective].is_text + list(doubts)
    if not texts:
        return
    example = columns[texts[0]].shown(int(columns[texts[0]].words.argmax()))
    problem = f"column {texts[0]!r} holds text or dates, such as {example}, not numbers"
    if texts[0] == objective:
        raise InputError(f"{problem}. Write plain numbers in it, or choose other columns.")
    also = f" (as does {listed(texts[1:])})" if texts[1:] else ""
    also += (
        f". It was not taken as categories, since {doubts[texts[0]]}; if it is, add --categorical "
        f"{shlex.quote(texts[0])} (categorical= in Python)"
    )
    if not usable:
        raise InputError(f"{problem}{also}.")
    if texts[0] == list(columns)[-1]:
        also += ". If it is the objective, write plain numbers in it, such as 0 and 1 for a verdict"
    raise InputError(f"{problem}{also}. To leave it out, {_advice(usable, objective)}")


def _refuse_doubtful_inputs(
    columns: dict[str, Column], kept: list[str], objective: str, *, is_named: bool
) -> None:
    """Ask for --inputs where a column may be a second output, or something else than an input."""
    others = [name for name in kept if name != objective]
    position = kept.index(objective)
    outputs = [name for name in others if names_an_output(name, kept)]
    family = relatives(objective, others)
    later = kept[position + 1 :] if position else []
    unclear = [
        name
        for name in kept
        if is_unnamed(name) or (names_a_counter(name) and (columns[name].values % 1 == 0).all())
        if name != objective or not is_named
    ]
    if len(others) > 1 and others[0] not in unclear and _once_counted_rows(columns[others[0]]):
        unclear.append(others[0])
    if family:
        problem = f"{listed(family)} beside {objective!r} looks like another output"
    elif outputs:
        problem = f"{listed(outputs)} is named like an output, but would be an input"
    elif later:
        problem = f"{listed(later)} comes after the objective {objective!r} and may be an output"
    elif unclear:
        problem = f"it is unclear whether {listed(unclear)} is an input"
    else:
        return
    if not is_named:
        # Suggest the likelier objective: y rather than y_std, or than the seconds that follow it.
        plainer = family if is_statistic(objective) else []
        clear = [name for name in reversed(kept) if name not in unclear]
        objective = [*(plainer if family else outputs), *clear, objective][0]
    before = kept[: kept.index(objective)] or kept[1:]
    inputs = [name for name in before if name not in {*family, *outputs, *unclear}] or before
    raise InputError(f"{problem}. To say which columns are inputs, {_advice(inputs, objective)}")


def _advice(inputs: list[str], objective: str) -> str:
    return (
        f"add for example --inputs {shlex.quote(','.join(inputs))} "
        f"--objective {shlex.quote(objective)} (inputs= and objective= in Python)."
    )
