"""How each input acts, and which act together, according to the surrogate of the runs."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.space import Space
from landform.surrogate.surrogate import Surrogate

_CASES = 128  # Tuned. The runs whose other inputs a curve is averaged over.
_STEPS = 31  # Tuned.
_PAIRS_OF_RUNS = 512  # Tuned.
_MOST_JOINED = 6  # Tuned. Interactions are looked for among so many of the inputs that matter most.
_MOST_PAIRED = 4  # Tuned.
_BAND = 1.28  # Standard deviations that hold 80% of a normal distribution.


class Effect(NamedTuple):
    """The `mean` output at some `values` of one input, over the runs' other inputs.

    That is its partial dependence (Friedman 2001). From `low` to `high` is the middle 80% of the
    single runs' curves, each moved to the same level, and widened by the model's typical error.
    """

    input: str
    values: np.ndarray
    mean: Floats
    low: Floats
    high: Floats


class JointEffect(NamedTuple):
    """The `mean` output over a grid: a row for each value of the second input."""

    inputs: tuple[str, str]
    values: tuple[np.ndarray, np.ndarray]
    mean: Floats


class Interaction(NamedTuple):
    """The `share` of the model's variance that no input causes alone, and the strongest `pair`."""

    share: float
    pair: tuple[int, int]


def effect_of(model: Surrogate, codes: Floats, y: Floats, at: int) -> Effect:
    steps = _steps(model.space, codes, at, _STEPS)
    curves, size = _curves(model, codes, [at], steps[:, None], _CASES)
    mean = np.mean(curves, axis=1)
    deviations = curves - mean[:, None]
    deviations -= np.mean(deviations, axis=0)
    error = _BAND * (y / size).std() * np.sqrt(np.clip(1 - model.quality, 0, 1))
    low, high = np.hypot(np.quantile(deviations, [0.1, 0.9], axis=1), error)
    values = _values(model.space, at, steps)
    return Effect(model.inputs[at], values, size * mean, size * (mean - low), size * (mean + high))


def joint_effect_of(model: Surrogate, codes: Floats, pair: tuple[int, int]) -> JointEffect:
    first, second = (_steps(model.space, codes, at, _STEPS * 2 // 3) for at in pair)
    grid = np.stack(np.meshgrid(first, second), axis=-1).reshape(-1, 2)
    curves, size = _curves(model, codes, list(pair), grid, _CASES // 3)
    return JointEffect(
        (model.inputs[pair[0]], model.inputs[pair[1]]),
        (_values(model.space, pair[0], first), _values(model.space, pair[1], second)),
        size * curves.mean(axis=1).reshape(len(second), len(first)),
    )


def _steps(space: Space, codes: Floats, at: int, count: int) -> Floats:
    """The values that were run, if they are few, and otherwise even steps across them."""
    levels = np.unique(codes[:, at])
    if at in space.choices or len(levels) <= min(count, len(codes) / 2):
        return levels
    steps = (np.geomspace if at in space.logs else np.linspace)(levels[0], levels[-1], count)
    return np.unique(steps.round()) if at in space.discrete else steps


def _values(space: Space, at: int, steps: Floats) -> np.ndarray:
    if at not in space.choices:
        return steps
    return np.array([str(space.choices[at].labels[int(level)]) for level in steps])


def _curves(
    model: Surrogate, codes: Floats, inputs: list[int], grid: Floats, most: int
) -> tuple[Floats, float]:
    """A row for each point of the grid and a column for each of some runs, and their unit."""
    cases = _shuffled(codes)[:most]
    points = np.tile(cases, (len(grid), 1))
    points[:, inputs] = grid.repeat(len(cases), axis=0)
    found = model.at_codes(points).reshape(len(grid), len(cases))
    return found / (size := _size(found)), size


def _size(y: Floats) -> float:
    """A unit in which no sum overflows."""
    return float(np.abs(y).max()) or 1.0


def _shuffled(codes: Floats) -> Floats:
    """In an order that does not depend on the table's."""
    return codes.take(np.random.default_rng(0).permutation(np.lexsort(codes.T)), axis=0)


def interaction_of(model: Surrogate, codes: Floats, ranked: list[int]) -> Interaction | None:
    """By swapping inputs between pairs of runs, which changes the sum of their outputs only where
    inputs act together (Liu and Owen 2006). `ranked` has the inputs that matter most first."""
    inputs, cases = ranked[:_MOST_JOINED], _shuffled(codes)
    if len(inputs) < 2:
        return None
    a, b = cases[np.random.default_rng(0).integers(len(cases), size=(2, _PAIRS_OF_RUNS))]

    def swapped(into: Floats, other: Floats, *which: int) -> Floats:
        is_swapped = np.isin(np.arange(codes.shape[1]), which)
        return model.at_codes(np.where(is_swapped, other, into)) / size

    both = model.at_codes(np.r_[a, b])
    at_a, at_b = np.split(both / (size := _size(both)), 2)
    unit = float(np.std([at_a, at_b])) or 1.0
    moved = {at: swapped(a, b, at) for at in inputs}
    joint = {
        at: float(np.mean(((at_a + at_b - moved[at] - swapped(b, a, at)) / unit) ** 2)) / 4
        for at in inputs
    }

    def together(pair: tuple[int, int]) -> float:
        change = at_a - moved[pair[0]] - moved[pair[1]] + swapped(a, b, *pair)
        return float(np.mean((change / unit) ** 2))

    likely = sorted(inputs, key=lambda at: -joint[at])[:_MOST_PAIRED]
    # A pair's variance counts for both of its inputs.
    share = min(max(*joint.values(), sum(joint.values()) / 2), 1.0)
    return Interaction(share, max(combinations(likely, 2), key=together))
