"""Where to run next: where an answer would settle the most about the boundary."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr

from landform.arrays import Flags, Floats
from landform.boundary.observations import Observations
from landform.surrogate.cube import Cube, unit_vectors
from landform.surrogate.kernel import KernelExpansion
from landform.surrogate.pieces.model import Piecewise, PiecewisePosterior
from landform.surrogate.posterior import Posterior

_MOST_UNANSWERED = 64  # Tuned.
_NARROWEST_BRACKET = 1e-3  # Tuned.
_MOST_FOR_MINIMA = 1000  # Tuned.
_DEEP = 0.7  # Tuned.
"""A local minimum is followed while the margin may fall to this share of its value there."""
_NEAR_ANCHORS = 150  # Tuned.
_UNIFORM = 1000  # Tuned.
_UNIFORM_KEPT = 100  # Tuned.
_CANDIDATES = 250  # Tuned.
AnyPosterior = Posterior | PiecewisePosterior


def jump_axes(metric: Floats) -> Floats:
    """The metric's semi-axes as columns, with none much longer than the cube is wide."""
    turn, lengths, _ = np.linalg.svd(metric)
    return np.asarray(turn / np.maximum(lengths, 1 / np.sqrt(len(metric))))


def onto_surface(field: KernelExpansion | Piecewise, x: Floats, steps: int, moved: Flags) -> Floats:
    """Newton's steps to the field's zero, each the shortest in the metric and inside the cube."""
    if not moved.any():
        return x
    axes = np.zeros((len(moved), moved.sum()))
    axes[moved] = jump_axes(field.metric[moved])
    for _ in range(steps):
        values, slopes = field.with_slopes(x)
        leaving = np.where(values[:, None] * slopes > 0, x <= 0, x >= 1)
        slopes = np.where(leaving, 0, slopes) @ axes
        steepness = np.linalg.norm(slopes, axis=1) + 1e-300
        lengths = np.clip(values, -steepness / 2, steepness / 2) / steepness
        x = np.clip(x - lengths[:, None] * (slopes / steepness[:, None]) @ axes.T, 0, 1)
    return x


def perturbed(anchors: Floats, metric: Floats, generator: np.random.Generator) -> Floats:
    """A jump of some size from each anchor, mirrored at the faces of the cube."""
    count, d = anchors.shape
    sizes = np.exp(generator.uniform(np.log(0.03), 0, (count, 1))) / np.sqrt(d)
    jumps = sizes * generator.normal(size=(count, d)) @ jump_axes(metric).T
    return np.asarray(np.abs((anchors + jumps + 1) % 2 - 1))


class Candidates(NamedTuple):
    x: Floats
    uncertainty: float  # The field's spread on the boundary, over its depth in the rarer side.
    extremes: Floats  # The points of its lowest and its highest value.
    unsure: float  # The share of the space whose side it expects to have wrong.


def candidates(
    posterior: AnyPosterior,
    cube: Cube,
    anchors: Floats,
    is_open: Callable[[Floats], Flags],
    generator: np.random.Generator,
) -> Candidates:
    """Points on the predicted boundary near the anchors, and the least certain from all over.

    Those that are not open come last, since a run there would crash.
    """
    field = posterior.mean
    near = perturbed(generator.choice(anchors, _NEAR_ANCHORS), field.metric, generator)
    if cube.is_plain:
        anywhere = generator.random((_UNIFORM, cube.d))
    else:
        near, anywhere = cube.valid(near), cube.snap(generator.choice(cube.design(13), _UNIFORM))
    anywhere = anywhere[is_open(anywhere) | (np.arange(len(anywhere)) == 0)]
    means, variances = posterior.at(anywhere)
    unsure = float(ndtr(-np.abs(means) / np.sqrt(variances)).sum() / _UNIFORM)
    known = np.r_[near[is_open(near)], anchors[:100]]
    values = np.r_[means, field(known)]
    extremes = np.r_[anywhere, known][[values.argmin(), values.argmax()]]
    anywhere = anywhere[np.argsort(means**2 / variances)[:_UNIFORM_KEPT]]
    x = onto_surface(field, np.r_[near, anywhere], 3, cube.numeric)
    if (cube.numeric != cube.continuous).any():
        x = onto_surface(field, cube.snap(x), 2, cube.continuous)
    x = np.r_[cube.valid(x), anywhere]
    means, variances = posterior.at(x)
    depth = min(values.max(), -values.min())
    uncertainty = np.sqrt(np.median(variances[:_NEAR_ANCHORS])) / depth if depth > 0 else np.inf
    worth = np.where(is_open(x), np.log(variances) - means**2 / variances, -np.inf)
    rows = np.argsort(-worth, kind="stable")[: np.clip(np.isfinite(worth).sum(), 1, _CANDIDATES)]
    return Candidates(x[rows], float(uncertainty), extremes, unsure)


