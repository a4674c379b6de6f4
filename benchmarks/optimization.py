"""`optimize` beside other optimizers, on held-out problems. It takes about half an hour.

python benchmarks/optimization.py [continuous] [mixed] [batches] [rough] [speed]
"""

import ioh
import numpy as np
import optimization_peers as peers
from optimization_problems import HELD_OUT, TUNING, optimum

# Settings were tuned on instances 1 to 3 of BBOB, and on the designs in TUNING.
SUITES = (
    ("BBOB", 2, (8, 9, 10)),
    ("BBOB", 4, (8, 9, 10)),
    ("BBOB", 10, (8,)),
    ("MA-BBOB", 5, tuple(range(1, 25))),
)
SEEDS = range(3)
TARGETS = np.linspace(2, -8, 51)  # COCO's, as logarithms.


def problems(suite, d, instances):
    if suite == "MA-BBOB":
        return [ioh.problem.ManyAffine(instance, d) for instance in instances]
    return [ioh.get_problem(k, instance, d) for instance in instances for k in range(1, 25)]


def log_errors(values, problem, budget):
    """After each run, clipped at −8."""
    errors = np.minimum.accumulate(np.array(values) - problem.optimum.y)
    return np.log10(np.pad(errors, (0, budget - len(errors)), "edge").clip(1e-8)).tolist()


@peers.kept
def peer_errors(name, suite, d, instances):
    return [
        log_errors(peers.continuous(name, problem, d, 30 * d, seed), problem, 30 * d)
        for seed, problem in enumerate(problems(suite, d, instances))
    ]


@peers.kept
def peer_costs(sampler, name, seed):
    return peers.mixed(sampler, (TUNING | HELD_OUT)[name], 100, seed)


@peers.kept
def least_cost(name):
    return optimum((TUNING | HELD_OUT)[name])
