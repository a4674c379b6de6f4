"""Functions to rank: `TUNING` for development, and `HELD_OUT`, written with it and run last.

Each takes one row per input, on the unit cube.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import abs, cos, exp, floor, maximum, minimum, pi, sign, sin, sqrt
from scipy.stats import qmc


class Problem(NamedTuple):
    kind: str
    d: int
    f: Callable

    def runs(self, per_input, seed):
        x = np.random.default_rng([seed, self.d]).random((per_input * self.d, self.d))
        return x, self.f(x.T).astype(float)

    def total_indices(self):
        """By Jansen's estimator, on 2¹⁷ Sobol points."""
        a, b = qmc.Sobol(2 * self.d, rng=0).random(2**17).T.reshape(2, self.d, -1)
        y = self.f(a).astype(float)
        mixed = (np.where(np.arange(self.d)[:, None] == at, b, a) for at in range(self.d))
        return np.minimum([np.mean((self.f(x) - y) ** 2) / 2 / y.var() for x in mixed], 1)


def column(*values):
    return np.array(values, float)[:, None]


def sobol_g(*a):
    return lambda x: np.prod((abs(4 * x - 2) + column(*a)) / (1 + column(*a)), axis=0)


def resonance(ratio, damping):
    return 1 / sqrt((1 - ratio**2) ** 2 + damping**2)


def ishigami(x):
    a, b, c = pi * (2 * x - 1)
    return sin(a) * (1 + 0.1 * c**4) + 7 * sin(b) ** 2


TUNING = {
    "oblique step": Problem("steps", 4, lambda x: (x[0] + x[1] / 2 > 0.9) + 0.3 * x[2]),
    "one step": Problem("steps", 5, lambda x: 2 * (x[0] > 0.6) + x[1] + x[2] ** 2),
    "corner": Problem("steps", 4, lambda x: 3 * (x[0] > 0.6) * (x[1] > 0.5) + x[2]),
    "stairs": Problem("steps", 6, lambda x: floor(3 * x[0]) + floor(2 * x[1] + x[2]) + x[3]),
    "switch": Problem("steps", 5, lambda x: np.where(x[0] > 0.4, 2 * x[1], -x[2]) + x[3] / 2),
    "disc": Problem("steps", 3, lambda x: (x[0] ** 2 + x[1] ** 2 < 0.5) * (1 + x[2])),
    "cliff": Problem("steps", 4, lambda x: x[0] + x[1] / 2 + 6 * (x[2] > 0.8) * (x[3] > 0.8)),
    "largest": Problem("kinks", 5, lambda x: x.max(axis=0)),
    "gap": Problem("kinks", 4, lambda x: abs(x[0] - x[1]) + 0.4 * x[2]),
    "hinge": Problem("kinks", 6, lambda x: maximum(x[0] + x[1] + x[2] / 2 - 1.5, 0) + x[3] / 5),
    "weakest": Problem("kinks", 8, lambda x: minimum(2 * x[0] * x[1], x[2]) + abs(x[3] - 0.4)),
    "Sobol g": Problem("kinks", 6, sobol_g(0, 0.5, 3, 9, 99, 99)),
    "resonance": Problem(
        "peaks", 4, lambda x: resonance((0.5 + x[0]) / sqrt(0.5 + x[1]), 0.02 + 0.1 * x[2])
    ),
    "bump": Problem("peaks", 4, lambda x: exp(-20 * ((x[0] - 0.4) ** 2 + (x[1] - 0.6) ** 2))),
    "bump on a slope": Problem(
        "peaks", 5, lambda x: 3 * exp(-15 * ((x[:3] - 0.5) ** 2).sum(axis=0)) + x[3]
    ),
    "product peak": Problem(
        "peaks", 5, lambda x: np.prod(1 / (column(8, 6, 4, 2, 1) ** -2 + (x - 0.4) ** 2), axis=0)
    ),
    "ridge": Problem("peaks", 3, lambda x: 1 / (0.02 + (x[0] - x[1] ** 2) ** 2) + 20 * x[2]),
    "exponential": Problem("products", 5, lambda x: exp(np.array([6, 4, 3, 2, 0]) @ x)),
    "product": Problem("products", 6, lambda x: x[:5].prod(axis=0)),
    "signed product": Problem("products", 5, lambda x: (2 * x[:3] - 1).prod(axis=0) + x[3] / 4),
    "Ishigami": Problem("products", 3, ishigami),
    "waves": Problem("products", 4, lambda x: sin(7 * x[0]) * cos(5 * x[1]) * (0.5 + x[2])),
    "quotient": Problem("products", 10, lambda x: x[0] * x[1] / (0.1 + x[2]) + x[3] * x[4]),
}

