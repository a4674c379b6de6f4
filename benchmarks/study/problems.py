"""Problems for a whole study, and the true answers to judge it by.

The shares of the budget were tuned on `TUNING`; that the sample grows while the surrogate is poor
was learned from cutin, with other seeds. The simulators need highway-env, pandapower and PyNiteFEA.
True answers take minutes, so they are kept in the folder for temporary files.
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

import landform as lf
from benchmarks.harness import ROOT
from benchmarks.optimization import problems as designs
from landform.optimization.goal import Goal

TUNING = ("footbridge", "welded beam", "stepped cantilever", "heat sink", "timber floor")
SIMULATORS = ("cutin", "grid", "truss")
FILES = {
    "footbridge": (ROOT / "examples", "peak_acceleration"),
    "cutin": (ROOT / "benchmarks/study/simulators", "clearance"),
    "grid": (ROOT / "benchmarks/study/simulators", "flow"),
    "truss": (ROOT / "benchmarks/study/simulators", "truss"),
}
PAIRS = 1024


def problem(name):
    """It runs in this process and keeps no journal, so each job starts from nothing."""
    if name in FILES:
        folder, function = FILES[name]
        sys.path.insert(0, str(folder))
        read = lf.Problem.load(folder / f"{name}.toml", run=False)
        f, space, outputs = getattr(import_module(name), function), read.bounds, read.outputs
    else:
        design = designs.DESIGNS[name]
        f, space = design.outputs, lf.Space(design.inputs)
        outputs = lf.Output("cost"), *(lf.Output(use, fails_above=1) for use in design.limits)
    return lf.Problem(Path(f"{name}.toml"), space, outputs, lf.BlackBox(f, outputs=outputs))


class Truth(NamedTuple):
    """Sobol's total indices of the first output, whether plain cases fail, and the best design."""

    total: np.ndarray
    cases: np.ndarray
    fails: np.ndarray
    best: float

    def ranking_error(self, space, found):
        shares = [found.total.get(name, 0.0) for name in space.labels]
        return float(np.abs(shares - self.total).max())

    def map_error(self, space, found):
        return float(np.mean(found.contains(space.decode(self.cases)) != self.fails))

    def design_gap(self, y, found):
        gap = (y - self.best) / abs(self.best) * (-1 if found.maximize else 1)
        return float(np.clip(gap, 0, 1)) if found.feasible and np.isfinite(y) else 1.0

    def intervals_hold(self, space, study):
        """Those of each input's share and of the failing share, but for the truth's own error."""
        low, high = study.combined.volume_interval
        held = [low - 0.002 <= self.fails.mean() <= high + 0.002]
        for name, (low, high) in study.sensitivity.total_interval.items():
            held.append(low - 0.01 <= self.total[space.labels.index(name)] <= high + 0.01)
        return held


def truth(name):
    path = Path(tempfile.gettempdir()) / f"landform-truth-{name}.npz"
    if not path.exists():
        np.savez(path, **_measured(problem(name))._asdict())
    return Truth(**np.load(path))


def _measured(known):
    """By Jansen's estimator on plain runs; the best of three long searches stands for the best."""
    space, d = known.bounds, len(known.bounds)
    a, b = np.hsplit(qmc.Sobol(2 * d, rng=99).random(PAIRS), 2)
    units = [a, b, *(np.where(np.arange(d) == at, b, a) for at in range(d))]
    runs = known.blackbox.evaluate(space.decode(space.from_unit(np.vstack(units))), space)
    y = runs.y[:, 0].reshape(d + 2, PAIRS)
    total = np.nanmean((y[2:] - y[0]) ** 2, axis=1) / 2 / np.nanvar(y)
    limits = Goal.of(known.outputs, None, None, None).limits
    passes = (limits.margins(limits.answers(runs)) > 0).all(axis=1)
    found = [lf.optimize(known.blackbox, space, budget=150, rng=seed) for seed in (97, 98, 99)]
    best = (max if found[0].maximize else min)(each.y for each in found if each.feasible)
    return Truth(total, runs.codes, ~passes, best)
