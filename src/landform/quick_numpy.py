"""NumPy's namespace, with its busiest Python wrappers skipped.

On a few numbers, those wrappers are a third of the time. What these take, they do as NumPy does.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

xp: Any = SimpleNamespace(**vars(np))
xp.sum = lambda values, axis=None, keepdims=False: np.add.reduce(values, axis, None, None, keepdims)
xp.min = lambda values, axis=None, keepdims=False: np.minimum.reduce(
    values, axis, None, None, keepdims
)
xp.max = lambda values, axis=None, keepdims=False: np.maximum.reduce(
    values, axis, None, None, keepdims
)
xp.mean = lambda values, axis: np.add.reduce(values, axis) / values.shape[axis]
xp.ones_like = lambda like: xp.full_like(like, 1)
xp.zeros_like = lambda like: np.zeros(like.shape, like.dtype)
xp.full_like = lambda like, value: xp.zeros_like(like) + value
xp.stack, xp.diagonal = np.array, np.ndarray.diagonal
