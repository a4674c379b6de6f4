"""Other optimizers. Each gives the values of its runs in order. Local ones restart when done."""

import json
import warnings
from contextlib import suppress
from functools import wraps

import numpy as np

import landform as lf
from benchmarks.harness import ROOT
from benchmarks.optimization.problems import RATIOS

_KEPT = ROOT / "build" / "optimization"


def kept(work):
    """Peers do not change with landform, so their results stay in build/ until it is deleted."""

    @wraps(work)
    def from_file(*arguments):
        path = _KEPT / f"{work.__name__} {' '.join(map(str, arguments))}.json"
        if not path.exists():
            _KEPT.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(work(*arguments)))
        return json.loads(path.read_text())

    return from_file


def cobyqa(f, start, budget, seed):
    from scipy.optimize import minimize

    options = {"maxfev": budget, "initial_tr_radius": 2.0, "final_tr_radius": 1e-8}
    minimize(f, start, method="COBYQA", bounds=[(-5, 5)] * len(start), options=options)


def bobyqa(f, start, budget, seed):
    import pybobyqa

    ends = np.full(len(start), 5.0)
    pybobyqa.solve(f, start, bounds=(-ends, ends), rhobeg=2.0, maxfun=budget, do_logging=False)


def lq_cma(f, start, budget, seed):
    import cma

    options = {"bounds": [-5, 5], "seed": seed + 1, "verbose": -9, "maxfevals": budget}
    cma.fmin_lq_surr2(f, start, 2.0, options)


def _study(sampler, seed, **options):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed, **options))


def optuna_on_a_box(sampler):
    def search(f, start, budget, seed):
        _study(sampler, seed).optimize(
            lambda trial: f([trial.suggest_float(f"x{k}", -5, 5) for k in range(len(start))]),
            budget,
        )

    return search


CONTINUOUS = {
    "COBYQA": cobyqa,
    "BOBYQA": bobyqa,
    "lq-CMA-ES": lq_cma,
    "Optuna TPE": optuna_on_a_box("TPESampler"),
    "Optuna GP": optuna_on_a_box("GPSampler"),
}


class _Spent(Exception):
    pass


def continuous(name, problem, d, budget, seed):
    values, generator, start = [], np.random.default_rng(seed), np.zeros(d)

    def f(x):
        if len(values) == budget:
            raise _Spent
        values.append(problem(np.clip(x, -5, 5)))
        return values[-1]

    with warnings.catch_warnings(action="ignore"), suppress(_Spent):
        while len(values) < budget:
            CONTINUOUS[name](f, start, budget, seed + len(values))
            start = generator.uniform(-4, 4, d)
    return values


def _suggest(trial, name, kind):
    if isinstance(kind, lf.Choice):
        return trial.suggest_categorical(name, kind.options)
    if isinstance(kind, lf.Integer):
        return trial.suggest_int(name, kind.low, kind.high)
    return trial.suggest_float(name, *kind)


def mixed(sampler, design, budget, seed):
    """The cost of each run, or infinity where it fails. A constraint is a further limit."""
    costs = []

    def cost(trial):
        x = [_suggest(trial, name, kind) for name, kind in design.inputs.items()]
        value, *uses = design.f(*x)
        uses += [RATIOS[text](x) for text in design.require]
        trial.set_user_attr("excess", [float(use - 1) for use in uses])
        costs.append(float(value) if max(uses) < 1 else np.inf)
        return value

    with warnings.catch_warnings(action="ignore"):
        study = _study(sampler, seed, constraints_func=lambda trial: trial.user_attrs["excess"])
        study.optimize(cost, budget)
    return costs
