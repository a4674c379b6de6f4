"""Landscape features as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from landform.analysis.batch import feature_table
from landform.arrays import Floats
from landform.ela.design import Scale
from landform.ela.request import Options, Select, feature_names
from landform.errors import InputError
from landform.space import Bounds


class FeatureTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a list of samples into a matrix with one row of features for each.

    A sample is an (x, y) tuple, an array whose last column is y, a DataFrame, a path or a read
    table. Samples may differ in size and dimension. Nothing is learned, and an undefined feature is
    NaN. The arguments are those of `feature_table`.

    >>> x = np.random.default_rng(0).uniform(-5, 5, (100, 2))
    >>> FeatureTransformer("nbc").fit_transform([(x, x[:, 0]), (x, x[:, 0] ** 2)]).shape
    (2, 5)
    """

    def __init__(
        self,
        select: Select = None,
        *,
        bounds: Bounds | None = None,
        maximize: bool | None = None,
        scale: Scale = "xy",
        options: Options = None,
        jobs: int = 1,
    ) -> None:
        self.select, self.bounds, self.maximize = select, bounds, maximize
        self.scale, self.options, self.jobs = scale, options, jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        self.get_feature_names_out()
        return self

    def transform(self, X: Any) -> Floats:
        if hasattr(X, "columns") or getattr(X, "ndim", 1) == 2:
            raise InputError("X must be a list of samples, each a table or (x, y): got one table")
        found = feature_table(X, **self.get_params())
        if found.stopped:
            raise found.stopped
        for place, row in enumerate(found.rows):
            if row.error:
                raise InputError(f"sample {place} of X: {row.error}")
        values = [list(row.features.values()) for row in found.rows]
        return np.array(values).reshape(len(values), len(found.names))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array(feature_names(self.select, self.options), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        # X is a list of samples, which a 3-D array also is; never one matrix.
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
