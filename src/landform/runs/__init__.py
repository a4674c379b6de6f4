"""Runs of a function, wherever they were made, and the journal that keeps them."""

from landform.runs.history import History, read_journal
from landform.runs.journal import is_journal
from landform.runs.records import Outcome, Output, Run, Runs

__all__ = ["History", "Outcome", "Output", "Run", "Runs", "is_journal", "read_journal"]
