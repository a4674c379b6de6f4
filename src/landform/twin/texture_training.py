"""Steer a texture's size, growth and skew until trend plus texture has the runs' features."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from landform.arrays import Floats
from landform.twin.descent import Rule, descend
from landform.twin.fitting import Smooth
from landform.twin.landscape import Landscape, Texture
from landform.twin.records import Trace
from landform.twin.scoring import Candidate, Judge
from landform.twin.stages import Bench
from landform.twin.texture import SKEWS
from landform.twin.trials import Trial

_DRAWS = 12  # Tuned.
_RATES = 1 / (2 + np.arange(8))  # Tuned. 1 / t averages the draws' noise away.
_REACHES = (0.15, 0.3, 0.1)  # Tuned. Of the log size, the log growth and the skew.
_STEP = 1e-6  # For a forward difference.


def _moved(texture: Texture, vector: Floats) -> Texture:
    size, growth = np.exp(vector[:2]).tolist()
    skew = float(np.clip(texture.skew + vector[2], SKEWS[0], SKEWS[-1]))
    return texture._replace(size=texture.size * size, growth=texture.growth * growth, skew=skew)


class _TextureBench(Bench):
    """The runs' own points, with one draw of the phases on a trend that has not seen them."""

    reach = np.array(_REACHES)

    def __init__(self, trial: Trial, smooth: Smooth, texture: Texture) -> None:
        self.trial, self._smooth, self._texture = trial, smooth, texture
        self._waves = texture.waves(trial.points)

    def heights(self, vector: Floats) -> Floats:
        y = _moved(self._texture, vector).added(self._smooth.predicted, self._waves)
        return self._smooth.landscape.floored(y)

    def with_slopes(self, vector: Floats) -> tuple[Floats, Floats]:
        y = self.heights(vector)
        nudged = [self.heights(vector + step) for step in _STEP * np.eye(len(vector))]
        return y, np.transpose(nudged - y) / _STEP


def train_texture(
    smooth: Smooth,
    texture: Texture,
    trial: Trial,
    spread: Mapping[str, float],
    rule: Rule,
    generator: np.random.Generator,
) -> tuple[Landscape, Trace]:
    """The trial is the runs' own design. Both sides are measured on it, so its luck drops out."""
    draws = generator.uniform(0, 2 * np.pi, (_DRAWS, len(texture.phases)))
    benches = [_TextureBench(trial, smooth, texture._replace(phases=each)) for each in draws]
    judge, start = Judge.of(trial.target, spread).trained, Candidate(np.zeros(len(_REACHES)))
    judge = judge.informed(judge.measure([start], benches))
    best = judge.rank([start, descend(start, _RATES, benches, judge, rule)], benches)[0]
    landscape = replace(smooth.landscape, texture=_moved(texture, best.vector))
    return landscape, Trace.of(judge.names, best.steps)
