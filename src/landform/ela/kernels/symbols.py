"""The information-content curves at every threshold, in one pass over the slopes."""

import math

import numpy as np

from landform.arrays import Floats, Indices
from landform.jit import kernel, step


@step
def _find_levels(sizes: Floats, thresholds: Floats, levels: Indices) -> None:
    """How many thresholds each size reaches. All the bisections advance together, with no branch.

    The first threshold is 0, which a size of 0 does not reach: it has no sign.
    """
    left = len(thresholds)
    while left > 1:
        half = left // 2
        for i in range(len(sizes)):
            levels[i] += half * (thresholds[np.uintp(levels[i] + half)] <= sizes[i])
        left -= half
    for i in range(len(sizes)):
        levels[i] += sizes[i] > 0


@kernel
def trace_curves(
    slopes: Floats, sizes: Floats, thresholds: Floats, entropy: Floats, changes: Floats
) -> None:
    """A slope counts as its sign at the thresholds that its size reaches, and as 0 at the rest.

    Each pair of symbols exists over one run of thresholds, so only the two ends of that run are
    marked, and a running sum gives the counts.
    """
    size, pairs = len(entropy), len(slopes) - 1
    levels = np.zeros(len(slopes), np.intp)
    _find_levels(sizes, thresholds, levels)
    # Six columns for the unequal pairs of symbols, and one for sign changes.
    marks = np.zeros((size + 1, 7), np.intp)
    for i in range(pairs):
        both = min(levels[i], levels[i + 1])
        rises, then_rises = int(slopes[i] > 0), int(slopes[i + 1] > 0)
        marks[0, rises] += rises != then_rises
        marks[both, rises] -= rises != then_rises
        with_zero = 2 + rises if levels[i] > both else 4 + then_rises
        marks[both, with_zero] += 1
        marks[max(levels[i], levels[i + 1]), with_zero] -= 1

    # Two slopes become neighbours once all between them are 0. The stack holds the earlier slopes
    # that are steeper than everything after them: the only ones that a later slope can meet.
    stack, depth = np.zeros(len(slopes), np.intp), 0
    for i in range(len(slopes)):
        cleared = 0
        while depth:
            j = stack[depth - 1]
            differ = (slopes[i] > 0) != (slopes[j] > 0)
            marks[cleared, 6] += differ
            marks[min(levels[i], levels[j]), 6] -= differ
            if levels[j] > levels[i]:
                break
            cleared, depth = levels[j], depth - 1
        stack[depth] = i
        depth += 1

    counts, terms = np.zeros(7, np.intp), np.empty(6)
    for level in range(size):
        total = 0.0
        for kind in range(6):
            if marks[level, kind] or not level:
                counts[kind] += marks[level, kind]
                share = counts[kind] / pairs
                terms[kind] = -share * math.log(share) if share else 0.0
            total += terms[kind]
        counts[6] += marks[level, 6]
        entropy[level], changes[level] = total / math.log(6.0), counts[6] / pairs


@kernel
def read_curves(
    thresholds: Floats, entropy: Floats, changes: Floats, settling: float, info: float, out: Floats
) -> None:
    """h_max, eps_s, eps_max, eps_ratio and m0. Those that have no value are NaN."""
    h_max, peaks, last_peak, last_changing = 0.0, 0, 0, 0
    for level in range(len(entropy)):
        h_max = entropy[level] if entropy[level] > h_max else h_max
    peak = h_max - 1e-13  # Equal counts in another order give the same entropy only to rounding.
    for level in range(len(entropy)):
        if entropy[level] >= peak:
            peaks, last_peak = peaks + 1, level
        if changes[level] > info * changes[0]:
            last_changing = level
    seen, eps_max, eps_s = 0, 0.0, math.nan
    for level in range(last_peak + 1):
        if entropy[level] >= peak:  # Their median.
            eps_max += thresholds[level] / 2 * ((seen == (peaks - 1) // 2) + (seen == peaks // 2))
            seen += 1
    for level in range(last_peak + 1 if entropy[0] < settling else 0, len(entropy)):
        if entropy[level] < settling <= h_max:
            eps_s = math.log10(thresholds[level])
            break
    out[0], out[1], out[2], out[4] = h_max, eps_s, eps_max, changes[0]
    out[3] = math.log10(thresholds[last_changing]) if last_changing else math.nan
