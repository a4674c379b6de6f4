"""Text and numbers as every view shows them."""

import math
from collections.abc import Iterable
from typing import Any

from rich.table import Table
from rich.text import Text

from landform.arrays import Floats
from landform.digits import figure as figure
from landform.errors import printable
from landform.labels import MOST_NAMED

MOST_RANKED = 12  # Tuned.


def plain(text: str, style: str = "") -> Text:
    """Users' names stay text: neither Rich markup nor terminal escapes take effect."""
    return Text(printable(text), style, overflow="fold")


def labelled(lines: Iterable[tuple[str, str]]) -> Table:
    """Labels and their texts, in two columns."""
    view = Table.grid(padding=(0, 2))
    view.add_column(no_wrap=True)
    for label, text in lines:
        view.add_row(plain(label, "bold"), plain(text))
    return view


def settings(point: Iterable[tuple[str, Any]], digits: int = 6) -> str:
    """A point as "name = value, ..."."""
    return ", ".join(
        f"{name} = {'None' if value is None else figure(value, digits)}" for name, value in point
    )


def vector(values: Floats, digits: int = 6) -> str:
    shown = ", ".join(figure(value, digits) for value in values.ravel()[:MOST_NAMED].tolist())
    return shown + (f", ... ({values.size} values)" if values.size > MOST_NAMED else "")


def plus_minus(error: float | None) -> str:
    return "" if error is None or math.isnan(error) else f"± {figure(error, 2)}"
