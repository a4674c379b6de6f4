"""Every feature group, and the list of features made from them."""

from collections.abc import Mapping
from dataclasses import dataclass

from landform.ela.entries import Group, Option
from landform.ela.groups import (
    basic,
    bt,
    cm_angle,
    cm_conv,
    cm_grad,
    conv,
    curv,
    disp,
    distr,
    fitness_distance,
    fla_metrics,
    gcm,
    gradient,
    hill_climbing,
    ic,
    length_scale,
    level,
    limo,
    local,
    lon,
    meta,
    nbc,
    nbc_soft,
    pca,
)

GROUPS: dict[str, Group] = {
    module.GROUP.name: module.GROUP
    for module in (
        *(meta, distr, level, nbc, nbc_soft, disp, ic, pca, fitness_distance),
        *(basic, cm_angle, cm_grad, cm_conv, limo, gcm, bt),
        *(conv, curv, local, hill_climbing, gradient, length_scale, fla_metrics, lon),
    )
}
OPTIONS: dict[str, Mapping[str, Option]] = {
    name: group.all_options for name, group in GROUPS.items()
}
OPTIONS.update(group.shared for group in GROUPS.values() if group.shared)
"""The options under each name that a caller may use."""


@dataclass(frozen=True)
class FeatureInfo:
    """One line of the catalogue. It `needs` the "sample", a grid of "cells" too, or the "function".

    `default` says whether it is computed when nothing is selected.
    """

    name: str
    group: str
    meaning: str
    needs: str
    backends: tuple[str, ...]
    differentiable_x: bool
    differentiable_y: bool
    default: bool


def default_options(group: Group) -> dict[str, object]:
    return {name: option.default for name, option in group.all_options.items()}


def list_features() -> list[FeatureInfo]:
    """Every feature, under default options. `pandas.DataFrame(list_features())` makes a table.

    >>> [info.name for info in list_features() if info.group == "ela_distr"]
    ['ela_distr.skewness', 'ela_distr.kurtosis', 'ela_distr.number_of_peaks']
    """
    return [
        FeatureInfo(
            name=f"{group.name}.{feature.name}",
            group=group.name,
            meaning=feature.meaning,
            needs="function" if group.cost else "cells" if group.shared else "sample",
            backends=("numpy",) if feature.gradients is None else ("numpy", "torch"),
            differentiable_x="x" in (feature.gradients or ""),
            differentiable_y="y" in (feature.gradients or ""),
            default=group.default and not feature.on_request,
        )
        for group in GROUPS.values()
        for feature in group.listed(default_options(group))
    ]
