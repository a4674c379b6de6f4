"""Where does a black box fail? A map of the pass/fail boundary, from few runs."""

from landform.blackbox import SembasServer
from landform.boundary.adherence.walker import Adherence
from landform.boundary.ellipsoid import ellipsoid_jump
from landform.boundary.explorer import Explorer, Probe
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.mapping import map_boundary, map_problem
from landform.boundary.parts import Overlap, Pair, Region
from landform.boundary.result import BoundaryMap
from landform.boundary.sembas import read_sembas, write_sembas

__all__ = [
    "Adherence",
    "BoundaryMap",
    "Explorer",
    "Halfspaces",
    "Overlap",
    "Pair",
    "Probe",
    "Region",
    "SembasServer",
    "ellipsoid_jump",
    "map_boundary",
    "map_problem",
    "read_sembas",
    "write_sembas",
]
