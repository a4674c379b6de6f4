"""Measure the landscape of a function that you can run but not look inside."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from landform.ela import Design, FeatureInfo, Features, features, list_features
    from landform.errors import InputError, LandformError
    from landform.report import write_report
    from landform.space import sample
    from landform.study import Analysis, analyze
    from landform.tables import Table, read_table

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Design",
    "FeatureInfo",
    "Features",
    "InputError",
    "LandformError",
    "Table",
    "analyze",
    "features",
    "list_features",
    "read_table",
    "sample",
    "write_report",
]

# Names load on first use, so that the command starts quickly.
_PACKAGES = ("neat",)
_HOMES = {
    "ela": ("Design", "FeatureInfo", "Features", "features", "list_features"),
    "errors": ("InputError", "LandformError"),
    "report": ("write_report",),
    "space": ("sample",),
    "study": ("Analysis", "analyze"),
    "tables": ("Table", "read_table"),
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
