"""Runs to an F1 of 0.95: landform beside an SVM learner (labels) and GP straddle (margins).

python -m benchmarks.boundary.runs [twelve] [tuning] [corners] [held_out] [--alone]

Each figure is the median of five seeds, at checkpoints about 25% apart. Every run counts, the
search for the first failure included. The SVM gets its best of three settings for each problem.
With --alone, only landform runs.
"""

import argparse
from functools import partial

import numpy as np

from benchmarks import harness
from benchmarks.boundary.corner_problems import CORNERS, HELD_OUT
from benchmarks.boundary.more_problems import NOISE, TUNING
from benchmarks.boundary.peers import SVM_SETTINGS, gp_straddle, svm_learner
from benchmarks.boundary.problems import PROBLEMS, scoring_set, unit_box
from landform.boundary import Explorer

SETS = {"twelve": PROBLEMS, "tuning": TUNING, "corners": CORNERS, "held_out": HELD_OUT}
CHECKPOINTS = (20, 30, 40, 50, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 600, 800, 1000)
CHECKPOINTS += (1250, 1500, 2000)
MOST = {"labels": 2000, "margins": 500}
SEEDS = 5
# SEMBAS 0.4.0 cannot run here. These were measured once with its Rust crate, as the median of three
# seeds at the best of its settings for each problem. It did not reach the target on the others.
SEMBAS = {"sphere3": 800, "edge_cut4": 1000, "four_branch2": 100}


def landform(run, d, checkpoints, seed, labels, batch=1):
    """At each checkpoint, the map that `map_boundary` gives with that budget."""
    explorer = Explorer(unit_box(d), budget=checkpoints[-1], rng=seed)
    for checkpoint in checkpoints:
        while explorer.asked < checkpoint:
            for probe in explorer.ask(batch):
                margin = run(probe.x[None])[0]
                explorer.tell(probe.id, margin <= 0 if labels else margin)
        yield explorer.result().contains


def black_box(problem, kind, seed):
    generator, noise = np.random.default_rng([seed, 1]), NOISE.get(problem.name, 0)
    spread = problem.unit_margin(generator.random((1000, problem.dim))).std()

    def run(points):
        margins = problem.unit_margin(points)
        if kind == "labels":
            return np.where((margins <= 0) != (generator.random(len(points)) < noise), -1.0, 1.0)
        return margins + noise * spread * generator.normal(size=len(points))

    return run


def median_runs(learner, problem, scoring, kind, most=np.inf):
    """Infinite for a miss. Runs past `most`, or past what can change the median, are not made."""
    counts = []
    for seed in range(SEEDS):
        if counts.count(np.inf) > SEEDS // 2:
            return np.inf
        limit = min(MOST[kind], most, sorted([*counts, *[np.inf] * SEEDS])[SEEDS // 2])
        checkpoints = [runs for runs in CHECKPOINTS if runs <= limit]
        maps = learner(black_box(problem, kind, seed), problem.dim, checkpoints, seed)
        scores = (scoring.f1(contains(scoring.points)) for contains in maps)
        counts.append(
            next((n for n, f1 in zip(checkpoints, scores, strict=True) if f1 >= 0.95), np.inf)
        )
    return np.median(counts)


def measure(problem, alone):
    runs = partial(median_runs, problem=problem, scoring=scoring_set(problem))
    found = {kind: runs(partial(landform, labels=kind == "labels"), kind=kind) for kind in MOST}
    if alone:
        return {(kind, "landform"): count for kind, count in found.items()}
    svm = np.inf
    for setting in SVM_SETTINGS:
        svm = min(svm, runs(partial(svm_learner, setting=setting), kind="labels", most=svm))
    sembas = {("labels", "SEMBAS"): SEMBAS.get(problem.name, np.inf)} if problem in PROBLEMS else {}
    return {
        ("labels", "landform"): found["labels"],
        ("labels", "SVM"): svm,
        **sembas,
        ("margins", "landform"): found["margins"],
        ("margins", "GP straddle"): runs(gp_straddle, kind="margins"),
    }


def table(problems, alone):
    rows = []
    for problem in problems:
        rows.append(measure(problem, alone))
        if len(rows) == 1:
            harness.header("Problem", "Volume", *(f"{who}, {kind}" for kind, who in rows[0]))
        cells = (f"{count:,.0f}" if count < np.inf else "–" for count in rows[-1].values())
        harness.row(problem.name, f"{problem.volume_fraction:.1%}", *cells)
    means = {
        column: np.exp(np.mean([np.log(min(row[column], MOST[column[0]])) for row in rows]))
        for column in rows[0]
    }
    harness.row("Geometric mean", "", *(f"{mean:,.0f}" for mean in means.values()))
    ratios = (mean / means[kind, "landform"] for (kind, _), mean in means.items())
    harness.row("Over landform's", "", *(f"{ratio:.1f}×" for ratio in ratios))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--alone", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.sets:
        table(SETS[name], arguments.alone)
