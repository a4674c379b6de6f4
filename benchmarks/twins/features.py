"""How well twins match, on BBOB and on functions that played no part in the design."""

from functools import cache, partial

import ioh
import numpy as np
from scipy.stats import spearmanr

from benchmarks import harness
from benchmarks.twins import protocol

SEEDS = 3


@cache
def scores(functions, d, make, seeds=SEEDS, **options):
    """By seed and function: the distance in the eight features, and in `ic`."""
    return np.array(
        [
            [
                protocol.score(make(f, d, rng=100 * seed + at, **options), f, d)
                for at, f in enumerate(functions)
            ]
            for seed in range(seeds)
        ]
    )


def floors(functions, d):
    return np.array([protocol.score(f, f, d) for f in functions])


def of_eight(label, functions, d, **options):
    found, floor = scores(functions, d, protocol.twin_of_eight, **options), floors(functions, d)
    ratios = found[..., 0].mean(axis=1) / floor[:, 0].mean()
    harness.row(
        label,
        d,
        f"{found[..., 0].mean():.3f}",
        f"{floor[:, 0].mean():.3f}",
        f"{ratios.mean():.2f}× ({ratios.min():.2f} to {ratios.max():.2f})",
        f"{(found[..., 0] / floor[:, 0]).max():.1f}×",
        f"{found[..., 1].mean():.2f}",
    )


def of_one_sample(label, functions, d, **options):
    found = scores(functions, d, protocol.twin_of_one_sample, **options)
    by_seed, floor = found[..., 1].mean(axis=1), floors(functions, d).mean(axis=0)
    held_out = f"{by_seed.mean():.3f} ({by_seed.min():.2f} to {by_seed.max():.2f})"
    harness.row(label, d, held_out, f"{floor[1]:.3f}", f"{found[..., 0].mean() / floor[0]:.2f}×")


def of_runs(label, make, d):
    found, floor, correlations, errors = [], [], [], []
    x = protocol.design(d, protocol.FRESH[0])[0]
    for seed in range(SEEDS):
        functions = protocol.bbob(d, protocol.INSTANCES[seed])
        floor.extend(floors(functions, d))
        for twin, f in zip(protocol.held_out_twins(make, d, seed), functions, strict=True):
            found.append(protocol.score(twin, f, d))
            correlations.append(spearmanr(twin(x), f(x)).statistic)
            errors.append(abs(twin.report.agreement.correlation - correlations[-1]))
    (eight, ic), (eight_floor, ic_floor) = np.mean(found, axis=0), np.mean(floor, axis=0)
    harness.row(
        label,
        d,
        f"{np.median(correlations):.3f}",
        f"{np.quantile(correlations, 0.25):.2f}",
        f"{np.quantile(errors, 0.9):.2f}",
        f"{eight / eight_floor:.2f}×",
        f"{ic:.3f}",
        f"{ic_floor:.3f}",
    )


def all_of_runs():
    harness.header(
        *("Twin of", "d", "Median correlation", "Lower quartile", "Error of its own figure"),
        *("The eight, to their floor", "`ic`", "Its floor"),
    )
    for d in (2, 3, 5):
        of_runs("A table", protocol.twin_of_runs, d)
        of_runs("A function", protocol.twin_of_function, d)


def many_affine(d):
    return tuple(partial(protocol.vectorised, ioh.problem.ManyAffine(at, d)) for at in range(1, 13))


if __name__ == "__main__":
    all_of_runs()
    harness.header("Target: eight features", "d", "Score", "Floor", "Ratio", "Worst twin", "`ic`")
    for d in (2, 3, 5, 10):
        of_eight("BBOB", protocol.bbob(d), d)
    for d in (2, 5):
        of_eight("MA-BBOB", many_affine(d), d, seeds=1)
    for d in (2, 3, 5):
        of_eight("BBOB, summed", protocol.bbob(d), d, players=False)
    of_eight("BBOB, no correction", protocol.bbob(2), 2, alpha=0)

    harness.header("Target: all features of one sample", "d", "`ic`", "Its floor", "The eight")
    of_one_sample("BBOB", protocol.bbob(2), 2)
    for d in (2, 5):
        of_one_sample("MA-BBOB", many_affine(d), d, seeds=1)
    of_one_sample("BBOB, summed", protocol.bbob(2), 2, players=False)
