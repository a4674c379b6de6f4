"""Choose an optimizer from landscape features, and score it on functions that it has never seen.

Every solver gets the same sample, starts from its best points and has the same budget after it, so
the features cost the selector no runs that the others lack. It needs the cma package.
"""

import argparse
from contextlib import suppress

import cma
import ioh
import numpy as np
from scipy import optimize
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

import landform as lf

D, SAMPLE, BUDGET = 5, 250, 1500
BOUNDS = [(-5, 5)] * D


class FinishedError(Exception):
    pass


def restarts(method):
    def solve(f, starts):
        for start in starts:
            optimize.minimize(f, start, method=method, bounds=BOUNDS)

    return solve


def cma_es(f, starts):
    for seed, start in enumerate(starts, start=1):
        cma.CMAEvolutionStrategy(start, 1.5, {"seed": seed, "verbose": -9}).optimize(f)


SOLVERS = {"L-BFGS-B": restarts("L-BFGS-B"), "Powell": restarts("Powell"), "CMA-ES": cma_es}


def digits_missed(solver, problem, x, y):
    """log₁₀ of the gap to the optimum that is left at the end of the budget, down to −8."""
    gaps = [y.min() - problem.optimum.y]

    def f(point):
        if len(gaps) > BUDGET or gaps[-1] < 1e-8:
            raise FinishedError
        gaps.append(problem(point) - problem.optimum.y)
        return gaps[-1] + problem.optimum.y

    with suppress(FinishedError):
        solver(f, x[np.argsort(y)])
    return np.log10(max(min(gaps), 1e-8))


def run_solvers(instances):
    """The samples, each solver's score on each, and the function that each came from."""
    samples, scores, functions = [], [], []
    for function in range(1, 25):
        for instance in instances:
            problem = ioh.get_problem(function, instance, D)
            x = lf.sample(BOUNDS, SAMPLE, rng=100 * instance + function)
            y = np.array(problem(x.tolist()))
            samples.append((x, y))
            scores.append([digits_missed(solver, problem, x, y) for solver in SOLVERS.values()])
            functions.append(function)
    return samples, np.array(scores), np.array(functions)


def compare(samples, scores, functions):
    """Each problem's score under each policy. A function's own instances are never trained on."""
    selector = make_pipeline(
        lf.FeatureTransformer(bounds=BOUNDS),
        SimpleImputer(strategy="median"),
        ExtraTreesRegressor(min_samples_leaf=2, random_state=0),
    )
    # The first step learns nothing, so it need not be repeated for every fold.
    features, regrets = selector[0].transform(samples), scores - scores.mean(axis=1, keepdims=True)
    folds = LeaveOneGroupOut()
    predicted = cross_val_predict(selector[1:], features, regrets, groups=functions, cv=folds)
    return {
        **dict(zip(SOLVERS, scores.T, strict=True)),
        "The selector": scores[np.arange(len(scores)), predicted.argmin(axis=1)],
        "The best on each problem": scores.min(axis=1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instances", type=int, nargs="*", default=range(1, 6))
    samples, scores, functions = run_solvers(parser.parse_args().instances)
    results = compare(samples, scores, functions)
    for name, found in results.items():
        print(f"{name:26}{found.mean():6.2f}")
    single = scores[:, scores.mean(axis=0).argmin()]
    gains = (single - results["The selector"]).reshape(24, -1).mean(axis=1)
    print(
        f"The selector gains {gains.mean():.2f} ± {gains.std(ddof=1) / 24**0.5:.2f} digits on the "
        f"single best solver, of a possible {(single - scores.min(axis=1)).mean():.2f}."
    )
