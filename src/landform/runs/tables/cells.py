"""What one cell holds: a number in either decimal convention, nothing, or a word."""

import re
from decimal import Decimal

import numpy as np

# The patterns serve both `re` and Arrow, so they keep to the syntax that the two share.
GROUPING = " '’\u00a0\u202f\u2009"
SPREADSHEET_ERROR = r"#(?:n/?[avd]\b|[\w/]+[!?]|#+$)"
ABSENT = (
    r"(?i)^(?:|[-–—?.*]+|[-+−]?(?:nan(?:\(\w*\))?|inf|infinity|∞|1\.#\w+)|n[./]?a\.?|<na>|nat|null"
    rf"|none|missing|fail(?:ed|ure)?|error|crash(?:ed)?|timeout|diverged|{SPREADSHEET_ERROR})$"
)
# Other spellings of a number, and how each becomes the plain one.
RESPELLINGS = (
    # One number as Python prints a list, an array or a tensor of it.
    (r"^(?:array|tensor|np\.(?:float|int)\d+)\(([^,]*)(?:, [a-z_]+=.*)?\)$", r"\1"),
    (r"^\[+\s*([^\s,\]]+)\s*\]+$", r"\1"),
    (r"^'|\s*[$€£¥]\s*", ""),
    (r"^[−–]", "-"),
    (r"([\d.,])[dDeE][−–](\d+)$", r"\1e-\2"),
    (r"([\d.,])[dD]([-+]?\d+)$", r"\1e\2"),
    (r"^\(([\d.,]*\d)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"\s?%$", "e-2"),
    (r"(?i)^(?:true|wahr|vrai)$", "1"),
    (r"(?i)^(?:false|falsch|faux)$", "0"),
)


def number_pattern(decimal: str) -> str:
    """A whole cell that is a number with this decimal mark, with or without digit groups."""
    other = "," if decimal == "." else "."
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other}{GROUPING}][0-9]{{3}})+)"
    return rf"^[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")


def is_number(cell: str) -> bool:
    if _NUMBER.match(cell):
        return True
    for spelling, plain in RESPELLINGS:
        cell = re.sub(spelling, plain, cell)
    return bool(_NUMBER.match(cell))


def is_word(cell: str) -> bool:
    """Whether a cell holds something other than a number or a mark for a missing one."""
    return not is_number(cell) and not re.match(ABSENT, cell)


def starts_comment(cell: str) -> bool:
    return cell.startswith("#") and (
        cell.startswith("##") or not re.match(SPREADSHEET_ERROR, cell, re.IGNORECASE)
    )


def as_text(value: object) -> str:
    """A typed cell as text. A fraction gets no decimal mark, so no convention can misread it."""
    if not isinstance(value, float | np.floating | Decimal):
        return "" if value is None else str(value).strip()
    digits, _, exponent = repr(float(value)).partition("e")
    whole, _, fraction = digits.removesuffix(".0").partition(".")
    power = int(exponent or 0) - len(fraction)
    return f"{whole}{fraction}e{power}" if power else whole
