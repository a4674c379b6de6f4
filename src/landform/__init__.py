"""Measure the landscape of a function that you can run but not look inside."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from landform.blackbox import BlackBox, Problem, read_journal
    from landform.boundary import BoundaryMap, map_boundary
    from landform.ela import Design, FeatureInfo, Features, feature_costs, features, list_features
    from landform.errors import InputError, LandformError, RunError
    from landform.feedback import sensitivity, steer
    from landform.report import write_report
    from landform.space import LogScale, sample
    from landform.studies.analysis import Analysis, analyze
    from landform.studies.atlas import Atlas
    from landform.studies.batch import feature_table
    from landform.studies.feature_rows import FeatureTable
    from landform.studies.transformer import FeatureTransformer
    from landform.studies.twins import synthesize
    from landform.studies.uncertainty import Uncertainty, feature_uncertainty
    from landform.studies.whole import Study, study
    from landform.tables import Table, read_table
    from landform.twin.function import Twin

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Atlas",
    "BlackBox",
    "BoundaryMap",
    "Design",
    "FeatureInfo",
    "FeatureTable",
    "FeatureTransformer",
    "Features",
    "InputError",
    "LandformError",
    "LogScale",
    "Problem",
    "RunError",
    "Study",
    "Table",
    "Twin",
    "Uncertainty",
    "analyze",
    "feature_costs",
    "feature_table",
    "feature_uncertainty",
    "features",
    "list_features",
    "map_boundary",
    "read_journal",
    "read_table",
    "sample",
    "sensitivity",
    "steer",
    "study",
    "synthesize",
    "write_report",
]

# Names load on first use, so that the command starts quickly.
_PACKAGES = ("blackbox", "boundary", "feedback", "neat", "report")
_HOMES = {
    "blackbox": ("BlackBox", "Problem", "read_journal"),
    "boundary": ("BoundaryMap", "map_boundary"),
    "ela": ("Design", "FeatureInfo", "Features", "feature_costs", "features", "list_features"),
    "errors": ("InputError", "LandformError", "RunError"),
    "feedback": ("sensitivity", "steer"),
    "report": ("write_report",),
    "space": ("LogScale", "sample"),
    "studies.analysis": ("Analysis", "analyze"),
    "studies.atlas": ("Atlas",),
    "studies.batch": ("feature_table",),
    "studies.feature_rows": ("FeatureTable",),
    "studies.transformer": ("FeatureTransformer",),
    "studies.twins": ("synthesize",),
    "studies.uncertainty": ("Uncertainty", "feature_uncertainty"),
    "studies.whole": ("Study", "study"),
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
