"""Steer a texture until trend plus texture has the runs' features and distribution of values."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from landform.arrays import Floats
from landform.twin.descent import NeatOptions, descend
from landform.twin.landscape import Landscape, QuantileMap, Texture
from landform.twin.records import Trace
from landform.twin.sample import Sample
from landform.twin.scoring import Candidate, Judge
from landform.twin.stages import Bench
from landform.twin.texture import SKEWS
from landform.twin.trials import Designs, Trial

_DESIGNS = 12  # Tuned.
_SUBSAMPLE = 0.8  # Tuned.
_RATES = 1 / (2 + np.arange(8))  # Tuned. 1 / t averages the designs' noise away.
_REACHES = (0.15, 0.3, 0.3, 0.1)  # Tuned. Of the logs of size, growth and ceiling, and the skew.
_STEP = 1e-6  # For a forward difference.
_SHARES = np.array([0, 0.01, 0.04, 0.12, 0.3, 0.5, 0.7, 0.88, 0.96, 0.99, 1])  # Tuned.
_LEAST_SLOPE = 0.1  # Tuned. A flatter map would make plateaus.


def _moved(texture: Texture, vector: Floats) -> Texture:
    size, growth, ceiling = np.exp(vector[:3]).tolist()
    return texture._replace(
        size=texture.size * size,
        growth=texture.growth * growth,
        ceiling=texture.ceiling * ceiling,
        skew=float(np.clip(texture.skew + vector[3], SKEWS[0], SKEWS[-1])),
    )


class _TextureBench(Bench):
    reach = np.array(_REACHES)

    def __init__(self, trial: Trial, shape: Landscape, texture: Texture) -> None:
        self.trial, self._shape, self._texture = trial, shape, texture
        self._smooth, self._waves = shape.smooth(trial.points), texture.waves(trial.points)
        self.quantiles: QuantileMap | None = None

    def unmapped(self, vector: Floats) -> Floats:
        return self._shape.floored(_moved(self._texture, vector).added(self._smooth, self._waves))

    def heights(self, vector: Floats) -> Floats:
        y = self.unmapped(vector)
        return self.quantiles(y) if self.quantiles else y

    def with_slopes(self, vector: Floats) -> tuple[Floats, Floats]:
        y = self.heights(vector)
        nudged = [self.heights(vector + step) for step in _STEP * np.eye(len(vector))]
        return y, np.transpose(nudged - y) / _STEP


def train_texture(
    shape: Landscape,
    texture: Texture,
    designs: Designs,
    sample: Sample,
    spread: Mapping[str, float],
    options: NeatOptions,
) -> tuple[Landscape, Trace]:
    """On fresh designs, or on the runs' own and parts of it where fresh ones are unlike it."""
    trials = [
        designs.fresh()
        if designs.method
        else designs.subsample(_SUBSAMPLE)
        if at % 2
        else designs.own
        for at in range(_DESIGNS)
    ]
    benches = [_TextureBench(trial, shape, texture) for trial in trials]
    judge, start = Judge.of(designs.own.target, spread).trained, Candidate(np.zeros(len(_REACHES)))
    first = _quantile_map([bench.unmapped(start.vector) for bench in benches], sample.heights)
    for bench in benches:
        bench.quantiles = first
    judge = judge.informed(judge.measure([start], benches))
    best = judge.rank([start, descend(start, _RATES, benches, judge, options)], benches)[0]
    quantiles = _quantile_map([bench.unmapped(best.vector) for bench in benches], sample.heights)
    trained = replace(shape, texture=_moved(texture, best.vector), quantiles=quantiles)
    return trained, Trace.of(judge.names, best.steps)


def _quantile_map(drawn: list[Floats], heights: Floats) -> QuantileMap:
    """From the twin's quantiles toward the runs', as far as they differ beyond sampling noise."""
    found = np.array([np.quantile(each, _SHARES) for each in drawn])
    old = np.median(found, axis=0)
    gaps = np.quantile(heights, _SHARES) - old
    new = old + gaps * np.maximum(1 - found.var(axis=0) / (gaps**2 + 1e-300), 0)
    rises = np.r_[0, np.maximum(np.diff(new), _LEAST_SLOPE * np.diff(old)).cumsum()]
    return QuantileMap(old, rises + np.median(new - rises))
