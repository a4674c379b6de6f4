"""Folds that keep each group of runs together, and what their errors say of a model."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from landform.arrays import Floats, Indices
from landform.surrogate import forms
from landform.surrogate.grouping import groups
from landform.surrogate.model import Regressor
from landform.surrogate.output_warp import LARGEST, OutputWarp

_FOLDS = 5  # Hastie et al. 2009, section 7.10.
_COVERAGE = 0.95  # By convention.


class Fold(NamedTuple):
    """Some rows, and a regressor that has not seen them."""

    rows: Indices
    regressor: Regressor
    errors: Floats  # Squared, as shares of the variance.


def shuffled(x: Floats, y: Floats, inputs: Indices, most: int) -> tuple[Floats, Floats, Indices]:
    """At `most` so many runs, in a random order of groups that ignores their own order.

    The last array numbers the groups. If all runs are at one point, each counts as its own.
    """
    generator = np.random.default_rng(0)
    distinct, points = np.unique(x, axis=0, return_inverse=True)
    points = points.ravel()
    labels = groups(distinct, inputs)[points]
    labels = generator.permutation(labels.max() + 1)[labels]
    rows = np.lexsort((y, points, labels))
    rows = rows[np.sort(generator.permutation(len(y))[:most])]
    labels = np.unique(labels[rows], return_inverse=True)[1]
    if not labels.any():
        rows, labels = generator.permutation(rows), np.arange(len(rows))
    return x[rows], y[rows], labels


def held_out_rows(labels: Indices, enough: int) -> list[Indices]:
    """For each fold, from the last groups to the first, until `enough` runs are held out."""
    fold_of = labels * _FOLDS // (labels[-1] + 1)
    held_out: list[Indices] = []
    for fold in np.unique(fold_of)[::-1]:
        if sum(map(len, held_out)) < enough:
            held_out.append(np.flatnonzero(fold_of == fold))
    return held_out


def validate(fitter: forms.Fitter, x: Floats, y: Floats, rows: Indices) -> Fold:
    others = np.delete(x, rows, axis=0), np.delete(y, rows)
    regressor = forms.fit(fitter, *others, OutputWarp.standardising(y))
    return Fold(rows, regressor, squared_errors(regressor.predict(x[rows]), y, rows))


def squared_errors(predicted: Floats, y: Floats, rows: Indices) -> Floats:
    """Of predictions for `y[rows]`, as shares of the variance of y."""
    shares = OutputWarp.linear(y).shares
    return np.asarray(np.square(shares(predicted) - shares(y[rows])) / (shares(y).var() or 1))


def fold_errors(folds: list[Fold]) -> Floats:
    return np.concatenate([fold.errors for fold in folds])


def calibrated_z_score(folds: list[Fold], x: Floats, y: Floats) -> float:
    """How many spreads hold a new run with a chance of 95%: a conformal quantile (Vovk 2015).

    It is never fewer than a normal distribution would take.
    """
    scores = np.concatenate([each.z_scores(x[rows], y[rows]) for rows, each, _ in folds])
    rank = min(int(np.ceil(_COVERAGE * (len(scores) + 1))), len(scores))
    return float(max(np.sort(scores)[rank - 1], ndtri((1 + _COVERAGE) / 2)))


def least_half_width(folds: list[Fold], y: Floats) -> float:
    """With too few runs for that quantile, Student's interval on the folds' errors; otherwise 0.

    A form's own spread then says little, since it is fitted to the same few runs.
    """
    errors = fold_errors(folds)
    if len(errors) >= _COVERAGE * (len(errors) + 1):
        return 0.0
    warp = OutputWarp.standardising(y)
    share = stdtrit(len(errors) - 1, (1 + _COVERAGE) / 2) * np.sqrt(errors.mean()) * warp.pivot
    return min(2 * float(share) * (warp.end / 2 - warp.start / 2), LARGEST)
