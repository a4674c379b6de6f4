"""The time to build a twin and to call it."""

import harness  # isort: skip

import numpy as np
import twin_protocol as protocol

protocol.twin_of_one_sample(protocol.bbob(2)[0], 2, 0)  # Compiles and imports.
harness.header("d", "Build from eight features", "From all", "A point in a batch", "One point")
for d in (2, 10):
    functions, twins, longest = protocol.bbob(d)[2::10], [], []
    for make in (protocol.twin_of_eight, protocol.twin_of_one_sample):
        protocol.ranges(d)
        times = [harness.seconds(twins.extend, map(make, [f], [d], [0])) for f in functions]
        longest.append(f"{max(times):.1f} s")
    x = np.random.default_rng(0).uniform(-5, 5, (100_000, d))
    batch = max(harness.seconds(twin, x) for twin in twins) / len(x)
    one = np.median([harness.seconds(twins[0], point) for point in x[:1000]])
    harness.row(d, *longest, f"{1e6 * batch:.1f} µs", f"{1e6 * one:.0f} µs")
