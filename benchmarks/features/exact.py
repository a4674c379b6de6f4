"""The exact features against orivex and pflacco, on awkward samples, and at scale.

Arguments name the parts to run; by default, all.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import orivex

import landform as lf
from benchmarks.features import samples
from benchmarks.features.samples import hypercube
from benchmarks.harness import (
    ROOT,
    alone,
    compare,
    header,
    ms,
    race,
    rastrigin,
    row,
    run_parts,
    seconds,
)
from dev import environment

NAMES = [spec.name for spec in orivex.list_features()]
ROUNDS = {(100, 2): 200, (500, 2): 100, (2500, 10): 15, (10_000, 40): 3}
OTHER_ROUNDS = {(1000, 5): 30, (5000, 20): 3, (5000, 3): 5, (1000, 20): 15}


def theirs(names, x, y):
    d = x.shape[1]
    return orivex.compute(orivex.LandscapeSample(x, y, [-5] * d, [5] * d), names)


def ours(names, x, y, **arguments):
    return lf.features(x, y, names, bounds=[(-5, 5)] * x.shape[1], scale="y", **arguments)


def against_orivex():
    header("Work", "(n, d)", "orivex", "landform", "Ratio")
    for size, rounds in sorted((ROUNDS | OTHER_ROUNDS).items()):
        contenders = [partial(theirs, NAMES), partial(ours, NAMES)]
        compare("orivex's 23 features", size, *race(contenders, partial(hypercube, *size), rounds))

    x, _ = hypercube(2500, 10, 0)
    shifts = samples.uniform(1000, 10, 0) / 5
    batch = np.array([samples.FUNCTIONS[k % 3](x - shift) for k, shift in enumerate(shifts)])
    (peer,) = race([partial(theirs, NAMES)], lambda index: (x, batch[index]), 15)
    (whole,) = race([lambda: lf.Design(x).features(batch, NAMES, scale="y")], lambda _: (), 3)
    compare("The same, for each of 1,000 objectives on one `Design`", x.shape, peer, whole / 1000)


def against_pflacco():
    header("Work", "(n, d)", "pflacco", "landform", "Ratio")
    python = environment("pflacco", "pflacco==1.2.2") / "python"
    for size in [(500, 2), (2500, 10)]:
        command = [python, "-m", "benchmarks.features.pflacco_worker", *map(str, size), "3"]
        peer = float(subprocess.check_output(command))
        times = race([lf.features], partial(rastrigin, *size), ROUNDS[size])
        compare("The eight default groups", size, peer, *times)


def by_group():
    header("Times faster than orivex", *ROUNDS)
    for group in dict.fromkeys(name.partition(".")[0] for name in NAMES):
        names = [name for name in NAMES if name.startswith(group)]
        pairs = [
            race([partial(theirs, names), partial(ours, names)], partial(hypercube, *size), rounds)
            for size, rounds in ROUNDS.items()
        ]
        row(f"`{group}`", *(f"{peer / own:.1f}" for peer, own in pairs))


def over_uniform(group, x, f):
    """The time on these points over that on as many uniform ones, with the same function."""
    contenders = [
        partial(lf.features, points, f(points), group)
        for points in (x, samples.uniform(*x.shape, 0))
    ]
    own, usual = race(contenders, lambda _: (), 5)
    return own / usual


def crowded():
    sizes = [(600, 2), (3000, 5), (2400, 12), (8000, 3)]
    header("`nbc_soft`, time over that on uniform points", *sizes)
    for label, make in samples.CROWDED.items():
        cells = []
        for size in sizes:
            rng = np.random.default_rng(samples.FIRST_SEED)
            ratios = [over_uniform("nbc_soft", make(*size, f, rng), f) for f in samples.FUNCTIONS]
            cells.append(f"{min(ratios):.1f} to {max(ratios):.1f}")
        row(label, *cells)


def grids():
    header("Grid, time over that on uniform points", "`disp`", "`nbc`")
    for levels in samples.GRIDS:
        cells = []
        for group in ("disp", "nbc"):
            ratios = [over_uniform(group, samples.grid(levels), f) for f in samples.FUNCTIONS]
            cells.append(f"{min(ratios):.1f} to {max(ratios):.1f}")
        is_cube = len(set(levels)) == 1
        row(f"{levels[0]}^{len(levels)}" if is_cube else " × ".join(map(str, levels)), *cells)


def workers():
    header("Work", "(n, d)", "One worker", "Two", "Ratio")
    for label, names in [("orivex's 23 features", NAMES), ("The default groups", None)]:
        contenders = [partial(ours, names, workers=count) for count in (1, 2)]
        compare(label, (10_000, 40), *race(contenders, partial(rastrigin, 10_000, 40), 7))


def scale():
    header("Work", "(n, d)", "Time", "Peak memory of the process")
    for select, size in [
        (None, (20_000, 5)),
        (["nbc", "ic"], (200_000, 3)),
        (["nbc", "ic"], (10**6, 3)),
    ]:
        spent, peak = alone(
            f"import landform as lf\nx, y = harness.rastrigin(*{size}, 0)\n"
            f"work = lambda: lf.features(x, y, {select})"
        )
        label = "`nbc` and `ic`" if select else "The default groups"
        row(label, size, f"{spent:.1f} s", f"{peak:.0f} MB")


def start_up():
    def command(*arguments, **variables):
        call = [sys.executable, "-m", "landform", *arguments]
        subprocess.run(call, check=True, capture_output=True, env=os.environ | variables)

    header("Command", "Time")
    analyze = ("analyze", ROOT / "examples" / "footbridge.csv", "--json")
    with tempfile.TemporaryDirectory() as folder:
        for label, arguments in [
            ("`landform --help`", ["--help"]),
            ("`landform analyze --json` on the example", analyze),
            ("The same with `--report`", [*analyze, "--report", f"{folder}/report.html"]),
        ]:
            row(label, ms(statistics.median(seconds(command, *arguments) for _ in range(5))))
        first = seconds(partial(command, *analyze, NUMBA_CACHE_DIR=folder))
        row("The first `analyze --json`, which compiles the kernels", f"{first:.1f} s")


if __name__ == "__main__":
    run_parts(against_orivex, against_pflacco, by_group, crowded, grids, workers, scale, start_up)
