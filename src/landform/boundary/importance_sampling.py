"""Weighted points that cover the cube, and crowd where a small region is."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from landform.arrays import Flags, Floats
from landform.boundary.acquisition import jump_axes
from landform.boundary.field import Field
from landform.surrogate.cube import Cube
from landform.surrogate.kernel import blocks
from landform.surrogate.thinning import farthest_points

_ANCHORS = 64  # Tuned.
_SCALES = 0.5 / 3.0 ** np.arange(7)  # Tuned.


class WeightedSample(NamedTuple):
    x: Floats
    weights: Floats  # The share of the space that each point stands for.
    values: Floats


def importance_sample(field: Field, cube: Cube, anchors: Floats, power: int) -> WeightedSample:
    """2^power Sobol points, and half as many from Gaussians of many sizes about the anchors.

    Each weight is one over the density of both together (Veach and Guibas 1995). The points are
    always the same, so a map gives the same figures after it has been saved. Those about an anchor
    keep its options.
    """
    x, numeric = cube.design(power), cube.numeric
    generator, count, d = np.random.default_rng(0), len(x) // 2, int(numeric.sum())
    weights = np.ones(len(x))
    if d and count:
        anchors = anchors[farthest_points(anchors @ field.metric, _ANCHORS)]
        axes = jump_axes(field.metric[numeric]) / np.sqrt(d)
        jumps = generator.choice(_SCALES, (count, 1)) * generator.normal(size=(count, d))
        near = anchors[generator.integers(len(anchors), size=count)]
        near[:, numeric] += jumps @ axes.T
        near = near[((near >= 0) & (near <= 1)).all(axis=1)]
        x = np.r_[x, near[cube.allows(near)]]
        own = np.maximum(cube.density(x), 1e-200)
        weights = own / (own + _density(x, anchors, axes, numeric) / 2)
    x = cube.snap(x)
    return WeightedSample(x, weights / weights.sum(), field(x))


def _density(x: Floats, anchors: Floats, axes: Floats, numeric: Flags) -> Floats:
    to_ball, density = np.linalg.inv(axes).T, np.zeros(len(x))
    peaks = -len(axes) * np.log(np.sqrt(2 * np.pi) * _SCALES) - np.linalg.slogdet(axes)[1]
    for rows in blocks(len(x), len(anchors)):
        squares = cdist(x[rows][:, numeric] @ to_ball, anchors[:, numeric] @ to_ball, "sqeuclidean")
        if not numeric.all():
            squares[cdist(x[rows][:, ~numeric], anchors[:, ~numeric]) > 0] = np.inf
        for scale, peak in zip(_SCALES, peaks, strict=True):
            density[rows] += np.exp(np.clip(peak - squares / (2 * scale**2), -50, 500)).mean(axis=1)
    return density / len(_SCALES)
