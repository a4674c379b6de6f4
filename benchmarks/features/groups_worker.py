"""Times pflacco's cell groups and those that run the function. It runs in its own environment.

`groups.py` imports the cases and the clock from here.
"""

import json
import statistics
import sys
import time
import warnings

import numpy as np

from benchmarks.harness import rastrigin, seconds

SIZES = [(500, 2), (2500, 10)]
GROUPS = (
    *("cm_angle", "cm_grad", "cm_conv", "limo", "ela_conv", "ela_curv", "ela_local"),
    *("hill_climbing", "gradient", "length_scale", "fla_metrics", "lon"),
)


def settings(d):
    """Both sides use the defaults, but for those that would take pflacco minutes."""
    return {
        "cells": {"blocks": 5 if d == 2 else 3},
        "ela_curv": {"points_an_input": 100 if d == 2 else 5},
        "length_scale": {"factor": 100 if d == 2 else 10},
        "fla_metrics": {"points": 10_000},  # pflacco's default.
        "lon": {"chains": 50, "hops": 20 if d == 2 else 10},
    }


def clock(work, n, d):
    """Medians of the seconds outside the objective and of its runs, and the defined features."""
    inside = runs = 0

    def f(x):
        nonlocal inside, runs
        start = time.perf_counter()
        value = (x * x - 10 * np.cos(2 * np.pi * x)).sum()
        runs += 1
        inside += time.perf_counter() - start
        return value

    def idle(x):
        nonlocal inside, runs
        start = time.perf_counter()
        runs += 1
        inside += time.perf_counter() - start

    # What this bookkeeping adds to a call, beyond what it counts as inside.
    calls = [0] * 100_000
    bare = seconds(list, map(lambda x: None, calls))  # noqa: C417
    clock_cost = (seconds(list, map(idle, calls)) - inside - bare) / len(calls)

    records, total = [], 0
    while len(records) < 15 and total < 1.5:
        x, y = rastrigin(n, d, len(records))
        inside, runs, start = 0, 0, time.perf_counter()
        found = work(x, y, f)
        spent = time.perf_counter() - start
        records.append((spent - inside - runs * clock_cost, runs))
        total += spent
    defined = [name for name, value in found.items() if value is not None and np.isfinite(value)]
    return *map(statistics.median, zip(*records, strict=True)), defined


def peers(d):
    from pflacco import classical_ela_features as ela
    from pflacco import local_optima_network_features as lon
    from pflacco import misc_features as misc

    chosen, box = settings(d), (d, -5, 5)
    cells = {"lower_bound": -5, "upper_bound": 5, "force": True, **chosen["cells"]}
    hops = {
        "basin_hopping_iteration": chosen["lon"]["chains"],
        "stopping_threshold": chosen["lon"]["hops"],
    }
    return {
        "cm_angle": lambda x, y, f: ela.calculate_cm_angle(x, y, **cells),
        "cm_grad": lambda x, y, f: ela.calculate_cm_grad(x, y, **cells),
        "cm_conv": lambda x, y, f: ela.calculate_cm_conv(x, y, **cells),
        "limo": lambda x, y, f: ela.calculate_limo(x, y, **cells),
        "ela_conv": ela.calculate_ela_conv,
        "ela_curv": lambda x, y, f: ela.calculate_ela_curvate(
            x, y, f, *box, chosen["ela_curv"]["points_an_input"]
        ),
        "ela_local": lambda x, y, f: ela.calculate_ela_local(x, y, f, *box),
        "hill_climbing": lambda x, y, f: misc.calculate_hill_climbing_features(f, *box),
        "gradient": lambda x, y, f: misc.calculate_gradient_features(f, *box),
        "length_scale": lambda x, y, f: misc.calculate_length_scales_features(
            f, *box, chosen["length_scale"]["factor"]
        ),
        "fla_metrics": lambda x, y, f: misc.calculate_sobol_indices_features(f, *box),
        "lon": lambda x, y, f: lon.calculate_lon_features(
            *lon.compute_local_optima_network(f, *box, **hops)
        ),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    group, n, d = sys.argv[1], *map(int, sys.argv[2:])
    print(json.dumps(clock(peers(d)[group], n, d)))
