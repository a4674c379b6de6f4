"""Fourteen problems of other kinds, all of which the learner has been tuned on."""

import numpy as np

from benchmarks.boundary.problems import Problem, ellipsoid, rotation, union, unit_box

NOISE = {"noisy_ball3": 0.05, "noisy_bend4": 0.05}
"""The share of labels that are flipped; and the noise on a margin, over the margin's own spread."""


def cuboid(centre, half_widths, angle=0.0):
    turn = rotation(len(centre), angle)
    return lambda x: (np.abs((x - centre) @ turn) / half_widths).max(axis=1) - 1


def _ring(x):
    return np.abs(np.hypot(x[:, 0] - 0.55, x[:, 1] - 0.42) - 0.28) - 0.05


def _torus(x):
    a, b, c = ((x - (0.48, 0.53, 0.45)) @ rotation(3, 0.4)).T
    return np.hypot(np.hypot(a, b) - 0.3, c) - 0.1


def _ridge(x):
    weights = np.cos(np.arange(15)) / (1 + np.arange(15) / 3)
    return 0.55 - (x - 0.5) @ weights - 0.8 * (x[:, 2] - 0.3) * (x[:, 7] - 0.5)


def _wing(x):
    """Weight of a light aircraft's wing (Forrester et al. 2008), among ten idle inputs."""
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x[:, ::2].T
    cosine = np.cos(np.radians(sweep))
    weight = 0.036 * area**0.758 * fuel**0.0035 * (aspect / cosine**2) ** 0.6 * pressure**0.006
    weight *= taper**0.04 * (100 * thickness / cosine) ** -0.3 * (load * gross) ** 0.49
    return 340 - weight - area * paint


_WING = [(150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1), (0.08, 0.18), (2.5, 6)]
_WING += [(1700, 2500), (0.025, 0.08)]


def _bend(x):
    return 0.25 + 0.3 * np.sin(3 * x[:, 0]) * x[:, 1] + 0.5 * x[:, 2] ** 2 - 0.7 * x[:, 3]


def _rare_corner(x):
    return 3.229 - np.exp(x[:, 0] * x[:, 1]) - x[:, 2] * (1 - x[:, 3]) - 0.2 * x[:, 4]


def _waves(x):
    return np.sin(7 * x[:, 0]) * np.cos(5 * x[:, 1] + 1) + 0.3 * x[:, 0] + 0.45


def _hartmann(x):
    steep = [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]
    at = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    wells = np.exp(-(steep * (x[:, None] - 1e-4 * np.array(at)) ** 2).sum(axis=2))
    return 2.5 - wells @ [1, 1.2, 3, 3.2]


TUNING = (
    Problem("box3", unit_box(3), cuboid((0.4, 0.62, 0.3), (0.25, 0.15, 0.2)), 0.06),
    Problem("ring2", unit_box(2), _ring, 0.176),
    Problem(
        "needles2",
        unit_box(2),
        union(ellipsoid((0.3, 0.7), (0.3, 0.02), 0.6), ellipsoid((0.68, 0.3), (0.3, 0.025), 2.2)),
        0.0425,
    ),
    Problem("ridge15", unit_box(15), _ridge, 0.093),
    Problem("noisy_ball3", unit_box(3), ellipsoid((0.3, 0.65, 0.6), (0.3, 0.25, 0.33)), 0.104),
    Problem("speck3", unit_box(3), ellipsoid((0.7, 0.25, 0.6), (0.1, 0.06, 0.04), 0.5), 0.001),
    Problem("waves2", unit_box(2), _waves, 0.121),
    Problem(
        "tilted_box4",
        unit_box(4),
        cuboid((0.6, 0.45, 0.4, 0.55), (0.3, 0.2, 0.25, 0.2), 0.3),
        0.048,
    ),
    Problem("torus3", unit_box(3), _torus, 0.0589),
    Problem(
        "plates3",
        unit_box(3),
        union(
            ellipsoid((0.3, 0.35, 0.3), (0.3, 0.28, 0.03), 0.5),
            ellipsoid((0.7, 0.68, 0.66), (0.03, 0.3, 0.3), 0.2),
        ),
        0.0219,
    ),
    Problem("wing20", [ends for pair in _WING for ends in (pair, (0, 1))], _wing, 0.0791),
    Problem("noisy_bend4", unit_box(4), _bend, 0.285),
    Problem("rare_corner5", unit_box(5), _rare_corner, 0.001),
    Problem("hartmann3", unit_box(3), _hartmann, 0.102),
)
