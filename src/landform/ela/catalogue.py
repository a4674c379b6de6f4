"""Every feature group, and the list of features made from them."""

from dataclasses import dataclass

from landform.ela.entries import Group
from landform.ela.groups import disp, distr, fitness_distance, ic, level, meta, nbc, nbc_soft, pca

GROUPS: dict[str, Group] = {
    module.GROUP.name: module.GROUP
    for module in (meta, distr, level, nbc, nbc_soft, disp, ic, pca, fitness_distance)
}


@dataclass(frozen=True)
class FeatureInfo:
    """One line of the catalogue. `default` says whether it is computed when nothing is selected."""

    name: str
    group: str
    meaning: str
    needs: str
    backends: tuple[str, ...]
    differentiable_x: bool
    differentiable_y: bool
    default: bool


def default_options(group: Group) -> dict[str, object]:
    return {name: option.default for name, option in group.options.items()}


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
            needs="sample",
            backends=("numpy",) if feature.gradients is None else ("numpy", "torch"),
            differentiable_x="x" in (feature.gradients or ""),
            differentiable_y="y" in (feature.gradients or ""),
            default=group.default and not feature.by_name_only,
        )
        for group in GROUPS.values()
        for feature in group.listed(default_options(group))
    ]
