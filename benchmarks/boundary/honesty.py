"""How often a map's interval holds, how near `error` is to the truth, and which maps are `rough`.

python -m benchmarks.boundary.honesty [easy] [tuning] [held_out] [--seeds N]

"Missed" counts the maps that are truly wrong on half of the failing volume and not called rough.
"Needless" counts those called rough that are wrong on under a tenth of it.
"""

import argparse

import numpy as np
from scipy.stats import norm

import landform as lf
from benchmarks import harness


def ball(centre, radius):
    return lambda x: np.linalg.norm(x - centre, axis=1) - radius


def tail(share, weights):
    """A plane in normal inputs, seen through their quantiles."""
    normal = np.array(weights) / np.linalg.norm(weights)
    return lambda x: norm.isf(share) - norm.ppf(x.clip(1e-12, 1 - 1e-12)) @ normal


def four_modes(x):
    a, b, c, d, e, f, g, _ = x.T
    modes = [1.6 - a - b, 5 * (c - 0.08), 20 * (0.85 - d * e - 0.1 * f), 100 * (0.93 - g)]
    return np.min(modes, axis=0)


def two_balls(x):
    return np.minimum(ball(0.3, 0.28)(x), ball(0.78, 0.2)(x))


def rastrigin(x):
    z = 4 * x - 1.7
    return (z**2 + 3 - 3 * np.cos(2 * np.pi * z)).sum(axis=1) - 7


# Inputs, margin, budget, and whether only the side is told.
SETS = {
    "easy": {
        "ball2": (2, ball(0.4, 0.25), 30, False),
        "ball5": (5, ball(0.45, 0.45), 80, False),
        "plane10": (10, lambda x: 6 - x.sum(axis=1), 60, False),
        "bent3": (3, lambda x: 0.7 - x[:, 0] * x[:, 1] - 0.4 * np.sin(3 * x[:, 2]), 50, False),
        "ball2, labels": (2, ball(0.4, 0.25), 100, True),
    },
    "tuning": {
        "ball20": (20, ball(0.5, 1.15), 60, False),
        "plane20, labels": (20, lambda x: 11.5 - x.sum(axis=1), 100, True),
        "max6": (6, lambda x: 0.95 - x.max(axis=1), 120, False),
        "max6, labels": (6, lambda x: 0.95 - x.max(axis=1), 120, True),
        "max20": (20, lambda x: 0.98 - x.max(axis=1), 100, False),
        "step3": (3, lambda x: np.floor(4 * x).sum(axis=1) - 2.5, 50, False),
        "waves2": (2, lambda x: np.sin(14 * x[:, 0]) * np.sin(12 * x[:, 1]) + 0.4, 40, False),
        "waves4": (4, lambda x: np.sin(9 * x).sum(axis=1) + 0.5, 80, False),
        "waves4, labels": (4, lambda x: np.sin(9 * x).sum(axis=1) + 0.5, 80, True),
        "modes8": (8, four_modes, 100, False),
        "two3, labels": (3, two_balls, 80, True),
        "tail4": (4, tail(4e-3, [0.9, 0.1, 0.05, 0.42]), 100, False),
        "far_tail4": (4, tail(1e-4, [0.9, 0.1, 0.05, 0.42]), 100, False),
    },
    "held_out": {
        "ball12": (12, ball(0.4, 0.85), 40, False),
        "product16": (16, lambda x: 2.9 - (x[:, ::2] * x[:, 1::2]).sum(axis=1), 70, False),
        "min14": (14, lambda x: x.min(axis=1) - 0.015, 90, False),
        "range12": (12, lambda x: 0.94 - np.ptp(x, axis=1), 100, False),
        "ball12, labels": (12, ball(0.4, 0.85), 120, True),
        "stairs5": (5, lambda x: np.round(3 * x) @ [1, 2, 1, 0.5, 3] - 6.2, 60, False),
        "sawtooth3": (3, lambda x: (5 * x[:, 0]) % 1 + x[:, 1] - x[:, 2] ** 2 - 0.2, 60, False),
        "rastrigin3": (3, rastrigin, 70, False),
        "ripple6": (6, lambda x: x.sum(axis=1) - 2.2 + 0.4 * np.sin(25 * x[:, 0]), 60, False),
        "ripple2, labels": (2, lambda x: x[:, 1] - 0.3 - 0.15 * np.sin(30 * x[:, 0]), 60, True),
        "tail6": (6, tail(1e-3, [1, -1, 0.5, 0.5, 0.2, 0.1]), 80, False),
        "corner5": (5, lambda x: 0.45 - x.prod(axis=1), 60, False),
    },
}


def measure(d, margin, budget, labels, seeds):
    """For each seed: whether it held, the interval's width, the error and its estimate, rough."""
    generator = np.random.default_rng(0)
    volume = np.mean([(margin(generator.random((2**16, d))) <= 0).mean() for _ in range(32)])
    points = generator.random((int(np.clip(200 / volume, 20_000, 400_000)), d))
    truth, rows = margin(points) <= 0, []
    slack = 2 * np.sqrt(volume / 2**21)  # The sampling error of the true volume.

    def f(x):
        return bool(margin(x[None])[0] <= 0) if labels else margin(x[None])[0]

    for seed in range(seeds):
        found = lf.map_boundary(f, [(0, 1)] * d, budget=budget, rng=seed)
        (low, high), wrong = found.volume_interval, (found.contains(points) != truth).mean()
        shares = np.array([high - low, wrong, found.error]) / volume
        rows.append((low - slack <= volume <= high + slack, *shares, found.rough))
    return volume, np.array(rows, float)


def show(name, volume, rows):
    held, width, wrong, error, rough = rows.T
    medians = (f"{np.median(each):.1%}" for each in (width, wrong, error))
    counts = (rough.sum(), (1 - rough) @ (wrong > 0.5), rough @ (wrong < 0.1))
    harness.row(name, volume, f"{held.sum():.0f} of {len(held)}", *medians, *map(int, counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    for name in arguments.sets:
        shares = "Width", "Wrong", "`error`"  # Over the true volume.
        harness.header(name, "Volume", "Held", *shares, "Rough", "Missed", "Needless")
        every = []
        for problem, case in SETS[name].items():
            volume, rows = measure(*case, arguments.seeds)
            show(problem, f"{volume:.2%}", rows)
            every.append(rows)
        show("All", "", np.concatenate(every))
