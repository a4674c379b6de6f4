"""The time that boundary mapping takes itself, with 10 inputs and a budget of 1,000."""

from functools import partial

import numpy as np

import landform as lf
from benchmarks import harness
from benchmarks.boundary.problems import PROBLEMS

problem = next(problem for problem in PROBLEMS if problem.name == "sparse10")
points = np.random.default_rng(0).random((100_000, problem.dim))


def margin(x):
    return problem.unit_margin(x)[0]


def label(x):
    return margin(x) <= 0


def mapped(maps, f, method):
    maps.append(lf.map_boundary(f, problem.bounds, budget=1000, method=method))


harness.header("Method", "Answers", "Deciding, a run", "`contains`, 100,000 points", "`to_dict`")
for method, f in [("auto", label), ("auto", margin), ("adherence", label)]:
    maps = []
    deciding = harness.seconds(partial(mapped, maps, f, method)) / 1000
    times = deciding, harness.seconds(maps[0].contains, points), harness.seconds(maps[0].to_dict)
    harness.row(method, f"{f.__name__}s", *map(harness.ms, times))
