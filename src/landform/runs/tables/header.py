"""Find the column names among the titles, comments and units at the top of a table."""

import re
from itertools import zip_longest
from statistics import mode
from typing import NamedTuple

from landform.errors import InputError
from landform.runs.tables.cells import is_number, is_word, starts_comment
from landform.runs.tables.names import column_names

_UNIT = (
    r"(?:[pnuµμmcdkMG]?(?:m|g|s|N|Pa|J|W|V|A|K|Hz|[lL]|mol|Wh|Nm|bar|Ω|B|rad)"
    r"|°[CF]?|deg ?[CF]?|C|%|min|h|sec|rpm|psi|ppm|in|ft|lbf?|EUR|USD|[$€£1]"
    r"|mph|knots?|t|tons?|atm|hp|um|(?:meter|metre|second|minute|hour|day|degree)s?|\w+less)(?:\^?-?\d|[²³])?"
)
_UNITS = re.compile(rf"[\[(].*[\])]|[-–]|(?i:units?:?)|{_UNIT}(?:[/*· ]{_UNIT})*")


class Line(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]

    @property
    def first(self) -> str:
        return next(filter(None, self.cells), "")

    @property
    def extent(self) -> int:
        """How many cells the row has, not counting empty ones at its end."""
        return max((j + 1 for j, cell in enumerate(self.cells) if cell), default=0)

    @property
    def numbers(self) -> list[int]:
        return [j for j, cell in enumerate(self.cells) if is_number(cell)]


class Header(NamedTuple):
    names: list[str] | None
    lines: list[Line]  # the header and its units, to know them again in concatenated files
    start: int  # position of the first run
    width: int  # cells in a row
    needed: int  # cells up to the last number; later ones may be left off
    notes: list[str]


def find_header(head: list[Line], unit: str) -> Header:
    """Work upward from the first full row of numbers to the nearest row that names them."""
    numbers = [[] if starts_comment(row.first) else row.numbers for row in head]
    if not any(numbers):
        raise InputError(
            "no row of numbers was found; a table needs one row for each run. If a text file has "
            "an unusual separator, give it with --sep (sep= in Python)."
        )
    # Lines such as "Seed, 3" may outnumber the runs.
    fewest = 2 if any(len(found) > 1 for found in numbers) else 1
    usual = mode(frozenset(found) for found in reversed(numbers) if len(found) >= fewest)
    full = [i for i, found in enumerate(numbers) if usual.issubset(found)]
    start = full[0]
    runs = [head[i] for i in full]
    width, needed = mode(row.extent for row in runs), mode(numbers[i][-1] + 1 for i in full)
    if len(full) > 1 and _counts_columns(head[start]) and not any(map(_has_word, head[:start])):
        return Header(None, [], start + 1, width, needed, _only_numbered(head[start], unit))
    if start == 1 and not head[0].cells[0] and _counts_columns(head[0]):
        names = ["", *column_names(None, len(head[0].cells) - 1)]  # pandas's index comes first
        return Header(names, head[:1], 1, width, needed, _only_numbered(head[0], unit))
    longest = max(len(row.cells) for row in runs)
    above = [row for row in head[:start] if not starts_comment(row.first)]
    comments = [row for row in head[:start] if starts_comment(row.first)]

    fitting = [row for row in above if _can_name(row, numbers[start], longest)]
    uncommented = [row for comment in comments if (row := _uncommented(comment, runs, width))]
    if uncommented and all(_is_units(row) or row.extent < width for row in fitting):
        # Only a comment nearer to the numbers than a title, or above mere units, is the header.
        nearer = [row for row in fitting if row.number > uncommented[-1].number]
        if all(map(_is_units, nearer)):
            fitting = uncommented + nearer
    if not fitting:
        while start and numbers[start - 1] and len(head[start - 1].cells) >= needed:
            start -= 1
        titles = [row for row in above if row.number < head[start].number]
        if titles and (width == 2 or _has_parts(titles[-1])):
            raise _mismatch(titles[-1], runs[0], unit)
        return Header(None, [], start, width, needed, _no_header("No header was found"))

    header = fitting[-2] if len(fitting) > 1 and _is_units(fitting[-1]) else fitting[-1]
    names = header.cells[: header.extent]
    if len(header.cells) < width or (len(names) < width and len(header.cells) < longest):
        if len(names) != width - 1 or not _has_row_names(runs):
            raise _mismatch(header, runs[0], unit)
        names = ["", *names]
    start = next(i for i, row in enumerate(head) if row.number > header.number)
    lines, notes = [head[start - 1]], []
    if starts_comment(lines[0].first) and names[0] != "#":
        notes.append(f"The column names come from the comment in {unit} {header.number}.")
    if len(fitting) > 1 and header is fitting[-1]:
        notes.append(f"Took {unit} {header.number} as the header, not {unit} {fitting[-2].number}.")
    for row in head[start : full[0]]:
        if not starts_comment(row.first):
            if not _is_units(row) and (row.numbers or not _has_word(row)):
                break
            lines.append(row)
            if len(set(filter(None, names))) < sum(map(bool, names)) and len(row.cells) == width:
                # Two levels of names, as pandas writes them.
                names = [
                    " ".join(pair).strip() for pair in zip_longest(names, row.cells, fillvalue="")
                ]
            else:
                notes.append(_units_note(row, unit))
        start += 1
    width = max(width, len(names))
    return Header(names + [""] * (width - len(names)), lines, start, width, needed, notes)


