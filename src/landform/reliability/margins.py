"""The model of one margin: a Gaussian process in each view, averaged by their evidence."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from landform.arrays import Flags, Floats
from landform.surrogate.classification import fit_classification
from landform.surrogate.expectation_propagation import Signs
from landform.surrogate.gaussian_process import GaussianProcess
from landform.surrogate.hyperparameters import Prior
from landform.surrogate.kernel import Weights
from landform.surrogate.margin_warps import WarpGrid
from landform.surrogate.posterior import inverse_cholesky
from landform.surrogate.regression import scored_regression


class Recipe(NamedTuple):
    """A prior on the kernel, as in `Prior`. The `handicap` is its own negative log prior."""

    log_weights: Weights
    spreads: Weights
    length: float
    strength: float = 1.0
    rotates: bool = False
    handicap: float = 0.0
    is_additive: bool = False

    def columns(self, x: Floats) -> Floats:
        """An additive kernel is a plane in each input, its square, and the sums of both kinds. The
        sums stand for what inputs have in common, as equal members or a stack of tolerances do."""
        if not self.is_additive:
            return x
        linear = x - 0.5
        squares = _SQUARES * linear * linear
        sums = [part.sum(axis=1) for part in (linear, squares)]
        return np.asarray(0.5 + np.column_stack([linear, squares, *sums]))


_SMOOTH = Recipe(  # Tuned.
    Weights(level=2, plane=3, quadric=0, smooth=-1, analytic=-1, noise=-14),
    Weights(level=2, plane=2, quadric=2, smooth=4.5, analytic=3, noise=5),
    length=0.7,
    strength=0.55,
)
_ROUGH = Recipe(  # Tuned.
    Weights(level=2, plane=2, quadric=0, smooth=0, noise=-14),
    Weights(level=2, plane=2, quadric=2, smooth=2, noise=5),
    length=0.25,
    rotates=True,
)
_NOISY = Recipe(  # Tuned.
    Weights(level=2, plane=3, quadric=-1, smooth=-3, noise=-5),
    Weights(level=2, plane=2, quadric=3, smooth=3, noise=1.5),
    length=0.7,
    handicap=2.5,
)
_ADDITIVE = Recipe(  # Tuned.
    Weights(level=2, plane=0, smooth=-4, noise=-10),
    Weights(level=2, plane=3, smooth=4, noise=4),
    length=0.7,
    strength=0.3,
    handicap=1.5,
    is_additive=True,
)
_RECIPES = [_SMOOTH, _ROUGH, _NOISY, _ADDITIVE]
_SQUARES = 3.0  # Tuned. The scale of the squares beside the inputs.
_FEWEST_ADDED = 5  # Tuned. With fewer columns, an additive kernel gains nothing.
_MOST_ROTATED = 24  # Tuned. With more columns the metric only stretches.
_ORIGINS = (1.1, 1.5, 2.5)  # Tuned. Those of logarithms, as multiples of the farthest value.
_CLEAR = 1 + 1e-9  # So that rounding cannot put a value on an origin.
_TEMPERATURE = 2.0  # Tuned. Evidence from few runs is trusted less than it asks for.
_LEAST_WEIGHT = 0.03  # Tuned.
_FEWEST_NUMBERS = 3  # Tuned.
_INFLATION = 1.5  # Tuned. Fitted kernels are too sure of themselves.
_BEND_SPREAD = 0.5  # Tuned.
_PASSES = 4  # Tuned.


class Member(NamedTuple):
    process: GaussianProcess
    view: int = 0
    recipe: int = 0
    weight: float = 1.0
    inflation: float = 1.0  # Of its standard deviations.
    freedom: float = np.inf  # The degrees of freedom of its scale.
    signs_only: bool = False

    def columns(self, views: Floats) -> Floats:
        return _RECIPES[self.recipe].columns(views[self.view])

    def mean(self, views: Floats) -> Floats:
        return self.process.posterior.mean(self.columns(views))

    def at(self, views: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of a run's margin, on the member's own scale."""
        means, variances = self.process.posterior.at(self.columns(views))
        return means, np.sqrt(self.inflation**2 * variances + self.process.kernel.noise)


