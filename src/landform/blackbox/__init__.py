"""Running a user's function or simulator: safely, in parallel, and never twice for one answer."""

from landform.blackbox.box import BlackBox, as_blackbox
from landform.blackbox.cluster import dask_executor
from landform.blackbox.problem import Problem
from landform.blackbox.sembas import SembasServer
from landform.blackbox.session import Progress, Session

__all__ = [
    "BlackBox",
    "Problem",
    "Progress",
    "SembasServer",
    "Session",
    "as_blackbox",
    "dask_executor",
]
