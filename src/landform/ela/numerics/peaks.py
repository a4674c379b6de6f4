"""The modes of a Gaussian kernel density, exact and in linear time however long the tails are."""

import math
from functools import cache

import numpy as np

from landform.arrays import Floats
from landform.ela.kernels.density import REACH, add_gaussians


def _smooth(gaps: Floats, weights: Floats, width: float, step: float, order: int) -> Floats:
    """A sum of Gaussians about sorted values, on a grid that skips the gaps none of them reach."""
    centres = np.minimum(gaps / width, 2 * REACH + 1).cumsum()
    grid = np.zeros(int((centres[-1] + REACH) / step) + 2)
    add_gaussians(centres, weights, step, order, grid)
    return grid


def _gaps_and_counts(ordered: Floats) -> tuple[Floats, Floats]:
    """Each distinct value's distance from the one before, and how often it occurs."""
    gaps = np.append(np.inf, ordered[1:] - ordered[:-1])
    starts = np.flatnonzero(gaps)
    return gaps[starts], np.diff(starts, append=len(ordered)).astype(np.float64)


def bandwidth(ordered: Floats) -> float:
    """The solve-the-equation bandwidth of Sheather and Jones (1991) for sorted, unequal values."""
    from scipy.optimize import brentq

    n, span = len(ordered), ordered[-1] - ordered[0]
    lower, upper = np.interp(
        [0.25 * (n - 1), 0.75 * (n - 1)], np.arange(n), ordered - ordered[n // 2]
    )
    sd = span * ((ordered - ordered[0]) / span).std(ddof=1)
    # Where the middle half is one plateau, only the standard deviation gives a scale.
    scale = min(sd, (upper - lower) / 1.349) or sd
    gaps, counts = _gaps_and_counts(ordered)
    gaps = gaps / scale

    def roughness(order: int, pilot: float) -> float:
        # A sum over all pairs of the 2r-th derivative is the integral of the squared r-th one at
        # 1/√2 of the width, and the trapezoid rule is all but exact for Gaussians.
        width, step = pilot / math.sqrt(2), 0.6
        curve = _smooth(gaps, counts, width, step, order)
        return float(curve @ curve) * step / (2 * math.pi * width ** (2 * order + 1) * n * (n - 1))

    ratio = roughness(2, 1.24 * n ** (-1 / 7)) / roughness(3, 1.23 * n ** (-1 / 9))
    alpha = 1.357 * ratio ** (1 / 7)

    @cache
    def excess(h: float) -> float:
        return math.pow(2 * math.sqrt(math.pi) * n * roughness(2, alpha * h ** (5 / 7)), -0.2) - h

    # The excess is positive for a narrow enough kernel and negative for a wide enough one.
    high = 1.144 * n**-0.2
    low = 0.1 * high
    while excess(low) * excess(high) > 0:
        low, high = (high, high * 1.2) if excess(high) > 0 else (low / 1.2, low)
    return float(scale * brentq(excess, low, high, xtol=1e-300, rtol=1e-9))


def count_peaks(ordered: Floats, least_mass: float) -> int:
    """How many parts of the density of sorted values, cut at its minima, exceed a mass."""
    if ordered[0] == ordered[-1]:
        return 1
    density = _smooth(*_gaps_and_counts(ordered), bandwidth(ordered), 1 / 16, 0)
    change = density[1:] - density[:-1]
    # Evenly spaced values give a level density, where rounding must not make minima.
    moving = np.flatnonzero(np.abs(change) > 1e-9 * (density[1:] + 1))
    rises = change[moving] > 0
    minima = moving[1:][rises[1:] & ~rises[:-1]]
    # The true minimum lies between nodes, at the vertex of the parabola through three of them.
    falling, rising = change[minima - 1], change[minima]
    offsets = (falling + rising) / (2 * (falling - rising))
    below = density.cumsum()[minima] + density[minima] * (offsets - 0.5)
    masses = np.diff(below / density.sum(), prepend=0, append=1)
    # A lone value among a hundred holds 0.01 to rounding, which does not exceed 0.01.
    return int(np.count_nonzero(masses > least_mass + 1e-9))
