"""Problems whose margin is a minimum or maximum, and a held-out set of those and smooth ones.

The learner was tuned on CORNERS. HELD_OUT was written before that, and run only afterwards.
"""

import numpy as np
from scipy.stats import special_ortho_group

from benchmarks.boundary.problems import Problem, union, unit_box


def _turn(d, seed):
    return special_ortho_group.rvs(d, random_state=seed)


def box(centre, half_widths, seed, *, scaled=True):
    """The largest excess over a half width, as a share of it or as a length."""
    turn, scale = _turn(len(centre), seed), np.array(half_widths) if scaled else 1
    return lambda x: ((np.abs((x - centre) @ turn) - half_widths) / scale).max(axis=1)


def box_distance(centre, half_widths, seed):
    """The signed distance, whose edges are round outside the box."""
    turn = _turn(len(centre), seed)

    def margin(x):
        excess = np.abs((x - centre) @ turn) - half_widths
        return np.linalg.norm(excess.clip(0), axis=1) + excess.max(axis=1).clip(max=0)

    return margin


def wedge(apex, faces, seed, *, bend=0.0):
    """Where all of some planes through the apex are negative. `bend` curves them."""
    normals = _turn(len(apex), seed)[:, :faces]
    normals = normals + 0.3 * np.roll(normals, 1, axis=1)

    def margin(x):
        heights = (x - apex) @ normals
        return (heights + bend * np.sin(3 * np.roll(x, 1, axis=1)[:, :faces]) ** 2).max(axis=1)

    return margin


def _ball(centre, radius):
    return lambda x: np.linalg.norm(x - centre, axis=1) - radius


def _all_of(*parts):
    return lambda x: np.max([part(x) for part in parts], axis=0)


def _any_stress(x):
    a, b, c, d, e = x.T
    return np.min([1.5 - a - b * c, 4 * (c + 0.2 * d - 0.12), 0.9 - d * np.sqrt(e + 0.1)], axis=0)


def _vessel(x):
    """A pressure vessel's least margin: shell, head, volume and length (Sandgren 1990)."""
    shell, head, radius, length = x.T
    volume = np.pi * radius**2 * (length + 4 / 3 * radius)
    shares = [shell / (0.0193 * radius), head / (0.00954 * radius), volume / 1296000, 240 / length]
    return np.min(shares, axis=0) - 1


def _spring(x):
    """A coil spring's least margin: deflection, shear and surge (Arora 1989). Passing is rare."""
    wire, coil, turns = x.T
    deflection = coil**3 * turns / (71785 * wire**4) - 1
    shear = (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4)) + 1 / (
        5108 * wire**2
    )
    return -np.min([deflection, 1 - shear, 140.45 * wire / (coil**2 * turns) - 1], axis=0)


def _cylinder(x):
    a, b, c = ((x - (0.45, 0.55, 0.5)) @ _turn(3, 31)).T
    return np.maximum(np.hypot(a, b) - 0.22, np.abs(c) - 0.3)


def _borehole(x):
    """Flow through a borehole (Harper and Gupta 1983)."""
    well, reach, upper, high, lower, low, length, conductivity = x.T
    log = np.log(reach / well)
    resistance = 1 + 2 * length * upper / (log * well**2 * conductivity) + upper / lower
    return 145 - 2 * np.pi * upper * (high - low) / (log * resistance)


def _piston(x):
    """A piston's cycle time (Kenett and Zacks 1998)."""
    mass, area, volume, spring, pressure, ambient, gas = x.T
    force, work = pressure * area + 19.62 * mass - spring * volume / area, pressure * volume / gas
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * work * ambient) - force)
    return 0.66 - 2 * np.pi * np.sqrt(mass / (spring + area**2 * work * ambient / swept**2))


def _resonance(x):
    ratio, damping, force, stiffness = x.T
    return 3.5 - force / stiffness / np.hypot(1 - ratio**2, 2 * damping * ratio)


def _camel(x):
    a, b = x.T
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2 + 0.3


def _problem(name, bounds, margin):
    bounds = unit_box(bounds) if isinstance(bounds, int) else bounds
    points = np.random.default_rng(0).random((2**17, len(bounds)))
    share = (Problem(name, bounds, margin, 0).unit_margin(points) <= 0).mean()
    return Problem(name, bounds, margin, share)


CORNERS = (
    _problem("turned_box3", 3, box((0.55, 0.4, 0.5), (0.3, 0.18, 0.12), 1)),
    _problem("turned_box4", 4, box((0.45, 0.55, 0.5, 0.42), (0.3, 0.2, 0.25, 0.17), 2)),
    _problem("turned_box6", 6, box([0.52] * 6, (0.4, 0.3, 0.25, 0.35, 0.3, 0.28), 3, scaled=False)),
    _problem("box_distance4", 4, box_distance((0.5, 0.45, 0.55, 0.5), (0.3, 0.22, 0.2, 0.27), 4)),
    _problem("wedge5", 5, wedge((0.5, 0.45, 0.55, 0.5, 0.4), 4, 5)),
    _problem("bent_wedge4", 4, wedge((0.5, 0.45, 0.55, 0.5), 3, 6, bend=0.15)),
    _problem(
        "two_boxes3",
        3,
        union(
            box((0.3, 0.3, 0.4), (0.22, 0.15, 0.18), 7), box((0.72, 0.7, 0.6), (0.12, 0.2, 0.2), 8)
        ),
    ),
    _problem(
        "two_wedges4",
        4,
        union(wedge((0.3, 0.4, 0.5, 0.6), 3, 9), wedge((0.6, 0.6, 0.4, 0.3), 2, 10)),
    ),
    _problem("lens3", 3, _all_of(_ball((0.3, 0.4, 0.5), 0.45), _ball((0.75, 0.65, 0.45), 0.42))),
    _problem("any_stress5", 5, _any_stress),
    _problem("vessel4", [(0.6, 2.5), (0.3, 1.5), (40, 70), (80, 260)], _vessel),
)
_BOREHOLE = [(0.05, 0.15), (100, 50000), (63070, 115600), (990, 1110), (63.1, 116), (700, 820)]
_PISTON = [(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (9e4, 1.1e5), (290, 296)]
HELD_OUT = (
    _problem("crate3", 3, box((0.4, 0.58, 0.47), (0.15, 0.33, 0.2), 21, scaled=False)),
    _problem("crate5", 5, box((0.5, 0.42, 0.55, 0.6, 0.48), (0.35, 0.22, 0.3, 0.2, 0.27), 22)),
    _problem("keel6", 6, wedge((0.45, 0.5, 0.6, 0.5, 0.4, 0.55), 3, 23)),
    _problem(
        "crate_and_keel4",
        4,
        union(box((0.35, 0.4, 0.6, 0.5), (0.25, 0.2, 0.3, 0.22), 24), wedge([0.6] * 4, 3, 25)),
    ),
    _problem(
        "two_keels5", 5, union(wedge([0.42] * 5, 3, 26), wedge((0.6, 0.5, 0.6, 0.4, 0.6), 3, 27))
    ),
    _problem("cylinder3", 3, _cylinder),
    _problem("spring3", [(0.05, 0.08), (0.3, 1.0), (4, 15)], _spring),
    _problem("borehole8", [*_BOREHOLE, (1120, 1680), (9855, 12045)], _borehole),
    _problem("piston7", [*_PISTON, (340, 360)], _piston),
    _problem("resonance4", [(0.2, 2), (0.03, 0.3), (0.8, 1.2), (0.8, 1.2)], _resonance),
    _problem("camel2", [(-2, 2), (-1, 1.2)], _camel),
)
