"""Weighted points that cover the cube, and crowd where a small region is."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from landform.boundary.acquisition import jump_axes
from landform.boundary.field import Field
from landform.runs import Floats
from landform.surrogate.kernel import blocks
from landform.surrogate.thinning import farthest_points

_ANCHORS = 64  # Tuned.
_SCALES = 0.5 / 3.0 ** np.arange(7)  # Tuned.


class WeightedSample(NamedTuple):
    x: Floats
    weights: Floats  # The share of the cube that each point stands for.
    values: Floats


def importance_sample(field: Field, anchors: Floats, power: int) -> WeightedSample:
    """2^power Sobol points, and half as many from Gaussians of many sizes about the anchors.

    Each weight is one over the density of both together (Veach and Guibas 1995). The points are
    always the same, so a map gives the same figures after it has been saved.
    """
    generator, (count, d) = np.random.default_rng(0), (2**power, anchors.shape[1])
    anchors = anchors[farthest_points(anchors @ field.metric, _ANCHORS)]
    axes = jump_axes(field.metric) / np.sqrt(d)
    jumps = generator.choice(_SCALES, (count // 2, 1)) * generator.normal(size=(count // 2, d))
    near = anchors[generator.integers(len(anchors), size=count // 2)] + jumps @ axes.T
    inside = ((near >= 0) & (near <= 1)).all(axis=1)
    x = np.r_[qmc.Sobol(d, rng=generator).random_base2(power), near[inside]]

    to_ball, density = np.linalg.inv(axes).T, np.zeros(len(x))
    peaks = -d * np.log(np.sqrt(2 * np.pi) * _SCALES) - np.linalg.slogdet(axes)[1]
    for rows in blocks(len(x), len(anchors)):
        squares = cdist(x[rows] @ to_ball, anchors @ to_ball, "sqeuclidean")
        for scale, peak in zip(_SCALES, peaks, strict=True):
            density[rows] += np.exp(np.clip(peak - squares / (2 * scale**2), -50, 500)).mean(axis=1)
    weights = 1 / (1 + density / len(_SCALES) / 2)
    return WeightedSample(x, weights / weights.sum(), field(x))
