"""Total indices from a table: those of its surrogate, with intervals for the surrogate's error."""

import numpy as np

from landform.arrays import Floats
from landform.ranking import marginals
from landform.ranking.integration import Variances, integrate
from landform.ranking.sobol import Estimate, standardised
from landform.surrogate.cross_validation import fold_errors
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.selection import Validation
from landform.surrogate.surrogate import Surrogate

_STANDS_OUT = 3.3  # Tuned, so that under 1% of noise passes. The best of several forms is tested.
_WORK = 6 * 10**6  # Tuned. Predictions times runs, which is what a Gaussian process costs.
_PREDICTIONS = (12_000, 40_000)  # Tuned.
_SCATTER = 1.0  # Tuned.
_INTEGRATION = 1.0  # Tuned.
_UNSEEN = 1.0  # Tuned.
_FULL = 0.9  # Tuned. Even a share of 1 has some error.
_MEDIAN_SQUARE = 0.455  # Of a standard normal variable.
_TAIL_RUNS = 5  # Tuned.
_REACH = 3.0  # Tuned. In gaps between the most extreme run and the last of those.
_REACH_AMONG_GAPS = 1.0  # Tuned. Where the runs leave parts of the space empty.


def stands_out(fit: Validation) -> bool:
    """Whether held-out runs are predicted better than chance would."""
    return signal(fit) > _STANDS_OUT


def estimate(surrogate: Surrogate, fit: Validation, codes: Floats, *, is_tied: bool) -> Estimate:
    """What the model misses is either noise or shared out like the rest. The interval lets it
    belong to any input or none, and adds the errors that so few runs leave in the rest."""
    found = variances(surrogate, fit, codes, is_tied)
    shares, errors = found.involved / (found.whole or 1.0), fold_errors(fit.folds)
    missed = min(float(errors.mean()), 1.0)
    # Noise reaches every run, while a step or a peak spoils the predictions of a few.
    noise = min(float(np.median(errors)) / _MEDIAN_SQUARE, missed)
    # Of so many runs, in effect, are the errors and the variance made.
    in_errors = errors.sum() ** 2 / (errors @ errors) if errors.any() else 1.0
    in_variance = len(fit.y) / np.mean(standardised(fit.y)[0] ** 4)
    half = np.sqrt(shares) * (
        _SCATTER * np.sqrt(missed * (1 - _FULL * shares) / in_errors)
        + _UNSEEN / in_variance
        + _INTEGRATION / found.points**0.5
    )
    least = shares * (1 - missed)
    value, low, high = (
        np.array([np.full(len(shares), np.nan), each.clip(0, 1)])
        for each in (shares * (1 - noise), least - half, least + missed + half)
    )
    return Estimate(value, low, high, surrogate.quality, surrogate.form, noise)


def signal(fit: Validation) -> float:
    """Fisher's z of the rank correlation between held-out runs and their predictions.

    Each group of runs counts once. Ranks see the order beneath a peak that ruins the R².
    """
    from scipy.stats import rankdata

    pairs = []
    for rows, regressor, _ in fit.folds:
        predicted = regressor.predict(fit.x[rows])
        ranks = rankdata([predicted, fit.y[rows]], axis=1)
        pairs.append((ranks - ranks.mean(axis=1, keepdims=True)) / len(rows))
    groups = fit.groups[np.concatenate([fold.rows for fold in fit.folds])]
    both = np.hstack(pairs) / np.sqrt(np.bincount(groups)[groups])
    correlation = both[0] @ both[1] / (np.linalg.norm(both, axis=1).prod() or 1.0)
    return float(
        np.arctanh(np.clip(correlation, 0, 1 - 1e-12)) * max(len(set(groups)) - 3, 0) ** 0.5
    )


def variances(surrogate: Surrogate, fit: Validation, codes: Floats, is_tied: bool) -> Variances:
    """Of the surrogate, for each input that varies, spread as in the runs but independently."""
    inputs, space = fit.model.encoding.inputs, surrogate.space
    varying = np.unique(inputs)
    is_used = np.isin(varying, inputs[fit.model.regressor.form.used_columns])
    used = varying[is_used].tolist()
    even = [marginals.even_spread(space.part([at]), codes[:, at]) for at in used]
    quantiles = [q or marginals.as_seen(codes[:, at]) for q, at in zip(even, used, strict=True)]

    def from_unit(unit: Floats) -> Floats:
        points = np.tile(codes[0], (len(unit), 1))
        points[:, used] = np.transpose([q(u) for q, u in zip(quantiles, unit.T, strict=True)])
        return surrogate.encoded(points)

    # A smooth form can run wild where there are no runs, so it may pass their extremes only as far
    # as their own tails make likely.
    shares = OutputWarp.linear(fit.y).shares
    inner = np.sort(shares(fit.y))[[_TAIL_RUNS, -1 - _TAIL_RUNS]]
    reach = _REACH if all(even) and not is_tied else _REACH_AMONG_GAPS
    low, high = -reach * inner[0], 1 + reach * (1 - inner[1])

    def predict(x: Floats) -> Floats:
        return shares(fit.model.regressor.predict(x)).clip(low, high)

    columns = [np.flatnonzero(inputs == at) for at in used]
    found = integrate(predict, from_unit, columns, int(np.clip(_WORK / len(fit.y), *_PREDICTIONS)))
    parts = np.zeros((2, len(varying)))
    parts[:, is_used] = found.alone, found.involved
    return found._replace(alone=parts[0], involved=parts[1])
