"""Running a user's function or simulator: safely, in parallel, and never twice for one answer."""

from landform.blackbox.box import BlackBox, as_blackbox
from landform.blackbox.cluster import dask_executor
from landform.blackbox.journal import is_journal, read_journal
from landform.blackbox.problem import Problem
from landform.blackbox.records import Output, Run, Runs
from landform.blackbox.sembas import SembasServer
from landform.blackbox.session import Progress, Session

__all__ = [
    "BlackBox",
    "Output",
    "Problem",
    "Progress",
    "Run",
    "Runs",
    "SembasServer",
    "Session",
    "as_blackbox",
    "dask_executor",
    "is_journal",
    "read_journal",
]
