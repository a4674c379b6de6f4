"""Inputs that only some runs have, such as a momentum that one method alone uses."""

from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.runs.tables.categories import MOST_GUESSED, codes_of, levels_of
from landform.runs.tables.numbers import Column

_LEVEL = "(inactive)"
_FEWEST_BLANKS = 2  # One blank follows any column that has a level of its own there.
_MOST_PARENTS = 50  # Tuned.


class Input(NamedTuple):
    codes: Floats
    levels: list[str] | None  # None for a number
    inactive: Flags | None = None


def blanks(column: Column) -> Flags:
    """Cells that hold nothing, rather than a word or a number."""
    return np.isnan(codes_of(column)) if column.is_text else np.isnan(column.values) & ~column.words


def find_parents(columns: dict[str, Column], rows: Flags) -> dict[str, str]:
    """For each column that is blank at just some levels of another in these rows, that other."""
    gaps = {name: blanks(column)[rows] for name, column in columns.items()}
    waiting = [name for name, gap in gaps.items() if _FEWEST_BLANKS <= gap.sum() < len(gap)]
    choices = [name for name, gap in gaps.items() if not gap.any()] if waiting else []
    parents: dict[str, str] = {}
    tried = 0
    for choice in choices:
        levels, level_of = np.unique(codes_of(columns[choice])[rows], return_inverse=True)
        if not 2 <= len(levels) <= min(MOST_GUESSED, len(level_of) / 2):
            continue
        counts = np.bincount(level_of)
        for name in [name for name in waiting if name not in parents]:
            empty = np.bincount(level_of, gaps[name])
            if ((empty == 0) | (empty == counts)).all() and empty.max() >= _FEWEST_BLANKS:
                parents[name] = choice
                choices.append(name)  # Further inputs may follow this one.
        if (tried := tried + 1) == _MOST_PARENTS:
            break
    return parents


def read_input(
    column: Column, finished: Flags, *, is_choice: bool, has_parent: bool, is_setting: bool
) -> Input:
    """`is_setting` says that a tuner logged it, so that a cell without a number is no mistake."""
    is_odd = is_setting and not np.isfinite(column.values[finished]).all()
    gaps = blanks(column) if has_parent else ~np.isfinite(column.values)
    if is_odd and (column.words.any() or not has_parent):
        # Such as 3, 5 and None, or 0.1 and "scale".
        is_choice = is_choice or len(levels_of(column).names) <= MOST_GUESSED
        gaps = ~np.isfinite(column.values)
    if is_choice:
        names, codes = levels_of(column)
        gaps = np.isnan(codes)
        if not (has_parent or is_odd) or not gaps[finished].any():
            return Input(codes, names)
        level = _LEVEL if has_parent else "None"
        names = list(dict.fromkeys([*names, level]))
        return Input(np.where(gaps, names.index(level), codes), names, gaps if has_parent else None)
    active = np.sort(column.values[np.isfinite(column.values) & finished])
    if not (has_parent or is_odd) or not active.size:
        return Input(column.values, None)
    # A middle value does least to mislead a model.
    return Input(np.where(gaps, active[len(active) // 2], column.values), None, gaps)


def describe(name: str, parent: str | None, count: int) -> str:
    cause = f", depending on {parent!r}" if parent else ""
    return f"{name!r} has no value in {count:,} rows{cause}. They are kept, with it inactive."
