"""Sums of the logistic function over all pairs of values, in linear time."""

import math

import numpy as np

from landform.arrays import Floats
from landform.jit import kernel

CUTOFF = 28.0
"""Beyond this, the logistic function is within 1e-12 of 0 or 1."""
_NODES = 14  # Tuned.


@kernel
def _thin_out(t: Floats, weights: Floats, places: Floats, masses: Floats) -> int:
    """Replace each crowd of points within 1 of each other by Chebyshev nodes that act alike.

    The logistic function's poles are π away, so the error is about 12.6 ** -14 of the crowd's mass.
    """
    count, first = 0, 0
    moments = np.empty(_NODES)
    while first < len(t):
        if first + _NODES >= len(t) or t[first + _NODES] > t[first] + 1:
            places[count], masses[count] = t[first], weights[first]
            count, first = count + 1, first + 1
            continue
        start = t[first]
        for degree in range(_NODES):
            moments[degree] = 0.0
        while first < len(t) and t[first] <= start + 1:
            u = 2 * (t[first] - start) - 1
            previous, current = u * weights[first], weights[first]
            for degree in range(_NODES):
                moments[degree] += current
                previous, current = current, 2 * u * current - previous
            first += 1
        for node in range(_NODES):
            angle = math.pi * (1 - (node + 0.5) / _NODES)
            mass = moments[0]
            for degree in range(1, _NODES):
                mass += 2 * moments[degree] * math.cos(degree * angle)
            places[count], masses[count] = start + (math.cos(angle) + 1) / 2, mass / _NODES
            count += 1
    return count


@kernel
def logistic_sums(t: Floats, weights: Floats, slope: bool, out: Floats) -> None:
    """out[i] = Σⱼ weights[j] · σ(t[i] − t[j]), or with σ′ for `slope`. t is sorted."""
    places, masses, ratios = np.empty(len(t)), np.empty(len(t)), np.empty(len(t))
    count = _thin_out(t, weights, places, masses)
    for j in range(count):
        ratios[j] = math.exp(places[min(j + 1, count - 1)] - places[j])
    low, passed = 0, 0.0
    for i in range(len(t)):
        while places[low] < t[i] - CUTOFF:
            passed += masses[low]
            low += 1
        total, odds, j = 0.0, math.exp(places[low] - t[i]), low
        while j < count and places[j] < t[i] + CUTOFF:
            sigma = 1 / (1 + odds)
            total += masses[j] * (sigma * sigma * odds if slope else sigma)
            odds, j = odds * ratios[j], j + 1
        out[i] = total if slope else total + passed
