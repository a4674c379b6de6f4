"""Where does a black box fail? A map of the pass/fail boundary, from few runs."""

from landform.blackbox import SembasServer
from landform.boundary.adherence.walker import Adherence
from landform.boundary.ellipsoid import ellipsoid_jump
from landform.boundary.explorer import Explorer, Probe
from landform.boundary.from_runs import map_runs
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.mapping import map_boundary, map_problem
from landform.boundary.parts import Cause, Change, Overlap, Pair, Region
from landform.boundary.result import BoundaryMap
from landform.boundary.rules import Rule
from landform.boundary.sembas import read_sembas, write_sembas

__all__ = [
    "Adherence",
    "BoundaryMap",
    "Cause",
    "Change",
    "Explorer",
    "Halfspaces",
    "Overlap",
    "Pair",
    "Probe",
    "Region",
    "Rule",
    "SembasServer",
    "ellipsoid_jump",
    "map_boundary",
    "map_problem",
    "map_runs",
    "read_sembas",
    "write_sembas",
]
