"""Whole jobs. The command line adds nothing to them."""

from landform.study.analysis import Analysis, analyze
from landform.study.atlas import Atlas
from landform.study.batch import feature_table
from landform.study.feature_rows import FeatureTable
from landform.study.findings import Finding
from landform.study.uncertainty import Uncertainty, feature_uncertainty
from landform.study.whole import Study, study

__all__ = [
    "Analysis",
    "Atlas",
    "FeatureTable",
    "Finding",
    "Study",
    "Uncertainty",
    "analyze",
    "feature_table",
    "feature_uncertainty",
    "study",
]
