"""`fit_model`: each form is cross-validated, and the best is fitted to all the runs."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats, Indices
from landform.parallel import serial_products
from landform.surrogate import forms
from landform.surrogate.cross_validation import (
    Fold,
    calibrated_z_score,
    fold_errors,
    held_out_rows,
    least_half_width,
    shuffled,
    validate,
)
from landform.surrogate.encoding import Encoding
from landform.surrogate.model import Model

_ENOUGH_TO_COMPARE = 150  # Tuned. A form that is behind after so many runs is given up.
_BEYOND_TREES = 1e-3  # Tuned. Trees hardly ever leave less of the variance unexplained.
_LOSS_POWER = 0.25  # Tuned.
_HANDICAP = 3.0  # Tuned.
"""With n groups, errors count 1 + this / √n times, except those of a Gaussian process that found
structure: it is seldom far from the best, and a narrow lead on few runs is mostly luck."""


class Effort(NamedTuple):
    """Limits on the work of a fit."""

    enough: float  # The unexplained share of the variance at which a polynomial stops growing,
    good: float  # and that at which no other form is tried.
    most_rows: int
    most_cells: int
    most_offers: float  # The products that a polynomial can choose from, besides the simplest.
    held_out: int  # With so many runs held out, further folds are skipped.
    most_searched: int  # The points that a kernel is learned from.
    most_knots: int  # The points that a Gaussian process holds,
    most_columns: int  # and the columns beyond which there is none.


THOROUGH = Effort(  # Tuned.
    enough=1e-14,
    good=1e-14,
    most_rows=20_000,
    most_cells=2 * 10**6,
    most_offers=np.inf,
    held_out=4000,
    most_searched=400,
    most_knots=2000,
    most_columns=100,
)
QUICK = Effort(  # Tuned. For a ranking, which the last digits of a fit would not change.
    enough=1e-3,
    good=0.02,
    most_rows=5_000,
    most_cells=2 * 10**5,
    most_offers=1500,
    held_out=400,
    most_searched=100,
    most_knots=500,
    most_columns=60,
)
FINE = QUICK._replace(  # Tuned. For a twin: every run is held out once, and a point stays cheap.
    enough=1e-20,
    good=1e-12,
    most_rows=10**6,
    most_cells=10**9,
    held_out=10**6,
    most_searched=150,
    most_knots=1500,
)


class Validation(NamedTuple):
    """A model with the encoded runs behind it, and the folds that measured its quality."""

    model: Model
    x: Floats
    y: Floats
    groups: Indices
    folds: list[Fold]


def fit_model(
    unit: Floats, y: Floats, *, levels: Indices | None = None, ratios: Floats | None = None
) -> Model:
    """The model that best predicts runs which it has not seen. docs/surrogate.md has the method.

    Its forms are a Gaussian process (Rasmussen and Williams 2006), sparse polynomial chaos (Blatman
    and Sudret 2011) and extra trees (Geurts et al. 2006). Its quality is 1 − Σ(y − ŷ)² / Σ(y − ȳ)²,
    where each ŷ comes from a fit without that point.

    Args:
        unit: Two runs or more, shape (n, d), in the unit cube. Their order plays no part.
        y: Their finite outputs.
        levels: For each input, 0 for a number, or k for a choice whose coordinate is
            (level + 0.5) / k.
        ratios: For each positive input on a linear scale, its high bound over its low one, so that
            a power or the logarithm of it can be tried. For others, 0 or NaN.

    >>> unit = np.random.default_rng(0).random((25, 2))
    >>> model = fit_model(unit, np.exp(3 * unit[:, 0] - unit[:, 1]))
    >>> model.form, model.predict(np.array([[0.5, 0.5]])).round(3).tolist()
    ('Gaussian process', [2.718])
    """
    return fit_and_validate(unit, y, levels=levels, ratios=ratios).model


def fit_and_validate(
    unit: Floats,
    y: Floats,
    *,
    levels: Indices | None = None,
    ratios: Floats | None = None,
    effort: Effort = THOROUGH,
    fitter: forms.Fitter | None = None,
) -> Validation:
    """`fit_model`, with the folds that a ranking needs. With a `fitter`, no other is tried."""
    unit, y, d = np.asarray(unit, np.float64), np.asarray(y, np.float64), unit.shape[1]
    encoding = Encoding.of(unit, y, np.asarray(np.zeros(d) if levels is None else levels, np.intp))
    ratios = np.nan_to_num(np.zeros(d) if ratios is None else ratios)[encoding.inputs]
    most_rows = min(effort.most_rows, effort.most_cells // max(len(encoding.columns), 1))
    x, y, groups = shuffled(encoding(unit), y, encoding.inputs, most_rows)
    # Several threads would round differently, and small products gain nothing from them.
    with serial_products(2):
        if fitter is None:
            fitter, folds = _best(x, y, groups, ratios, effort)
        else:
            held_out = held_out_rows(groups, effort.held_out)
            folds = [validate(fitter, x, y, rows) for rows in held_out]
        regressor = forms.fit(fitter, x, y)
        z_score = calibrated_z_score(folds, x, y)
    quality = 1 - float(fold_errors(folds).mean())
    model = Model(encoding, regressor, z_score, least_half_width(folds, y), quality)
    return Validation(model, x, y, groups, folds)


def _best(
    x: Floats, y: Floats, groups: Indices, ratios: Floats, effort: Effort
) -> tuple[forms.Fitter, list[Fold]]:
    """The fitter with the least loss, and its folds. Each is given up as soon as it has lost."""
    held_out = held_out_rows(groups, effort.held_out)
    usual = 1 + _HANDICAP / np.sqrt(groups[-1] + 1)
    best: forms.Fitter = forms.constant
    best_folds = [validate(best, x, y, rows) for rows in held_out]
    to_beat = _losses(best_folds, usual)

    def rivals() -> Iterator[tuple[forms.Fitter, float]]:
        """With their handicaps, for as long as the best so far leaves them something to gain."""
        chaos = partial(forms.polynomials, enough=effort.enough, most_offers=effort.most_offers)
        yield chaos, usual
        if fold_errors(best_folds).mean() > effort.good and x.shape[1] <= effort.most_columns:
            searches = forms.KernelSearches(x, y, ratios, effort.most_searched, effort.most_knots)
            for fitter in searches.fitters:
                yield fitter, 1.0 if searches.found_structure else usual
        if fold_errors(best_folds).mean() > max(effort.good, _BEYOND_TREES):
            yield forms.trees, usual

    for fitter, handicap in rivals():
        folds = []
        for rows in held_out:
            folds.append(validate(fitter, x, y, rows))
            losses = _losses(folds, handicap)
            is_early = len(fold_errors(folds)) < _ENOUGH_TO_COMPARE
            if not sum(losses) < sum(to_beat if is_early else to_beat[: len(folds)]):
                break
        else:
            best, best_folds, to_beat = fitter, folds, losses
    return best, best_folds


def _losses(folds: list[Fold], handicap: float) -> list[float]:
    """Roots of the errors, so that one fold in which a fit went astray does not decide alone."""
    return [float(handicap * fold.errors.mean()) ** _LOSS_POWER for fold in folds]
