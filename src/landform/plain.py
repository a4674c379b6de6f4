"""Users' containers as plain lists and dicts, so that nothing with names is read by position.

The process that runs a problem's function imports this too, so it needs no other module.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import SimpleNamespace
from typing import Any

SHUFFLED = "its index is in another order than its values; use sort_index() or to_numpy()"
SQUARE = "its tuple could hold rows or columns; use np.column_stack for columns"
"""These two stand for a container whose values could be read in two orders."""


def with_names(given: Any) -> Any:
    """Whatever has names as a mapping from them, and anything else as it is.

    That is a named tuple, dataclass, namespace, pydantic model, record array, Series or frame.
    """
    if isinstance(given, Mapping):
        return given
    if isinstance(given, SimpleNamespace):
        return vars(given)
    if hasattr(given, "_asdict"):
        return given._asdict()
    if hasattr(given, "model_dump"):
        return given.model_dump()
    if is_dataclass(given):
        return {each.name: getattr(given, each.name) for each in fields(given)}
    names = list(_names(given))
    if not any(isinstance(name, str | tuple) for name in names):
        return given
    if len(set(names)) < len(names):
        return None  # Which of two values a name means cannot be told.
    return {name: given[name] for name in names}


def _names(given: Any) -> Any:
    for attribute in ("column_names", "columns"):
        if hasattr(type(given), attribute):
            return getattr(given, attribute)
    if hasattr(type(given), "keys"):
        return given.keys()
    return getattr(getattr(given, "dtype", None), "names", None) or ()


def plain(value: Any, depth: int = 4) -> Any:
    """As JSON holds it. What is neither a number nor a container becomes its description."""
    if value is None or type(value) in (float, int, bool):
        return value
    if isinstance(value, str) and value in (SHUFFLED, SQUARE):  # From a problem's own process.
        return value
    if depth:
        named = with_names(value)
        if isinstance(named, Mapping):
            return {str(name): plain(each, depth - 1) for name, each in named.items()}
        if named is None:
            return "the same name twice"
        if _is_shuffled(value):
            return SHUFFLED
        for method in ("tolist", "to_pylist", "to_list", "to_numpy"):
            if hasattr(value, method):
                value = getattr(value, method)()
                break
        if hasattr(value, "tolist") or isinstance(value, list | tuple):
            items = value.tolist() if hasattr(value, "tolist") else value
            if isinstance(items, list | tuple):
                rows = [plain(each, depth - 1) for each in items]
                return SQUARE if isinstance(items, tuple) and _is_square(rows) else rows
    return value if isinstance(value, int | float) else repr(value)[:200]


def _is_shuffled(value: Any) -> bool:
    """Whether pandas labels the rows or columns 0, 1, 2 ... in another order, as after a sort."""
    if not hasattr(type(value), "sort_index"):
        return False
    axes = [(list(axis), list(range(len(axis)))) for axis in value.axes]
    return any(set(labels) == set(places) and labels != places for labels, places in axes)


def _is_square(rows: list[Any]) -> bool:
    return len(rows) > 1 and all(isinstance(row, list) and len(row) == len(rows) for row in rows)
