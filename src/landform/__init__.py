"""Measure the landscape of a function that you can run but not look inside."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from landform.analysis.atlas import Atlas
    from landform.analysis.batch import feature_table
    from landform.analysis.feature_rows import FeatureTable
    from landform.analysis.landscape import Analysis, analyze
    from landform.analysis.study import Study, study
    from landform.analysis.transformer import FeatureTransformer
    from landform.analysis.twins import synthesize
    from landform.analysis.uncertainty import Uncertainty, feature_uncertainty
    from landform.blackbox import BlackBox, Problem
    from landform.blackbox.sources import read_runs
    from landform.boundary import BoundaryMap, map_boundary
    from landform.campaign import Campaign
    from landform.ela import (
        Design,
        FeatureInfo,
        Features,
        SoftWeights,
        feature_costs,
        features,
        list_features,
    )
    from landform.errors import InputError, LandformError, RunError
    from landform.optimization import Optimum, optimize
    from landform.ranking import sensitivity
    from landform.reliability import Reliability, failure_probability
    from landform.report import write_report
    from landform.runs import Output, Runs, read_journal
    from landform.runs.tables import Table, read_table
    from landform.space import Choice, Integer, LogScale, Space, sample
    from landform.steering import steer
    from landform.surrogate.surrogate import Surrogate
    from landform.twin.function import Twin
    from landform.twin.optimizers import OptimizerRanking

__version__ = "0.2.0"
__all__ = [
    "Analysis",
    "Atlas",
    "BlackBox",
    "BoundaryMap",
    "Campaign",
    "Choice",
    "Design",
    "FeatureInfo",
    "FeatureTable",
    "FeatureTransformer",
    "Features",
    "InputError",
    "Integer",
    "LandformError",
    "LogScale",
    "OptimizerRanking",
    "Optimum",
    "Output",
    "Problem",
    "Reliability",
    "RunError",
    "Runs",
    "SoftWeights",
    "Space",
    "Study",
    "Surrogate",
    "Table",
    "Twin",
    "Uncertainty",
    "analyze",
    "failure_probability",
    "feature_costs",
    "feature_table",
    "feature_uncertainty",
    "features",
    "list_features",
    "map_boundary",
    "optimize",
    "read_journal",
    "read_runs",
    "read_table",
    "sample",
    "sensitivity",
    "steer",
    "study",
    "synthesize",
    "write_report",
]

# Names load on first use, so that the command starts quickly.
_PACKAGES = ("blackbox", "boundary", "feedback", "neat", "optimization", "reliability", "report")
_HOMES = {
    "analysis.atlas": ("Atlas",),
    "analysis.batch": ("feature_table",),
    "analysis.feature_rows": ("FeatureTable",),
    "analysis.landscape": ("Analysis", "analyze"),
    "analysis.study": ("Study", "study"),
    "analysis.transformer": ("FeatureTransformer",),
    "analysis.twins": ("synthesize",),
    "analysis.uncertainty": ("Uncertainty", "feature_uncertainty"),
    "blackbox": ("BlackBox", "Problem"),
    "blackbox.sources": ("read_runs",),
    "boundary": ("BoundaryMap", "map_boundary"),
    "campaign": ("Campaign",),
    "ela": (
        "Design",
        "FeatureInfo",
        "Features",
        "SoftWeights",
        "feature_costs",
        "features",
        "list_features",
    ),
    "errors": ("InputError", "LandformError", "RunError"),
    "optimization": ("Optimum", "optimize"),
    "ranking": ("sensitivity",),
    "reliability": ("Reliability", "failure_probability"),
    "report": ("write_report",),
    "runs": ("Output", "Runs", "read_journal"),
    "runs.tables": ("Table", "read_table"),
    "space": ("Choice", "Integer", "LogScale", "Space", "sample"),
    "steering": ("steer",),
    "surrogate.surrogate": ("Surrogate",),
    "twin.function": ("Twin",),
    "twin.optimizers": ("OptimizerRanking",),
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
