"""Extremely randomised trees (Geurts et al. 2006), for steps and for inputs that move together."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from landform.runs import Floats, Indices

_TREES = 30  # Tuned.
_MOST_LEAVES = 2000  # Tuned. It bounds the size of a saved model.
_INPUTS_PER_SPLIT = 20  # Tuned.
_LEAST_INPUT_SHARE = 0.3  # Tuned.
_LEAST_SPREAD = 0.3  # Tuned. As a share of the typical spread between the trees.


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, each before its descendants, and a left child just after its parent.

    At a leaf, `rights` is 0 and `values` holds the prediction; elsewhere it holds the threshold.
    """

    roots: Indices
    columns: Indices
    rights: Indices
    values: Floats
    least_spread: float
    kind: Literal["extra trees"] = "extra trees"

    def __post_init__(self) -> None:
        # The compiled walk checks no index, and these arrays may come from a file.
        count, nodes = len(self.values), np.flatnonzero(self.rights)
        same_shape = self.columns.shape == self.rights.shape == self.values.shape == (count,)
        indices = np.r_[self.roots, self.rights]
        in_range = (indices >= 0).all() and (indices < count).all() and (self.columns >= 0).all()
        if not (same_shape and in_range and (self.rights[nodes] > nodes).all()):
            raise ValueError("the nodes do not form trees")

    @property
    def used_columns(self) -> list[int]:
        return sorted(set(self.columns[self.rights > 0].tolist()))

    def predict(self, x: Floats) -> Floats:
        return np.asarray(self._votes(x).mean(axis=0))

    def spread(self, x: Floats) -> Floats:
        return np.asarray(np.hypot(self._votes(x).std(axis=0), self.least_spread))

    def _votes(self, x: Floats) -> Floats:
        from landform.surrogate.tree_walk import walk

        if self.columns.max() >= x.shape[1]:
            raise ValueError(f"the trees need more than {x.shape[1]} columns")
        return walk(self.roots, self.columns, self.rights, self.values, x)


def fit_forest(x: Floats, y: Floats) -> Forest:
    from sklearn.tree import ExtraTreeRegressor

    # On ranks, so that an input which spans decades is cut as finely at both ends.
    distinct, ranks = zip(*(np.unique(column, return_inverse=True) for column in x.T), strict=True)
    ranked = np.ascontiguousarray(np.transpose(ranks), np.float32)
    share = float(np.clip(_INPUTS_PER_SPLIT / x.shape[1], _LEAST_INPUT_SHARE, 1))
    leaf = max(2, len(y) // _MOST_LEAVES)
    trees = [
        ExtraTreeRegressor(min_samples_leaf=leaf, max_features=share, random_state=seed)
        .fit(ranked, y, check_input=False)
        .tree_
        for seed in range(_TREES)
    ]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    columns, rights, values, leaves = (
        np.concatenate([getattr(tree, name).ravel() for tree in trees])
        for name in ("feature", "children_right", "threshold", "value")
    )
    for column, own in enumerate(distinct):
        splits = columns == column
        values[splits] = np.interp(values[splits], np.arange(len(own)), own)
    is_leaf = rights < 0
    rights = np.where(is_leaf, 0, rights + roots.repeat(sizes))
    forest = Forest(roots, columns.clip(min=0), rights, np.where(is_leaf, leaves, values), 0.0)
    typical = np.sqrt(np.mean(forest.spread(x[:_MOST_LEAVES]) ** 2))
    return replace(forest, least_spread=float(_LEAST_SPREAD * typical))
