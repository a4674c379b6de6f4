"""From a checked target to a verified twin."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError
from landform.space import Seed, Space
from landform.twin import model, trials, verification
from landform.twin.descent import Rule
from landform.twin.function import Surface, Twin
from landform.twin.optimum import best_point
from landform.twin.records import Optimum, Verification
from landform.twin.target import Target
from landform.twin.training import DESIGNS, train
from landform.twin.trials import Trial

MAX_INPUTS = 50  # A limit, set above real use.
MAX_POINTS = 20_000  # A limit, set above real use.
LEAST_POINTS = 20  # Tuned.


class Original(NamedTuple):
    """What the twin stands for: its name, its distinct runs if any are known, and notes on them."""

    objective: str = "y"
    x: Floats | None = None
    y: Floats | None = None
    notes: tuple[str, ...] = ()


def check_inputs(box: Space) -> None:
    if not 1 <= (d := len(box.free)) <= MAX_INPUTS:
        raise InputError(f"a twin needs from 1 to {MAX_INPUTS} inputs that vary: got {d}")


def build(
    target: Target,
    box: Space,
    n: int,
    original: Original,
    spread: Mapping[str, float],
    rule: Rule,
    rng: Seed,
) -> Twin:
    """Train on designs of n points, or on the runs' own design where fresh ones are unlike it."""
    free = box.free
    varying, generator = box.part(free), np.random.default_rng(rng)
    x, y, sign = original.x, original.y, -1 if target.maximize else 1
    kind = "lhs" if x is None else trials.method_like(varying, x[:, free], generator)
    whole, draws = None, [partial(trials.fresh, target, varying, n, kind or "lhs", generator)]
    if x is not None and y is not None and kind is None:
        some = partial(trials.subsample, target, varying, x[:, free], sign * y)
        whole = trials.on_points(target, varying, x[:, free])
        training = [some(0.8, generator) if at % 2 else whole for at in range(DESIGNS)]
        # A statistic varies between halves of a sample as much as between samples.
        draws.insert(0, partial(some, 0.5, generator))
        method = (
            f"Measured on the runs' own {n:,} points, which training also used, because they are "
            f"not evenly spread. The noise is that of {verification.DESIGNS} random halves."
        )
    else:
        training = [draws[0]() for _ in range(DESIGNS)]
        designs = "Sobol designs" if kind == "sobol" else "Latin hypercubes"
        method = f"Measured on {verification.DESIGNS} fresh {designs} of {n:,} points."
    spread = trials.spreads(training[0], spread)
    vector, waves, trace = train(training, spread, rule, generator)

    bare = Surface(varying, model.unpack(vector, len(free)), waves)
    if x is not None and y is not None:
        offset, gain = _spanning(bare(x[:, free]), sign * y)
    else:
        offset, gain = _units_of(target, bare, training)
    lower_better = replace(bare, offset=offset, gain=gain)
    checks = verification.verify(lower_better, target, spread, draws, whole)
    surface = replace(bare, box=box, offset=sign * offset, gain=sign * gain)
    best = best_point(surface, generator)
    report = Verification(checks, dict(target.skipped), method, original.notes)
    optimum = Optimum(best, float(surface(best[None])[0]))
    return Twin(surface, original.objective, optimum, report, trace, 0 if x is None else len(x))


def _spanning(heights: Floats, y: Floats) -> tuple[float, float]:
    """The offset and gain that give the heights the range of y."""
    gain = float(np.ptp(y) / (np.ptp(heights) or 1.0))
    return float(y.min() - gain * heights.min()), gain


def _units_of(target: Target, bare: Surface, training: list[Trial]) -> tuple[float, float]:
    """Values of about 0 to 1, unless unscaled features give away the original's units."""
    heights = np.array([bare(trial.x) for trial in training])
    offset, gain = _spanning(heights, np.array([0.0, 1.0]))
    if target.scale != "none":
        return offset, gain

    def both(name: str) -> tuple[float, float]:
        each = [
            t.measure(offset + gain * y, [name]) for t, y in zip(training, heights, strict=True)
        ]
        return target.values[name], float(np.median(each))

    sizes = "ela_meta.lin_simple.coef.max", "fitness_distance.fitness_std"
    for wanted, found in map(both, [name for name in sizes if name in target.values]):
        if wanted > 0 and found > 0:
            offset, gain = offset * wanted / found, gain * wanted / found
            break
    levels = "fitness_distance.fitness_mean", "ela_meta.lin_simple.intercept"
    for wanted, found in map(both, [name for name in levels if name in target.values]):
        if np.isfinite(found):
            return offset + wanted - found, gain
    return offset, gain
