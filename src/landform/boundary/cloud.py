"""Weighted points that cover the cube, and crowd where a small region is."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from landform.boundary.kernel import Field, blocks
from landform.boundary.proposals import jump_axes
from landform.runs import Floats, Indices

_ANCHORS = 64
_GOLDEN = (5**0.5 - 1) / 2
_SCALES = 0.5 / 3.0 ** np.arange(7)


class Cloud(NamedTuple):
    x: Floats
    weights: Floats  # The share of the cube that each point stands for.
    values: Floats


def draw(field: Field, anchors: Floats, power: int) -> Cloud:
    """2^power Sobol points, and half as many from Gaussians of many sizes about the anchors.

    Each weight is one over the density of both together (Veach and Guibas 1995). The points are
    always the same, so a map gives the same figures after it has been saved.
    """
    generator, (count, d) = np.random.default_rng(0), (2**power, anchors.shape[1])
    anchors = anchors[spread_out(anchors @ field.metric, _ANCHORS)]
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
    return Cloud(x, weights / weights.sum(), field(x))


def spread_out(z: Floats, most: int, apart: float = 1e-6) -> list[int]:
    """Rows in farthest-point order, so that any first few of them are spread over all."""
    rows: list[int] = []
    distances = np.full(len(z), np.inf)
    while len(rows) < most and distances.max(initial=0) > apart:
        rows.append(int(distances.argmax()))
        distances = np.minimum(distances, cdist(z[rows[-1:]], z)[0])
    return rows


def thinned(rows: Indices, z: Floats, most: int) -> Indices:
    """Of too many rows in order of doubt: the first few, a spread over all, and a fair draw.

    The most doubtful alone would all contradict each other, and a model would learn nothing.
    """
    order = rows * _GOLDEN % 1  # The same draw in every round.
    if len(rows) > most:
        order[: most // 10] = order[spread_out(z[rows], most // 2)] = -1
    return np.sort(rows[np.argsort(order, kind="stable")[:most]])
