"""The protocol of Prager et al. (FOGA 2023), by which the twin benchmarks score a function."""

from functools import cache, partial

import ioh
import numpy as np

import landform as lf

EIGHT = [
    "ela_meta.lin_simple.adj_r2",
    "ela_meta.lin_w_interact.adj_r2",
    "ela_meta.quad_simple.adj_r2",
    "ela_meta.quad_w_interact.adj_r2",
    "ela_distr.skewness",
    "nbc.nn_nb.sd_ratio",
    "nbc.nb_fitness.cor",
    "fitness_distance.fitness_std",
]
HELD_OUT = ["ic.h_max", "ic.eps_s", "ic.m0"]
INSTANCES = (1, 5, 6)  # One per seed. Twins were developed on instances 2 and 4.
TARGET, FRESH = range(25), range(25, 50)  # Seeds of the designs.


def box(d):
    return [(-5, 5)] * d


@cache
def design(d, seed):
    x = lf.sample(box(d), 250 * d, rng=10_000 + seed)
    return x, lf.Design(x, bounds=box(d))


def vectorised(problem, x):
    return np.array(problem(x.tolist()))


@cache
def bbob(d, instance=1):
    return tuple(partial(vectorised, ioh.get_problem(f, instance, d)) for f in range(1, 25))


@cache
def measure(f, d, seeds):
    """The eight features and the held-out three; a row a design."""
    found = [on.features(f(x), EIGHT + HELD_OUT) for x, on in map(partial(design, d), seeds)]
    return np.array([[each[name] for name in EIGHT + HELD_OUT] for each in found])


@cache
def ranges(d):
    return np.ptp(np.vstack([measure(f, d, TARGET) for f in bbob(d)]), axis=0)


def score(f, original, d):
    """The median distance to the original's mean on fresh designs: of the eight, and of `ic`."""
    errors = (measure(f, d, FRESH) - measure(original, d, TARGET).mean(axis=0)) / ranges(d)
    return [np.median(np.linalg.norm(part, axis=1)) for part in np.split(errors, [8], axis=1)]


def twin_of_eight(f, d, rng, **options):
    target = dict(zip(EIGHT, measure(f, d, TARGET).mean(axis=0), strict=False))
    return lf.synthesize(
        target, box(d), spread=dict(zip(EIGHT, ranges(d), strict=False)), rng=rng, **options
    )


def twin_of_one_sample(f, d, rng, **options):
    x = lf.sample(box(d), 250 * d, rng=20_000 + rng)
    return lf.synthesize(lf.features(x, f(x), bounds=box(d)), box(d), rng=rng, **options)


def twin_of_runs(f, d, rng):
    x = lf.sample(box(d), 250 * d, rng=20_000 + rng)
    return lf.synthesize(np.c_[x, f(x)], box(d), rng=rng)


def twin_of_function(f, d, rng):
    return lf.synthesize(lf.BlackBox(f, vectorized=True), box(d), n=250 * d, rng=rng)


@cache
def held_out_twins(make, d, seed):
    return [make(f, d, 100 * seed + at) for at, f in enumerate(bbob(d, INSTANCES[seed]))]
