"""The options that the commands which measure tables share."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from typer import Option

from landform.errors import InputError

Objective = Annotated[
    str | None, Option(metavar="NAME", help="The column to explain; by default the last.")
]
Inputs = Annotated[
    str | None, Option(metavar="A,B", help="The input columns; by default all the others.")
]
Categorical = Annotated[
    str | None, Option(metavar="A,B", help="Inputs that are choices, such as a material's code.")
]
Maximize = Annotated[
    bool | None, Option("--maximize/--minimize", help="Whether higher values are better.")
]
Missing = Annotated[
    Literal["error", "drop", "worst"] | None,
    Option(help="For an empty or non-finite cell: stop, drop its row, or count the run as worst."),
]
Scale = Annotated[
    Literal["xy", "y", "none"],
    Option(help="What is scaled to [0, 1] for the features: y as in orivex, none as in pflacco."),
]
Select = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Feature groups, full names or globs, as in nbc,ela_meta.lin*."),
]
Options = Annotated[
    list[str] | None,
    Option(metavar="GROUP.NAME=VALUE", help="A group's option, as in cells.blocks=5. Repeatable."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Decimal = Annotated[
    str | None, Option(metavar=".|,", help="The decimal mark, where the file leaves it open.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of a text file, if not UTF-8, UTF-16 or Windows-1252.")
]
Sep = Annotated[
    str | None, Option(metavar="MARK", help="The separator: one character, tab or space.")
]
Header = Annotated[
    str | None, Option(metavar="N|none", help="The line of the column names, counted from 1.")
]


def selection(select: list[str] | None) -> list[str] | None:
    return select and [name.strip() for names in select for name in names.split(",")]


def reading(*given: str | None) -> dict[str, Any]:
    """The options of `read_table` that were given, from these nine in this order."""
    names: tuple[str, ...] = "objective", "inputs", "categorical", "missing"
    names += "sheet", "decimal", "encoding", "sep", "header"
    return {name: value for name, value in zip(names, given, strict=True) if value is not None}


def by_group(typed: list[str] | None) -> dict[str, dict[str, Any]] | None:
    """A value is a number, true, false, a word, or several numbers joined by commas."""
    options: dict[str, dict[str, Any]] = {}
    for setting in typed or ():
        name, _, text = setting.partition("=")
        group, _, key = name.strip().partition(".")
        if not key or not text:
            raise InputError(
                f"--option needs GROUP.NAME=VALUE, as in cells.blocks=5: got {setting!r}"
            )
        values = [text]
        with suppress(ValueError, RecursionError):
            values = json.loads(f"[{text}]")
        options.setdefault(group, {})[key] = values[0] if len(values) == 1 else values
    return options or None
