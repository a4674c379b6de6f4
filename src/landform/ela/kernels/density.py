"""Sums of Gaussians on an even grid."""

import math

from landform.arrays import Floats
from landform.jit import kernel

REACH = 7.5
"""Beyond this many standard deviations a Gaussian is below 1e-12 of its height."""


@kernel
def add_gaussians(centres: Floats, weights: Floats, step: float, order: int, grid: Floats) -> None:
    """Add the 0th, 2nd or 3rd derivative of exp(-t²/2), up to its sign, about each centre.

    Node k lies at k·step, and every centre is at least REACH inside the grid.
    """
    shrink = math.exp(-step * step)
    nodes = int(2 * REACH / step)
    for i in range(len(centres)):
        first = math.ceil((centres[i] - REACH) / step)
        t = first * step - centres[i]
        # Neighbouring heights differ by a ratio that itself shrinks by a constant factor.
        height = weights[i] * math.exp(-0.5 * t * t)
        ratio = math.exp(-step * (t + 0.5 * step))
        for node in range(first, first + nodes):
            hermite = 1.0 if order == 0 else t * t - 1.0 if order == 2 else t * (t * t - 3.0)
            grid[node] += hermite * height
            height *= ratio
            ratio *= shrink
            t += step
