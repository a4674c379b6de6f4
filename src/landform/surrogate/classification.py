"""A model of pass and fail alone: Gaussian-process classification in a learned metric."""

import numpy as np

from landform.arrays import Flags, Floats
from landform.surrogate.expectation_propagation import Approximation, Signs, expectation_propagation
from landform.surrogate.gaussian_process import CERTAIN_Z, GaussianProcess, conditioned
from landform.surrogate.hyperparameters import Prior, fit_hyperparameters
from landform.surrogate.kernel import Kernel, Weights
from landform.surrogate.posterior import Sites
from landform.surrogate.thinning import thinned

_FEWEST_SITES = 20  # Tuned.
_MOST_SITES = 700  # Tuned.
_LOG_WEIGHTS = Weights(level=0, plane=0, quadric=0, bowl=-0.5, smooth=-1.5, noise=-11)  # Tuned.
_SPREADS = Weights(level=0.5, plane=0.5, quadric=0.5, bowl=0.5, smooth=1, noise=2)  # Tuned.
_LENGTH = 0.35  # Tuned.
_STEPS = 5  # Tuned.
_REACH = 0.7  # Tuned.
_SWEEPS = 4  # Tuned.


def fit_classification(
    x: Floats, signs: Signs, shape: Floats, last: GaussianProcess | None, passes: int
) -> GaussianProcess:
    """Go on from the `last` model. An answer as likely wrong as right is left out.

    `shape` is the metric that is expected, apart from its size.
    """
    fails, usable = signs.sides < 0, signs.flips < 0.5
    prior = Prior.of(_LOG_WEIGHTS, _SPREADS, shape, _LENGTH)
    rarer = min(fails & usable, ~fails & usable, key=np.count_nonzero)
    kernel = (last.kernel if last else prior.kernel())._replace(centre=x[rarer].mean(axis=0))
    model = last or _first_model(kernel, x, signs, rarer, usable)
    for _ in range(passes):
        model = _refitted(model, kernel, x, signs)
        if passes == 1 and len(model.rows) == _MOST_SITES:
            # Thinned runs look noisier than they are, and round after round that would tell.
            return model
        kernel, model = _with_better_kernel(model, prior, signs.subset(model.rows))
    return _refitted(model, kernel, x, signs)


def _with_better_kernel(
    model: GaussianProcess, prior: Prior, signs: Signs
) -> tuple[Kernel, GaussianProcess]:
    best = Approximation(
        model.sites, np.inf, model.posterior.root, model.posterior.mean.coefficients
    )

    def neg_log_likelihood(covariance: Floats) -> tuple[float, Floats, Floats]:
        nonlocal best
        found = expectation_propagation(covariance, best.sites, signs, _SWEEPS)
        best = found if found.cost < best.cost else best
        return found.cost, found.root, found.coefficients

    kernel, _ = fit_hyperparameters(
        model.kernel, prior, model.sites.x, neg_log_likelihood, steps=_STEPS, reach=_REACH
    )
    return kernel, conditioned(kernel, best.sites, model.rows, signs)


def _first_model(
    kernel: Kernel, x: Floats, signs: Signs, rarer: Flags, usable: Flags
) -> GaussianProcess:
    """From the runs nearest to the rarer answer."""
    distances = np.linalg.norm(kernel.whiten(x), axis=1)
    sides = (np.flatnonzero(side) for side in (rarer, usable & ~rarer))
    rows = np.concatenate([side[np.argsort(distances[side])][:100] for side in sides])
    sites = Sites(x[rows], signs.sides[rows] / 10, np.full(len(rows), 0.01))
    return conditioned(kernel, sites, rows, signs.subset(rows))


def _refitted(model: GaussianProcess, kernel: Kernel, x: Floats, signs: Signs) -> GaussianProcess:
    """Choose the runs that hold the boundary in place, and make their sites agree."""
    means, variances = model.held_out(x)
    usable = signs.flips < 0.5
    agreement = np.where(usable, signs.sides * means / np.sqrt(variances), np.inf)
    agreement[model.rows] -= 0.3  # So that a run on the edge does not come and go.
    count = max((agreement < CERTAIN_Z).sum(), min(usable.sum(), _FEWEST_SITES))
    rows = np.argsort(agreement, kind="stable")[:count]
    rows = thinned(rows, kernel.whiten(x), _MOST_SITES)
    means, variances = signs.as_gaussians(means, variances)
    _, means[model.rows], variances[model.rows] = model.sites
    return conditioned(
        kernel, Sites(x[rows], means[rows], variances[rows]), rows, signs.subset(rows)
    )
