"""Which runs to make next: first a design, and then what the models choose."""

import numpy as np

from landform.arrays import Floats
from landform.optimization.learner import Learner
from landform.optimization.observations import Observations
from landform.optimization.turn import Turn

_FIRST_WIDTH = 0.6  # Tuned. The share of each range that the first runs are spread over.


def propose(
    learner: Learner,
    runs: Observations,
    pending: Floats,
    count: int,
    generator: np.random.Generator,
) -> tuple[Floats, int | None]:
    """At most `count` new points of the cube, and any run to repeat in place of one."""
    seen = set(learner.domain.keys(np.r_[runs.x[runs.eligible], pending]))
    if not learner.can_model(runs):
        return _design(learner, runs, seen, count, generator), None
    if runs.noisy.any() and not learner.domain.real.any():
        seen = set(learner.domain.keys(pending))  # Another run of a design then says more of it.
    turn = Turn(learner, runs, count + len(pending))
    repeat = turn.repeat(pending)
    chosen = np.empty((0, learner.domain.cube.d))
    for _ in range(count - (repeat is not None)):
        x = turn.choose(np.r_[pending, chosen], seen, generator)
        if x is None:
            break
        chosen = np.r_[chosen, x[None]]
        seen.update(learner.domain.keys(x[None]))
    return chosen, repeat


def _design(
    learner: Learner,
    runs: Observations,
    seen: set[bytes],
    count: int,
    generator: np.random.Generator,
) -> Floats:
    """The middle, and Sobol's points around it. After a crash or a plateau they go wider."""
    domain = learner.domain
    pool = domain.pool
    if runs.answered.all() and len(runs) < learner.fewest and domain.real.any():
        narrow = np.where(domain.real, 0.5 + _FIRST_WIDTH * (pool - 0.5), pool)
        pool = np.r_[
            domain.valid(np.r_[domain.middle[None], narrow[: 2 * learner.fewest]]),
            pool[2 * learner.fewest :],
        ]
    if len(seen) + count > len(pool) and not domain.is_listed:
        pool = np.r_[pool, domain.valid(generator.random((len(pool) + count, domain.cube.d)))]
    fresh = {key: x for key, x in zip(domain.keys(pool), pool, strict=True) if key not in seen}
    return np.array(list(fresh.values())[:count]).reshape(-1, domain.cube.d)
