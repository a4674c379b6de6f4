"""Functions to steer, and targets that they can reach."""

import numpy as np


def arm(angles):
    """The tip of a planar arm with unit links."""
    turned = np.cumsum(angles)
    return np.array([np.cos(turned).sum(), np.sin(turned).sum()])


def borehole(x):
    rw, r, tu, hu, tl, hl, length, kw = x
    spread = np.log(r / rw)
    return (
        2
        * np.pi
        * tu
        * (hu - hl)
        / (spread * (1 + 2 * length * tu / (spread * rw**2 * kw) + tu / tl))
    )


def beam(x):
    width, height, length, load = x
    return np.array(
        [6 * load * length / (width * height**2), 4 * load * length**3 / (70 * width * height**3)]
    )


def kinetics(x):
    first, second = np.exp(-x[0] * np.array([0.5, 2, 5])), np.exp(-x[1] * np.array([0.5, 2, 5]))
    return x[2] * x[0] * (first - second) / (x[1] - x[0])


def tridiagonal(x):
    padded = np.pad(x, 1)
    return (3 - 2 * x) * x - padded[:-2] - 2 * padded[2:]


def heated_rod(x):
    padded = np.pad(x, 1)
    return 2 * x - padded[:-2] - padded[2:] + 0.1 * np.exp(x)


def network(d, outputs, seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(12, d)) / np.sqrt(d), rng.normal(size=(outputs, 12))
    return lambda x: second @ np.tanh(first @ x)


BOREHOLE = [
    (0.05, 0.15),
    (100, 5e4),
    (63070, 115600),
    (990, 1110),
    (63.1, 116),
    (700, 820),
    (1120, 1680),
    (9855, 12045),
]
FUNCTIONS = {
    "Stopping distance": (lambda x: 1.2 * x[0] + x[0] ** 2 / (19.6 * x[1]), [(10, 40), (0.2, 1)]),
    "Resonance and damping": (
        lambda x: np.array([(x[0] / x[1]) ** 0.5, 3 / (x[0] * x[1]) ** 0.5]),
        [(5, 100), (1, 10)],
    ),
    "Reaction kinetics": (kinetics, [(0.2, 1), (1.5, 4), (0.5, 3)]),
    "Cantilever": (beam, [(1, 4), (2, 8), (20, 60), (1, 5)]),
    "Robot arm": (arm, [(-0.3, 1.2)] * 5),
    "Borehole": (borehole, BOREHOLE),
    "Broyden's tridiagonal system": (tridiagonal, [(-1.5, 0)] * 10),
    "Network, 4 outputs": (network(12, 4, 0), [(-2, 2)] * 12),
    "Heated rod": (heated_rod, [(-1, 2)] * 15),
    "Network, 1 output": (network(20, 1, 1), [(-2, 2)] * 20),
}


def cases(f, bounds, seeds):
    """A random start, and the outputs of another random point as the target."""
    low, high = np.transpose(bounds)
    for seed in seeds:
        start, goal = np.random.default_rng(seed).uniform(low, high, (2, len(low)))
        yield start, np.atleast_1d(f(goal))
