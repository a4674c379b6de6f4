"""Whole jobs. The command line adds nothing to them."""

from landform.study.analysis import Analysis, analyze
from landform.study.findings import Finding

__all__ = ["Analysis", "Finding", "analyze"]
