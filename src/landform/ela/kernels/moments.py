"""Moments of rows of values, and products of rows."""

import math

from landform.arrays import Floats, Indices
from landform.jit import kernel, summing_kernel


@summing_kernel
def sum_and_squares(values: Floats, count: int) -> tuple[float, float]:
    """The sum of the first `count` values, and that of their squares."""
    total = squares = 0.0
    for slot in range(count):
        total += values[slot]
        squares += values[slot] * values[slot]
    return total, squares


@kernel
def standardise(values: Floats, rounding: Floats, unit: Floats, facts: Floats) -> None:
    """Centre each row, and bring it to length 1. `facts` gets its mean, standard deviation, least
    value and range, and the length that it had. A row within its `rounding` is only centred."""
    n = values.shape[1]
    for row in range(len(values)):
        given, out = values[row], unit[row]
        low = high = given[0]
        for slot in range(n):
            low = given[slot] if given[slot] < low else low
            high = given[slot] if given[slot] > high else high
        varies = not high - low <= rounding[row % len(rounding)]  # NaN then reaches the results.
        span = high - low if varies else 1.0
        for slot in range(n):  # From 0 to 1, so that squares stay in range.
            out[slot] = (given[slot] - low) / span
        centre = sum_and_squares(out, n)[0] / n
        for slot in range(n):
            out[slot] -= centre
        norm = math.sqrt(sum_and_squares(out, n)[1]) if varies else 1.0
        for slot in range(n):
            out[slot] *= 1 / norm
        facts[0, row] = low + span * centre
        facts[1, row] = norm * (span / math.sqrt(n - 1)) if varies else 0.0
        facts[2, row], facts[3, row], facts[4, row] = low, span, varies * norm


@kernel
def pull_moments(
    values: Floats, unit: Floats, facts: Floats, on_unit: Floats, on_facts: Floats, out: Floats
) -> None:
    """Take gradients in `unit` and in the first four `facts` back to the values."""
    n = values.shape[1]
    for row in range(len(values)):
        given, norm, span = values[row], facts[4, row], facts[3, row]
        # Neither a shift nor a stretch of the values moves `unit`.
        shift = stretch = 0.0
        lowest = highest = 0
        for slot in range(n):
            shift += on_unit[row, slot]
            stretch += on_unit[row, slot] * unit[row, slot]
            lowest = slot if given[slot] < given[lowest] else lowest
            highest = slot if given[slot] > given[highest] else highest
        on_mean, on_sd = on_facts[0, row] / n, on_facts[1, row] / math.sqrt(n - 1) if norm else 0.0
        for slot in range(n):
            across = on_unit[row, slot] - shift / n - stretch * unit[row, slot]
            out[row, slot] = across / (norm or 1.0) / span + on_mean + on_sd * unit[row, slot]
        on_span = on_facts[3, row] if norm else 0.0
        out[row, lowest] += on_facts[2, row] - on_span
        out[row, highest] += on_span


@kernel
def multiply_rows(factors: Floats, pairs: Indices, start: int, out: Floats) -> None:
    """Each row of `out` is the product of a pair of rows of `factors`, from column `start` on."""
    for term in range(len(out)):
        first, second = factors[pairs[0, term], start:], factors[pairs[1, term], start:]
        for slot in range(out.shape[1]):
            out[term, slot] = first[slot] * second[slot]
