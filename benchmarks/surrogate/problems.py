"""Functions to emulate: `TUNING` for development, and `HELD_OUT`, written with it and run last.

Each takes one row per input. The named ones are the usual test functions of computer experiments.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import abs, cos, exp, log, pi, sin, sqrt
from scipy.stats import ortho_group, qmc

from benchmarks.steering.problems import BOREHOLE, borehole


class Problem(NamedTuple):
    kind: str
    f: Callable
    bounds: list
    noise: float = 0.0  # As a share of the output's standard deviation.
    levels: tuple = ()  # Of the last inputs, which are choices.

    def runs(self, n, seed, *, latin):
        """Points of the unit cube and their outputs."""
        generator, d = np.random.default_rng(seed), len(self.bounds)
        unit = qmc.LatinHypercube(d, rng=generator).random(n) if latin else generator.random((n, d))
        low, high = np.transpose(self.bounds)
        x = low + unit * (high - low)
        for column, count in enumerate(self.levels, d - len(self.levels)):
            x[:, column] = np.floor(unit[:, column] * count)
            unit[:, column] = (x[:, column] + 0.5) / count
        y = self.f(x.T)
        return unit, y + self.noise * y.std() * generator.normal(size=n)

    def description(self):
        """What `fit_model` is told of the inputs."""
        levels = [0] * (len(self.bounds) - len(self.levels)) + list(self.levels)
        ratios = [high / low if low > 0 else 0 for low, high in self.bounds]
        return {"levels": np.array(levels), "ratios": np.array(ratios)}


def cube(d, low=0, high=1):
    return [(low, high)] * d


def turned(x, seed):
    return ortho_group.rvs(len(x), random_state=seed) @ x


def falling(x, rate):
    """Each input times a weight that is smaller than the last."""
    return x * rate ** np.arange(len(x))[:, None]


def pick(level, *values):
    return np.choose(level.astype(int), values)


def otl_circuit(x):
    rb1, rb2, rf, rc1, rc2, beta = x
    base, gain = 12 * rb2 / (rb1 + rb2), beta * (rc2 + 9)
    return ((base + 0.74) * gain + 11.35 * rf + 0.74 * rf * gain / rc1) / (gain + rf)


def piston(x):
    mass, area, v0, k, p0, ambient, t0 = x
    force, gas = p0 * area + 19.62 * mass - k * v0 / area, p0 * v0 * ambient / t0
    volume = area / (2 * k) * (sqrt(force**2 + 4 * k * gas) - force)
    return 2 * pi * sqrt(mass / (k + area**2 * gas / volume**2))


def wing_weight(x):
    area, fuel, aspect, sweep, q, taper, thickness, load, gross, paint = x
    c = cos(np.radians(sweep))
    shape = (aspect / c**2) ** 0.6 * taper**0.04 * (100 * thickness / c) ** -0.3
    loads = fuel**0.0035 * q**0.006 * (load * gross) ** 0.49
    return 0.036 * area**0.758 * shape * loads + area * paint


def robot_arm(x):
    return abs((x[4:] * exp(1j * np.cumsum(x[:4], axis=0))).sum(axis=0))


def ishigami(x):
    return sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * sin(x[1]) ** 2


def friedman(x):
    return 10 * sin(pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def reactance(x):
    return x[1] * x[2] - 1 / (x[1] * x[3])


def sobol_g(x, a):
    a = np.array(a)[:, None]
    return ((abs(4 * x - 2) + a) / (1 + a)).prod(axis=0)


def hartmann3(x):
    widths = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])[..., None]
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return [-1, -1.2, -3, -3.2] @ exp(
        -(widths * (x - 1e-4 * np.array(centres)[..., None]) ** 2).sum(1)
    )


def dette_pepelyshev(x):
    curved = 4 * (x[0] - 2 + 8 * x[1] - 8 * x[1] ** 2) ** 2 + (3 - 4 * x[1]) ** 2
    tail = np.arange(4, 9) @ log(1 + np.cumsum(x[2:], axis=0)[1:])
    return curved + 16 * sqrt(x[2] + 1) * (2 * x[2] - 1) ** 2 + tail


def cantilever(x):
    length, width, height, modulus, across, down = x
    return (
        4 * length**3 / (modulus * width * height) * np.hypot(down / height**2, across / width**2)
    )


def oscillator(x):
    mass, c1, c2, reach, force, time = x
    return 3 * reach - abs(2 * force / (c1 + c2) * sin(sqrt((c1 + c2) / mass) * time / 2))


def resonance(x):
    mass, stiffness, damping, frequency = x
    return 1 / np.hypot(stiffness - mass * frequency**2, damping * frequency)


def flood(x):
    flow, friction, bed, upstream, dyke, bank, length, width = x
    return bed + (flow / (width * friction * sqrt((upstream - bed) / length))) ** 0.6 - dyke - bank


def short_column(x):
    width, depth, strength, moment, force = x
    return (
        1 - 4 * moment / (width * depth**2 * strength) - (force / (width * depth * strength)) ** 2
    )


def reactor(x):
    temperature, energy, time, feed, ratio = x
    rate = exp(energy * (1 / 350 - 1 / temperature))
    return feed * (exp(-ratio * rate * time) - exp(-rate * time)) / (1 - ratio)


def network(x, seed, activation, width=6):
    generator = np.random.default_rng(seed)
    inner = generator.normal(size=(width, len(x))) * 1.5 / sqrt(len(x))
    return generator.normal(size=width) @ activation(
        inner @ x + generator.normal(size=(width, 1)) / 2
    )


def relu(x):
    return np.maximum(x, 0)


def rosenbrock(x):
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(axis=0)


FRIEDMAN_CIRCUIT = [(0, 100), (40 * pi, 560 * pi), (0, 1), (1, 11)]
TUNING = {
    "borehole": Problem("smooth", borehole, BOREHOLE),
    "OTL circuit": Problem(
        "smooth", otl_circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]
    ),
    "Ishigami": Problem("smooth", ishigami, cube(3, -pi, pi)),
    "Hartmann": Problem("smooth", hartmann3, cube(3)),
    "robot arm": Problem("smooth", robot_arm, cube(4, 0, 2 * pi) + cube(4)),
    "impedance": Problem("smooth", lambda x: np.hypot(x[0], reactance(x)), FRIEDMAN_CIRCUIT),
    "oscillation": Problem("smooth", lambda x: cos(1 + 2.5 * falling(x, 0.8).sum(0)), cube(6)),
    "tanh network": Problem("smooth", lambda x: network(x, 1, np.tanh), cube(5, -1, 1)),
    "Styblinski-Tang": Problem(
        "smooth", lambda x: (x**4 - 16 * x**2 + 5 * x).sum(0), cube(5, -5, 5)
    ),
    "flood": Problem(
        "smooth",
        flood,
        [(500, 3000), (15, 45), (49, 51), (54, 56), (7, 9), (55, 56), (4990, 5010), (295, 305)],
    ),
    "waves": Problem(
        "smooth", lambda x: sin(3 * x[0] + x[1]) * cos(2 * x[2]) + x[3] * exp(-x[1]), cube(4)
    ),
    "Sobol g": Problem("kinked", lambda x: sobol_g(x, [0, 1, 4.5, 9, 99, 99]), cube(6)),
    "largest plane": Problem("kinked", lambda x: turned(x, 2)[:3].max(0), cube(5, -1, 1)),
    "absolute sum": Problem("kinked", lambda x: falling(abs(x - 0.35), 0.8).sum(0), cube(7)),
    "cone": Problem(
        "kinked", lambda x: np.linalg.norm(falling(turned(x - 0.4, 3), 0.6), axis=0), cube(4)
    ),
    "ReLU network": Problem("kinked", lambda x: network(x, 4, relu), cube(8, -1, 1)),
    "fold": Problem("kinked", lambda x: abs(x[0] + x[1] - 2 * x[2] ** 2) + 0.3 * x[2], cube(3)),
    "payoff": Problem(
        "kinked",
        lambda x: relu(x[0] * exp(x[1] * x[2]) - x[3]),
        [(80, 120), (0.1, 0.4), (-2, 2), (90, 110)],
    ),
    "cantilever": Problem(
        "skewed", cantilever, [(50, 150), (1, 4), (1, 4), (2e7, 4e7), (200, 800), (500, 1500)]
    ),
    "corner peak": Problem("skewed", lambda x: (1 + falling(x, 0.8).sum(0)) ** -6.0, cube(5)),
    "exponential": Problem(
        "skewed", lambda x: exp(2 * falling(x, 0.8).sum(0) + sin(3 * x[0] * x[1])) - 5, cube(10)
    ),
    "Rosenbrock": Problem("skewed", rosenbrock, cube(4, -2, 2)),
    "Gaussian peak": Problem(
        "skewed", lambda x: exp(-6 * (falling(x - 0.4, 0.85) ** 2).sum(0)), cube(6)
    ),
    "resonance": Problem("skewed", resonance, [(1, 2), (2, 6), (0.4, 1), (0.5, 2)]),
    "queue": Problem("skewed", lambda x: 20 - x[2] / (x[0] - x[1]), [(1, 2), (0.1, 0.9), (1, 3)]),
    "Friedman in 10": Problem("sparse", friedman, cube(10)),
    "three of 15": Problem("sparse", lambda x: sin(4 * x[2]) * x[7] + exp(x[11] * x[2]), cube(15)),
    "two ridges of 12": Problem(
        "sparse", lambda x: np.tanh(2 * (x[0] - x[5])) + log(1 + x[3] + 2 * x[8]), cube(12)
    ),
    "kink of 12": Problem("sparse", lambda x: abs(x[1] - 0.6) * (1 + x[4]) + x[9] ** 2, cube(12)),
    "long tail of 15": Problem(
        "sparse", lambda x: falling(sin(3 * x), 0.6).sum(0) + x[0] * x[1], cube(15)
    ),
    "noisy Friedman": Problem("hard", friedman, cube(6), noise=0.2),
    "noisy exponential": Problem(
        "hard", lambda x: exp(3 * x[0] + 2 * x[1] * x[2]), cube(4), noise=0.1
    ),
    "step": Problem("hard", lambda x: 2.0 * (x[0] > 0.6) + x[1] + (x[2] > 0.3) * x[3], cube(4)),
    "verdict": Problem("hard", lambda x: 1.0 * (x[0] + x[1] ** 2 > 1), cube(3)),
    "materials": Problem(
        "hard",
        lambda x: pick(x[3], 2, 0.7, 1.1, 3) * x[0] ** 2 / x[1] + pick(x[4], 0, 1, -1) * x[2],
        cube(3, 1, 2) + cube(2),
        levels=(4, 3),
    ),
    "noise": Problem("hard", lambda x: x[0], cube(4), noise=100),
}
HELD_OUT = {
    "piston": Problem(
        "smooth",
        piston,
        [
            (30, 60),
            (0.005, 0.02),
            (0.002, 0.01),
            (1000, 5000),
            (9e4, 1.1e5),
            (290, 296),
            (340, 360),
        ],
    ),
    "wing weight": Problem(
        "smooth",
        wing_weight,
        [
            (150, 200),
            (220, 300),
            (6, 10),
            (-10, 10),
            (16, 45),
            (0.5, 1),
            (0.08, 0.18),
            (2.5, 6),
            (1700, 2500),
            (0.025, 0.08),
        ],
    ),
    "Dette-Pepelyshev": Problem("smooth", dette_pepelyshev, cube(8)),
    "Park": Problem(
        "smooth", lambda x: 2 / 3 * exp(x[0] + x[1]) - x[3] * sin(x[2]) + x[2], cube(4)
    ),
    "reactor": Problem("smooth", reactor, [(320, 380), (3000, 6000), (0.5, 3), (1, 2), (0.1, 0.6)]),
    "two bumps": Problem(
        "smooth",
        lambda x: exp(-4 * ((x - 0.3) ** 2).sum(0)) - 0.7 * exp(-6 * ((x - 0.75) ** 2).sum(0)),
        cube(3),
    ),
    "sine network": Problem("smooth", lambda x: network(x, 11, sin, 4), cube(7, -1, 1)),
    "oscillator": Problem(
        "kinked",
        oscillator,
        [(0.5, 1.5), (0.7, 1.3), (0.05, 0.15), (0.3, 0.7), (-0.5, 1.5), (0.5, 1.5)],
    ),
    "least margin": Problem(
        "kinked",
        lambda x: np.minimum(1.2 - x[0] * x[1] - x[2] ** 2, 0.3 + x[3] - 0.5 * x[0]),
        cube(4),
    ),
    "ridge": Problem("kinked", lambda x: exp(-falling(2 * abs(x - 0.55), 0.7).sum(0)), cube(5)),
    "saturation": Problem(
        "kinked", lambda x: np.clip(turned(x, 12)[0], -0.5, 0.6) + 0.2 * x[1] ** 2, cube(9, -1, 1)
    ),
    "tariff": Problem(
        "kinked",
        lambda x: x[0] + 3 * relu(x[0] - 0.7) + 2 * relu(0.4 - x[1]) + x[1] * x[2],
        cube(3),
    ),
    "largest input": Problem("kinked", lambda x: falling(x, 0.85).max(0), cube(6)),
    "short column": Problem(
        "skewed", short_column, [(3, 10), (10, 25), (3, 7), (1000, 3000), (300, 700)]
    ),
    "product peak": Problem("skewed", lambda x: (1 / (0.15 + (x - 0.45) ** 2)).prod(0), cube(4)),
    "fatigue life": Problem(
        "skewed",
        lambda x: (x[0] * x[1] / (1 - x[2] / x[3])) ** -x[4] * x[5],
        [(0.5, 1.5), (1, 2), (0, 1), (2, 3), (3, 4), (1, 10)],
    ),
    "Zakharov": Problem(
        "skewed",
        lambda x: (x**2).sum(0) + np.polyval([1, 0, 1, 0, 0], np.arange(1, 6) @ x / 2),
        cube(5, -1, 2),
    ),
    "phase": Problem("skewed", lambda x: np.arctan(reactance(x) / (x[0] + 1)), FRIEDMAN_CIRCUIT),
    "growth": Problem(
        "skewed", lambda x: 10 + exp(1.5 * network(x, 13, np.tanh, 3)), cube(12, -1, 1)
    ),
    "Ishigami in 12": Problem("sparse", lambda x: ishigami(x[[3, 7, 10]]), cube(12, -pi, pi)),
    "four of 15": Problem(
        "sparse", lambda x: x[0] / (1 + 3 * x[6] ** 2) + cos(5 * x[9]) * sqrt(0.2 + x[13]), cube(15)
    ),
    "Branin in 8": Problem(
        "sparse",
        lambda x: (x[5] + 5 - 0.129 * x[2] ** 2 + 1.59 * x[2] - 6) ** 2 + 9.6 * cos(x[2]),
        cube(8, -5, 10),
    ),
    "Sobol g in 14": Problem("sparse", lambda x: sobol_g(x, [0.5, 1, 3] + [50] * 11), cube(14)),
    "one direction of 13": Problem(
        "sparse", lambda x: log(1 + exp(4 * (x[1] + x[2] - x[8] - 0.5 * x[12]))), cube(13)
    ),
    "noisy bowl": Problem(
        "hard", lambda x: (turned(x, 14)[:3] ** 2).sum(0), cube(5, -1, 1), noise=0.3
    ),
    "faint noise": Problem("hard", lambda x: sin(4 * x[0]) * x[1] + x[2], cube(3), noise=0.02),
    "stairs": Problem("hard", lambda x: np.floor(3 * x[0]) + np.floor(2 * x[1]) * x[2], cube(5)),
    "cliff": Problem("hard", lambda x: x[0] + x[1] + 5.0 * (x[2] + x[3] > 1.3), cube(4)),
    "inside a ball": Problem("hard", lambda x: 1.0 * (((x - 0.5) ** 2).sum(0) < 0.25), cube(4)),
    "recipes": Problem(
        "hard",
        lambda x: sin(3 * x[0] + pick(x[2], 0, 2, 0.5, 1, 3)) + pick(x[3], 1, 2) * x[1],
        cube(4),
        noise=0.05,
        levels=(5, 2),
    ),
}
