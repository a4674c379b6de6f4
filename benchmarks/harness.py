"""Timing and printing that every benchmark shares."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]


def rastrigin(n, d, seed):
    x = np.random.default_rng(seed).uniform(-5, 5, (n, d))
    return x, (x * x - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def race(contenders, make_input, rounds, before=None):
    """Median seconds of each contender over `rounds` timed calls, each on an input that is new to
    it. They take turns of up to five calls, and each turn starts with an untimed one. `before` has
    an untimed step that precedes each call of each contender."""
    times = [[] for _ in contenders]
    for first in range(0, rounds, 5):
        inputs = list(map(make_input, [rounds, *range(first, min(first + 5, rounds))]))
        for index, contender in enumerate(contenders):
            turn = []
            for arguments in inputs:
                if before:
                    before[index]()
                turn.append(seconds(contender, *arguments))
            times[index] += turn[1:]
    return [statistics.median(record) for record in times]


def alone(code):
    """Seconds and peak megabytes of a fresh process; `code` defines `work()`, which is timed."""
    tail = (
        "\nimport re, pathlib\nspent = harness.seconds(work)\n"
        "status = pathlib.Path('/proc/self/status').read_text()\n"
        r"print(spent, int(re.search(r'VmHWM:\s*(\d+)', status)[1]) / 1024)"
    )
    command = [sys.executable, "-c", f"from benchmarks import harness\n{code}{tail}"]
    return map(float, subprocess.check_output(command, cwd=ROOT, text=True).split())


def run_parts(*parts):
    """Run the functions that the command line names, or all of them."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        by_name[name]()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def ms(value):
    return f"{float(f'{1e3 * value:.3g}'):,g} ms"


def compare(label, size, peer, ours):
    ratio = peer / ours
    row(label, size, ms(peer), ms(ours), f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2f}×")
