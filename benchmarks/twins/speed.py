"""The processor time to build a twin and to call it."""

import time

import numpy as np

from benchmarks import harness
from benchmarks.twins import protocol


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def report(label, make, d, functions):
    twins, builds = zip(*(timed(make, f, d, 0) for f in functions), strict=True)
    x = np.random.default_rng(0).uniform(-5, 5, (20_000, d))
    batches = [1e6 * timed(twin, x)[1] / len(x) for twin in twins]
    singles = [1e6 * timed(list, map(twin, x[:500]))[1] / 500 for twin in twins]
    columns = [(builds, ".1f", "s"), (batches, ".1f", "µs"), (singles, ".0f", "µs")]
    cells = (
        f"{np.median(each):{form}} ({max(each):{form}}) {unit}" for each, form, unit in columns
    )
    harness.row(label, d, *cells)


protocol.twin_of_runs(protocol.bbob(2)[14], 2, 0)  # Compiles and imports.
harness.header("Twin of", "d", "Build", "A point in a batch", "One point")
report("750 runs", protocol.twin_of_runs, 3, protocol.bbob(3))
report("2,500 runs", protocol.twin_of_runs, 10, protocol.bbob(10)[2::10])
for d in (2, 10):
    protocol.ranges(d)
    report("Eight features", protocol.twin_of_eight, d, protocol.bbob(d)[2::10])
    report("All features", protocol.twin_of_one_sample, d, protocol.bbob(d)[2::10])
