"""Every feature group and public call, through each interface, at several sizes and on odd inputs.

Words on the command line keep only the rows whose label contains one of them.
"""

import ctypes
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.stats import norm

import landform as lf
from benchmarks import harness
from landform import neat
from landform.neat.torch import NEAT

SIZES = (100, 1_000, 10_000)
INPUTS = "a,b,c,d,e"  # Clustered columns predict each other, as outputs would.
D = 5
BOX = [(-5, 5)] * D
KINDS = ("uniform", "clustered", "gridded", "duplicated", "heavy-tailed")
FOLDER = Path(tempfile.mkdtemp())


def griewank(x):
    return (x * x).sum(axis=-1) / 40 - np.cos(x / np.sqrt(np.arange(1, D + 1))).prod(axis=-1)


@cache
def runs(kind, n):
    rng = np.random.default_rng(n)
    x = rng.uniform(-5, 5, (n, D))
    if kind == "clustered":  # As an optimizer leaves them.
        x = 0.8 * x[rng.integers(3, size=n)] + 0.2 * x * 10 ** rng.uniform(-6, 0, (n, 1))
    elif kind == "gridded":
        levels = int(np.ceil(n ** (1 / D)))
        cells = np.unravel_index(rng.permutation(levels**D)[:n], [levels] * D)
        x = np.linspace(-5, 5, levels)[np.transpose(cells)]
    elif kind == "duplicated":
        x = x[rng.integers(n // 4, size=n)]
    y = griewank(x) + (kind == "duplicated") * rng.normal(0, 0.05, n)
    return x, y + (kind == "heavy-tailed") * np.abs(rng.standard_cauchy(n)) ** 3


@cache
def table(kind, n):
    path = FOLDER / f"{kind}-{n}.csv"
    pd.DataFrame(np.column_stack(runs(kind, n)), columns=[*"abcde", "y"]).to_csv(path, index=False)
    return path


def status(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measured(work):
    """Seconds, and the megabytes added at the peak; for a command, all that it used."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, results = status("VmRSS"), []
    spent = harness.seconds(lambda: results.append(work()))
    peak = results[0].megabytes if isinstance(results[0], Finished) else status("VmHWM") - before
    return min(
        [spent] + [harness.seconds(work) for _ in range((spent < 0.05) + (spent < 1.5))]
    ), peak


class Finished:
    """A command, run in a folder of its own."""

    # A child inherits its parent's peak memory, so the command reads its own.
    CODE = (
        "import atexit; from landform.cli import main\n"
        "atexit.register(lambda: open('status', 'w').write(open('/proc/self/status').read()))\n"
        "main()"
    )

    def __init__(self, *arguments, folder=None):
        self.folder = folder = folder or Path(tempfile.mkdtemp(dir=FOLDER))
        for name in ("footbridge.py", "footbridge.toml", "tie_rod.py", "tie_rod.toml"):
            shutil.copy(harness.ROOT / "examples" / name, folder)
        command = [sys.executable, "-c", self.CODE, *map(str, arguments)]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self.megabytes = (
            int(re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[1]) / 1024
        )


def time_row(label, prepare, kinds=KINDS, sizes=SIZES):
    """`prepare(kind, size)` gives the work."""
    if sys.argv[1:] and not any(word in label for word in sys.argv[1:]):
        return
    prepare(kinds[0], sizes[0])()  # Compiles and imports.
    found = {kind: [measured(prepare(kind, size)) for size in sizes] for kind in kinds}
    slowest = max(kinds, key=lambda kind: found[kind][-1][0])
    worst = f"{harness.ms(found[slowest][-1][0])} ({slowest})" if slowest != kinds[0] else ""
    peak = max(each[-1][1] for each in found.values())
    harness.row(
        label, *(harness.ms(spent) for spent, _ in found[kinds[0]]), worst, f"{peak:.0f} MB"
    )


def section(title, *sizes):
    harness.header(title, *sizes, "Slower input, largest size", "Peak memory")


def on_arrays(call, *arguments, **options):
    return lambda kind, n: partial(call, *runs(kind, n), *arguments, **options)


def on_table(call, **options):
    return lambda kind, n: partial(call, table(kind, n), inputs=INPUTS, **options)


def with_gradient(x, y, group):
    x, y = (torch.tensor(each, requires_grad=True) for each in (x, y))
    sum(lf.features(x, y, group).values()).backward()


def in_batch(x, y, group):
    lf.Design(x).features(y + np.linspace(0, 1, 10)[:, None] * x[:, 0], group)


def feature_groups():
    groups = {info.group: info for info in lf.list_features()[::-1]}
    with_torch = {info.group for info in lf.list_features() if "torch" in info.backends}
    sampled = [group for group, info in reversed(groups.items()) if info.needs != "function"]
    rows = [f"n = {n:,}" for n in SIZES]
    section("NumPy", *rows)
    for group in reversed(groups):
        f = None if group in sampled else lf.BlackBox(griewank, vectorized=True)
        options = {"lon": {"chains": 10, "hops": 50}}
        time_row(
            f"`{group}`",
            on_arrays(lf.features, group, bounds=BOX, f=f, options=options),
            KINDS[: 2 if f else 5],
        )
    section("Torch, with gradients in x and y", *rows)
    for group in filter(with_torch.__contains__, sampled):
        time_row(f"`{group}` in Torch", on_arrays(with_gradient, group))
    section("A batch of ten objectives", *rows)
    for group in sampled:
        time_row(f"`{group}` in a batch", on_arrays(in_batch, group))


def calls_on_runs():
    def report(kind, n):
        return lambda: lf.write_report(
            lf.analyze(table(kind, n), inputs=INPUTS), FOLDER / "report.html"
        )

    def notebook(kind, n):
        return lambda: lf.analyze(table(kind, n), inputs=INPUTS)._repr_html_()

    def command(*words):
        return lambda kind, n: partial(
            Finished, words[0], table(kind, n), "--inputs", INPUTS, *words[1:]
        )

    section("On runs", *(f"n = {n:,}" for n in SIZES))
    time_row("`read_table`", on_table(lf.read_table))
    time_row("`feature_table`", on_table(lf.feature_table))
    time_row("`feature_uncertainty`", on_arrays(lf.feature_uncertainty))
    time_row("`sensitivity` of a table", on_table(lf.sensitivity))
    time_row("`analyze`", on_table(lf.analyze))
    time_row("`analyze` and `write_report`", report)
    time_row("`analyze` in a notebook", notebook, KINDS[:1])
    time_row("`Surrogate.fit`", on_table(lf.Surrogate.fit), KINDS[:2])
    time_row("`synthesize`", on_table(lf.synthesize), KINDS[:2])
    time_row("`landform features`", command("features"))
    time_row("`landform analyze`", command("analyze"))
    time_row("`landform twin`", command("twin", "--out", "twin.json"), KINDS[:1])


def calls_on_functions():
    def study(budget):
        problem = lf.Problem.load(harness.ROOT / "examples/footbridge.toml", journal=None)
        lf.study(problem, budget=budget, twin=False)

    def command(name, option, *more, problem="footbridge.toml"):
        return lambda budget: Finished(name, problem, option, budget, *more)

    def reliability(budget):
        inputs = dict.fromkeys("abcde", norm(0, 1))
        lf.failure_probability(griewank, inputs, threshold=2, above=True, budget=budget)

    def campaign(budget):
        job = lf.Campaign("optimize", dict(zip("abcde", BOX, strict=True)), outputs=["y"])
        for _ in range(10):
            asked = job.ask(budget // 10)
            job.tell(asked.assign(y=griewank(asked[[*"abcde"]].to_numpy())))
        job.result()

    def ask_and_tell(budget):
        folder = Finished(
            "ask", "footbridge.toml", "sample", "--n", budget, "--out", "a.csv"
        ).folder
        asked = pd.read_csv(folder / "a.csv")
        asked.assign(acceleration_m_per_s2=asked.mass_kg).to_csv(folder / "a.csv", index=False)
        return Finished("tell", "footbridge.toml", "a.csv", folder=folder)

    budgets = 100, 1_000
    section("On a function", *(f"{budget:,} runs" for budget in budgets))
    for label, call in {
        "`sample`": lambda n: lf.sample(BOX, n, rng=0),
        "`BlackBox.sample`": lambda n: lf.BlackBox(griewank).sample(BOX, n),
        "`sensitivity`": lambda n: lf.sensitivity(griewank, BOX, budget=n),
        "`steer`, out of reach": lambda n: lf.steer(griewank, BOX, target=-2, budget=n),
        "`map_boundary`, numbers": lambda n: lf.map_boundary(
            griewank, BOX, threshold=0.5, budget=n
        ).to_dict(),
        "`map_boundary`, verdicts": lambda n: lf.map_boundary(
            lambda x: griewank(x) < 0.5, BOX, budget=n
        ).to_dict(),
        "`map_boundary`, adherence": lambda n: lf.map_boundary(
            griewank, BOX, threshold=0.5, budget=n, method="adherence"
        ).to_dict(),
        "`failure_probability`": reliability,
        "`optimize`": lambda n: lf.optimize(griewank, BOX, budget=n),
        "`Campaign`, ten rounds of optimizing": campaign,
        "`study`, no twin": study,
        "`landform sample`": command("sample", "--n"),
        "`landform steer`": command("steer", "--budget", "--target", 2),
        "`landform boundary`": command("boundary", "--budget"),
        "`landform reliability`": command("reliability", "--budget", problem="tie_rod.toml"),
        "`landform optimize`": command("optimize", "--budget"),
        "`landform ask` and `tell`": ask_and_tell,
        "`landform study`": command("study", "--budget"),
    }.items():
        time_row(label, lambda _, budget, call=call: partial(call, budget), KINDS[:1], budgets)


def calls_on_weights_and_points():
    def numpy_step(step, shape, size):
        weights, config = np.ones(size, np.float32), neat.Config()
        gradient = np.random.default_rng(0).normal(size=(*shape, size)).astype(np.float32)
        return partial(step, weights, gradient, neat.init(weights, config), config)

    def torch_step(size):
        weights = torch.nn.Parameter(torch.ones(size))
        weights.grad = torch.randn(size)
        return NEAT([weights]).step

    twin = cache(lambda: lf.synthesize(table("uniform", SIZES[0])))
    found = cache(lambda: lf.map_boundary(griewank, BOX, threshold=0.5, budget=400))
    model = cache(lambda: lf.Surrogate.fit(table("uniform", SIZES[0])))
    sizes = 1_000, 100_000, 1_000_000
    section("On weights or points", *(f"{size:,}" for size in sizes))
    for label, prepare in {
        "`neat.step`": partial(numpy_step, neat.step, ()),
        "`neat.player_step`, 8 players": partial(numpy_step, neat.player_step, (8,)),
        "`NEAT.step` in Torch": torch_step,
        "Calling a `Twin`": lambda size: partial(
            twin(), lf.sample(BOX, size, method="random", rng=0)
        ),
        "`Surrogate.predict`": lambda size: partial(
            model().predict, lf.sample(BOX, size, method="random", rng=0)
        ),
        "`BoundaryMap.contains`, 400 runs": lambda size: partial(
            found().contains, lf.sample(BOX, size, method="random", rng=0)
        ),
    }.items():
        time_row(label, lambda _, size, prepare=prepare: prepare(size), KINDS[:1], sizes)


if __name__ == "__main__":
    try:
        feature_groups()
        calls_on_runs()
        calls_on_functions()
        calls_on_weights_and_points()
    finally:
        shutil.rmtree(FOLDER)