def given_header(head: list[Line], unit: str, number: int) -> Header:
    """The header that the user says is on this line, which `head` starts with; 0 for none."""
    first = head[0]
    if not number:
        width = mode(row.extent for row in head if not starts_comment(row.first))
        return Header(None, [], 0, width, width, [])
    if first.number != number:
        raise InputError(f"{unit} {number} is empty, so it cannot be the header")
    runs = [row for row in head[1:] if not starts_comment(row.first) and row.numbers]
    if not runs:
        raise InputError(f"no row of numbers was found below {unit} {number}")
    width = mode(row.extent for row in runs)
    named = (starts_comment(first.first) and _uncommented(first, runs, width)) or first
    if len(named.cells) < width:
        raise _mismatch(first, runs[0], unit)
    units = [row for row in head[1:2] if _is_units(row)]
    width, needed = max(width, named.extent), mode(row.numbers[-1] + 1 for row in runs)
    notes = [_units_note(row, unit) for row in units]
    return Header(named.cells[:width], [first, *units], 1 + len(units), width, needed, notes)


def _units_note(row: Line, unit: str) -> str:
    return f"Skipped {unit} {row.number}, which holds units and not a run."


def _has_word(row: Line) -> bool:
    return any(map(is_word, row.cells))


def _has_parts(row: Line) -> bool:
    """Whether a row has several cells, or would have with another separator."""
    return sum(map(bool, row.cells)) > 1 or bool(re.search(r"\w[,;|\t]\w", row.first))


def _counts_columns(row: Line) -> bool:
    """Whether a row is the 0, 1, 2 ... that pandas writes above unnamed columns."""
    cells = row.cells[not row.cells[0] :]
    return len(cells) > 2 and cells == [str(j) for j in range(len(cells))]


def _can_name(row: Line, numeric: list[int], longest: int) -> bool:
    """Whether a row has words above all the columns of numbers, or all but an index."""
    above = [row.cells[j] for j in numeric if j < len(row.cells) and row.cells[j]]
    return (
        sum(map(is_word, above)) > sum(map(is_number, above))
        and len(above) >= len(numeric) - 1
        and sum(map(bool, row.cells)) > 1
        and row.extent <= longest
    )


def _is_units(row: Line) -> bool:
    cells = [cell for cell in row.cells if cell]
    units = sum(bool(_UNITS.fullmatch(cell)) for cell in cells)
    return 2 * units > len(cells) and 2 * len(row.numbers) < len(cells) and _has_word(row)


def _has_row_names(runs: list[Line]) -> bool:
    labels = [row.cells[0] for row in runs]
    return len(set(labels)) == len(labels) and all(
        label.isdigit() or is_word(label) for label in labels
    )


def _uncommented(comment: Line, runs: list[Line], width: int) -> Line | None:
    """A comment as a header, if it has one name for each column."""
    cells = comment.cells[: comment.extent]
    first = cells[0] if cells[0].startswith("# of ") else cells[0].lstrip("# ")
    names = [first, *cells[1:]] if first else cells[1:]
    readings = [names, first.split()] if len(names) == 1 else [names]
    if not first and _has_row_names(runs):
        readings.append(cells)  # the first column really is named #
    rows = (Line(comment.number, names) for names in readings if len(names) == width)
    return next((row for row in rows if _has_word(row) and not row.numbers), None)


def _no_header(reason: str) -> list[str]:
    return [f"{reason}, so the columns are named x1, x2 ... and y."]


def _only_numbered(row: Line, unit: str) -> list[str]:
    return _no_header(f"{unit.capitalize()} {row.number} only numbers the columns")


def _mismatch(header: Line, run: Line, unit: str) -> InputError:
    return InputError(
        f"{unit} {header.number} looks like a header of {sum(map(bool, header.cells))} name(s), "
        f"but {unit} {run.number} has {sum(map(bool, run.cells))} cells. Give each column one "
        "name, put quotes around a name or number that holds the separator, or start the "
        f"{unit} with # if it is a title. --sep and --header say how a file is laid out."
    )
