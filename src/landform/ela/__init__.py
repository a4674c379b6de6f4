"""Exploratory landscape analysis: numbers that describe a function from a sample of it."""

from landform.ela.catalogue import FeatureInfo, list_features
from landform.ela.design import Design, features
from landform.ela.request import feature_costs
from landform.ela.result import Features
from landform.ela.soft_weights import SoftWeights

__all__ = [
    "Design",
    "FeatureInfo",
    "Features",
    "SoftWeights",
    "feature_costs",
    "features",
    "list_features",
]
