"""Rows of text, from a file or a sheet, as a grid that holds the runs and nothing else."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from landform.errors import InputError
from landform.runs.tables.cells import is_word, starts_comment
from landform.runs.tables.grid import SPARE_ROWS, Grid, check_rough_size
from landform.runs.tables.header import Header, Line, find_header, given_header

HEAD_RUNS = 60  # Tuned.
FOOTER_ROWS = 30  # Tuned.
_FEWEST_SUMMED = 3  # Tuned. Rows between two subtotals.

_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?totals?:?")
_SUMMARY = re.compile(
    r"(?i)(?:(?:grand |sub-?)?totals?|sum|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count"
    r"|std|st\w*\.? ?dev\w*|sd|variance|summe|gesamt|mittelwert|somme|moyenne|promedio)"
    r"\.?(?: values?| of all.*| ?\(.*\))?:?"
)


def arrange(rows: Iterable[Line], unit: str, count: int, header_line: int | None) -> Grid:
    """Split about `count` rows into names and columns. `unit` is "line" or "row"."""
    if header_line:
        rows = (row for row in rows if row.number >= header_line)
    filled = (row for row in rows if "".join(row.cells).strip("-=_:+"))  # not empty, not a rule
    head = _head(filled)
    if not head:
        raise InputError(
            f"it is empty from {unit} {header_line} on" if header_line else "it is empty"
        )
    header = (
        find_header(head, unit) if header_line is None else given_header(head, unit, header_line)
    )
    check_rough_size(count, header.width)
    notes = header.notes + _about_titles(head[: header.start], header, unit)
    body = _without_repeats(chain(head[header.start :], filled), header, unit, notes)
    runs = _without_footer(body, header, unit, notes)

    numbers: list[int] = []
    cells: list[str] = []
    for row in runs:
        numbers.append(row.number)
        cells += _fitted(row, header, unit)
    if not numbers:
        raise InputError("it has a header but no runs")
    columns = np.array(cells, object).reshape(len(numbers), header.width).T
    return Grid(header.names, list(columns), lambda row: f"{unit} {numbers[row]}", notes)


def _head(rows: Iterator[Line]) -> list[Line]:
    """Enough rows to hold the header and some runs, however long the titles are."""
    head, runs = [], 0
    for row in islice(rows, 10 * SPARE_ROWS):
        head.append(row)
        runs += not starts_comment(row.first) and len(row.numbers) > 1
        if runs == HEAD_RUNS:
            break
    return head


def _about_titles(titles: list[Line], header: Header, unit: str) -> list[str]:
    """Notes on what lies above the runs: rows that may be runs too, and a key to the names."""
    notes = []
    rows = [row for row in titles if row not in header.lines and not starts_comment(row.first)]
    if lost := [row for row in rows if len(row.numbers) > 1]:
        notes.append(
            f"Skipped {len(lost):,} {unit}(s) of numbers above the header, from {unit} "
            f"{lost[0].number}. If they are runs, give them the same columns as the others."
        )
    names = set(header.names or ())
    cells = (cell.partition(" - ") for row in titles for cell in row.cells)
    if key := [f"{name} is {meaning}" for name, _, meaning in cells if meaning and name in names]:
        notes.append(f"{'; '.join(key)}.")
    return notes


def _without_repeats(
    rows: Iterable[Line], header: Header, unit: str, notes: list[str]
) -> Iterator[Line]:
    """Leave out comments, subtotals, and the header where concatenated files repeat it."""
    repeats = [line.cells for line in header.lines]
    names = set(filter(None, header.names or ()))
    skipped, commented = [], []
    totals: dict[str, int] = {}  # The line of the last row with each label.
    for row in rows:
        first = row.cells[0] or row.first
        if starts_comment(first):
            if len(row.cells) == header.width and len(row.numbers) >= max(header.needed / 2, 1):
                commented.append(row.number)
        elif row.cells in repeats:
            skipped.append(row.number)
        elif _TOTAL.fullmatch(first):
            if first in totals and row.number - totals[first] <= _FEWEST_SUMMED:
                raise InputError(
                    f"{unit}s {totals[first]} and {row.number} both start with {first!r}, so they "
                    "could be totals or runs. Delete them if they are totals, or else rename that "
                    "category"
                )
            totals[first] = row.number
            skipped.append(row.number)
        elif first in names and set(filter(None, row.cells)) == names:
            raise InputError(
                f"{unit} {row.number} repeats the header with its columns in another order; "
                "put the columns of all parts in one order"
            )
        else:
            yield row
    for numbers, why in (
        (skipped, "a total or a repeated header, not a run"),
        (commented, "it starts with #, as a comment does"),
    ):
        if numbers:
            more = f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else ""
            notes.append(f"Skipped {unit} {numbers[0]}{more}: {why}.")


def _without_footer(
    rows: Iterator[Line], header: Header, unit: str, notes: list[str]
) -> Iterator[Line]:
    """Hold back the last rows, and leave out those that sum up or remark on the others."""
    tail: list[Line] = []
    while batch := list(islice(rows, 1_000)):
        tail += batch
        yield from tail[: -3 * FOOTER_ROWS]
        tail = tail[-3 * FOOTER_ROWS :]
    end = len(tail)
    while end > max(1, len(tail) - FOOTER_ROWS) and _is_footer(tail[end - 1], tail[:end], header):
        end -= 1
    notes.extend(
        f"Skipped {unit} {row.number} ({row.first[:40]!r}): a footer, not a run."
        for row in tail[end:]
    )
    yield from tail[:end]


def _is_footer(row: Line, rows: list[Line], header: Header) -> bool:
    """Whether a row is a remark, or has a label of its own that marks it as no run."""
    for j, label in enumerate(row.cells):
        if not is_word(label) or label[0].isdigit():
            continue
        if row.first == label and row.extent == j + 1 and len(row.cells) < header.needed:
            return True
        # A label that runs share, such as a method called "mean", marks nothing.
        column = Counter(cell for other in rows for cell in other.cells[j : j + 1])
        among_run_numbers = j == 0 and sum(map(str.isdigit, column)) >= 0.8 * len(rows)
        if column[label] == 1 and (among_run_numbers or _SUMMARY.fullmatch(label)):
            return True
    return False


def _fitted(row: Line, header: Header, unit: str) -> list[str]:
    """The row's cells, one a column. Only empty cells and remarks may be added or left off."""
    if len(row.cells) == header.width:
        return row.cells
    if any(row.cells[header.width :]):
        cells, fix = row.extent, "Name every column, and quote a cell that holds the separator"
    elif len(row.cells) < header.needed:
        cells, fix = len(row.cells), "Write NaN for a missing value"
    else:
        return (row.cells + [""] * header.width)[: header.width]
    raise InputError(
        f"{unit} {row.number} has {cells} cell(s) where the table has {header.width} columns. "
        f"{fix}, or start the {unit} with # if it is not a run."
    )
