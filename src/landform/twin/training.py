"""From many random landscapes to one twin: fewer and fewer candidates get more and more work."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from landform.arrays import Floats
from landform.twin import model
from landform.twin.descent import NeatOptions, descend
from landform.twin.records import Trace
from landform.twin.scoring import Candidate, Judge
from landform.twin.stages import SyntheticBench
from landform.twin.starts import draw_start, is_textured, retextured
from landform.twin.trials import Trial

DESIGNS = 24  # Tuned.
_SHORT_RUN = np.full(7, 0.5)  # Tuned.
_LONG_RUN = 1 / (2 + np.maximum(np.arange(30) - 9, 0))  # 1 / t averages the designs' noise away.


def train(
    trials: Sequence[Trial],
    spread: Mapping[str, float],
    options: NeatOptions,
    generator: np.random.Generator,
) -> tuple[Floats, model.Waves, Trace]:
    """The parameters and waves of the best candidate, and the steps that it took."""
    target, d = trials[0].target, trials[0].points.shape[1]
    waves = model.draw_waves(d, generator)
    by_trial = {trial: SyntheticBench(trial, waves) for trial in dict.fromkeys(trials)}
    benches, judge = [by_trial[trial] for trial in trials], Judge.of(target, spread)
    ground = trials[0].points, benches[0].waves, generator

    # First the large shape.
    pool = [Candidate(draw_start(*ground)) for _ in range(500)]
    pool = replace(judge, tolerance=np.eye(len(judge.names))).trained.rank(pool, benches[:1])[:40]
    offsets = judge.measure(pool, benches[1:7])
    judge = judge.informed(offsets)
    pool = judge.lenient.ranked(pool, offsets)[:5]
    pool = [descend(each, _SHORT_RUN, benches, judge, options) for each in pool]
    shapes = judge.rank(pool, benches[-8:])[:2]

    # Then its texture, which no gradient can switch on or off.
    broods = [
        [Candidate(vector, shape.steps) for vector in retextured(shape.vector, 60, *ground)]
        for shape in shapes
    ]
    pool = [each for brood in broods for each in brood[1:]]
    pool = judge.lenient.trained.rank(pool, benches[7:8])[:16]
    offsets = judge.measure(pool, benches[8:14])
    judge = judge.informed(offsets)
    pool = judge.ranked(pool, offsets)[:3] + [brood[0] for brood in broods]
    pool += [shape for shape in shapes[:1] if is_textured(shape.vector, d)]
    pool = [descend(each, _SHORT_RUN, benches, judge, options) for each in pool]
    pool = judge.rank(pool, benches[-12:])

    # The best smooth and the best textured candidate run to the end. Texture has more freedom to
    # fit noise, and changes what optimizers can do, so it must win clearly.
    leaders = {is_textured(each.vector, d): each for each in reversed(pool)}.values()
    pool = [descend(each, _LONG_RUN, benches, judge, options) for each in leaders] + pool[:1]
    textured = np.array([is_textured(each.vector, d) for each in pool])
    handicap = (1.5 if target.sampled else 1.15) ** textured
    winner = pool[np.argmin(judge.costs(judge.measure(pool, benches)) * handicap)]
    return winner.vector, waves, Trace.of(judge.trained.names, winner.steps)