def bracketing_point(posterior: AnyPosterior, x: Floats, sides: Floats, moved: Flags) -> Floats:
    """A neighbour of one of these runs, just far enough across the boundary to be sure of it."""
    values, slopes = posterior.mean.with_slopes(x)
    slopes *= moved
    spreads = np.sqrt(posterior.at(x)[1] + posterior.mean.kernel.noise)
    lengths = (np.abs(values) + 2 * spreads) / (np.linalg.norm(slopes, axis=1) + 1e-300)
    best = lengths.argmin()
    step = np.clip(lengths[best], _NARROWEST_BRACKET, 0.1) * unit_vectors(slopes[best])
    return np.asarray(np.clip(x[best] - sides[best] * step, 0, 1))


def into_local_minimum(
    posterior: Posterior, runs: Observations, generator: np.random.Generator
) -> Floats:
    """None or one point: downhill from a passing run that is lower than all its neighbours.

    A smooth model makes such a minimum too shallow, so its variance alone would not lead there.
    """
    field, answered = posterior.mean, ~np.isnan(runs.y)
    x, y = runs.x[answered][-_MOST_FOR_MINIMA:], runs.y[answered][-_MOST_FOR_MINIMA:]
    z = field.kernel.whiten(x)
    nearest = KDTree(z).query(z, min(z.shape[1] + 1, len(z)))[1]
    minima: Floats = x[(y > 0) & (y <= y[nearest].min(axis=1))]
    heights = field(minima)  # Once, since another sum may round a tiny height to 0.
    if not (heights > 0).any():
        return minima[:0]
    starts = generator.choice(np.flatnonzero(heights > 0), _NEAR_ANCHORS)
    near = runs.cube.snap(perturbed(minima[starts], 1.5 * field.metric, generator))
    means, variances = posterior.at(near)
    depths = (means - 2 * np.sqrt(variances)) / heights[starts]
    depths[(means <= 0) | ~runs.cube.allows(near)] = np.inf
    return near[[depths.argmin()]] if depths.min() < _DEEP else near[:0]


def stepwise_uncertainty_reduction(
    posterior: AnyPosterior,
    x: Floats,
    worth: Floats,
    runs: Observations,
    count: int,
    *,
    exact: bool,
) -> Floats:
    """The candidates whose answers would remove the most uncertainty about all the candidates.

    This is stepwise uncertainty reduction (Bect et al. 2012) to first order. Each choice, and each
    run that is still out, lowers the variance for the next. An `exact` answer is a number.
    `worth` says how much each candidate matters.
    """
    unanswered = runs.x[runs.pending][-_MOST_UNANSWERED:]
    worth = np.r_[np.zeros(len(unanswered)), worth]
    x = np.r_[unanswered, x]
    means, first = posterior.at(x)
    covariance, noise = posterior.covariance(x), posterior.mean.kernel.noise
    chosen: list[int] = []
    for turn in range(min(len(unanswered) + count, len(x))):
        variances = np.maximum(covariance.diagonal(), 1e-6 * first)
        squares = means**2 / variances
        closeness = np.exp((squares.min() - squares) / 2)
        gains = np.square(covariance) @ (worth * closeness / np.sqrt(variances))
        gains *= (worth > 0) * (1 if exact else closeness) / (variances + noise)
        gains[chosen] = -1
        best = turn if turn < len(unanswered) else int(gains.argmax())
        chosen.append(best)
        # A sign at even odds explains 2/π of the variance.
        column = np.clip(covariance[best], *np.outer([-1, 1], np.sqrt(variances * variances[best])))
        share = 1 if exact else 2 / np.pi
        covariance -= np.outer(column, column * share / (variances[best] + noise))
    return np.asarray(x[chosen[len(unanswered) :]])
