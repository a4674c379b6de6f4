"""What the user asks for, and what is known of a table before its columns get roles."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from landform.arrays import Missing
from landform.runs.tables.numbers import Column
from landform.runs.tables.tools import Tool


class Request(NamedTuple):
    """What the user says about the columns and rows, as in `read_table`."""

    objective: str | None = None
    inputs: str | Iterable[str] | None = None
    categorical: str | Iterable[str] | None = None
    missing: Missing | None = None
    maximize: bool | None = None


@dataclass(frozen=True)
class Case:
    """What is known before any role is given."""

    columns: dict[str, Column]
    tool: Tool | None
    request: Request
    declared: list[str]
    parents: dict[str, str]
    has_header: bool
    is_array: bool  # Its last column is the objective, and the others are inputs.

    def only(self, names: Iterable[str]) -> dict[str, Column]:
        return {name: self.columns[name] for name in names}
