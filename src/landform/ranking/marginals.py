"""How the inputs of a table are spread: each alone, and whether they move together."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc, kolmogorov

from landform.arrays import Floats, Indices
from landform.space import Space

Quantile = Callable[[Floats], Floats]

_UNEVEN_BELOW = 1e-3  # Tuned. The p-value at which runs are not taken to be evenly spread.
_RUNS_PER_COLUMN = 2  # Tuned.
_RUNS_PER_LEVEL = 3  # Tuned. With fewer, a column is taken to be continuous.


def even_spread(space: Space, values: Floats) -> Quantile | None:
    """For a space of one input, the even spread that its runs could be a sample of.

    The runs' own frequencies would pass their sampling error on to the indices.
    """
    levels, counts = np.unique(values, return_counts=True)
    n = len(values)
    if space.discrete or _RUNS_PER_LEVEL * len(levels) <= n:
        pearson = np.square(counts - counts.mean()).sum() / counts.mean()
        return as_seen(levels) if chdtrc(len(levels) - 1, pearson) > _UNEVEN_BELOW else None
    if not space.kinds and space.low[0] == levels[0] and space.high[0] == levels[-1]:
        # The range that was sampled reaches past the runs, by one gap on average.
        ends = space.straightened(levels[[0, -1], None])
        ends = ends + np.diff(ends, axis=0) * [[-1], [1]] / (n - 1)
        low, high = np.exp(ends) if space.logs else ends
        space = Space.box(low, high, None, space.logs)
    unit = np.sort(space.to_unit(values[:, None])[:, 0])
    gap = np.abs(unit - (np.arange(n) + 0.5) / n).max()
    if not kolmogorov(n**0.5 * gap) > _UNEVEN_BELOW:
        return None
    return lambda shares: space.from_unit(shares[:, None])[:, 0]


def as_seen(values: Floats) -> Quantile:
    ordered = np.sort(values)
    return lambda shares: ordered[(shares * len(ordered)).astype(np.intp)]


def links(x: Floats, inputs: Indices) -> Floats:
    """For each of the columns' `inputs`, the share of its variance that the others explain."""
    bases = []
    for each in np.unique(inputs):
        # The columns of a choice always explain each other, so they are made orthogonal.
        own = x[:, inputs == each]
        basis = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)[0]
        bases.append(basis[:, : max(own.shape[1] - 1, 1)])
    basis = np.hstack(bases)
    (n, d), gram = basis.shape, basis.T @ basis
    if _RUNS_PER_COLUMN * d <= n:
        left = (n - 1) / (n - d) / np.linalg.inv(gram + 1e-12 * np.eye(d)).diagonal()
    else:
        # So many columns explain each other by luck. Pairs are compared, less the best one's luck.
        left = (1 - np.square(gram - np.eye(d)).max(axis=0)) * d ** (4 / n)
    starts = np.cumsum([0, *(each.shape[1] for each in bases[:-1])])
    return np.asarray(1 - np.minimum.reduceat(left, starts))
