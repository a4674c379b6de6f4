"""Which inputs decide whether a case fails: Sobol's indices of the map's own verdict."""

import numpy as np

from landform.boundary.field import Field
from landform.boundary.importance_sampling import WeightedSample
from landform.ranking.result import Sensitivity, by_name
from landform.surrogate.cube import Cube

_METHOD = "the map of pass and fail"
_EVALUATIONS = 60_000  # Tuned. Of the map.
_CASES = (1000, 8000)  # Tuned.


def deciding_inputs(field: Field, cube: Cube, sample: WeightedSample) -> Sensitivity:
    """With v the share of the rarer side, and starting from its cases:

        total = P(the verdict flips when this input alone is drawn anew) / (1 − v)
        first order = (P(it stays when all the others are drawn anew) − v) / (1 − v)

    These are Jansen's (1999) estimators for an indicator, and stay precise for a rare side.
    """
    fails = sample.values <= 0
    rare = fails if sample.weights @ fails <= 0.5 else ~fails
    share = float(sample.weights @ rare)
    if not share:
        return Sensitivity(_METHOD, reason="The map has no boundary.")
    space, count = cube.space, int(np.clip(_EVALUATIONS / 2 / len(cube.space.free), *_CASES))
    rows = (sample.weights * rare).cumsum().searchsorted((np.arange(count) + 0.5) / count * share)
    others = np.random.default_rng(0).permutation(
        np.resize(cube.snap(cube.design(13)), (count, cube.d))
    )
    stays = np.array([np.ones(len(space)), np.full(len(space), share)])
    for at in space.free:
        for kind, redrawn in enumerate([cube.free == at, cube.free != at]):
            x = np.where(redrawn, others, sample.x[rows])
            if len(x := x[cube.allows(x)]):
                stays[kind, at] = ((field(x) <= 0) == fails[rows[0]]).mean()
    total = np.clip((1 - stays[0]) / (1 - share), 0, 1)
    alone = np.clip((stays[1] - share) / (1 - share), 0, total)
    notes = ("Each input was varied as if it were not correlated with the others.",)
    return Sensitivity(
        _METHOD,
        total=by_name(space.labels, total),
        first_order=by_name(space.labels, alone),
        notes=notes if space.correlation else (),
    )
