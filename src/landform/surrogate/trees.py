"""Extremely randomised trees (Geurts et al. 2006), for steps and for inputs that move together."""

from collections.abc import Callable

import numpy as np

from landform.runs import Floats


def fit_trees(unit: Floats, y: Floats) -> Callable[[Floats], Floats]:
    from sklearn.tree import ExtraTreeRegressor

    # On ranks, so that an input which spans decades is cut as finely at both ends.
    levels = [np.unique(column) for column in unit.T]

    def ranked(points: Floats) -> Floats:
        ranks = [
            np.interp(c, own, np.arange(len(own))) for c, own in zip(points.T, levels, strict=True)
        ]
        return np.ascontiguousarray(np.transpose(ranks), np.float32)

    known, share = ranked(unit), min(1.0, 20 / unit.shape[1])
    trees = [
        ExtraTreeRegressor(min_samples_leaf=2, max_features=max(share, 0.3), random_state=seed).fit(
            known, y, check_input=False
        )
        for seed in range(30)
    ]

    def predict(points: Floats) -> Floats:
        asked = ranked(points)
        mean: Floats = np.mean([tree.predict(asked, check_input=False) for tree in trees], axis=0)
        return mean

    return predict
