"""Text and numbers as every view shows them."""

import math
from collections.abc import Iterable
from typing import Any

from rich.table import Table
from rich.text import Text

from landform.errors import printable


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


def figure(value: Any, digits: int = 4) -> str:
    """A number for reading, in plain digits up to a billion. An integer or an option is whole."""
    if isinstance(value, str | int):
        return str(value)
    if value is None or math.isnan(value):
        return "undefined"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"


def plus_minus(error: float | None) -> str:
    return "" if error is None or math.isnan(error) else f"± {figure(error, 2)}"
