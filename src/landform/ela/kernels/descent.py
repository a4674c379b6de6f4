"""Many bounded quasi-Newton searches on the unit cube, each advanced by one request at a time.

The direction is that of L-BFGS (Nocedal 1980) on the inputs that no bound holds, and the step is
projected onto the box. The line search asks for values only, so a rejected step costs one run.
"""

import math
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.jit import kernel, step

START, GRADIENT, TRIAL, DONE, FAILED = range(5)
_FIRST_STEP = 0.02
"""Short, so that a search stays in the basin in which it starts."""
_LAST_STEP = 1e-6  # Tuned.


class Searches(NamedTuple):
    """One row per search. `moves` and `turns` are rings of the latest changes in x and gradient."""

    phase: Indices
    runs: Indices
    x: Floats
    value: Floats
    gradient: Floats
    direction: Floats
    trial: Floats  # How far along the direction the pending run lies.
    best: Floats  # The best length of this line search so far, or 0, and its value.
    reach: Floats  # How far the next step may go at first.
    difference: Floats  # The step of the forward differences.
    moves: Floats
    turns: Floats
    pairs: Indices


@step
def _along(s: Searches, i: int, axis: int, length: float) -> float:
    there: float = s.x[i, axis] + length * s.direction[i, axis]
    return min(max(there, 0.0), 1.0)


@step
def _nudge(s: Searches, i: int, axis: int) -> float:
    size: float = s.difference[i]
    return size if s.x[i, axis] + size <= 1 else -size


@step
def _dot(a: Floats, b: Floats, free: Floats) -> float:
    total = 0.0
    for axis in range(len(a)):
        total += a[axis] * b[axis] * free[axis]
    return total


@step
def _aim(s: Searches, i: int, free: Floats, weights: Floats) -> float:
    """Set the direction, by the two-loop recursion. Returns its largest coordinate."""
    d, memory, direction = s.x.shape[1], s.moves.shape[1], s.direction[i]
    for axis in range(d):
        slope, at = s.gradient[i, axis], s.x[i, axis]
        free[axis] = 0.0 if (at <= 0 and slope > 0) or (at >= 1 and slope < 0) else 1.0
        direction[axis] = -slope * free[axis]
    newest, oldest, scale = s.pairs[i] - 1, max(s.pairs[i] - memory, 0), 0.0
    for pair in range(newest, oldest - 1, -1):
        slot = pair % memory
        move, turn = s.moves[i, slot], s.turns[i, slot]
        bend, size = _dot(move, turn, free), _dot(turn, turn, free)
        weights[0, slot] = 1 / bend if bend > 1e-14 * size and bend > 1e-300 else 0.0
        if weights[0, slot] and not scale:
            scale = bend / size
        weights[1, slot] = weights[0, slot] * _dot(move, direction, free)
        for axis in range(d):
            direction[axis] -= weights[1, slot] * turn[axis] * free[axis]
    for axis in range(d):
        direction[axis] *= scale if scale else 1.0
    for pair in range(oldest, newest + 1):
        slot = pair % memory
        share = weights[1, slot] - weights[0, slot] * _dot(s.turns[i, slot], direction, free)
        for axis in range(d):
            direction[axis] += share * s.moves[i, slot, axis] * free[axis]
    largest = 0.0
    for axis in range(d):
        largest = max(largest, abs(direction[axis]))
    s.trial[i] = min(s.reach[i] / largest, 1.0 if scale else np.inf)
    return largest


@step
def _take_gradient(s: Searches, i: int, values: Floats, free: Floats, weights: Floats) -> int:
    slot = s.pairs[i] % s.moves.shape[1]
    for axis in range(s.x.shape[1]):
        slope = (values[axis] - s.value[i]) / _nudge(s, i, axis)
        slope = slope if math.isfinite(slope) else 0.0  # The edge of a region that fails.
        s.turns[i, slot, axis], s.gradient[i, axis] = slope - s.gradient[i, axis], slope
    s.pairs[i] += s.best[i, 0] > 0
    s.best[i, 0], s.best[i, 1] = 0.0, s.value[i]
    return TRIAL if 0 < _aim(s, i, free, weights) < np.inf else DONE


@step
def _take_trial(s: Searches, i: int, value: float) -> int:
    d, length = s.x.shape[1], s.trial[i]
    promised, moved, can_go_on = 0.0, 0.0, False
    for axis in range(d):
        there = _along(s, i, axis, length)
        promised += s.gradient[i, axis] * (there - s.x[i, axis])
        moved = max(moved, abs(there - s.x[i, axis]))
        can_go_on |= _along(s, i, axis, 2 * length) != there
    kept = (value - s.value[i]) / promised if promised < 0 else np.nan
    lowest = 0.5 / (1 - kept) if kept < 1 else np.inf  # Of the parabola, in trial lengths.
    last_step = max(_LAST_STEP, s.difference[i])
    if value < s.best[i, 1]:
        s.best[i, 0], s.best[i, 1] = length, value
        if lowest > 1.5 and can_go_on:
            s.trial[i] *= min(lowest, max(5.0, _FIRST_STEP / moved / 100))
            return TRIAL
    elif not s.best[i, 0]:
        s.trial[i] *= min(max(lowest, 0.01), 0.5) if kept < 1 else 0.25
        return TRIAL if moved * s.trial[i] / length > last_step / 10 else DONE
    slot, moved = s.pairs[i] % s.moves.shape[1], 0.0
    for axis in range(d):
        there = _along(s, i, axis, s.best[i, 0])
        s.moves[i, slot, axis], s.x[i, axis] = there - s.x[i, axis], there
        moved = max(moved, abs(s.moves[i, slot, axis]))
    s.value[i], s.reach[i] = s.best[i, 1], max(_FIRST_STEP, 4 * moved)
    return GRADIENT if moved > last_step else DONE


@kernel
def advance(s: Searches, values: Floats, most_runs: int, noise: float, asked: Floats) -> int:
    """Take the values of the points last asked for, and ask for the next. Returns how many."""
    d, taken, count = s.x.shape[1], 0, 0
    free, weights = np.empty(d), np.empty((2, s.moves.shape[1]))
    for i in range(len(s.x)):
        phase = s.phase[i]
        if phase >= DONE:
            continue
        size = d if phase == GRADIENT else 1
        if phase == START:
            s.value[i], s.reach[i] = values[taken], _FIRST_STEP
            phase = GRADIENT if math.isfinite(values[taken]) else FAILED
        elif phase == GRADIENT:
            phase = _take_gradient(s, i, values[taken : taken + d], free, weights)
        else:
            phase = _take_trial(s, i, values[taken])
        taken, s.runs[i] = taken + size, s.runs[i] + size
        size = d if phase == GRADIENT else 1
        s.phase[i] = phase = max(phase, DONE) if s.runs[i] + size > most_runs else phase
        if phase == GRADIENT:
            # The step that balances the error of rounding against that of curvature.
            s.difference[i] = min(math.sqrt(max(noise, 2e-16 * abs(s.value[i]), 1e-22)), 0.01)
        for row in range(size if phase < DONE else 0):
            for axis in range(d):
                asked[count, axis] = (
                    _along(s, i, axis, s.trial[i]) if phase == TRIAL else s.x[i, axis]
                )
            if phase == GRADIENT:
                asked[count, row] += _nudge(s, i, row)
            count += 1
    return count
