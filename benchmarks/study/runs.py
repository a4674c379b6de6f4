"""How many runs the separate commands need for answers as good as a study's.

Each separate job starts from nothing. Errors are geometric means over the seeds, and no smaller
than what the true answers can tell apart. A job's need is interpolated between its budgets.

python -m benchmarks.study.runs [tuning]
"""

import sys
from collections import defaultdict

import numpy as np
from scipy.stats import spearmanr

import landform as lf
from benchmarks import harness
from benchmarks.study import problems
from landform.boundary import Explorer

SEEDS = (21, 22, 23)
STUDIES = (60, 120)
BUDGETS = (8, 13, 20, 30, 45, 65, 100, 160)
FLOORS = {"ranking": 0.02, "map": 5e-4, "design": 1e-3, "twin": 1e-4}
TWIN_CASES = 300


class Judge:
    def __init__(self, name):
        self.problem, self.truth = problems.problem(name), problems.truth(name)
        self.space = self.problem.bounds
        cases = self.space.decode(self.truth.cases[:TWIN_CASES])
        y = self.problem.blackbox.evaluate(cases, self.space).y[:, 0]
        self.cases, self.y = cases[np.isfinite(y)], y[np.isfinite(y)]

    def twin_error(self, twin):
        return 1 - spearmanr(twin(self.cases), self.y).statistic

    def of_study(self, found):
        return {
            "ranking": self.truth.ranking_error(self.space, found.sensitivity),
            "map": self.truth.map_error(self.space, found.combined),
            "design": self.truth.design_gap(found.optimum.y, found.optimum),
            "twin": self.twin_error(found.twin),
        }

    def of_separate_jobs(self, seed):
        """For each job, its error at each of the budgets."""
        box, space, truth = self.problem.blackbox, self.space, self.truth
        errors, sample = defaultdict(list), box.sample(space, BUDGETS[-1], rng=seed)
        best = lf.optimize(box, space, budget=BUDGETS[-1], rng=seed)
        limits = {each.name: each[2:] for each in box.outputs if each.has_limit}
        explorer = Explorer(space, budget=BUDGETS[-1], limits=limits, rng=seed)
        for budget in BUDGETS:
            ranking = lf.sensitivity(sample.where(np.arange(len(sample)) < budget))
            errors["ranking"].append(truth.ranking_error(space, ranking))
            while explorer.asked < budget:
                (probe,) = explorer.ask()
                try:
                    answer = dict(zip(box.outputs, np.atleast_1d(box(probe.x)), strict=True))
                    explorer.tell(probe.id, {each.name: y for each, y in answer.items()})
                except lf.RunError:
                    explorer.tell(probe.id, None)
            errors["map"].append(truth.map_error(space, explorer.result()))
            errors["design"].append(truth.design_gap(best.progress[budget - 1], best))
            try:
                twin = lf.synthesize(box, space, n=budget, rng=seed)
                errors["twin"].append(self.twin_error(twin))
            except lf.InputError:  # Too few runs gave an answer.
                errors["twin"].append(1.0)
        return errors


def typical(job, errors):
    return np.log(np.maximum([each[job] for each in errors], FLOORS[job])).mean(axis=0)


def needed(curve, wanted):
    """The budget at which the curve first comes down to an error; the largest if it never does."""
    reached = np.flatnonzero(curve <= wanted + 1e-9)
    if not len(reached):
        return BUDGETS[-1]
    at = reached[0]
    if not at:
        return BUDGETS[0]
    ends = np.log([BUDGETS[at], BUDGETS[at - 1]])
    return round(float(np.exp(np.interp(wanted, curve[[at, at - 1]], ends))))


def main(names):
    harness.header("Problem", "Study", *FLOORS, "Saving", "Without the twin", "Intervals held")
    for name in names:
        judge = Judge(name)
        separate = [judge.of_separate_jobs(seed) for seed in SEEDS]
        for budget in STUDIES:
            studies = [lf.study(judge.problem, budget=budget, rng=seed) for seed in SEEDS]
            errors = list(map(judge.of_study, studies))
            runs = {job: needed(typical(job, separate), typical(job, errors)) for job in FLOORS}
            cells = [f"{runs[job]} ({np.exp(typical(job, errors)):.2%})" for job in FLOORS]
            held = np.concatenate([judge.truth.intervals_hold(judge.space, s) for s in studies])
            total = sum(runs.values())
            savings = f"{total / budget:.1f}×", f"{(total - runs['twin']) / budget:.1f}×"
            harness.row(name, budget, *cells, *savings, f"{held.sum()} of {len(held)}")


if __name__ == "__main__":
    main(problems.TUNING if "tuning" in sys.argv else problems.SIMULATORS)
