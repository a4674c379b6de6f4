"""How long each page of a problem with 30 inputs takes to write, and how large it is."""

import copy
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import norm

import landform as lf
from benchmarks.harness import header, row

NAMES = [f"stiffness_of_member_{number}_kN_per_m" for number in range(1, 30)]
ALLOYS = [f"Stainless steel {grade}" for grade in range(301, 316)]
SPACE = dict.fromkeys(NAMES, (0.0, 1.0)) | {"alloy": lf.Choice(ALLOYS)}
BOX = dict.fromkeys([*NAMES, "load_kN"], (0.0, 1.0))


def stress(x):
    """Ten inputs matter, so that a page draws all the plots that it has room for."""
    last = ALLOYS.index(x[-1]) / 14 if isinstance(x[-1], str) else x[-1]
    u = np.array(x[:9], float)
    return u.sum() + 3 * u[0] * u[1] + u[2] ** 2 + last


def results(folder):
    runs = lf.BlackBox(stress).sample(SPACE, 1500)
    yield "Analysis of 1,500 runs", lf.analyze(runs)
    yield "Map from 200 runs", lf.map_boundary(stress, BOX, budget=200, threshold=7, above=True)
    laws = dict.fromkeys(BOX, norm(0.5, 0.1))
    found = lf.failure_probability(stress, laws, budget=100, threshold=7.5, above=True)
    yield "Probability from up to 100 runs", found
    yield "Best design from 100 runs", lf.optimize(stress, SPACE, budget=100)
    yield "Twin of 1,500 runs", lf.synthesize(runs)
    (folder / "model.py").write_text("def f(x): return sum(x[:9]) + 3 * x[0] * x[1] + x[-1]")
    inputs = "".join(f"{name} = [0, 1]\n" for name in BOX)
    rest = "[blackbox]\npython = 'model:f'\n[outputs.stress]\nmaximize = true\nfails_above = 7"
    (folder / "problem.toml").write_text(f"[inputs]\n{inputs}{rest}")
    yield "Study of 400 runs", lf.study(folder / "problem.toml", budget=400)


def cpu_seconds(result, page):
    start = time.process_time()
    lf.write_report(result, page)
    return time.process_time() - start


if __name__ == "__main__":
    header("Page", "CPU time", "Size")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.html"
        for name, result in results(Path(folder)):
            # Each copy has yet to work out what a result leaves until it is needed, such as rules.
            copies = [copy.deepcopy(result) for _ in range(3)]
            times = [cpu_seconds(each, page) for each in copies]
            row(name, f"{statistics.median(times):.1f} s", f"{page.stat().st_size / 1e3:.0f} kB")
