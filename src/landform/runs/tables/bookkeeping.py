"""Columns that describe a run without being an input or an output."""

import re

import numpy as np

from landform.runs.tables.categories import MOST_GUESSED, levels_of
from landform.runs.tables.names import is_unnamed, names_a_counter, names_an_output, plain
from landform.runs.tables.numbers import Column

MIN_COUNTED_ROWS = 4  # Tuned.
CONSTANT = "is the same in every row"
_LABELS = "holds remarks or labels"
# As Minitab, Design-Expert, JMP and R's DoE.base name them.
_DESIGN = re.compile(
    r"block|blk|(?:pt|point|space|build) ?type|center ?pt|(?:std|standard|actual|run) ?order"
    r"|run no (?:in )?std (?:order|rp)"
)
_BESIDE_DESIGN = re.compile(r"blocks|std")  # Alone, these may be inputs.
_PATTERN = re.compile(r"[-+−0aA]+")
_REPEAT = re.compile(r"(?:random |rng )?seed|random state|rep(?:licate|lication|etition|eat)?|fold")
_CLOCK = re.compile(r"time ?stamp|date(?: ?time)?|(?:start|end) ?time|(?:created|updated)(?: at)?")
_TIMING = re.compile(
    r"(?:elapsed(?: time)?|(?:run|wall|wall ?clock|cpu|fit|train(?:ing)?) ?time)"
    r"(?: s| secs?| seconds)?"
)
_REMARKS = re.compile(
    r"(?:.* )?(?:note|comment|remark|description|operator|author|user|host|hostname)s?"
    r"|tags?|day"
)
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}\b|(?:\d+ days? )?\d{1,2}:\d\d")


def bookkeeping(columns: dict[str, Column], inactive: set[str], has_header: bool) -> dict[str, str]:
    """Each such column, and what it is. Those in `inactive` are blank for a reason."""
    found = {name: "is empty" for name, column in columns.items() if column.is_empty}
    found |= dict.fromkeys(_counters(columns, has_header), "numbers the rows")
    rest = [name for name in columns if name not in found]
    numbers = [name for name in rest if not columns[name].is_text]
    has_order = any(own == "run" or _DESIGN.fullmatch(own) for own in map(plain, columns))
    for name in rest:
        column, own = columns[name], plain(name)
        is_whole = column.is_text or not (column.values > np.floor(column.values)).any()
        is_pattern = own == "pattern" and all(map(_PATTERN.fullmatch, levels_of(column).names))
        is_design = _DESIGN.fullmatch(own) or (has_order and _BESIDE_DESIGN.fullmatch(own))
        may_be_remarks = column.is_text and not names_an_output(name, rest)
        if is_pattern or (is_design and is_whole):
            found[name] = "describes the design"
        elif _REPEAT.fullmatch(own) and is_whole and not column.is_text:
            found[name] = "tells repeats apart"
        elif _CLOCK.fullmatch(own) and (column.is_text or np.nanmin(column.values) > 1e4):
            found[name] = "holds dates or times"
        elif _TIMING.fullmatch(own) and name not in numbers[-1:] and column.is_varied:
            found[name] = "times the run"
        elif may_be_remarks and (why := _kind_of_text(own, column, name in inactive)):
            found[name] = why
    return found


def is_constant(column: Column) -> bool:
    if column.is_text:
        return len(set(column.cells)) == 1
    return not column.words.any() and bool((column.values == column.values[0]).all())


def is_label(column: Column) -> bool:
    """Whether it is text with too many different values to be a choice."""
    if not column.is_text:
        return False
    count = len(set(column.cells))
    return count == len(column.cells) or count > max(MOST_GUESSED, len(column.cells) / 2)


def once_counted_rows(column: Column) -> bool:
    """Whether the values could be row numbers after the table was sorted or a few rows deleted."""
    ordered = np.sort(column.values)
    is_distinct = bool((np.diff(ordered) > 0).all() and (ordered == np.floor(ordered)).all())
    return len(ordered) >= 8 and is_distinct and 0 <= ordered[0] < ordered[-1] < 1.5 * len(ordered)


def _kind_of_text(name: str, column: Column, is_inactive: bool) -> str | None:
    """None if it may be categories, or numbers with a fault."""
    levels, index = levels_of(column)
    filled = int(np.isfinite(index).sum())
    if 2 * sum(bool(_DATE.match(level)) for level in levels) > len(levels):
        return "holds dates or times"
    if is_constant(column):
        return CONSTANT
    if _REMARKS.fullmatch(name):
        return _LABELS
    numeric = [bool(re.match(r"\W*\d[\d.,]*(?!\w*\d)", level)) for level in levels]
    is_sparse = 2 * filled < len(index) and not is_inactive
    return _LABELS if (is_sparse or is_label(column)) and np.mean(numeric) <= 0.5 else None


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
