"""What one cell holds: a number in either decimal convention, nothing, or a word."""

import re
from decimal import Decimal

import numpy as np

GROUPING = " '’\u00a0\u202f\u2009"
SPREADSHEET_ERROR = r"#(?:n/?[avd]\b|[\w/]+[!?]|#+$)"
ABSENT = re.compile(
    r"(?i)|[-–—?.*]+|[-+−]?(?:nan(?:\(\w*\))?|inf|infinity|∞|1\.#\w+)|n[./]?a\.?|<na>|nat|null"
    rf"|none|missing|fail(?:ed|ure)?|error|crash(?:ed)?|timeout|diverged|{SPREADSHEET_ERROR}"
)
# Other spellings of a number: the characters that give one away, its pattern, and its plain form.
_RESPELLINGS = [
    (frozenset(signs), re.compile(pattern), plain)
    for signs, pattern, plain in (
        # One number as Python prints a list, an array or a tensor of it.
        ("(", r"^(?:array|tensor|np\.(?:float|int)\d+)\(([^,]*)(?:, [a-z_]+=.*)?\)$", r"\1"),
        ("[", r"^\[+\s*([^\s,\]]+)\s*\]+$", r"\1"),
        ("'$€£¥", r"^'|\s*[$€£¥]\s*", ""),
        ("−–", r"^[−–]|(?<=[\d.,][dDeE])[−–]", "-"),
        ("dD", r"(?<=[\d.,])[dD](?=[-+]?\d+$)", "e"),
        ("(", r"^\(([\d.,]*\d)\)$", r"-\1"),
        ("-", r"^([\d.,]+)-$", r"-\1"),
        ("%", r"\s?%$", "e-2"),
        ("rR", r"(?i)^(?:true|wahr|vrai)$", "1"),
        ("fF", r"(?i)^(?:false|falsch|faux)$", "0"),
    )
]


def respelled(cell: str) -> str:
    """A cell such as `12%` or `1.0D+03` as a plain number, with its decimal mark left as it is."""
    characters = set(cell)
    for signs, pattern, plain in _RESPELLINGS:
        if not signs.isdisjoint(characters):
            cell = pattern.sub(plain, cell)
    return cell


def number_pattern(decimal: str) -> str:
    """A number with this decimal mark, with or without digit groups."""
    other = "," if decimal == "." else "."
    whole = rf"(?:[0-9]++|[1-9][0-9]{{0,2}}(?:[{other}{GROUPING}][0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{decimal}][0-9]*+)?|[{decimal}][0-9]++)(?:[eE][-+]?[0-9]+)?"


_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _NUMBER.fullmatch(respelled(cell)))


def is_word(cell: str) -> bool:
    """Whether a cell holds something other than a number or a mark for a missing one."""
    return not is_number(cell) and not ABSENT.fullmatch(cell)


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
