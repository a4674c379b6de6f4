"""Measure the landscape of a function that you can run but not look inside."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from landform.blackbox import BlackBox, Problem, read_journal
    from landform.boundary import BoundaryMap, map_boundary
    from landform.ela import Design, FeatureInfo, Features, features, list_features
    from landform.errors import InputError, LandformError, RunError
    from landform.feedback import sensitivity, steer
    from landform.report import write_report
    from landform.space import LogScale, sample
    from landform.study import Analysis, analyze
    from landform.study.twins import synthesize
    from landform.tables import Table, read_table
    from landform.twin.function import Twin

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "BlackBox",
    "BoundaryMap",
    "Design",
    "FeatureInfo",
    "Features",
    "InputError",
    "LandformError",
    "LogScale",
    "Problem",
    "RunError",
    "Table",
    "Twin",
    "analyze",
    "features",
    "list_features",
    "map_boundary",
    "read_journal",
    "read_table",
    "sample",
    "sensitivity",
    "steer",
    "synthesize",
    "write_report",
]

# Names load on first use, so that the command starts quickly.
_PACKAGES = ("blackbox", "boundary", "feedback", "neat", "report")
_HOMES = {
    "blackbox": ("BlackBox", "Problem", "read_journal"),
    "boundary": ("BoundaryMap", "map_boundary"),
    "feedback": ("sensitivity", "steer"),
    "ela": ("Design", "FeatureInfo", "Features", "features", "list_features"),
    "errors": ("InputError", "LandformError", "RunError"),
    "report": ("write_report",),
    "space": ("LogScale", "sample"),
    "study": ("Analysis", "analyze"),
    "study.twins": ("synthesize",),
    "tables": ("Table", "read_table"),
    "twin.function": ("Twin",),
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"landform.{name}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"landform.{home}"), name)
            return value
    raise AttributeError(f"module 'landform' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
