"""Runs to an F1 of 0.95 in batches of 8, over those one at a time. Both are read every 8 runs."""

from functools import partial

import numpy as np

from benchmarks import harness
from benchmarks.boundary.corner_problems import CORNERS
from benchmarks.boundary.problems import PROBLEMS, scoring_set
from benchmarks.boundary.runs import black_box, landform

CHECKPOINTS = (8, 16, 24, 32, 40, 48, 64, 80, 96, 120, 152, 192, 240, 304, 400)
SEEDS = 3
CASES = {
    "margins": (*PROBLEMS, *CORNERS[:2], *CORNERS[4:7]),
    "labels": (PROBLEMS[0], *PROBLEMS[-4:]),
}


def runs(problem, scoring, kind, seed, batch):
    learner = partial(landform, labels=kind == "labels", batch=batch)
    maps = learner(black_box(problem, kind, seed), problem.dim, CHECKPOINTS, seed)
    scores = (scoring.f1(contains(scoring.points)) for contains in maps)
    return next((n for n, f1 in zip(CHECKPOINTS, scores, strict=True) if f1 >= 0.95), 500)


harness.header("Answers", "Problems", "One at a time", "Batches of 8", "Ratio")
for kind, problems in CASES.items():
    counts = [
        [runs(problem, scoring, kind, seed, batch) for batch in (1, 8)]
        for problem, scoring in zip(problems, map(scoring_set, problems), strict=True)
        for seed in range(SEEDS)
    ]
    alone, batched = np.exp(np.log(counts).mean(axis=0))
    harness.row(kind, len(problems), f"{alone:.0f}", f"{batched:.0f}", f"{batched / alone:.2f}")
