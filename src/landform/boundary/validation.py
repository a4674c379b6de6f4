"""What models that were fitted to some of the runs make of the others.

They are fitted afresh, since the final model's metric has already seen every run.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices
from landform.boundary.calibration import Predictions
from landform.boundary.learner import BoundaryModel, learn
from landform.boundary.observations import Observations

_STAGES = (0.5, 0.75)  # Tuned. A model of these shares of the runs predicts the next ones.
_FIRST_FITS = 3  # Tuned.
_FEW_RUNS_PER_INPUT = 15  # Tuned.
_FOLDS = 3  # Tuned.
_MOST_HELD_OUT = 0.1  # Tuned. Of the runs, in each fold.


class Validation(NamedTuple):
    seen: Predictions
    halfway: BoundaryModel | None  # The model of the first half of the runs.
    wrong: float = 0.0  # The share of the uniform runs that were put on the wrong side, less one.


def validate(runs: Observations, uniform: Flags, shape: Floats, *, of_margins: bool) -> Validation:
    """The runs are in the order in which they were made."""
    exact = runs.exact & of_margins
    ends, has_answer = (
        [*(int(share * len(runs)) for share in _STAGES), len(runs)],
        runs.votes.lead != 0,
    )
    parts, models, model = [Predictions(*np.empty((3, 0)))], [], None
    for start, stop in pairwise(ends):
        for _ in range(1 if of_margins or model else _FIRST_FITS):
            model = learn(runs.where(np.arange(start)), shape, model) if start else None
        models.append(model)
        if model:
            parts.append(
                _predict(model, runs, start + np.flatnonzero(has_answer[start:stop]), exact)
            )
    in_turn = Predictions(*map(np.concatenate, zip(*parts, strict=True)))
    if not of_margins or len(runs) > _FEW_RUNS_PER_INPUT * len(shape):
        return Validation(in_turn, models[0])

    # With few runs the metric overfits, which those chosen near each other do not show. The uniform
    # ones stand for the whole space, so they get as much say as all the others.
    spread, errors, wrong = np.flatnonzero(uniform & has_answer)[::-1], [], []
    for fold in range(min(_FOLDS, len(spread))):
        rows = spread[fold::_FOLDS][: int(_MOST_HELD_OUT * len(runs)) + 1]
        others = runs.where(np.setdiff1d(np.arange(len(runs)), rows))
        if model := learn(others, shape, learn(others, shape, None)):
            errors += _predict(model, runs, rows, exact).errors.tolist()
            wrong += ((model.field(runs.x[rows]) <= 0) != (runs.y[rows] <= 0)).tolist()
    repeated = np.resize(errors, max(len(errors), len(in_turn.errors)) if errors else 0)
    seen = in_turn._replace(errors=np.r_[in_turn.errors, repeated])
    return Validation(seen, models[0], max(sum(wrong) - 1, 0) / max(len(wrong), 1))


def _predict(model: BoundaryModel, runs: Observations, rows: Indices, exact: Flags) -> Predictions:
    process, signs = model.models[0], runs.votes.signs
    numbers, errors = rows[exact[rows] & model.of_margins], np.empty(0)
    if process.warp:
        means, variances = process.posterior.at(runs.x[numbers])
        errors = (process.warp(runs.y[numbers]) - means) / np.sqrt(variances + process.kernel.noise)
    others = np.setdiff1d(rows, numbers)
    agreements = signs.sides[others] * model.z_scores_at(runs.x[others])
    return Predictions(errors, agreements, signs.flips[others])
