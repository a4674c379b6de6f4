"""Steer one candidate: exact error × soft sensitivity, with NEAT between the features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landform import neat
from landform.arrays import Floats
from landform.feedback import Pipeline
from landform.twin.scoring import Candidate, Judge
from landform.twin.stages import Bench, Offsets

_BENCHES_PER_STEP = 4  # Tuned.
_LONGEST_MOVE = 1.2  # Tuned.


class NeatOptions(NamedTuple):
    """Whether each feature is a NEAT player, and the strength of NEAT's correction."""

    players: bool
    alpha: float


def descend(
    start: Candidate, rates: Floats, benches: Sequence[Bench], judge: Judge, options: NeatOptions
) -> Candidate:
    """One step at each rate. Each feature proposes its own part of a damped Gauss-Newton move."""
    judge, reach = judge.trained, benches[0].reach
    vector, steps, still = start.vector, list(start.steps), np.zeros(len(reach))
    state, slopes = neat.init(still, neat.Config()), None
    for rate in rates:
        batch = [benches[(len(steps) + 5 * at) % len(benches)] for at in range(_BENCHES_PER_STEP)]
        found = Pipeline([Offsets(batch, judge.names, judge.units)]).run(vector, target=0)
        if found.error is None or found.input_sensitivity is None:
            break  # The slopes overflowed. The other candidates go on.
        steps.append(found)
        latest = found.input_sensitivity * reach
        slopes = latest if slopes is None else 0.6 * slopes + 0.4 * latest  # They are noisy.
        # Least squares, since steep slopes of near-identical features can swamp the damping.
        moves = np.linalg.lstsq(slopes @ slopes.T + judge.tolerance, slopes)[0]
        players = -found.error[:, None] * moves
        players /= max(1.0, float(np.linalg.norm(players.sum(axis=0))) / _LONGEST_MOVE)
        config = neat.Config(
            learning_rate=rate, beta=0.3, alpha=options.alpha, player_reduction="sum"
        )
        if options.players:
            move, state, _ = neat.player_step(still, players, state, config)
        else:
            move, state, _ = neat.step(still, players.sum(axis=0), state, config)
        vector = vector + (move * reach).clip(-1, 1)
    return Candidate(vector, tuple(steps))
