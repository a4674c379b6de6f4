"""Does a twin rank optimizers as its original does?"""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import product

import cma
import numpy as np
from scipy import optimize, stats

from benchmarks import harness
from benchmarks.twins import protocol

DIMENSIONS = (2, 3, 5)
RUNS = 7
CALLS_AN_INPUT = 200
SHORT_CALLS_AN_INPUT = 150
SHORT_LIST = ["Nelder-Mead", "Powell", "L-BFGS-B", "Differential evolution", "DIRECT"]


class SpentError(Exception):
    pass


def local(method):
    return lambda f, box, rng: optimize.minimize(
        f, rng.uniform(-4, 4, len(box)), method=method, bounds=box, tol=1e-10
    )


def cma_es(f, box, rng):
    options = {"bounds": [-5, 5], "seed": int(rng.integers(1, 2**31)), "verbose": -9}
    cma.CMAEvolutionStrategy(rng.uniform(-4, 4, len(box)), 2.0, options).optimize(f)


OPTIMIZERS = {
    "Nelder-Mead": local("Nelder-Mead"),
    "Powell": local("Powell"),
    "L-BFGS-B": local("L-BFGS-B"),
    "CMA-ES": cma_es,
    "Differential evolution": lambda f, box, rng: optimize.differential_evolution(f, box, rng=rng),
    "Dual annealing": lambda f, box, rng: optimize.dual_annealing(f, box, rng=rng),
    "DIRECT": lambda f, box, rng: optimize.direct(f, box),
}


def history(optimizer, f, d, seed):
    """The best value after each call. The optimizer restarts until its budget is spent."""
    values, rng = [], np.random.default_rng(seed)

    def counted(x):
        if len(values) == CALLS_AN_INPUT * d:
            raise SpentError
        values.append(float(f(np.asarray(x)[None])[0]))
        return values[-1]

    with suppress(SpentError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        while True:
            optimizer(counted, protocol.box(d), rng)
    return np.minimum.accumulate(values)


def losses(f, best, d, runs=RUNS):
    """For each optimizer, log₁₀ of its error so far, averaged over calls and runs. The error is a
    share of the way from the optimum to the median value, and counts down to 1e-8. The short
    test's losses follow those of the seven."""
    found = np.array(
        [
            # DIRECT draws no random numbers.
            [history(each, f, d, 0)] * runs
            if name == "DIRECT"
            else [history(each, f, d, run) for run in range(runs)]
            for name, each in OPTIMIZERS.items()
        ]
    )
    best = min(best, found.min())
    errors = (found - best) / (np.median(f(protocol.design(d, 0)[0])) - best)
    logs = np.log10(errors.clip(1e-8, 1))
    short = logs[[*map(list(OPTIMIZERS).index, SHORT_LIST)], :, : SHORT_CALLS_AN_INPUT * d]
    return np.r_[logs.mean(axis=(1, 2)), short.mean(axis=(1, 2))]


def compare(real, twins):
    """Tau, the same on other functions' twins, and the regret of three ways to pick."""
    taus = np.array([[stats.kendalltau(a, b).statistic for b in twins] for a in real])
    regrets = real - real.min(axis=1, keepdims=True)
    by_twin, others = regrets[:, twins.argmin(axis=1)], ~np.eye(len(real), dtype=bool)
    figures = taus.diagonal(), taus[others], by_twin.diagonal(), by_twin[others]
    return [*map(np.mean, figures), regrets.mean(axis=0).min()]


@cache
def of_originals(d, instance):
    return np.array([losses(f, f.args[0].optimum.y, d) for f in protocol.bbob(d, instance)])


@cache
def of_twins(make, d, seed):
    twins = protocol.held_out_twins(make, d, seed)
    return np.array([losses(twin.surface, twin.optimum.y, d) for twin in twins])


def of_other_instance(d, seed):
    return of_originals(d, protocol.INSTANCES[seed - 1])


def report(label, d, stand_ins, seeds=range(3)):
    figures, count = [], len(OPTIMIZERS)
    for seed in seeds:
        real, found = of_originals(d, protocol.INSTANCES[seed]), stand_ins(d, seed)
        short = compare(real[:, count:], found[:, count:])[:2]
        figures.append(compare(real[:, :count], found[:, :count]) + short)
    cells = [f"{mean:.2f}" for mean in np.mean(figures, axis=0)]
    for at in (0, 5) if len(seeds) > 1 else ():
        cells[at] += f" ({np.min(figures, axis=0)[at]:.2f} to {np.max(figures, axis=0)[at]:.2f})"
    harness.row(label, d, *cells)


def report_trust(makers):
    by_trust, count = {"high": [], "medium": [], "low": []}, len(OPTIMIZERS)
    for make, d, seed in product(makers, DIMENSIONS, range(3)):
        pairs = of_originals(d, protocol.INSTANCES[seed]), of_twins(make, d, seed)
        for twin, real, found in zip(protocol.held_out_twins(make, d, seed), *pairs, strict=True):
            real, order = real[:count], found[:count].argsort()
            tau = stats.kendalltau(real, found[:count]).statistic
            hits = [real.argmin() in order[:first] for first in (1, 3)]
            by_trust[twin.report.trust].append([tau, *hits])
    harness.header("Trust", "Twins", "Tau", "Names the winner", "Has it among its first three")
    for trust, rows in by_trust.items():
        tau, first, three = np.mean(rows, axis=0)
        harness.row(trust, len(rows), f"{tau:.2f}", f"{first:.0%}", f"{three:.0%}")


def report_intervals():
    """How often an interval from 30 draws of a pool of repeats holds the pool's mean."""
    generator, rates = np.random.default_rng(0), []
    optimizers = {
        name: lambda f, box, seed, run=OPTIMIZERS[name]: run(f, box, np.random.default_rng(seed))
        for name in ("Nelder-Mead", "Powell", "Differential evolution")
    }
    for twin in protocol.held_out_twins(protocol.twin_of_runs, 2, 0)[3::4]:
        pool = twin.rank_optimizers(optimizers, budget=100, repeats=150)
        for name, every in pool.losses.items():
            draws = dict(enumerate(generator.choice(every, (1000, 30))))
            low, high = np.transpose([*replace(pool, losses=draws).interval.values()])
            rates.append(np.mean((low <= pool.loss[name]) & (pool.loss[name] <= high)))
    harness.header("Pairs of twin and optimizer", "Coverage", "The worst pair's")
    harness.row(len(rates), f"{np.mean(rates):.1%}", f"{min(rates):.1%}")


def main():
    makers = {
        "Twin of a table": protocol.twin_of_runs,
        "Twin of a function": protocol.twin_of_function,
    }
    harness.header(
        *("Stand-in", "d", "Tau", "Shuffled", "Regret", "Shuffled", "Single best's regret"),
        *("Short test's tau", "Shuffled"),
    )
    for d in DIMENSIONS:
        for label, make in makers.items():
            report(label, d, partial(of_twins, make))
        report("Another instance", d, of_other_instance)
    for d in (2, 3):
        report("Twin of features, one seed", d, partial(of_twins, protocol.twin_of_one_sample), [0])
    report_trust(makers.values())
    report_intervals()


if __name__ == "__main__":
    main()
