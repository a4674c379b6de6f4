"""Designs with integers, choices and limits. The held-out ones were written before any tuning.

Each function returns the cost and then its uses, which pass below 1. `optimum` finds the least cost
by a local search from several starts, for every setting of the integers and choices.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

import landform as lf


class Design(NamedTuple):
    f: Callable
    inputs: dict
    require: tuple[str, ...] = ()
    known: float | None = None  # The least cost, where there are too many settings to try.

    @property
    def space(self):
        return lf.Space(self.inputs, require=self.require)

    def outputs(self, x):
        cost, *uses = self.f(*x)
        return {"cost": cost} | {f"use{k}": use for k, use in enumerate(uses, 1)}

    @property
    def limits(self):
        names = list(self.outputs(lf.sample(self.space, 1, rng=0)[0]))
        return dict.fromkeys(names[1:], (None, 1))


def welded_beam(weld, length, height, width, metal):
    price, allowed, modulus = {
        "steel": (1.0, 30e3, 30e6),
        "iron": (0.55, 8e3, 14e6),
        "aluminium": (3.4, 5e3, 10e6),
        "brass": (4.5, 8e3, 16e6),
    }[metal]
    radius = np.hypot(length, weld + height) / 2
    direct = 6000 / (2**0.5 * weld * length)
    polar = 2 * 2**0.5 * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    twist = 6000 * (14 + length / 2) * radius / polar
    shear = np.sqrt(direct**2 + direct * twist * length / radius + twist**2)
    buckling = 4.013 * modulus * height * width**3 / 6 / 196 * (1 - height / 28 * 0.79)
    cost = price * (1.10471 * weld**2 * length + 0.04811 * height * width * (14 + length))
    return cost, shear / (0.4533 * allowed), 504e3 / (width * height**2) / allowed, 6000 / buckling


def speed_reducer(face, module, teeth, first, second, shaft, other):
    cost = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    cost += -1.508 * face * (shaft**2 + other**2) + 7.4777 * (shaft**3 + other**3)
    cost += 0.7854 * (first * shaft**2 + second * other**2)
    return (
        cost,
        27 / (face * module**2 * teeth),
        np.hypot(745 * first / (module * teeth), 16.9e6**0.5) / (110 * shaft**3),
        np.hypot(745 * second / (module * teeth), 157.5e6**0.5) / (85 * other**3),
        5 * module / face,
        (1.1 * other + 1.9) / second,
    )


def cantilever(root_width, root_height, width, height, tip_height):
    sections = (root_width, root_height), (width, height), (2.0, tip_height)
    stress = max(6 * 5e4 * 150 * (3 - k) / (b * h**2) for k, (b, h) in enumerate(sections))
    sag = sum(share / (b * h**3) for share, (b, h) in zip((19, 7, 1), sections, strict=True))
    return 150 * sum(b * h for b, h in sections), stress / 14e3, 4 * 5e4 * 150**3 * sag / 2e7 / 2.4


def gear_train(a, b, c, d):
    return float(a + b + c + d), abs(c * b / (a * d) * 6.931 - 1) / 0.03


def heat_sink(fins, height, thickness, metal, fan):
    conductivity, density, price = {
        "aluminium": (200, 2700, 6),
        "copper": (390, 8900, 9),
        "zinc": (115, 7100, 2.5),
    }[metal]
    flow, fan_price = {"small": (0.003, 1.0), "medium": (0.006, 1.6), "large": (0.011, 3.0)}[fan]
    gap = (0.1 - fins * thickness) / (fins - 1)
    speed = flow / (gap * (fins - 1) * height)
    film = 12.3 * speed**0.5 * np.tanh(gap * speed**0.5 / 0.003)
    m = np.sqrt(2 * film / (conductivity * thickness))
    rise = 120 / (film * 0.2 * fins * np.tanh(m * height) / m) + 120 / (2400 * flow)
    drop = 0.6 * speed**2 + 2.2e-5 * speed / gap**2
    return (
        price * density * 0.1 * (fins * thickness * height + 4e-4) + fan_price,
        rise / 38,
        drop / 25,
    )


def tank(shell, head, radius, length):
    shell, head = 0.0625 * shell, 0.0625 * head
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    volume = np.pi * radius**2 * (length + 4 / 3 * radius)
    return cost, 0.0193 * radius / shell, 0.00954 * radius / head, 1_296_000 / volume


def spring(coils, wire, diameter, steel):
    allowed, modulus, price = {
        "music": (900, 81e3, 1.5),
        "drawn": (620, 79e3, 1.0),
        "stainless": (700, 69e3, 2.6),
    }[steel]
    index = diameter / wire
    shear = (
        8 * 400 * diameter / (np.pi * wire**3) * ((4 * index - 1) / (4 * index - 4) + 0.615 / index)
    )
    travel = 8 * 400 * diameter**3 * coils / (modulus * wire**4)
    cost = price * (coils + 2) * diameter * wire**2 / 1000
    return cost, shear / allowed, 45 / travel, ((coils + 2) * wire + travel) / 110


def timber_floor(joists, depth, breadth, deck, grade):
    modulus, strength, price = {
        "C16": (8e3, 9.0, 400),
        "C24": (11e3, 14.0, 520),
        "glulam": (12.5e3, 18.0, 900),
        "LVL": (13.8e3, 27.0, 1050),
    }[grade]
    spacing = 6000 / (joists - 1)
    load = (2.5e-3 + 7e-6 * deck) * spacing + 5e-6 * depth * breadth
    stress = load * 4500**2 / 8 / (breadth * depth**2 / 6)
    sag = 5 * load * 4500**4 / (32 * modulus * breadth * depth**3)
    cost = joists * (price * 4.5e-6 * depth * breadth + 9) + 17 * deck + 0.6 * depth
    return cost, stress / strength, sag / 13, spacing**3 / deck**3 / 14e3


def truss(bays, depth, section, material):
    """A Warren truss over 24 m with rigid joints, under 3 kN/m: mass, utilisation and sag."""
    area, moment = {
        "CHS60": (7.1e-4, 2.8e-7),
        "CHS89": (1.07e-3, 9.6e-7),
        "CHS114": (1.72e-3, 2.57e-6),
        "CHS168": (2.57e-3, 8.56e-6),
    }[section]
    modulus, strength, density = {
        "S355": (210e9, 355e6, 7850),
        "Al6082": (70e9, 250e6, 2700),
        "SS316": (193e9, 220e6, 8000),
    }[material]
    # The joints zigzag from the lower chord to the upper, and each meets the next two.
    count = 2 * bays + 1
    joints = np.c_[np.linspace(0, 24, count), np.arange(count) % 2 * depth]
    stiffness, members = np.zeros((3 * count, 3 * count)), []
    for a, b in [(a, a + step) for step in (1, 2) for a in range(count - step)]:
        length = np.hypot(*(joints[b] - joints[a]))
        c, s = (joints[b] - joints[a]) / length
        stretch, sway = np.array([-c, -s, 0, c, s, 0]), np.array([s, -c, 0, -s, c, 0]) / length
        bends, free = np.eye(6)[[2, 5]] - sway, np.r_[3 * a : 3 * a + 3, 3 * b : 3 * b + 3]
        own = area * np.outer(stretch, stretch) + moment * bends.T @ [[4, 2], [2, 4]] @ bends
        stiffness[np.ix_(free, free)] += modulus / length * own
        members.append((length, stretch, free))
    loads, moved = np.zeros((2, 3 * count))
    loads[1::6] = -3e3 * 24 / bays
    free = np.delete(np.arange(3 * count), [0, 1, 3 * count - 2])
    moved[free] = np.linalg.solve(stiffness[np.ix_(free, free)], loads[free])
    lengths = np.array([member[0] for member in members])
    strains = np.array([stretch @ moved[free] for _, stretch, free in members]) / lengths
    buckling = -strains * area * lengths**2 / (np.pi**2 * moment)
    use = max(np.abs(strains).max() * modulus / strength, buckling.max())
    return density * area * lengths.sum(), use, np.abs(moved[1::3]).max() / 0.06


TRUSS = Design(
    truss,
    {
        "bays": lf.Integer(4, 12),
        "depth": (1, 3.5),
        "section": lf.Choice(["CHS60", "CHS89", "CHS114", "CHS168"]),
        "material": lf.Choice(["S355", "Al6082", "SS316"]),
    },
)
TUNING = {
    "welded beam": Design(
        welded_beam,
        {
            "weld": (0.125, 2),
            "length": (0.1, 10),
            "height": (2, 10),
            "width": (0.125, 2),
            "metal": lf.Choice(["iron", "aluminium", "steel", "brass"]),
        },
        ("weld <= width",),
    ),
    "speed reducer": Design(
        speed_reducer,
        {
            "face": (2.6, 3.6),
            "module": (0.7, 0.8),
            "teeth": lf.Integer(17, 28),
            "first": (7.3, 8.3),
            "second": (7.3, 8.3),
            "shaft": (2.9, 3.9),
            "other": (5, 5.5),
        },
    ),
    "stepped cantilever": Design(
        cantilever,
        {
            "root_width": lf.Integer(1, 5),
            "root_height": (30, 65),
            "width": lf.Choice([2.4, 2.6, 2.8, 3.1]),
            "height": (30, 65),
            "tip_height": (30, 65),
        },
    ),
    "gear train": Design(gear_train, dict.fromkeys("abcd", lf.Integer(12, 60)), known=87.0),
}
HELD_OUT = {
    "heat sink": Design(
        heat_sink,
        {
            "fins": lf.Integer(8, 40),
            "height": (0.015, 0.07),
            "thickness": (0.0004, 0.002),
            "metal": lf.Choice(["copper", "aluminium", "zinc"]),
            "fan": lf.Choice(["small", "medium", "large"]),
        },
    ),
    "pressure tank": Design(
        tank,
        {
            "shell": lf.Integer(5, 32),
            "head": lf.Integer(3, 20),
            "radius": (20, 80),
            "length": (20, 200),
        },
    ),
    "coil spring": Design(
        spring,
        {
            "coils": lf.Integer(3, 25),
            "wire": (2, 7),
            "diameter": (15, 60),
            "steel": lf.Choice(["drawn", "stainless", "music"]),
        },
        ("diameter > 4 * wire",),
    ),
    "timber floor": Design(
        timber_floor,
        {
            "joists": lf.Integer(7, 25),
            "depth": (120, 320),
            "breadth": (35, 120),
            "deck": (12, 40),
            "grade": lf.Choice(["C16", "C24", "glulam", "LVL"]),
        },
        ("depth < 5 * breadth",),
    ),
}
DESIGNS = TUNING | HELD_OUT | {"truss": TRUSS}
# The same constraints as numbers that pass below 1, for the local search and for Optuna.
RATIOS = {
    "weld <= width": lambda x: x[0] / x[3],
    "diameter > 4 * wire": lambda x: 4 * x[1] / x[2],
    "depth < 5 * breadth": lambda x: x[1] / (5 * x[2]),
}


def optimum(design):
    if design.known:
        return design.known
    space, generator, least = design.space, np.random.default_rng(0), np.inf
    real = [at for at in space.free if at not in space.whole]
    levels = [range(int(space.low[at]), int(space.high[at]) + 1) for at in space.whole]
    codes = space.low.copy()

    def values(unit):
        codes[real] = space.low[real] + unit.clip(0, 1) * (space.high - space.low)[real]
        x = space.decode(codes)
        return np.log([*design.f(*x), *(RATIOS[text](x) for text in design.require)])

    for setting in itertools.product(*levels):
        codes[space.whole] = setting
        for start in generator.random((2, len(real))):
            found = minimize(
                lambda unit: values(unit)[0],
                start,
                method="SLSQP",
                bounds=[(0, 1)] * len(real),
                constraints={"type": "ineq", "fun": lambda unit: -values(unit)[1:]},
                options={"ftol": 1e-9, "maxiter": 40},
            )
            if values(found.x)[1:].max() < 1e-6:
                least = min(least, float(np.exp(found.fun)))
    return least
