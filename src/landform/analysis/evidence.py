"""What the findings are judged on: the objective on a scale that fits, and the surrogate."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from landform.analysis.baselines import Evidence, Modelled, gather
from landform.analysis.basins import modelled_areas
from landform.analysis.effects import interaction_of
from landform.arrays import Floats
from landform.ela import Design, Features
from landform.ela.catalogue import GROUPS
from landform.ranking import Sensitivity
from landform.runs.tables import Table
from landform.surrogate import grouping
from landform.surrogate.output_warp import moment
from landform.surrogate.surrogate import Surrogate

Scale = Literal["", "logarithm", "rank"]
_SKEWED = 2.0  # Tuned. Beyond this skewness, a few values would decide every fit.
_HEAVY = 12.0  # Tuned. And beyond this kurtosis.
_FITS_AS_IT_IS = 0.9  # Tuned.
_TIED = 0.6  # Tuned. With a stronger correlation, swapping inputs leaves the ground that was run.
_MOST_OPTIONS = 200  # Tuned. Of all choices together; each gets a column.
_MOST_GROUPED = 5_000  # Tuned.
_FIT_FOR_AREAS = 0.7  # Tuned.
_QUADRATICS = ["ela_meta.quad_simple.adj_r2", "ela_meta.quad_w_interact.adj_r2"]


def evidence_of(
    table: Table, x: Floats, y: Floats, design: Design, features: Features, workers: int
) -> Evidence:
    """`x` and `y` are the table's distinct points, which `design` and `features` are of."""
    badness = -y if table.maximize else y
    groups = [name for name in features.options if GROUPS[name].default]
    is_standard = features.scale == "xy" and all(
        value == GROUPS[group].all_options[name].default
        for group in groups
        for name, value in features.options[group].items()
    )
    dependent = _dependent(design, y)
    if 0 < sum(map(len, table.categories.values())) <= _MOST_OPTIONS:
        design, is_standard = _without_order(table, x), False
    if groups and not is_standard:
        features = design.features(badness, groups, workers=workers)
    scale, judged = _scale_that_fits(badness, features)
    if scale and groups:
        features = design.features(judged, groups, workers=workers)
    evidence = gather(design, judged, badness, features, workers)
    return replace(evidence, scale=scale, dependent=dependent)


def _dependent(design: Design, y: Floats) -> int:
    if design.n > _MOST_GROUPED:
        return 0
    points = design.sample(y, 1).frame.points
    return len(points) - 1 - int(grouping.groups(points, np.arange(points.shape[1])).max())


def _without_order(table: Table, x: Floats) -> Design:
    """With a column for each option, since places that follow y would make a trend out of noise."""
    box, columns = table.ranges, []
    straight = x if box is None else box.straightened(x)
    for name, column in zip(table.inputs, straight.T, strict=True):
        places = list(table.categories.get(name, {}).values())
        columns.append(column[:, None] == places if places else column)
    return Design(np.column_stack(columns).astype(np.float64))


def _scale_that_fits(y: Floats, features: Features) -> tuple[Scale, Floats]:
    """It is chosen by the values alone, so that the tests that follow keep their rates."""
    fit = np.nanmax([0, *(features.get(name, 0) for name in _QUADRATICS)])
    if _is_even(y) or fit >= _FITS_AS_IT_IS:
        return "", y
    if (y > 0).all() or (y < 0).all():
        logs = np.sign(y) * np.log(np.abs(y))
        if _is_even(logs):
            return "logarithm", logs
    if len(np.unique(y)) <= 2:
        return "", y
    return "rank", ndtri(rankdata(y) / (len(y) + 1))


def _is_even(y: Floats) -> bool:
    return abs(moment(y, 3)) < _SKEWED and moment(y, 4) < _HEAVY


def with_model(
    evidence: Evidence, table: Table, model: Surrogate | None, ranking: Sensitivity
) -> Evidence:
    """What the surrogate adds, if it is good enough to rank the inputs."""
    if model is None or not ranking.ranking:
        return evidence
    codes, space = table.codes, table.space
    ranked = [table.inputs.index(name) for name in ranking.ranking]
    numbers = [at for at in ranked[:10] if at not in space.choices and np.ptp(codes[:, at])]
    links = (
        np.abs(np.atleast_2d(np.corrcoef(rankdata(codes[:, numbers], axis=0).T)))
        if numbers
        else np.eye(1)
    )
    interaction = None
    if np.tril(links, -1).max() < _TIED:
        interaction = interaction_of(model, codes, ranked)
    areas, sign = None, -1 if table.maximize else 1
    is_open = evidence.areas and evidence.areas.number < 2 and not evidence.crowded
    if is_open and model.quality >= _FIT_FOR_AREAS:
        areas = modelled_areas(model, codes, sign * table.y, sign)
    pair = interaction and (table.inputs[interaction.pair[0]], table.inputs[interaction.pair[1]])
    modelled = Modelled(
        model.quality, model.form != "extra trees", interaction and interaction.share, pair, areas
    )
    return replace(evidence, model=modelled)
