"""Which kernel and which warp suit a set of runs.

The marginal likelihood fits each candidate. The choice between warps goes by the error of leaving
one run out, in the output's units, since a likelihood can gain on a scale that nobody asked about.
"""

from typing import NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.surrogate.hyperparameters import Prior, fit_hyperparameters
from landform.surrogate.input_warp import InputWarp
from landform.surrogate.kernel import Kernel, Weights
from landform.surrogate.kriging import condition
from landform.surrogate.main_effects import MainEffects
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.posterior import inverse_cholesky
from landform.surrogate.warp_fitting import Origin, WarpedLikelihood, origins, starting_warp


class Steps(NamedTuple):
    """The optimizer's steps in each round. A new round of rotation starts from a new frame."""

    stretching: tuple[int, ...]
    rotating: tuple[int, ...]


_LOG_WEIGHTS = Weights(level=1, plane=0, quadric=-1, smooth=-2, analytic=0, noise=-12)  # Tuned.
_SPREADS = Weights(level=2, plane=3, quadric=3, smooth=5, analytic=4, noise=6)  # Tuned.
_PLAIN_LOG_WEIGHTS = Weights(level=1, smooth=0, noise=-12)  # Tuned.
_PLAIN_SPREADS = Weights(level=2, smooth=5, noise=6)  # Tuned.
_LENGTH = 0.5  # Tuned.
_SHORT_LENGTH = 0.1  # Tuned.
_MISSED = 0.25  # Tuned. The unexplained share of the variance from which short lengths are tried.
_METRIC_STRENGTH = 0.4  # Tuned.
_FIRST_NOISE = 1e-3  # Tuned.
_FIRST_EFFECT = 0.02  # Tuned.
_MOST_RICH_COLUMNS = 24  # Tuned. With more, there are no main effects, powers or full metric.
_STEPS = Steps(stretching=(60,), rotating=(25, 25, 25))  # Tuned.
_FOLD_STEPS = Steps(stretching=(50,), rotating=(25, 20))  # Tuned.
_FIRST_STEP = 5.0  # Tuned. Over the number of runs, with which the gradient grows.
_REACH = 5.0  # Tuned.
_LEAST_FREEDOM = 0.1  # Tuned.
_LEAST_STRETCH = 0.007  # Tuned. An input that counts for less could not join a rotation.
_ERROR_GAIN = 1.5  # Tuned. A richer kernel must divide the squared error by this.
_COST_GAIN_PER_RUN = 0.2  # Tuned.


class Recipe(NamedTuple):
    """A plain kernel is Matérn's alone, as in ordinary kriging."""

    origin: Origin
    is_plain: bool = False
    length: float = _LENGTH


class KernelFit(NamedTuple):
    recipe: Recipe
    kernel: Kernel
    warp: OutputWarp
    cost: float  # The negative log posterior.
    gain: float  # By how much that of white noise, on the same scale, is higher.
    error: float  # The mean square of leaving one out, over the square of the output's range.


def search_kernel(
    x: Floats, y: Floats, ratios: Floats, like: list[KernelFit] | None = None
) -> list[KernelFit]:
    """The best diagonal metric for distinct points, and then a full one if it is clearly better.

    With `like`, the result of another search, only its recipe is tried, but from the prior again.
    """
    if like:
        recipes, steps = [like[0].recipe], _FOLD_STEPS
    else:
        recipes, steps = [Recipe("none", is_plain=True), *map(Recipe, origins(y))], _STEPS

    def stretch(recipe: Recipe) -> KernelFit:
        kernel, warp = _first_kernel(recipe, ratios), starting_warp(y, recipe.origin)
        return _fitted(recipe, kernel, warp, x, y, steps.stretching, diagonal=True)

    stretched = list(map(stretch, recipes))
    variance = OutputWarp.linear(y).shares(y).var()
    if not like and min(each.error for each in stretched) > _MISSED * variance:
        # From long lengths, a search takes waves for noise and never gets away from that.
        stretched.append(stretch(Recipe("none", is_plain=True, length=_SHORT_LENGTH)))
    errors = [each.error * (1 if each.recipe.is_plain else _ERROR_GAIN) for each in stretched]
    best = stretched[int(np.argmin(errors))]
    if not 1 < x.shape[1] <= _MOST_RICH_COLUMNS or (like and len(like) == 1):
        return [best]
    lengths = best.kernel.metric.diagonal()
    kernel = best.kernel._replace(metric=np.diag(lengths.clip(min=_LEAST_STRETCH * lengths.max())))
    rotated = _fitted(best.recipe, kernel, best.warp, x, y, steps.rotating, diagonal=False)
    # A full metric has so many numbers that it always seems a little better.
    is_likelier = rotated.cost < best.cost - _COST_GAIN_PER_RUN * len(y)
    return [best, rotated] if is_likelier and _ERROR_GAIN * rotated.error < best.error else [best]


def _prior(recipe: Recipe, d: int) -> Prior:
    weights = (_PLAIN_LOG_WEIGHTS, _PLAIN_SPREADS) if recipe.is_plain else (_LOG_WEIGHTS, _SPREADS)
    return Prior.of(*weights, np.eye(d), recipe.length)._replace(strength=_METRIC_STRENGTH)


def _first_kernel(recipe: Recipe, ratios: Floats) -> Kernel:
    d = len(ratios)
    kernel = _prior(recipe, d).kernel()
    kernel = kernel._replace(weights=kernel.weights._replace(noise=_FIRST_NOISE))
    if recipe.is_plain or d > _MOST_RICH_COLUMNS:
        return kernel
    effects = MainEffects(np.full(d, _FIRST_EFFECT), np.full(d, _FIRST_EFFECT))
    return kernel._replace(warp=InputWarp.identity(ratios), effects=effects)


def _fitted(
    recipe: Recipe,
    kernel: Kernel,
    warp: OutputWarp,
    x: Floats,
    y: Floats,
    rounds: tuple[int, ...],
    *,
    diagonal: bool,
) -> KernelFit:
    prior = _prior(recipe, x.shape[1])._replace(diagonal=diagonal)
    likelihood = WarpedLikelihood(y, warp, free=recipe.origin != "none")
    for steps in rounds:
        kernel, cost = fit_hyperparameters(
            kernel, prior, x, likelihood, steps=steps, reach=_REACH, first_step=_FIRST_STEP / len(y)
        )
        kernel = _pruned(kernel, x)
    likelihood(kernel.among(x))  # The optimizer's last call may not have been its best.
    warp = likelihood.warp
    left_out = warp.inverse(condition(kernel, x, warp(y))[1])
    error = float(np.mean(np.square(warp.shares(left_out) - warp.shares(y))))
    noise_cost = len(y) * float(np.log(warp.pivot * warp(y).std()))
    return KernelFit(recipe, kernel, warp, cost, noise_cost - cost, error)


def _pruned(kernel: Kernel, x: Floats) -> Kernel:
    """Without the main effects that take almost no degree of freedom, and would only cost time."""
    root, weights = inverse_cholesky(kernel.among(x), 0.0), kernel.effects.weights
    precision = root.T @ root
    freedoms = weights * [np.vdot(precision, term) for term in kernel.effects.terms(x, x)]
    return kernel._replace(
        effects=kernel.effects.with_weights(weights * (freedoms > _LEAST_FREEDOM))
    )
