"""Runs that `steer` and SciPy's `least_squares` need to bring outputs within the same tolerance.

It uses the held-out problems, or with --tuning those on which the search was developed.
"""

import sys
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import gmean

import landform as lf
from benchmarks.harness import header, row
from benchmarks.steering.held_out import HELD_OUT
from benchmarks.steering.problems import FUNCTIONS, cases

BUDGET = 1000


class Stop(Exception):
    pass


def runs_of_scipy(f, bounds, start, target, tolerance, *, method, scaled):
    """Up to the first run within the tolerance; `scaled` puts inputs and errors in scale."""
    errors = []

    def residual(x):
        errors.append((np.atleast_1d(f(x)) - target) / tolerance)
        if np.abs(errors[-1]).max() <= 1 or len(errors) == BUDGET:
            raise Stop
        return errors[-1] * (1 if scaled else tolerance)

    low, high = np.transpose(bounds)
    with suppress(Stop):
        least_squares(
            residual,
            start,
            bounds=(low, high),
            method=method,
            x_scale=high - low if scaled else 1.0,
            ftol=1e-15,
            xtol=1e-15,
            gtol=1e-15,
        )
    return len(errors) if np.abs(errors[-1]).max() <= 1 else None


def runs_of_steer(f, bounds, start, target, tolerance):
    found = lf.steer(f, bounds, start=start, target=target, tolerance=tolerance, budget=BUDGET)
    return found.evaluations if found.converged else None


def compare(functions, share, seeds):
    """For each function, SciPy gets the best of four settings: most solved, then fewest runs."""
    header(
        f"Tolerance {share:g}", "Inputs", "`least_squares`", "`steer`", "Ratio", "Solved by each"
    )
    ratios, solved = [], np.zeros(2, int)
    settings = [
        partial(runs_of_scipy, method=m, scaled=s) for m in ("trf", "dogbox") for s in (False, True)
    ]
    for name, (f, bounds) in functions.items():
        tolerance = share * np.std([target for _, target in cases(f, bounds, range(100))], axis=0)
        *rivals, own = np.array(
            [
                [count(f, bounds, *case, tolerance) for case in cases(f, bounds, seeds)]
                for count in (*settings, runs_of_steer)
            ],
            float,
        )
        pair = np.array(
            [
                min(
                    rivals, key=lambda runs: (np.isnan(runs).sum(), gmean(runs, nan_policy="omit"))
                ),
                own,
            ]
        )
        finished = np.isfinite(pair)
        theirs, ours = gmean(pair[:, finished.all(axis=0)], axis=1)
        ratios.append(theirs / ours)
        solved += finished.sum(axis=1)
        row(
            name,
            len(bounds),
            f"{theirs:.0f}",
            f"{ours:.0f}",
            f"{ratios[-1]:.1f}",
            "{}, {}".format(*finished.sum(axis=1)),
        )
    row("Geometric mean", "", "", "", f"{gmean(ratios):.2f}", "{}, {}".format(*solved))


if __name__ == "__main__":
    for share in (1e-3, 1e-6):
        compare(FUNCTIONS if "--tuning" in sys.argv else HELD_OUT, share, range(1000, 1020))
