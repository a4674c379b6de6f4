"""The shape that every job's result has."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from landform.origin import Origin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

JSON_VERSION = 1
"""Of what `to_dict` gives and `--json` prints. Adding a key does not change it."""


class Result(Protocol):
    @property
    def summary(self) -> str:
        """The answer in a sentence or two."""

    @property
    def notes(self) -> Sequence[str]:
        """What a reader should know before relying on it."""

    @property
    def evaluations(self) -> int:
        """The runs that counted toward its budget."""

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""


class Shown:
    """Lets a result show itself in a notebook and on Matplotlib axes.

    The drawing is in `landform.report`, which is a layer above and slow to import. So it is looked
    up by name, on first use.
    """

    origin = Origin()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the main picture on these Matplotlib axes, or on new ones. Returns the axes."""
        axes: Axes = import_module("landform.report.notebook").plot(self, ax)
        return axes

    def _repr_html_(self) -> str:
        return str(import_module("landform.report.notebook").as_html(self))


def result_dict(result: Result, **own: Any) -> dict[str, Any]:
    """What all results have, and then the fields of this one."""
    shared = {"summary": result.summary, "notes": result.notes, "evaluations": result.evaluations}
    found: dict[str, Any] = as_json({"format_version": JSON_VERSION, **shared, **own})
    return found


def as_json(value: Any) -> Any:
    """Arrays and tuples as lists, records as objects, and NaN as None."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "fi" and not np.isnan(value).any():
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        return as_json(value.tolist())
    if is_dataclass(value):
        return {each.name: as_json(getattr(value, each.name)) for each in fields(value)}
    if hasattr(value, "_asdict") or isinstance(value, Mapping):
        named = value if isinstance(value, Mapping) else value._asdict()
        return {name: as_json(each) for name, each in named.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return None if isinstance(value, float) and value != value else value


def percent(share: float) -> str:
    """Never "100%" or "0%" for a share that is only close to it."""
    if 0.995 <= share < 1 - 1e-9:
        return "over 99%"
    return "under 1%" if 1e-9 < share <= 0.005 else f"{max(share, 0):.0%}"