HELD_OUT = {
    "two thresholds": Problem("steps", 5, lambda x: (x[0] > 0.3) + 2 * (x[1] > 0.75) + x[2]),
    "vote": Problem("steps", 6, lambda x: (x[0] + x[1] + x[2] > 1.7) + x[3] / 2),
    "curved step": Problem("steps", 4, lambda x: sign(x[0] * x[1] - 0.2) + 2 * x[2] * x[3]),
    "cut-off": Problem(
        "steps", 5, lambda x: (x[0] < 0.7) * (x[1] < 0.6) * exp(x[2] + x[3] / 2 + x[4] / 4)
    ),
    "chequer": Problem("steps", 3, lambda x: ((x[0] > 0.5) ^ (x[1] > 0.35)) + 0.8 * x[2]),
    "rounding": Problem("steps", 8, lambda x: np.round(2 * x[0] + x[1]) * (1 + x[2]) + x[3]),
    "median": Problem("kinks", 5, lambda x: np.median(x[:3], axis=0) + x[3] / 4),
    "saturation": Problem("kinks", 6, lambda x: np.clip(3 * x[0] - 2 * x[1] + x[2], 0.3, 1.5)),
    "farthest": Problem("kinks", 4, lambda x: (column(2, 1.5, 1, 0.2) * abs(x - 0.4)).max(axis=0)),
    "critical path": Problem(
        "kinks", 8, lambda x: maximum(2 * x[0] + x[1], x[2] + 1.5 * x[3] + x[4] / 2) + x[5] / 2
    ),
    "tents": Problem("kinks", 5, lambda x: exp(-(column(5, 3, 2, 1, 0) * abs(x - 0.6)).sum(0))),
    "fold": Problem("kinks", 4, lambda x: abs(sin(4 * x[0]) - x[1]) * (1 + x[2])),
    "damped resonance": Problem(
        "peaks", 4, lambda x: (1 + x[3]) * resonance(0.4 + 1.2 * x[0], 0.08 + 0.2 * x[1])
    ),
    "two bumps": Problem(
        "peaks",
        4,
        lambda x: (
            exp(-25 * ((x[0] - 0.3) ** 2 + (x[1] - 0.3) ** 2))
            + exp(-12 * ((x[0] - 0.8) ** 2 + (x[2] - 0.6) ** 2))
        ),
    ),
    "corner peak": Problem("peaks", 6, lambda x: (1 + np.array([2, 1.5, 1, 0.5, 0, 0]) @ x) ** -5),
    "ring": Problem("peaks", 3, lambda x: exp(-60 * (np.hypot(x[0], x[1]) - 0.7) ** 2) + x[2] / 2),
    "line": Problem("peaks", 5, lambda x: x[2] / (1 + 100 * (x[0] - 0.3 - 0.4 * x[1]) ** 2)),
    "spike": Problem("peaks", 5, lambda x: 1 / (0.03 + ((x[:3] - 0.6) ** 2).sum(axis=0)) + x[3]),
    "powers": Problem("products", 7, lambda x: x[0] ** 3 * x[1] ** 2 * x[2] * sqrt(x[3])),
    "pairs": Problem("products", 8, lambda x: (column(3, 2, 1) * (x[:3] - 0.5) * x[3:6]).sum(0)),
    "factors": Problem("products", 6, lambda x: (1 + column(3, 3, 2, 2, 1, 0) * (x - 0.5)).prod(0)),
    "phase": Problem("products", 4, lambda x: x[2] * sin(9 * x[0] * x[1])),
    "decay": Problem("products", 5, lambda x: exp(-4 * x[0] * x[1]) * cos(6 * x[2]) * (1 + x[3])),
    "Friedman": Problem(
        "products",
        10,
        lambda x: 10 * sin(pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4],
    ),
}