Model = tuple[Member, ...]
"""The likeliest first. It is empty where the runs tell nothing but one side."""


def fit_margin(views: Floats, y: Floats, exact: Flags, zero: float, last: Model = ()) -> Model:
    """`zero` is the margin of an output of 0. It goes on from a `last` model of the first runs."""
    if exact.sum() < _FEWEST_NUMBERS or not np.ptp(y[exact]):
        return fit_signs(views, y <= 0, ~np.isnan(y), last)
    d, grid = views.shape[2], partial(_UncertainWarps, zero=zero)
    starts = {(each.view, each.recipe): each.process for each in last if not each.signs_only}

    def fit(view: int, recipe: int) -> tuple[Member, float]:
        log_weights, spreads, length, strength, rotates, handicap, _ = _RECIPES[recipe]
        x = _RECIPES[recipe].columns(views[view])
        prior = Prior.of(log_weights, spreads, np.eye(x.shape[1]), length)
        prior = prior._replace(strength=strength, diagonal=not rotates or d > _MOST_ROTATED)
        process, cost = scored_regression(
            x, y, exact, prior, starts.get((view, recipe)), restart=False, grid=grid
        )
        freedom = max(exact.sum() - d, 2)
        return Member(process, view, recipe, 1.0, _INFLATION, freedom), cost + handicap

    fits = [fit(*key) for key in starts or [(view, 0) for view in range(len(views))]]
    if not starts:
        best = min(fits, key=lambda each: each[1])[0].view
        fits += [fit(best, recipe) for recipe in range(1, len(_RECIPES) - (d < _FEWEST_ADDED))]
    weights = softmax([-cost / _TEMPERATURE for _, cost in fits])
    kept = [at for at in np.argsort(-weights) if weights[at] > _LEAST_WEIGHT]
    return tuple(fits[at][0]._replace(weight=weights[at] / weights[kept].sum()) for at in kept)


def fit_signs(views: Floats, fails: Flags, known: Flags, last: Model = ()) -> Model:
    if not 0 < (fails & known).sum() < known.sum():
        return ()
    signs = Signs(np.where(fails, -1.0, 1.0), np.where(known, 0.0, 0.5))
    start = last[0].process if last and last[0].signs_only else None
    shape = np.eye(views.shape[2])
    process = fit_classification(views[0], signs, shape, start, 1 if start else _PASSES)
    return (Member(process, signs_only=True),)


class _UncertainWarps(WarpGrid):
    """With few runs, some warp always makes them fit a plane, and the model would be sure of it.

    So the likelihood is integrated over the warp, by Laplace's method: the runs' part along the
    direction in which a warp can move them is no evidence for a kernel.
    """

    def __init__(self, y: Floats, zero: float) -> None:
        low, high = min(y.min(), 0), max(y.max(), 0)
        origins = [end * factor for end in (low, high) if end for factor in _ORIGINS]
        is_beyond = not low * _CLEAR <= zero <= high * _CLEAR
        super().__init__(y, [*origins, zero] if is_beyond else origins)

    def neg_log_likelihood(self, covariance: Floats) -> tuple[float, Floats, Floats]:
        root = inverse_cholesky(covariance, 0.0)
        cost, values, _ = self.best(root)
        cost, pull = cost - np.log(root.diagonal()).sum(), root.T @ (root @ values)
        # The bend moves the values along their squares, so the covariance gains a term.
        moved = root @ np.square(values / np.ptp(np.r_[values, 0])) * _BEND_SPREAD * np.ptp(values)
        size = moved @ moved + 1e-300
        root = root - np.outer(moved, moved @ root) * (1 - (1 + size) ** -0.5) / size
        pull *= np.sqrt(1 - size / (1 + size) / len(values))
        return cost + np.log1p(size) / 2, root, pull
