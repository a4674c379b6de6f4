"""What running a black box costs beyond the box itself, and how exact its ranking is."""

import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import landform as lf
from benchmarks.harness import header, ms, row, seconds

RUNS = 5000
A = np.array([0, 1, 4.5, 9, 99, 99, 99, 99])


def overhead(folder):
    bounds = {"a": (0, 1), "b": (0, 1)}
    inputs = "[inputs]\na = [0, 1]\nb = [0, 1]\n[blackbox]\n"
    (folder / "function.toml").write_text(f"{inputs}python = 'math:fsum'")
    (folder / "command.toml").write_text(f"{inputs}command = ['echo', '{{a}}', '{{b}}']")
    lf.sample(bounds, 1)
    header("Black box that takes no time, with a journal", "Time a run")
    for label, box, count in [
        ("A Python callable", lf.BlackBox(np.sum, journal=folder / "callable.journal"), RUNS),
        (
            "A problem file's Python function",
            lf.Problem.load(folder / "function.toml").blackbox,
            RUNS,
        ),
        ("A command", lf.Problem.load(folder / "command.toml").blackbox, RUNS // 10),
    ]:
        row(label, ms(seconds(box.sample, bounds, count) / count))

    (folder / "slow.toml").write_text(
        f"{inputs}command = ['sh', '-c', 'sleep 0.2; echo {{a}} {{b}}']"
    )

    def sample(jobs):
        arguments = ["sample", folder / "slow.toml", "--n", "128", "--jobs", str(jobs), "--fresh"]
        subprocess.run(
            [sys.executable, "-m", "landform", *arguments], check=True, capture_output=True
        )

    one, two = seconds(sample, 1), seconds(sample, 2)
    header("`landform sample`, start-up included", "One job", "Two", "Ratio")
    row("128 runs of 0.2 s", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}×")


def busy(x):
    return sum(math.sin(k * x[0]) for k in range(1_500_000))


def processes():
    one, two = (seconds(lf.BlackBox(busy, jobs=jobs).sample, [(0, 1)], 64) for jobs in (1, 2))
    row("64 runs of a CPU-bound callable", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}×")


def crowded(folder):
    header("A job of two runs", "First job", "Next job", "Runs repeated")
    for count in (0, 100_000):
        (place := folder / str(count)).mkdir()
        for number in range(count):
            (place / f"{number}.dat").touch()
        (place / "p.toml").write_text(
            "[inputs]\na = [0, 1]\n[blackbox]\ncommand = ['sh', '-c', 'echo {a} | tee -a a.log']"
        )
        sample = lf.Problem.load(place / "p.toml").blackbox.sample
        times = [f"{seconds(sample, {'a': (0, 1)}, n):.2f} s" for n in (2, 4)]
        repeated = len((place / "a.log").read_text().split()) - 4
        row(f"In a folder of {count:,} files", *times, str(repeated))


def ishigami(x):
    return np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2


def ishigami_indices():
    first, second = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8
    joint = 0.01 * np.pi**8 * 8 / 225
    return np.array([first, second, 0, first + joint, second, joint]) / (first + second + joint)


def sobol_g(a):
    parts = 1 / (3 * (1 + a) ** 2)
    whole = np.prod(1 + parts)
    indices = np.append(parts, parts * whole / (1 + parts)) / (whole - 1)
    return lambda x: np.prod((np.abs(4 * x - 2) + a) / (1 + a), axis=1), [(0, 1)] * len(a), indices


def accuracy():
    header(
        "Function",
        "Runs",
        "Largest error of an index, worst of 10 seeds",
        "Intervals that hold the index",
    )
    for label, budget, (f, bounds, exact) in [
        ("Ishigami", 500, (ishigami, [(-np.pi, np.pi)] * 3, ishigami_indices())),
        ("Sobol g, a = 0, 1, 4.5, 9, 99, 99, 99, 99", 5000, sobol_g(A)),
        ("The same", 800, sobol_g(A)),
        ("Sobol g, eight inputs with a = 0", 5000, sobol_g(0 * A)),
    ]:
        errors, held = [], []
        for seed in range(10, 20):
            found = lf.sensitivity(lf.BlackBox(f, vectorized=True), bounds, budget=budget, rng=seed)
            errors.append(
                np.abs([*found.first_order.values(), *found.total.values()] - exact).max()
            )
            low, high = np.transpose(
                [*found.first_order_interval.values(), *found.total_interval.values()]
            )
            held.append((low - 1e-6 <= exact) & (exact <= high + 1e-6))
        row(label, f"{budget:,}", f"{max(errors):.4f}", f"{np.mean(held):.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        overhead(Path(scratch))
        processes()
        crowded(Path(scratch))
    accuracy()
