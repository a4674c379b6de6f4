"""Total indices from a table: those of its surrogate, with intervals for the surrogate's error."""

import numpy as np

from landform.arrays import Floats
from landform.ranking import marginals
from landform.ranking.integration import Variances, integrate
from landform.ranking.sobol import Estimate
from landform.space import Space
from landform.surrogate import forms
from landform.surrogate.coverage import RULE_OF_THREE
from landform.surrogate.cross_validation import fold_errors
from landform.surrogate.output_warp import OutputWarp, moment
from landform.surrogate.selection import QUICK, Effort, Validation
from landform.surrogate.surrogate import Fitted, Surrogate, fit_surrogate

_STANDS_OUT = 4.2  # Tuned, so that at most about 1% of noise passes.
_SPIKED = 8.0  # Tuned. The kurtosis at which a few runs hold most of the variance.
_MOST_RETRIED = 60  # Tuned. With more columns, a second fit would take too long.
_NEARLY_EXACT = 0.95  # Tuned. From this quality, its root counts as a correlation too.
_MOST_IGNORED_NOISE = 0.5  # Tuned.
_MEDIAN_SQUARE = 0.455  # Of a standard normal variable.
_FULL = 0.9  # Tuned. Even a share of 1 has some error.
_WORK = 6 * 10**6  # Tuned. Predictions times runs, which is what a Gaussian process costs.
_PREDICTIONS = (12_000, 40_000)  # Tuned.
_TAIL_RUNS = 5  # Tuned.
_REACH = 3.0  # Tuned. In gaps between the most extreme run and the next after those.
_REACH_AMONG_GAPS = 1.0  # Tuned. Where the runs leave parts of the space empty.


def fit_runs(
    space: Space, codes: Floats, y: Floats, objective: str, effort: Effort = QUICK
) -> Fitted:
    """The best surrogate. Where a few extreme runs leave it nothing but their mean, trees."""
    best = fit_surrogate(space, codes, y, objective, effort)
    if moment(y, 4) < _SPIKED or best[1].x.shape[1] > _MOST_RETRIED or stands_out(best[1]):
        return best
    trees = fit_surrogate(space, codes, y, objective, effort, fitter=forms.trees)
    return trees if stands_out(trees[1]) else best


def stands_out(fit: Validation) -> bool:
    """Whether held-out runs are put in order better than by chance, by Fisher's z of Spearman's ρ.

    Each group of runs counts once. Ranks see the order beneath a peak that ruins the R².
    """
    from scipy.stats import rankdata

    pairs = []
    for rows, regressor, _ in fit.folds:
        ranks = rankdata([regressor.predict(fit.x[rows]), fit.y[rows]], axis=1)
        pairs.append((ranks - ranks.mean(axis=1, keepdims=True)) / len(rows))
    groups = fit.groups[np.concatenate([fold.rows for fold in fit.folds])]
    both = np.hstack(pairs) / np.sqrt(np.bincount(groups)[groups])
    correlation = both[0] @ both[1] / (np.linalg.norm(both, axis=1).prod() or 1.0)
    if fit.model.quality > _NEARLY_EXACT:  # The ranks of a few groups can hide so good a fit.
        correlation = max(correlation, fit.model.quality**0.5)
    freedom = len(np.unique(groups)) - 3
    is_varied = bool(fit.model.regressor.form.used_columns)
    return bool(is_varied and freedom > 0 and correlation > np.tanh(_STANDS_OUT / freedom**0.5))


def estimate(surrogate: Surrogate, fit: Validation, codes: Floats, *, is_tied: bool) -> Estimate:
    """What the model misses is shared out like the rest. The interval lets it belong to any input
    or none, and adds the errors that so few runs and points leave in the rest."""
    found = _variances(surrogate, fit, codes, is_tied)
    shares, errors = found.involved / (found.whole or 1.0), _errors_at(surrogate, fit, codes)
    missed, n = min(float(errors.mean()), 1.0), len(fit.y)
    # In effect, the errors come from so many runs, and the variance from n over the kurtosis.
    in_errors = errors.sum() ** 2 / (errors @ errors) if errors @ errors else 1.0
    scatter = np.sqrt(missed * (1 - _FULL * shares) / in_errors)
    half = np.sqrt(shares) * (scatter + moment(fit.y, 4) / n + found.points**-0.5)
    low = shares * (1 - missed) - half
    high = np.maximum(shares * (1 - missed) + missed + half, RULE_OF_THREE / n)
    # Noise reaches every run, while a step or a peak spoils the predictions of a few.
    noise = min(float(np.median(errors)) / _MEDIAN_SQUARE, missed)
    value = shares * min((1 - noise) / (1 - _MOST_IGNORED_NOISE), 1)
    no_first_order = np.full(len(shares), np.nan)
    value, low, high = (np.array([no_first_order, each.clip(0, 1)]) for each in (value, low, high))
    return Estimate(np.minimum(value, high), low, high, surrogate.quality, surrogate.form)


def _errors_at(surrogate: Surrogate, fit: Validation, codes: Floats) -> Floats:
    """The held-out errors of these runs alone, as shares of their own variance. A search's runs
    lie close together, so they are easier to predict than the rest of the space."""
    errors = fold_errors(fit.folds)
    if len(codes) >= surrogate.evaluations:
        return errors
    wanted = set(map(bytes, surrogate.encoded(codes)))
    is_wanted = np.array([bytes(point) in wanted for point in fit.x])
    kept = is_wanted[np.concatenate([fold.rows for fold in fit.folds])]
    y = OutputWarp.linear(fit.y).shares(fit.y)
    return np.asarray(errors[kept] * y.var() / y[is_wanted].var()) if kept.any() else errors


def _variances(surrogate: Surrogate, fit: Validation, codes: Floats, is_tied: bool) -> Variances:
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
