"""ela_level: how simple a boundary separates the good points from the rest."""

import math
from collections.abc import Collection, Mapping
from itertools import combinations, compress
from typing import Any

import numpy as np

from landform.arrays import Floats, Indices
from landform.ela.entries import Feature, Group, Option, number, one_or_more, percent, whole_number
from landform.ela.geometry.frame import remember
from landform.ela.numerics.mixture import mixture_error
from landform.ela.numerics.statistics import quantile_position, quotient
from landform.ela.sample import Sample, Value, Values

_CLASSIFIERS = ("lda", "qda", "mda")
_MEANINGS = {
    "mmce_lda": "Error rate of a flat boundary around the best {:g}%.",
    "mmce_qda": "Error rate of a curved boundary around the best {:g}%.",
    "lda_qda": "Flat over curved error rate for the best {:g}%; high when that region is curved.",
    "mmce_mda": "Error rate of a boundary in several parts around the best {:g}%.",
    "lda_mda": "Flat over several-part error rate for the best {:g}%.",
    "qda_mda": "Curved over several-part error rate for the best {:g}%.",
}


def ela_level(
    sample: Sample, wanted: Collection[str], *, quantiles: tuple[float, ...], folds: int
) -> Values:
    """Cross-validated errors of linear and quadratic discriminant analysis (Mersmann et al. 2011).

    The classes are y below a quantile and the rest, with empirical priors and unbiased covariances.
    Rows are dealt to the folds in order of y, so the folds are stratified and do not depend on the
    order of the rows. Each class needs a row in every fold, and a covariance that is not singular.
    Mixture discriminant analysis (`mda`) shares six Gaussians between the classes by size. They
    have one covariance, and are fitted by EM from k-means starts, which `rng` decides.
    """
    points = remember(sample.frame.cache, "whitened", lambda: _whiten(sample))
    fold_of = np.arange(sample.n) % folds
    for quantile in quantiles:
        tag = percent(quantile)
        names = [name for name in wanted if name.endswith(f"_{tag}")]
        asked = [any(kind in name for name in names) for kind in _CLASSIFIERS]
        if not names:
            continue
        above = math.ceil(quantile_position(sample.n, quantile))
        sizes = np.array([np.searchsorted(y, y[above]) for y in sample.sorted_y])
        small = np.minimum(sizes, sample.n - sizes) < folds
        errors = np.full((sample.m, 3), np.nan)
        for objective in np.flatnonzero(~small):
            split = points[sample.best_first[objective]], sizes[objective], fold_of
            errors[objective, :2] = fold_errors(*split, asked)
            if asked[2]:
                errors[objective, 2] = mixture_error(*split, sample.generator())
        few = sample.where(small, f"a class has fewer rows than the {folds} folds")
        found = {}
        for kind, column in compress(zip(_CLASSIFIERS, errors.T, strict=True), asked):
            singular = sample.where(np.isnan(column), "a covariance is singular")
            found[kind] = Value(f"mmce_{kind}_{tag}", column, sample.constant_y + few + singular)
        yield from found.values()
        for first, second in combinations(found, 2):
            (_, top, top_lacks), (_, bottom, bottom_lacks) = found[first], found[second]
            flawless = sample.where(bottom == 0, f"{second.upper()} makes no errors")
            yield Value(
                f"{first}_{second}_{tag}",
                quotient(sample.backend, top, bottom),
                top_lacks + bottom_lacks + flawless,
            )


def _whiten(sample: Sample) -> Floats:
    """Uncorrelated coordinates, shape (n, rank). Neither classifier changes under a linear map."""
    standard = sample.x_spread.unit
    variances, directions = np.linalg.eigh(standard @ standard.T)
    kept = variances > max(1e-13, sample.frame.standard_rounding**2) * variances[-1]
    kept[-1] = True
    points: Floats = standard.T @ (directions[:, kept] * np.sqrt(sample.n / variances[kept]))
    return points


def fold_errors(points: Floats, good: int, fold_of: Indices, asked: list[bool]) -> list[float]:
    """Mean fold error of LDA and of QDA, where the first `good` points are one class.

    A fold's training moments are the class's minus the fold's own, so all folds cost one pass.
    The error is NaN if it was not asked for or a covariance is singular.
    """
    folds, d = fold_of.max() + 1, points.shape[1]
    held, present, means, scatters, counts = [], [], [], [], []
    for members in (slice(None, good), slice(good, None)):
        centre = points[members].mean(axis=0)
        centred, filled = _by_fold(points[members] - centre, fold_of[members], folds)
        sums, products = centred.sum(axis=1), centred.mT @ centred
        count = filled.sum() - filled.sum(axis=1)
        mean = (sums.sum(axis=0) - sums) / count[:, None]
        outer = count[:, None, None] * mean[:, :, None] * mean[:, None, :]
        scatters.append(products.sum(axis=0) - products - outer)
        held.append(centred + centre)
        present.append(filled)
        means.append(mean + centre)
        counts.append(count)
    count, tested = np.array(counts), np.concatenate(present, axis=1)
    is_good = np.arange(tested.shape[1]) < present[0].shape[1]
    offsets = np.concatenate(held, axis=1) - np.array(means)[:, :, None, :]  # (class, fold, row, d)

    def error(scatter: Floats, freedom: Floats) -> float:
        if freedom.min() < d:
            return math.nan
        variances, directions = np.linalg.eigh(scatter / freedom[..., None, None])
        if (variances[..., 0] <= 1e-12 * variances[..., -1] + 1e-26).any():
            return math.nan
        whitened = offsets @ (directions / np.sqrt(variances)[..., None, :])
        cost = np.log(variances).sum(axis=-1) - 2 * np.log(count)
        cost = cost[..., None] + np.einsum("...i,...i->...", whitened, whitened)
        # A point that is on the boundary to rounding, as on grids, goes to the rest.
        wrong = ((cost[0] < cost[1] - 1e-9) != is_good) & tested
        return float((wrong.sum(axis=1) / tested.sum(axis=1)).mean())

    return [
        error(scatters[0] + scatters[1], count.sum(axis=0) - 2) if asked[0] else math.nan,
        error(np.array(scatters), count - 1) if asked[1] else math.nan,
    ]


def _by_fold(points: Floats, fold_of: Indices, folds: int) -> tuple[Floats, Any]:
    """The points as (fold, row, d), padded with zeros, and which rows are real."""
    sizes = np.bincount(fold_of, minlength=folds)
    filled = np.arange(sizes.max()) < sizes[:, None]
    padded = np.zeros((*filled.shape, points.shape[1]))
    padded[filled] = points[np.argsort(fold_of, kind="stable")]
    return padded, filled


def _features(options: Mapping[str, Any]) -> tuple[Feature, ...]:
    return tuple(
        Feature(f"{kind}_{percent(q)}", meaning.format(100 * q), on_request="mda" in kind)
        for q in options["quantiles"]
        for kind, meaning in _MEANINGS.items()
    )


GROUP = Group(
    "ela_level",
    ela_level,
    _features,
    {
        "quantiles": Option(
            (0.1, 0.25, 0.5),
            "Where y is cut into two classes.",
            one_or_more(number("between 0 and 1", lambda value: 0 < value < 1)),
        ),
        "folds": Option(10, "Folds of the cross-validation.", whole_number(2)),
    },
)
