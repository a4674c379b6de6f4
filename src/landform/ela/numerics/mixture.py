"""Mixture discriminant analysis (Hastie and Tibshirani 1996), cross-validated."""

import math

import numpy as np

from landform.arrays import Flags, Floats, Indices

_GAUSSIANS = 6
"""In all. The classes share them by size, as flacco's do."""
_STARTS = 3  # Tuned.
_ROUNDS = 5
"""Of k-means, and then of EM."""


def mixture_error(
    points: Floats, good: int, fold_of: Indices, generator: np.random.Generator
) -> float:
    """Mean fold error where the first `good` points are one class; NaN if a fit is singular."""
    is_good, errors = np.arange(len(points)) < good, []
    small = min(max(round(_GAUSSIANS * good / len(points)), 1), _GAUSSIANS - 1)
    for fold in range(fold_of.max() + 1):
        held, train = fold_of == fold, points[fold_of != fold]
        own = np.repeat([is_good[~held], ~is_good[~held]], [small, _GAUSSIANS - small], axis=0)
        try:
            slopes, offsets = _fit(train, own, _clusters(train, own, generator))
        except np.linalg.LinAlgError:
            return math.nan
        says_good = _shares(slopes @ points[held].T + offsets)[:small].sum(axis=0) > 0.5
        errors.append(np.mean(says_good != is_good[held]))
    return float(np.mean(errors))


def _shares(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def _clusters(points: Floats, own: Flags, generator: np.random.Generator) -> Floats:
    """k-means within each class, from the start whose nearest centres classify best.

    `own[g, i]` says whether Gaussian g is of point i's class; the result, whether it has the point.
    """
    seeds = [generator.choice(np.flatnonzero(rows), _STARTS) for rows in own]
    centres = points[np.transpose(seeds)]
    for _ in range(_ROUNDS):
        scores = centres @ points.T - np.vecdot(centres, centres)[..., None] / 2
        nearest = np.where(own, scores, -np.inf).argmax(axis=1)
        members = (nearest[:, None] == np.arange(len(own))[:, None]) * 1.0
        sizes = members.sum(axis=2, keepdims=True)
        centres = np.where(sizes > 0, members @ points / np.maximum(sizes, 1), centres)
    best: Floats = members[(scores.argmax(axis=1) == nearest).sum(axis=1).argmax()]
    return best


def _fit(points: Floats, own: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """EM with one covariance. The log-odds of each Gaussian are then slopes @ x + offsets."""
    (n, d), scatter = points.shape, points.T @ points
    for _ in range(_ROUNDS):
        masses = np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        means = weights @ points / masses
        covariance = (scatter - (means * masses).T @ means) / n
        np.linalg.cholesky(covariance - 1e-12 * np.eye(d))  # Raises if it is singular.
        slopes = np.linalg.solve(covariance, means.T).T
        offsets = np.log(masses) - np.vecdot(slopes, means)[:, None] / 2
        weights = _shares(np.where(own, slopes @ points.T + offsets, -np.inf))
    return slopes, offsets
