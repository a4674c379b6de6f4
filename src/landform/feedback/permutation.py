"""Which inputs matter in a table of runs, judged by a model on runs that it has not seen."""

from collections.abc import Callable

import numpy as np

from landform.feedback.sobol import Estimate, standardised
from landform.runs import Floats, Indices
from landform.surrogate.polynomial_chaos import fit_expansion
from landform.surrogate.trees import fit_trees

FEWEST_POINTS = 20
_FOLDS = 5
_MOST_ROWS = 5_000
_MOST_VALUES = 2 * 10**5
Predictor = Callable[[Floats], Floats]


def distinct_points(x: Floats) -> Indices:
    """For each row, the number of its point."""
    return np.unique(x, axis=0, return_inverse=True)[1].ravel()


def strongest_link(x: Floats) -> float:
    """The largest share of an input's variance that the other inputs explain linearly."""
    correlations = np.atleast_2d(np.corrcoef(x, rowvar=False)) + 1e-12 * np.eye(x.shape[1])
    share = 1 - 1 / np.linalg.inv(correlations).diagonal().max()
    return float(1 - (1 - share) * (len(x) - 1) / max(len(x) - x.shape[1], 1))


def by_permutation(x: Floats, raw: Floats, generator: np.random.Generator) -> tuple[Estimate, bool]:
    """Half the error that shuffling an input adds, over the variance: its total Sobol index, if the
    model is right and the inputs independent (Breiman 2001; Gregorutti et al. 2017). Also whether
    they are not. Every input must vary."""
    # Sorted first, so that the order of the rows plays no part.
    kept = generator.permutation(np.lexsort((raw, *x.T)))[
        : min(_MOST_ROWS, _MOST_VALUES // x.shape[1])
    ]
    low, span = x.min(axis=0), np.ptp(x, axis=0)
    unit, y = (x[kept] - low) / span, standardised(raw[kept])[0]
    point_of = distinct_points(unit)
    fold_of = generator.permutation(point_of.max() + 1)[point_of] % _FOLDS  # Repeats stay together.
    tied = strongest_link(unit) > 0.5

    def cross_validated(
        train: Callable[[Floats, Floats], Predictor],
    ) -> tuple[Floats, list[Predictor]]:
        models = [train(unit[fold_of != fold], y[fold_of != fold]) for fold in range(_FOLDS)]
        errors = np.empty(len(y))
        for fold, model in enumerate(models):
            errors[fold_of == fold] = (model(unit[fold_of == fold]) - y[fold_of == fold]) ** 2
        return errors, models

    # Polynomials suit smooth functions, but run wild where shuffling breaks a link between inputs.
    tried = {} if tied else {"polynomials": cross_validated(_polynomials)}
    if tied or tried["polynomials"][0].mean() > 0.03:
        tried["extra trees"] = cross_validated(fit_trees)
    method = min(tried, key=lambda name: tried[name][0].mean())
    errors, models = tried[method]

    d, shuffles = x.shape[1], int(np.clip(1500 // len(y), 1, 10))
    added = np.empty((d, len(y)))
    for fold, model in enumerate(models):
        rows = np.flatnonzero(fold_of == fold)
        donors = unit[generator.integers(len(y), size=(shuffles, len(rows)))]
        for first in range(0, d, 20):  # A few inputs at a time, to bound the memory.
            swapped = np.eye(d, dtype=bool)[first : first + 20, None, None, :]
            predicted = model(np.where(swapped, donors, unit[rows]).reshape(-1, d))
            losses = (predicted.reshape(-1, shuffles, len(rows)) - y[rows]) ** 2
            added[first : first + 20, rows] = (losses.mean(axis=1) - errors[rows]) / 2
    total, doubt = added.mean(axis=1), 2 * added.std(axis=1) / np.sqrt(point_of.max() + 1)
    unknown = np.full(d, np.nan)
    value, low, high = (
        np.array([unknown, each.clip(0, 1)]) for each in (total, total - doubt, total + doubt)
    )
    return Estimate(value, low, high, float(1 - errors.mean()), method), tied


def _polynomials(unit: Floats, y: Floats) -> Predictor:
    # Shuffling is itself noisy, and the last digits of a fit would take most of the time.
    model, margin = fit_expansion(unit, y, enough=1e-3), np.ptp(y) / 2
    return lambda points: model.predict(points).clip(y.min() - margin, y.max() + margin)
