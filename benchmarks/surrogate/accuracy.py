"""Surrogates beside scikit-learn's and SMT's Gaussian processes, at 15 runs per input.

`--tuning` runs the development problems, and `--alone` leaves SMT out.
"""

import sys
import time
import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from benchmarks import harness
from benchmarks.surrogate.problems import HELD_OUT, TUNING
from landform.surrogate.selection import fit_model

SEEDS, RUNS_PER_INPUT, NEW_RUNS = 5, 15, 2000
MOST_GAIN = 100  # So that a few functions which are recovered exactly do not make the mean.
KINDS = ("smooth", "kinked", "skewed", "sparse")


def scikit_learn(unit, y):
    """The likeliest of three starts, since from its default one it often ends as pure noise."""
    kernels = (
        ConstantKernel() * Matern(np.full(unit.shape[1], length), (1e-2, 1e4), nu=2.5)
        + WhiteKernel(1e-2, (1e-10, 10))
        for length in (0.3, 1, 3)
    )
    fits = [GaussianProcessRegressor(each, normalize_y=True).fit(unit, y) for each in kernels]
    return max(fits, key=lambda fit: fit.log_marginal_likelihood_value_).predict


def smt(unit, y):
    from smt.surrogate_models import KRG

    model = KRG(print_global=False)
    model.set_training_values(unit, y)
    model.train()
    return lambda points: model.predict_values(points).ravel()


def trial(problem, seed, peer):
    """Our coverage, our error and the peer's, over the standard deviation of new runs."""
    unit, y = problem.runs(RUNS_PER_INPUT * len(problem.bounds), seed, latin=True)
    points, truth = problem.runs(NEW_RUNS, 1000 + seed, latin=False)
    model = fit_model(unit, y, **problem.description())
    low, high = model.interval(points)
    with warnings.catch_warnings(action="ignore"):
        predictions = model.predict(points), peer(unit, y)(points)
    errors = [np.sqrt(np.mean((each - truth) ** 2)) / truth.std() for each in predictions]
    return np.mean((low <= truth) & (truth <= high)), *errors


def geometric_mean(values, axis=None):
    return np.exp(np.log(values).mean(axis=axis))


def accuracy(problems, peer, seeds):
    title = f"Gain on {peer.__name__}"
    harness.header("Problem", "Kind", "Inputs", "Error", title, "Intervals hold")
    gains, held = {}, {}
    for name, problem in problems.items():
        held[name], ours, theirs = np.transpose(
            [trial(problem, seed, peer) for seed in range(seeds)]
        )
        gains[name] = np.minimum(theirs / ours, MOST_GAIN)
        cells = f"{geometric_mean(ours):.2g}", f"{geometric_mean(gains[name]):.3g}×"
        harness.row(name, problem.kind, len(problem.bounds), *cells, f"{held[name].mean():.0%}")

    harness.header("Kinds", title, "Median", "Least", "Fits under 0.8×", "Intervals hold", "Least")
    for kinds in [*([kind] for kind in KINDS), KINDS, ["hard"]]:
        own = [name for name, problem in problems.items() if problem.kind in kinds]
        every, shares = np.array([gains[name] for name in own]), [held[name].mean() for name in own]
        each = geometric_mean(every, axis=1)
        harness.row(
            ", ".join(kinds),
            *(f"{gain:.3g}×" for gain in (geometric_mean(each), np.median(each), each.min())),
            f"{(every < 0.8).sum()} of {every.size}",
            *(f"{share:.0%}" for share in (np.mean(shares), min(shares))),
        )


def speed(problems):
    harness.header("Runs", "Problems", "Median", "Longest", "Peak memory")
    times = []
    for problem in problems.values():
        unit, y = problem.runs(200, 0, latin=True)
        start = time.process_time()
        fit_model(unit, y, **problem.description())
        times.append(time.process_time() - start)
    harness.row(200, len(times), f"{np.median(times):.1f} s", f"{max(times):.1f} s", "")
    widest = [
        max(
            (name for name in problems if problems[name].kind == kind),
            key=lambda name: len(problems[name].bounds),
        )
        for kind in (*KINDS, "hard")
    ]
    code = (
        "from benchmarks.surrogate.problems import HELD_OUT, TUNING\n"
        "from landform.surrogate.selection import fit_model\n"
        "problem = (HELD_OUT | TUNING)[{!r}]\n"
        "runs = problem.runs(20_000, 0, latin=False)\n"
        "def work(): fit_model(*runs, **problem.description())"
    )
    times, memory = np.transpose([list(harness.alone(code.format(name))) for name in widest])
    seconds = (f"{each:.1f} s" for each in (np.median(times), times.max()))
    harness.row("20,000", len(widest), *seconds, f"{memory.max():.0f} MB")


if __name__ == "__main__":
    chosen = TUNING if "--tuning" in sys.argv else HELD_OUT
    accuracy(chosen, scikit_learn, SEEDS)
    speed(chosen)
    if "--alone" not in sys.argv:
        accuracy(chosen, smt, 1)  # Its fits take most of the time.
