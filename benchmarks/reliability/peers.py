"""OpenTURNS's adaptive kriging on one problem, in a process whose processor time is limited.

Matérn 5/2 with a linear trend, the U function and subset simulation, in standard normal space,
until U ≥ 2. With a constant trend, many jobs stall after a few runs. The process prints
the number of runs as they are made, and last its estimate and whether it converged.
"""

import resource
import subprocess
import sys

import numpy as np
from scipy.stats import norm, qmc

from benchmarks import harness
from benchmarks.reliability.engineering_problems import HELD_OUT, TUNING, true_probability
from benchmarks.reliability.problems import PROBLEMS, Problem, standard

SECONDS = 20


def solve(problem, budget):
    import openturns as ot
    import openturns.experimental as experimental

    ot.Log.Show(ot.Log.NONE)
    d, made = problem.d, []

    def margin(u):
        made.append(u)
        print(len(made), flush=True)
        return problem.at_normal(np.array(u)).tolist()

    first = min(max(10, 2 * d), 40)
    x = norm.ppf(qmc.LatinHypercube(d, rng=0).random(first)) * (2 if d <= 10 else 1)
    y = np.array(list(map(margin, x)))
    scale = y.std()  # Its fit depends on the output's units.
    function = ot.PythonFunction(d, 1, lambda u: [margin(u)[0] / scale])
    kernel, trend = ot.MaternModel([3.0] * d, [1.0], 2.5), ot.LinearBasisFactory(d).build()
    fitter = ot.GaussianProcessFitter(ot.Sample(x), ot.Sample(y / scale), kernel, trend)
    fitter.run()
    output = ot.CompositeRandomVector(function, ot.RandomVector(ot.Normal(d)))
    subset = ot.SubsetSampling(ot.ThresholdEvent(output, ot.LessOrEqual(), 0.0))
    subset.setMaximumOuterSampling(1)
    subset.setBlockSize(1000)
    criterion = experimental.ActiveLearningUFunction(0.0, 2.0)
    search = experimental.ActiveLearningReliabilityAlgorithm(fitter, subset, criterion)
    search.setConvergenceCriterion(search.ACTIVE_LEARNING)
    search.setMaximumIterations(budget - first)
    search.run()
    # Its own estimate has the noise of 1,000 points a level, so its model is integrated afresh.
    model = search.getResult().getGprResult().getMetaModel()
    stand_in = Problem(lambda u: np.array(model(u))[:, 0], standard(d), np.nan)
    print(len(made), true_probability(stand_in, 2**16)[0], int(search.getHasConverged()))


def openturns(name, budget):
    """Its runs, its estimate and whether it converged; the estimate is None if it gave none."""
    command = [sys.executable, "-m", "benchmarks.reliability.peers", name, str(budget)]
    lines = subprocess.run(command, cwd=harness.ROOT, capture_output=True, text=True).stdout
    runs, *answer = lines.splitlines()[-1].split()
    return (int(runs), float(answer[0]), answer[1] == "1") if answer else (int(runs), None, False)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    solve((PROBLEMS | TUNING | HELD_OUT)[sys.argv[1]], int(sys.argv[2]))
