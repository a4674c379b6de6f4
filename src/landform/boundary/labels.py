"""A model of pass and fail alone: Gaussian-process classification in a learned metric."""

import numpy as np

from landform.boundary.cloud import thinned
from landform.boundary.evidence import Prior, improve
from landform.boundary.kernel import Kernel
from landform.boundary.model import SETTLED, Model, settled
from landform.boundary.posterior import Agreement, Signs, Sites, propagate
from landform.runs import Flags, Floats

_FEWEST_SITES, _MOST_SITES = 20, 700
_TERMS = {
    "level": (0.0, 0.5),
    "plane": (0.0, 0.5),
    "quadric": (0.0, 0.5),
    "bowl": (-0.5, 0.5),
    "smooth": (-1.5, 1.0),
    "noise": (-11.0, 2.0),
}
_LENGTH = 0.35
_STEPS, _REACH, _SWEEPS = 5, 0.7, 4


def fit_labels(x: Floats, signs: Signs, shape: Floats, last: Model | None, passes: int) -> Model:
    """Go on from the `last` model. An answer as likely wrong as right is left out.

    `shape` is the metric that is expected, apart from its size.
    """
    fails, heard = signs.sides < 0, signs.flips < 0.5
    prior = Prior.of(_TERMS, shape, _LENGTH)
    rarer = min(fails & heard, ~fails & heard, key=np.count_nonzero)
    kernel = (last.kernel if last else prior.kernel())._replace(centre=x[rarer].mean(axis=0))
    model = last or _first_model(kernel, x, signs, rarer, heard)
    for _ in range(passes):
        model = _refitted(model, kernel, x, signs)
        if passes == 1 and len(model.rows) == _MOST_SITES:
            # Thinned runs look noisier than they are, and round after round that would tell.
            return model
        kernel, model = _learned(model, prior, signs.part(model.rows))
    return _refitted(model, kernel, x, signs)


def _learned(model: Model, prior: Prior, signs: Signs) -> tuple[Kernel, Model]:
    best = Agreement(model.sites, np.inf, model.posterior.root, model.posterior.mean.coefficients)

    def misfit(covariance: Floats) -> tuple[float, Floats, Floats]:
        nonlocal best
        found = propagate(covariance, best.sites, signs, _SWEEPS)
        best = found if found.cost < best.cost else best
        return found[1:]

    kernel, _ = improve(model.kernel, prior, model.sites.x, misfit, steps=_STEPS, reach=_REACH)
    return kernel, settled(kernel, best.sites, model.rows, signs)


def _first_model(kernel: Kernel, x: Floats, signs: Signs, rarer: Flags, heard: Flags) -> Model:
    """From the runs nearest to the rarer answer."""
    distances = np.linalg.norm(kernel.whiten(x), axis=1)
    sides = (np.flatnonzero(side) for side in (rarer, heard & ~rarer))
    rows = np.concatenate([side[np.argsort(distances[side])][:100] for side in sides])
    sites = Sites(x[rows], signs.sides[rows] / 10, np.full(len(rows), 0.01))
    return settled(kernel, sites, rows, signs.part(rows))


def _refitted(model: Model, kernel: Kernel, x: Floats, signs: Signs) -> Model:
    """Choose the runs that hold the boundary in place, and make their sites agree."""
    means, variances = model.beliefs(x)
    heard = signs.flips < 0.5
    sureness = np.where(heard, signs.sides * means / np.sqrt(variances), np.inf)
    sureness[model.rows] -= 0.3  # So that a run on the edge does not come and go.
    count = max((sureness < SETTLED).sum(), min(heard.sum(), _FEWEST_SITES))
    rows = np.argsort(sureness, kind="stable")[:count]
    rows = thinned(rows, kernel.whiten(x), _MOST_SITES)
    means, variances = signs.as_gaussians(means, variances)
    _, means[model.rows], variances[model.rows] = model.sites
    return settled(kernel, Sites(x[rows], means[rows], variances[rows]), rows, signs.part(rows))
