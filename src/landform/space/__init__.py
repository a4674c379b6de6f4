"""Named inputs, the constraints between them, and designs that fill the space."""

from landform.space.designs import Method, Seed, as_seed, check_seed, sample, unit_design
from landform.space.inputs import Choice, Distributed, Integer, LogScale
from landform.space.space import Bounds, Space, as_space, as_vector

__all__ = [
    "Bounds",
    "Choice",
    "Distributed",
    "Integer",
    "LogScale",
    "Method",
    "Seed",
    "Space",
    "as_seed",
    "as_space",
    "as_vector",
    "check_seed",
    "sample",
    "unit_design",
]
