"""Rankings from a table, beside Optuna's fANOVA and SALib's given-data methods; noise; speed.

`--tuning` runs the development problems, and `--alone` leaves the peers out.
"""

import sys
import time
import warnings
from itertools import product

import numpy as np
import pandas as pd

import landform as lf
from benchmarks import harness
from benchmarks.ranking.problems import HELD_OUT, TUNING

RUNS_PER_INPUT = (20, 35, 50)
SEEDS, PEER_SEEDS, NOISE_SEEDS, DESIGN_SEEDS = 3, 1, 100, 25
MATTERS = 0.05
NOISE_SIZE = 0.3  # Over the function's standard deviation.


def fanova(x, y):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    names = [f"x{at}" for at in range(x.shape[1])]
    ranges = dict.fromkeys(names, optuna.distributions.FloatDistribution(0, 1))
    study = optuna.create_study()
    for point, value in zip(x, y, strict=True):
        params = dict(zip(names, point, strict=True))
        study.add_trial(optuna.create_trial(params=params, distributions=ranges, value=value))
    evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
    found = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return np.array([found[name] for name in names])


def salib_problem(x):
    d = x.shape[1]
    return {"num_vars": d, "names": [f"x{at}" for at in range(d)], "bounds": [[0, 1]] * d}


def rbd_fast(x, y):
    from SALib.analyze import rbd_fast

    return np.array(rbd_fast.analyze(salib_problem(x), x, y, num_resamples=2, seed=1)["S1"])


def delta(x, y):
    """The first-order indices that come with the delta measure."""
    from SALib.analyze import delta

    found = delta.analyze(salib_problem(x), x, y, num_resamples=2, seed=1, method="sobol")
    return np.array(found["S1"])


PEERS = {"fANOVA": fanova, "RBD-FAST": rbd_fast, "Delta": delta}


def trial(problem, truth, per_input, seed, peers, noise=0.0):
    """A row for each index that matters. A refusal counts as a share of 0 that misses."""
    x, y = problem.runs(per_input, seed)
    y += noise * y.std() * np.random.default_rng(seed).normal(size=len(y))
    found = lf.sensitivity(np.c_[x, y])
    shares = np.array(list(found.total.values()) or [0.0] * problem.d)
    low, high = np.transpose(list(found.total_interval.values()) or [(-1, 0)] * problem.d)
    columns = {"kind": problem.kind, "refused": not found.ranking, "width": high - low}
    columns |= {"held": (low <= truth) & (truth <= high), "error": abs(shares - truth)}
    with warnings.catch_warnings(action="ignore"):
        estimates = {"landform": shares} | {name: peer(x, y) for name, peer in peers.items()}
    for name, values in estimates.items() if peers else ():
        scaled = values.clip(min=0) / (values.clip(min=0).sum() or 1)
        columns[name] = abs(values - truth)
        columns[f"{name}, scaled"] = abs(scaled - truth / truth.sum())
    return pd.DataFrame(columns)[truth > MATTERS]


def accuracy(problems, peers):
    trials, noisy = [], []
    for problem in problems.values():
        truth = problem.total_indices()
        noisy.append(trial(problem, truth, RUNS_PER_INPUT[1], 99, {}, NOISE_SIZE))
        for number, (seed, per_input) in enumerate(product(range(SEEDS), RUNS_PER_INPUT)):
            trials.append(
                trial(problem, truth, per_input, 100 + number, peers if seed < PEER_SEEDS else {})
            )
    rows = pd.concat(trials)
    kinds = [*rows.groupby("kind", sort=False), ("all", rows)]
    harness.header("Functions", "Indices", "Refused", "Held", "Median width", "Mean error")
    for kind, own in [*kinds, ("all, with noise", pd.concat(noisy))]:
        shares = f"{own.refused.mean():.1%}", f"{own.held.mean():.1%}"
        harness.row(kind, len(own), *shares, f"{own.width.median():.3f}", f"{own.error.mean():.3f}")
    for suffix in ("", ", scaled") if peers else ():
        names = [name + suffix for name in ("landform", *peers)]
        harness.header("Mean error", *names)
        for kind, own in kinds:
            harness.row(kind, *(f"{own[name].mean():.3f}" for name in names))


def uniform(rng, n, d):
    return pd.DataFrame(rng.random((n, d))).add_prefix("x")


def with_choices(rng, n):
    return uniform(rng, n, 1).assign(**{name: rng.choice(list("abcdefgh"), n) for name in "pqrs"})


