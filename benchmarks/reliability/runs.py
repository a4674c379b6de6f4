"""Runs that a probability of failure takes, and how often its stops and intervals are right.

    python -m benchmarks.reliability.runs [public] [tuning] [held-out] [verdicts] [speed] [--alone]

`--alone` leaves out OpenTURNS. The problems of `held-out` are never to be tuned on.
"""

import resource
import sys
import time
from typing import NamedTuple

import numpy as np
from scipy import stats

import landform as lf
from benchmarks import harness
from benchmarks.reliability.engineering_problems import HELD_OUT, TUNING
from benchmarks.reliability.peers import openturns
from benchmarks.reliability.problems import PROBLEMS
from landform.reliability.assessment import Assessor
from landform.reliability.normal_space import NormalSpace
from landform.reliability.observations import Observations

BUDGET, MISS, SEEDS = 200, 400, 3
CHECKPOINTS = (6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 120, 160, 200)
SETS = {"public": PROBLEMS, "tuning": TUNING, "held-out": HELD_OUT}
VERDICTS = ("RP22", "RP24", "RP33", "RP35", "RP75", "four_branch", "RP14", "RP38")


class Job(NamedTuple):
    within: int  # The first checkpoint from which the estimate stays within 10%.
    runs: int
    converged: bool
    error: float
    holds: bool
    holds_midway: float  # The share of its intervals, run by run, that hold.


def replay(found, seed):
    """What the job returns with a smaller budget, on which its runs do not depend."""
    normal = NormalSpace(found.runs.space)
    seen = Observations.of(found.runs, np.zeros(len(found.runs), bool), found.limits, normal)
    assessor = Assessor(normal, found.tolerance, seed)

    def estimate_after(budget):
        if budget >= found.evaluations:
            return found.probability
        return assessor.assess(seen.first(budget), precise=True).estimate.value

    return estimate_after


def job(problem, seed, *, verdicts=False):
    def f(x):
        margin = float(problem.g(x[None])[0])
        return margin <= 0 if verdicts else margin

    found = lf.failure_probability(f, list(problem.marginals), budget=BUDGET, rng=seed)
    truth, within = problem.probability, MISS
    estimate_after = replay(found, seed)
    for checkpoint in CHECKPOINTS[::-1]:
        if abs(estimate_after(checkpoint) / truth - 1) > 0.1:
            break
        within = checkpoint
    holds = [step.low <= truth <= step.high for step in found.history]
    error = found.probability / truth - 1
    return Job(within, found.evaluations, found.converged, error, holds[-1], np.mean(holds))


def measure(problems, *, peer, seeds=SEEDS, verdicts=False):
    columns = "Problem", "Inputs", "Probability", "Within 10%", "Stops after", "Largest error"
    harness.header(*columns, *["OpenTURNS stops after", "Its error"] * peer)
    jobs, medians = [], []
    for number, (name, problem) in enumerate(problems.items()):
        own = [job(problem, 1000 * (s + 1) + number, verdicts=verdicts) for s in range(seeds)]
        jobs += own
        medians.append(np.median([each[:2] for each in own], axis=0))
        within, runs = medians[-1]
        cells = [name, problem.d, f"{problem.probability:.1e}"]
        cells += ["–" if within == MISS else f"{within:g}", f"{runs:g}"]
        cells.append(f"{max((each.error for each in own), key=abs):+.0%}")
        harness.row(*cells, *(peer_cells(name, problem) if peer else ()))
    stops = [each for each in jobs if each.converged]
    within, runs = stats.gmean(medians)
    print(
        f"\nSolved {sum(each[0] < MISS for each in medians)} of {len(medians)}; within 10% after "
        f"{within:.1f} runs, and ends after {runs:.1f}. {len(stops)} of {len(jobs)} jobs converge, "
        f"after {stats.gmean([each.runs for each in stops]):.1f} runs, and "
        f"{sum(abs(each.error) > 0.1 for each in stops)} of those are over 10% wrong. The last "
        f"interval holds in {sum(each.holds for each in jobs)} jobs, and "
        f"{np.mean([each.holds_midway for each in jobs]):.0%} of those on the way."
    )


def peer_cells(name, problem):
    runs, estimate, converged = openturns(name, BUDGET)
    error = "–" if estimate is None else f"{estimate / problem.probability - 1:+.0%}"
    return f"{runs}" if converged else f"over {runs}", error


def speed():
    """Processor time between runs 190 and 215, on a margin with a wave and a corner."""
    space, times = lf.Space([stats.lognorm(0.3)] * 10), []

    def f(x):
        times.append(time.process_time())
        return 9 - 3 * np.log(x).sum() + np.sin(3 * x[0]) * x[1] - 1.5 * abs(x[2] - x[3])

    lf.failure_probability(f, space, budget=215, tolerance=0)
    steps, peak = np.diff(times[189:]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"\nA decision takes {steps.mean():.2f} s, at most {steps.max():.2f} s, in {peak:.0f} MB."
    )


if __name__ == "__main__":
    parts = [word for word in sys.argv[1:] if word != "--alone"] or ["speed", *SETS, "verdicts"]
    for part in parts:
        if part == "speed":
            speed()
        elif part == "verdicts":
            measure({name: PROBLEMS[name] for name in VERDICTS}, peer=False, seeds=2, verdicts=True)
        else:
            measure(SETS[part], peer="--alone" not in sys.argv)
