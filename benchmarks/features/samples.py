"""Samples for timing the features. The code was tuned on other functions, seeds and shapes."""

from contextlib import suppress

import numpy as np
from scipy import optimize
from scipy.stats import qmc

FIRST_SEED = 1000
GRIDS = [(45, 45), (120, 80), (13, 13, 13), (7,) * 4, (4,) * 6, (3,) * 7, (2,) * 11]


def ackley(x):
    waves = np.cos(2 * np.pi * x).mean(axis=-1)
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x * x).mean(axis=-1))) - np.exp(waves)


def rosenbrock(x):
    return (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (1 - x[..., :-1]) ** 2).sum(axis=-1)


def schwefel(x):
    return -(100 * x * np.sin(np.sqrt(np.abs(100 * x)))).sum(axis=-1)


FUNCTIONS = (ackley, rosenbrock, schwefel)


def hypercube(n, d, seed):
    """A Latin hypercube in [-5, 5], and the values of one of three functions."""
    x = 10 * qmc.LatinHypercube(d, rng=FIRST_SEED + seed).random(n) - 5
    return x, FUNCTIONS[seed % 3](x)


def uniform(n, d, seed):
    return np.random.default_rng(FIRST_SEED + seed).uniform(-5, 5, (n, d))


def grid(levels):
    axes = np.meshgrid(*(np.linspace(-5, 5, count) for count in levels))
    return np.stack(axes, axis=-1).reshape(-1, len(levels))


def clusters(n, d, f, rng):
    """Seven clusters of unequal size, from 1e-2 to 1e-5 wide."""
    which = rng.choice(7, n, p=rng.dirichlet(np.full(7, 3.0)))
    widths = np.geomspace(1e-2, 1e-5, 7)[which, None]
    return rng.uniform(-4, 4, (7, d))[which] + widths * rng.normal(size=(n, d))


def evolution_strategy(n, d, f, rng):
    """Generations of 20 around the mean of the last one's best 5, with a step that shrinks."""
    mean, generations = rng.uniform(-3, 3, d), []
    for step in np.geomspace(1, 1e-6, n // 20):
        generations.append(mean + step * rng.normal(size=(20, d)))
        mean = generations[-1][f(generations[-1]).argsort()[:5]].mean(axis=0)
    return np.concatenate(generations)


def _log_of(minimize, n, f):
    """The first n points that an optimizer tries, restarting it whenever it stops."""
    points = []

    def logged(x):
        if len(points) == n:
            raise EOFError
        points.append(x.copy())
        return f(x)

    with suppress(EOFError):
        while True:
            minimize(logged)
    return np.array(points)


def differential_evolution(n, d, f, rng):
    def minimize(logged):
        optimize.differential_evolution(logged, [(-5, 5)] * d, popsize=5, polish=False, rng=rng)

    return _log_of(minimize, n, f)


def nelder_mead(n, d, f, rng):
    def minimize(logged):
        optimize.minimize(logged, rng.uniform(-5, 5, d), method="Nelder-Mead", bounds=[(-5, 5)] * d)

    return _log_of(minimize, n, f)


CROWDED = {
    "Seven tight clusters": clusters,
    "An evolution strategy": evolution_strategy,
    "Differential evolution": differential_evolution,
    "Nelder-Mead with restarts": nelder_mead,
}
