"""Which inputs matter in a table of runs, judged by a model on runs that it has not seen."""

import numpy as np

from landform.feedback.sobol import Estimate
from landform.runs import Floats, Indices
from landform.surrogate.cross_validation import distinct_points, squared_errors
from landform.surrogate.selection import Validation

_SHUFFLED_ROWS = 1500  # Tuned. A small table is shuffled several times, up to this many rows.
_MOST_SHUFFLES = 10  # Tuned.


def strongest_link(x: Floats, inputs: Indices) -> float:
    """The largest share of a column's variance that the columns of other `inputs` explain."""
    bases = []
    for each in np.unique(inputs):
        # The columns of a choice always explain each other, so they are made orthogonal.
        own = x[:, inputs == each]
        basis = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)[0]
        bases.append(basis[:, : max(own.shape[1] - 1, 1)])
    basis = np.hstack(bases)
    n, d = basis.shape
    share = 1 - 1 / np.linalg.inv(basis.T @ basis + 1e-12 * np.eye(d)).diagonal().max()
    return float(1 - (1 - share) * (n - 1) / max(n - d, 1))


def by_permutation(fit: Validation, generator: np.random.Generator) -> Estimate:
    """Half the error that shuffling an input adds, over the variance: its total Sobol index, if the
    model is right and the inputs independent (Breiman 2001; Gregorutti et al. 2017).

    There is one for each input that varies.
    """
    model, x, y, folds = fit
    inputs = model.encoding.inputs
    varying, shuffles = np.unique(inputs), np.clip(_SHUFFLED_ROWS // len(y), 1, _MOST_SHUFFLES)
    # A smooth form can run wild where shuffling breaks a link between inputs.
    margin = y.max() / 2 - y.min() / 2
    added = []
    for rows, regressor, errors in folds:
        points = np.tile(x[rows], (shuffles, 1))
        donors = x[generator.integers(len(y), size=len(points))]
        added.append(np.zeros((len(varying), len(rows))))
        for each in np.unique(inputs[regressor.form.used_columns]):
            columns = np.flatnonzero(inputs == each)
            kept, points[:, columns] = points[:, columns], donors[:, columns]
            predicted = regressor.predict(points).clip(y.min() - margin, y.max() + margin)
            points[:, columns] = kept
            losses = squared_errors(predicted.reshape(shuffles, -1), y, rows)
            added[-1][varying == each] = (losses.mean(axis=0) - errors) / 2
    samples = np.hstack(added)
    total, unknown = samples.mean(axis=1), np.full(len(varying), np.nan)
    half_width = 2 * samples.std(axis=1) / np.sqrt(distinct_points(x).max() + 1)
    value, low, high = (
        np.array([unknown, each.clip(0, 1)])
        for each in (total, total - half_width, total + half_width)
    )
    return Estimate(value, low, high, model.quality, model.form)
