"""The designs on which a twin is measured, each with the values that it should show there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from landform import bbob
from landform.arrays import Floats
from landform.ela import Design
from landform.space import Method, Space, sample
from landform.twin.target import Target

RATIOS = ("ela_meta.lin_simple.coef.max_by_min", "ela_meta.quad_simple.cond")
"""These span many decades, so they are compared by their logarithms."""


def straightened(values: Floats, names: Sequence[str]) -> Floats:
    return np.where([name in RATIOS for name in names], np.log(np.maximum(values, 1.0)), values)


@dataclass(frozen=True, eq=False)
class Trial:
    """`x` is in the user's units, and `points` is x on the cube [−1, 1]^d."""

    x: Floats
    points: Floats
    design: Design
    target: Target

    def measure(self, y: Floats, names: Sequence[str]) -> Floats:
        """Exact, straightened features of y, where lower is better; `names` is the last axis."""
        found = self.design.features(y, names, scale=self.target.scale, options=self.target.options)
        return straightened(np.array([found[name] for name in names]).T, names)

    def wanted(self, names: Sequence[str]) -> Floats:
        return straightened(np.array([self.target.values[name] for name in names]), names)


def on_points(target: Target, box: Space, x: Floats) -> Trial:
    return Trial(x, 2 * box.to_unit(x) - 1, Design(x, bounds=box), target)


def fresh(
    target: Target, box: Space, n: int, method: Method, generator: np.random.Generator
) -> Trial:
    return on_points(target, box, sample(box, n, method=method, rng=generator))


def subsample(
    target: Target, box: Space, x: Floats, y: Floats, share: float, generator: np.random.Generator
) -> Trial:
    """Some of the runs. The twin should show there what the runs themselves show there."""
    rows = generator.permutation(len(x))[: round(share * len(x))]
    trial = on_points(target, box, x[rows])
    found = trial.design.features(
        y[rows], list(target.values), scale=target.scale, options=target.options
    )
    return replace(trial, target=replace(target, values=found))


def method_like(box: Space, x: Floats, generator: np.random.Generator) -> Method | None:
    """The kind of design whose fresh draws can stand for x, if any: x must be as even along each
    input, as free of correlations and as closely spaced."""
    from scipy.spatial import KDTree
    from scipy.stats import ks_1samp

    def describe(unit: Floats) -> list[float]:
        gaps = KDTree(unit).query(unit[:500], k=2)[0][:, 1]
        with np.errstate(invalid="ignore"):
            correlation = np.abs(np.tril(np.atleast_2d(np.corrcoef(unit.T)), -1)).max()
        return [gaps.mean(), gaps.std(), correlation]

    unit = box.to_unit(x)
    levels = min(len(np.unique(column)) for column in unit.T)
    if levels < min(len(x) / 2, 50):
        return None
    if ks_1samp(unit, lambda value: value, method="asymp").pvalue.min() < 1e-3:
        return None
    own, cube = describe(unit), [(0, 1)] * x.shape[1]

    def distance(method: Method) -> float:
        usual = [describe(sample(cube, len(x), method=method, rng=generator)) for _ in range(12)]
        return float((np.abs(own - np.mean(usual, axis=0)) / (np.std(usual, axis=0) + 1e-9)).max())

    methods: tuple[Method, ...] = ("lhs", "sobol")
    least, method = min((distance(method), method) for method in methods)
    return method if least <= 5 else None


class Designs(NamedTuple):
    """The runs' own design, and draws of others. `method` is None if fresh ones are unlike it."""

    own: Trial
    method: Method | None
    fresh: Callable[[], Trial]
    subsample: Callable[[float], Trial]


def like_runs(
    target: Target, box: Space, x: Floats, y: Floats, generator: np.random.Generator
) -> Designs:
    method = method_like(box, x, generator)
    return Designs(
        on_points(target, box, x),
        method,
        lambda: fresh(target, box, len(x), method or "lhs", generator),
        lambda share: subsample(target, box, x, y, share, generator),
    )


def spreads(trial: Trial, given: Mapping[str, float]) -> dict[str, float]:
    """The unit of each straightened feature: as given, or its range over BBOB on this design."""
    values = trial.target.values
    units = {name: given[name] / (max(values[name], 1) if name in RATIOS else 1) for name in given}
    if names := [name for name in values if name not in given]:
        unit = (trial.points + 1) / 2
        unit = unit if unit.shape[1] > 1 else unit.repeat(2, axis=1)  # BBOB starts at two inputs.
        y = np.array([bbob.evaluate(function, 1, unit) for function in bbob.FUNCTIONS])
        found = trial.measure(bbob.scaled(y), names)
        ranges = np.fmax.reduce(found) - np.fmin.reduce(found)
        units |= dict(zip(names, np.where(ranges > 1e-9, ranges, 1.0).tolist(), strict=True))
    return units
