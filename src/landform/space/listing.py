"""Every point of a small space of integers and choices."""

import math
from itertools import product

import numpy as np

from landform.arrays import Floats
from landform.space.space import Space


def all_points(space: Space, most: int) -> Floats | None:
    """The allowed codes; None if an input is continuous, or the grid has over `most` points."""
    if set(space.free) - set(space.discrete):
        return None
    counts = (space.high - space.low + 1).tolist()
    if math.prod(counts) > most:
        return None
    levels = [low + np.arange(count) for low, count in zip(space.low, counts, strict=True)]
    every = np.array(list(product(*levels)))
    return np.asarray(every[space.allows(every)])
