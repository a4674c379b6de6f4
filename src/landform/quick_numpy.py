"""NumPy's namespace, with its busiest Python wrappers skipped.

On a few numbers, those wrappers are a third of the time. Here a reduction's default axis is 0.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

xp: Any = SimpleNamespace(**vars(np))
xp.sum, xp.min, xp.max = np.add.reduce, np.minimum.reduce, np.maximum.reduce
xp.mean = lambda values, axis: np.add.reduce(values, axis) / values.shape[axis]
xp.ones_like = lambda like: xp.full_like(like, 1)
xp.zeros_like = lambda like: np.zeros(like.shape, like.dtype)
xp.full_like = lambda like, value: xp.zeros_like(like) + value
xp.stack, xp.diagonal = np.array, np.ndarray.diagonal
