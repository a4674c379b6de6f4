"""Inputs that are choices, such as a material: recognising them, and placing them on a line."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError
from landform.labels import short_labels
from landform.runs.tables.names import listed, plain
from landform.runs.tables.numbers import Column, read_columns
from landform.runs.tables.sources import frame_column

if TYPE_CHECKING:
    import pandas as pd

MOST_GUESSED = 20  # Tuned.
_GAP = 0.01
"""The share of the line that keeps levels with equal means apart."""
# Unlike among numbers, "none" and "failed" may be levels.
_BLANK = re.compile(r"(?i)|[-–—?]+|nan|n/?a|<na>|nat|null|#n/a")
_REMARKS = re.compile(
    r"^names?$|\b(?:note|comment|remark|label|tag|description|status|state|result|outcome|verdict"
    r"|operator|author|user|date|day|time|file|run|trial|id)s?\b"
)


class Levels(NamedTuple):
    """A column's distinct cells in sorted order, and which one each row has; NaN for a blank."""

    names: list[str]
    codes: Floats


def levels_of(column: Column) -> Levels:
    """Spellings of one number, such as 1 and 1.0, are one level."""
    is_number = np.isfinite(column.values)
    codes = np.full(len(is_number), np.nan)
    numbers, codes[is_number] = np.unique(column.values[is_number], return_inverse=True)
    names = [repr(number).removesuffix(".0") for number in numbers.tolist()]
    if column.cells.dtype == object:
        cells = column.cells[~is_number].tolist()
        spellings = {cell: normalize("NFC", cell) for cell in dict.fromkeys(cells)}
        names += sorted(word for word in set(spellings.values()) if not _BLANK.fullmatch(word))
        place = {name: index for index, name in enumerate(names)}
        codes[~is_number] = [place.get(spellings[cell], np.nan) for cell in cells]
    return Levels(names, codes)


def codes_of(column: Column) -> Floats:
    """Its numbers, or for text which level each row has."""
    return levels_of(column).codes if column.is_text else column.values


def why_not_categories(name: str, column: Column) -> str | None:
    """What keeps a column of text from being taken for categories without being asked."""
    names, index = levels_of(column)
    counts = np.bincount(index[np.isfinite(index)].astype(np.intp), minlength=len(names))
    folded = [re.sub(r"[\s_-]+", "", level.casefold()) for level in names]
    if np.isfinite(column.values).any():
        return "it also holds numbers"
    if any(re.match(r"[-+−<>~≈.$€£(]*\s*\d", level) for level in names):
        return "its cells start like numbers or dates"
    if _REMARKS.search(plain(name)) or max(len(level.split()) for level in ["", *names]) > 3:
        return "it looks like labels or remarks"
    if counts.sum() < 0.8 * len(index):
        return "many of its cells are empty"
    if len(names) > min(MOST_GUESSED, len(index) / 3):
        return f"it has {len(names):,} different values"
    if len(set(folded)) < len(names):
        alike = [level for level, key in zip(names, folded, strict=True) if folded.count(key) > 1]
        return f"{listed(alike)} may be one level spelled in several ways"
    if counts.min() < 2:
        return f"{names[counts.argmin()]!r} occurs only once and may be a typo"
    return None


def encode(levels: Levels, y: Floats) -> tuple[Floats, dict[str, float]]:
    """Each row's and each level's place in [0, 1], by the level's mean y (target encoding).

    Levels with the same mean stay apart, so that they are never taken for repeats of a point.
    """
    present, level_of = np.unique(levels.codes.astype(np.intp), return_inverse=True)
    order = np.lexsort((y, level_of))  # So that the order of the rows cannot change a sum.
    shares = (y[order] / 2 - y.min() / 2) / (y.max() / 2 - y.min() / 2 or 1.0)
    means = (np.bincount(level_of[order], shares) / np.bincount(level_of)).round(12)
    by_mean = np.argsort(means, kind="stable")
    ranks = np.argsort(by_mean) / max(len(means) - 1, 1)
    places = (
        (means - means.min()) / np.ptp(means) * (1 - _GAP) + _GAP * ranks
        if np.ptp(means)
        else ranks
    )
    return places[level_of], {levels.names[present[k]]: float(places[k]) for k in by_mean}


def describe(name: str, places: Mapping[str, float]) -> str:
    named = zip(short_labels(places, 30)[:8], places.values(), strict=False)
    shown = ", ".join(f"{level!r} = {at:.3g}" for level, at in named)
    return (
        f"Took {name!r} as {len(places):,} categor{'ies' if len(places) > 1 else 'y'}, placed from "
        f"0 to 1 by their mean objective: {shown}{', ...' if len(places) > 8 else ''}."
    )


def frame_levels(frame: "pd.DataFrame") -> dict[int, Levels]:
    """The columns that are not numbers, by position. A pandas `category` is taken at its word."""
    found = {}
    for position, (name, series) in enumerate(frame.infer_objects().items()):
        if series.dtype.kind not in "biuf":
            (column,) = read_columns([frame_column(series)], ".")
            if series.dtype != "category" and (doubt := why_not_categories(str(name), column)):
                raise InputError(
                    f"column {name!r} of x holds {series.dtype}, not numbers, and {doubt}. Drop "
                    "it, or declare its levels with astype('category')"
                )
            found[position] = levels_of(column)
    return found