def factorial(d):
    return pd.DataFrame(product((-1, 1), repeat=d)).add_prefix("x")


def saltelli(rng, blocks, d):
    a, b = rng.random((2, blocks, 1, d))
    return pd.DataFrame(np.where(np.eye(d + 1, d), b, a).reshape(-1, d)).add_prefix("x")


NOISE = {
    "25 runs of 3 inputs": lambda rng: uniform(rng, 25, 3),
    "100 runs of 5 inputs": lambda rng: uniform(rng, 100, 5),
    "60 runs of an input and 4 choices": lambda rng: with_choices(rng, 60),
    "60 runs in Saltelli's blocks": lambda rng: saltelli(rng, 12, 4),
    "A factorial design of 8 runs": lambda rng: factorial(3),
    "A factorial design of 32 runs": lambda rng: factorial(5),
}


def false_alarms():
    harness.header("Pure noise", "Ranked, if normal", "If log-normal")
    for label, design in NOISE.items():
        counts = [0, 0]
        for seed, is_skewed in product(range(NOISE_SEEDS), (False, True)):
            table = design(rng := np.random.default_rng([seed, is_skewed, 1]))
            noise = rng.normal(size=len(table))
            table["y"] = np.exp(noise) if is_skewed else noise
            reading = {"categorical": list(table.select_dtypes(exclude="number"))}
            counts[is_skewed] += bool(lf.sensitivity(lf.read_table(table, **reading)).ranking)
        harness.row(label, *(f"{count} of {NOISE_SEEDS}" for count in counts))


def designs():
    """y = 3a + 1.5b + ab, with normal noise of standard deviation 0.3 and 1."""
    corners, centres = factorial(3).to_numpy(), np.zeros((6, 3))
    first = np.array([1, 1, -1, 1, 1, 1, -1, -1, -1, 1, -1])
    screening = np.array([*(np.roll(first, at) for at in range(11)), -np.ones(11)])
    harness.header("Design", "Ranked", "Held", "Median width")
    for label, x in {
        "Factorial, 8 runs": corners,
        "Plackett and Burman, 12 runs of 7 inputs": screening[:, :7],
        "Central composite, 20 runs": np.r_[corners, 1.68 * np.eye(3), -1.68 * np.eye(3), centres],
        "Factorial, 32 runs": factorial(5).to_numpy(),
    }.items():
        effects, ends = np.array([3 * x[:, 0], 1.5 * x[:, 1], x[:, 0] * x[:, 1]]), []
        for seed, size in product(range(DESIGN_SEEDS), (0.3, 1)):
            y = effects.sum(axis=0) + size * np.random.default_rng(seed).normal(size=len(x))
            found, parts = lf.sensitivity(np.c_[x, y]), effects.var(axis=1)
            truth = (parts[:2] + parts[2]) / (parts.sum() + size**2)
            if found.ranking:
                ends += list([found.total_interval[name] for name in ("x1", "x2")] - truth[:, None])
        low, high = np.transpose(ends)
        shares = len(ends) / (4 * DESIGN_SEEDS), np.mean((low <= 0) & (high >= 0))
        harness.row(label, *(f"{share:.0%}" for share in shares), f"{np.median(high - low):.2f}")


def cpu_seconds(n, d, f):
    x = np.random.default_rng(0).random((n, d))
    table, times = np.c_[x, f(x.T)], []
    for _ in range(2):
        start = time.process_time()
        lf.analyze(table)
        times.append(time.process_time() - start)
    return f"{min(times):.2f} s"


def speed():
    functions = {
        "Smooth": lambda x: np.sin(3 * x[0]) + x[1] * x[2],
        "Step": lambda x: 1.0 * (x[0] + x[1] + x[2] > 1.7) + x[3] / 2,
        "Rugged": lambda x: (x * x - np.cos(30 * x) / 2).sum(axis=0),
        "Noise": lambda x: np.random.default_rng(1).normal(size=x.shape[1]),
    }
    sizes = [(1000, 5), (1000, 20), (1000, 100), (2500, 60), (250, 600)]
    harness.header("`analyze`", *(f"{n:,} × {d}" for n, d in sizes))
    for label, f in functions.items():
        harness.row(label, *(cpu_seconds(n, d, f) for n, d in sizes))


if __name__ == "__main__":
    accuracy(TUNING if "--tuning" in sys.argv else HELD_OUT, {} if "--alone" in sys.argv else PEERS)
    designs()
    false_alarms()
    speed()
