"""The compiled walk down the trees, apart so that only its users wait for Numba to load."""

import numpy as np

from landform.jit import kernel
from landform.runs import Floats, Indices


@kernel
def walk(roots: Indices, columns: Indices, rights: Indices, values: Floats, x: Floats) -> Floats:
    """Each tree's prediction, shape (tree, point)."""
    votes = np.empty((len(roots), len(x)))
    for tree, root in enumerate(roots):
        for row in range(len(x)):
            node = root
            while rights[node]:
                node = node + 1 if x[row, columns[node]] <= values[node] else rights[node]
            votes[tree, row] = values[node]
    return votes
