"""Engineering problems with 3 to 15 inputs: some to tune on, and some that are only measured.

The formulas are textbook mechanics, with limits chosen for probabilities from 1e-2 to 1e-7.
Running this file works the probabilities out again, with no part of landform.
"""

import numpy as np
from scipy import stats
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from benchmarks.reliability.problems import Problem, columns, gumbel, lognormals, normals, series


def uniforms(*ranges):
    return tuple(stats.uniform(low, high - low) for low, high in ranges)


def oscillator(mass, c1, c2, r, force, time):
    omega = np.sqrt((c1 + c2) / mass)
    return 3 * r - np.abs(2 * force / (mass * omega**2) * np.sin(omega * time / 2))


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    log = np.log(r / rw)
    return 250 - 2 * np.pi * tu * (hu - hl) / (
        log * (1 + 2 * length * tu / (log * rw**2 * kw) + tu / tl)
    )


def roof(load, span, steel, concrete, e_steel, e_concrete):
    return 0.033 - load * span**2 / 2 * (3.81 / (concrete * e_concrete) + 1.13 / (steel * e_steel))


def short_column(axial, moment, strength):
    return 1 - 4 * moment / (10 * 25**2 * strength) - (axial / (10 * 25 * strength)) ** 2


def bridge_truss(e1, e2, a1, a2, *loads):
    chords = np.tensordot([36, 100, 140, 140, 100, 36], loads, 1) / (e1 * a1)
    diagonals = np.sqrt(2) * np.tensordot([2, 6, 10, 10, 6, 2], loads, 1) / (e2 * a2)
    return 0.13 - chords - diagonals


def cantilever(strength, modulus, side, down):
    stress = 600 * down / (2.6 * 3.9**2) + 600 * side / (2.6**2 * 3.9)
    tip = 4e6 / (modulus * 2.6 * 3.9) * np.hypot(down / 3.9**2, side / 2.6**2)
    return series(1 - stress / strength, 1 - tip / 2.25)


def steel_column(strength, dead, live, snow, width, flange, height, bow, modulus):
    load, euler = dead + live + snow, np.pi**2 * modulus * width * flange * height**2 / 2 / 7500**2
    bending = bow / (width * flange * height) * euler / np.maximum(euler - load, 0.01 * euler)
    return strength - load * (1 / (2 * width * flange) + bending)


def frame(m1, m2, m3, m4, m5, side, down):
    sway, beam = m1 + m2 + m4 + m5 - 5 * side, m2 + 2 * m3 + m4 - 5 * down
    return series(sway, beam, m1 + 2 * m3 + 2 * m4 + m5 - 5 * side - 5 * down)


def strut(load, area, inertia, strength, modulus, length):
    return series(
        1 - load / (area * strength), 1 - load * length**2 / (np.pi**2 * modulus * inertia)
    )


def joint(pull, shear, bolt, plate, wall):
    return series(1 - np.hypot(pull, 1.4 * shear) / (245 * bolt), 1 - shear / (30 * wall * plate))


def girder(dead, live, section, inertia, web, strength, modulus, span):
    bending = 1 - (dead + live) * span**2 / 8 / (section * strength)
    sag = 1 - 5 * live * span**3 * 150 / (384 * modulus * inertia)
    return series(bending, sag, 1 - (dead + live) * span / 2 / (0.58 * web * strength))


def tube(wall, diameter, l1, l2, f1, f2, axial, torque, strength):
    inner = diameter - 2 * wall
    area, inertia = np.pi / 4 * (diameter**2 - inner**2), np.pi / 64 * (diameter**4 - inner**4)
    moment = f1 * l1 * np.cos(0.087) + f2 * l2 * np.cos(0.175)
    normal = (axial + f1 * np.sin(0.087) + f2 * np.sin(0.175)) / area
    normal += moment * diameter / (2 * inertia)
    return strength - np.sqrt(normal**2 + 3 * (torque * diameter / (4 * inertia)) ** 2)


def footing(cohesion, angle, weight, load):
    tangent = np.tan(np.radians(angle))
    nq = np.exp(np.pi * tangent) * np.tan(np.radians(45 + angle / 2)) ** 2
    return (
        2 * (cohesion * (nq - 1) / tangent + weight * nq + 2 * weight * (nq - 1) * tangent) - load
    )


def crack(first, rate, stress, toughness, cycles):
    last = (toughness / (1.12 * stress)) ** 2 / np.pi
    return 2 * (first**-0.5 - last**-0.5) / (rate * (1.12 * stress * np.pi**0.5) ** 3) - cycles


def dyke(flow, friction, downstream, upstream, crest, length, width):
    depth = (np.abs(flow) / (width * friction * np.sqrt((upstream - downstream) / length))) ** 0.6
    return crest - downstream - depth


def wing(area, fuel, aspect, sweep, pressure, taper, thickness, factor, gross, paint):
    cosine = np.cos(np.radians(sweep))
    weight = 0.036 * area**0.758 * fuel**0.0035 * (aspect / cosine**2) ** 0.6 * pressure**0.006
    weight *= taper**0.04 * (100 * thickness / cosine) ** -0.3 * (factor * gross) ** 0.49
    return 430 - weight - area * paint


def two_masses(m1, m2, k1, k2, z1, z2, capacity, noise):
    w1, w2 = np.sqrt(k1 / m1), np.sqrt(k2 / m2)
    w, z = (w1 + w2) / 2, (z1 + z2) / 2
    tuning = z1 * z2 * (4 * z**2 + ((w1 - w2) / w) ** 2) + m2 / m1 * z**2
    square = np.pi * noise / (4 * z2 * w2**3) * z * z2 / tuning
    return capacity - 3 * k2 * np.sqrt(square * (z1 * w1**3 + z2 * w2**3) * w1 / (4 * z * w**4))


def concrete_beam(steel, yielding, concrete, width, depth, dead, live, error):
    capacity = steel * yielding * (depth - 0.59 * steel * yielding / (concrete * width))
    return error * capacity / 1e6 - dead - live


def storeys(*x):
    shears = np.cumsum(x[:5], axis=0)
    return 0.085 - sum(shears[i] * 64 / (12 * x[5 + i] * x[10 + i]) for i in range(5))


def vessel(pressure, radius, wall, strength, flaw, toughness):
    hoop = pressure * radius / wall
    return series(1 - hoop / strength, 1 - 1.12 * hoop * np.sqrt(np.pi * flaw) / toughness)


def resonance(mass, stiffness, damping):
    ratio = 7.2 / np.sqrt(stiffness / mass)
    return 4.5 - 1 / np.hypot(1 - ratio**2, 2 * damping * ratio)


def clutch(hub, roller1, roller2, cage):
    roller = (roller1 + roller2) / 2
    angle = np.arccos(np.minimum((hub + roller) / (cage - roller), 1))
    return series(angle - 0.095, 0.147 - angle)


def insulation(inside, outside, h1, h2, k1, k2, k3, t1, t2, t3, area, leak):
    return 1150 - (inside - outside) * (
        area / (1 / h1 + t1 / k1 + t2 / k2 + t3 / k3 + 1 / h2) + leak
    )


TUNING = {
    "oscillator": Problem(
        columns(oscillator),
        normals((1, 0.05), (1, 0.1), (0.1, 0.01), (0.5, 0.05), (0.6, 0.1), (1, 0.2)),
        9.125e-6,
    ),
    "borehole": Problem(
        columns(borehole),
        (
            stats.norm(0.1, 0.016),
            stats.lognorm(1, scale=2230),
            *uniforms((63070, 115600), (990, 1110), (63.1, 116), (700, 820)),
            *uniforms((1120, 1680), (9855, 12045)),
        ),
        3.411e-5,
    ),
    "roof": Problem(
        columns(roof),
        normals(
            (2e4, 1400), (12, 0.12), (9.82e-4, 5.9e-5), (0.04, 0.0048), (1e11, 6e9), (2e10, 1.2e9)
        ),
        5.457e-4,
    ),
    "short_column": Problem(
        columns(short_column), (*normals((500, 100), (2000, 400)), *lognormals((5, 0.5))), 1.055e-4
    ),
    "bridge_truss": Problem(
        columns(bridge_truss),
        (
            *lognormals(*[(2.1e11, 2.1e10)] * 2, (2e-3, 2e-4), (1e-3, 1e-4)),
            *[gumbel(5e4, 7500)] * 6,
        ),
        2.332e-4,
    ),
    "cantilever": Problem(
        columns(cantilever), normals((4e4, 2e3), (2.9e7, 1.45e6), (500, 100), (1000, 100)), 4.170e-5
    ),
    "steel_column": Problem(
        columns(steel_column),
        (
            *lognormals((400, 35)),
            stats.norm(5e5, 5e4),
            *[gumbel(6e5, 9e4)] * 2,
            *lognormals((300, 3), (20, 2), (300, 5)),
            stats.norm(30, 10),
            stats.weibull_min(12, scale=2.2e5),
        ),
        4.315e-6,
    ),
    "frame": Problem(
        columns(frame), lognormals(*[(134.9, 13.49)] * 5, (50, 15), (40, 12)), 4.860e-3
    ),
    "strut": Problem(
        columns(strut),
        (
            gumbel(1e5, 1.2e4),
            *normals((700, 25), (5e5, 4e4)),
            *lognormals((300, 24), (2e5, 1e4)),
            stats.norm(2200, 40),
        ),
        8.780e-5,
    ),
    "joint": Problem(
        columns(joint),
        (*normals((1e5, 1.5e4), (6e4, 1e4)), *lognormals((830, 40), (400, 32)), stats.norm(9, 0.4)),
        1.984e-4,
    ),
    "girder": Problem(
        columns(girder),
        (
            stats.norm(10, 1),
            stats.gamma(25, scale=0.4),
            *normals((5.5e5, 2e4), (4.5e7, 3e6), (640, 40)),
            *lognormals((300, 24), (2e5, 1e4)),
            stats.norm(6000, 30),
        ),
        8.757e-5,
    ),
}
HELD_OUT = {
    "resonance": Problem(
        columns(resonance), lognormals((1, 0.06), (100, 10), (0.05, 0.015)), 1.290e-4
    ),
    "footing": Problem(
        columns(footing),
        (*lognormals((10, 3), (30, 2.5)), stats.norm(18, 1), gumbel(500, 100)),
        4.507e-5,
    ),
    "clutch": Problem(
        columns(clutch),
        normals((55.29, 0.04), (22.86, 0.01), (22.86, 0.01), (101.6, 0.05)),
        1.972e-4,
    ),
    "crack": Problem(
        columns(crack),
        lognormals((5e-4, 2e-4), (5e-12, 1.5e-12), (80, 8), (60, 6), (6e5, 6e4)),
        1.212e-5,
    ),
    "vessel": Problem(
        columns(vessel),
        (
            gumbel(10, 1),
            *normals((0.5, 0.005), (0.025, 0.001)),
            *lognormals((400, 28), (0.004, 0.0015)),
            stats.weibull_min(12, scale=75),
        ),
        4.888e-5,
    ),
    "dyke": Problem(
        columns(dyke),
        (
            gumbel(1335, 715),
            stats.truncnorm(-2, 4, 30, 7.5),
            stats.triang(0.5, 49, 2),
            stats.triang(0.5, 54, 2),
            stats.uniform(57, 1),
            stats.triang(0.5, 4990, 20),
            stats.triang(0.5, 295, 10),
        ),
        2.378e-4,
    ),
    "two_masses": Problem(
        columns(two_masses),
        lognormals(
            (1.5, 0.15),
            (0.01, 0.001),
            (1, 0.2),
            (0.01, 0.002),
            (0.05, 0.02),
            (0.02, 0.01),
            (15, 1.5),
            (100, 10),
        ),
        4.769e-3,
    ),
    "concrete_beam": Problem(
        columns(concrete_beam),
        (
            stats.norm(1500, 30),
            *lognormals((500, 35), (35, 5)),
            *normals((300, 6), (500, 12), (90, 9)),
            gumbel(50, 13),
            *lognormals((1, 0.07)),
        ),
        1.439e-7,
    ),
    "tube": Problem(
        columns(tube),
        (
            *normals((5, 0.1), (42, 0.5)),
            *uniforms((119.75, 120.25), (59.75, 60.25)),
            *normals((3000, 300), (3000, 300)),
            gumbel(12_000, 1200),
            *normals((9e4, 9e3), (220, 22)),
        ),
        1.758e-4,
    ),
    "wing": Problem(
        columns(wing),
        uniforms(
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
        ),
        9.024e-4,
    ),
    "insulation": Problem(
        columns(insulation),
        (
            *normals((21, 1), (-2, 4)),
            *lognormals((8, 1.5), (25, 8), (0.7, 0.1), (0.04, 0.005), (0.2, 0.03)),
            *normals((0.1, 0.005), (0.15, 0.012), (0.015, 0.001), (60, 1)),
            stats.gamma(9, scale=0.7),
        ),
        3.125e-6,
    ),
    "storeys": Problem(
        columns(storeys),
        (*[gumbel(4e4, 1e4)] * 5, *lognormals(*[(3e10, 3e9)] * 5, *[(2.5e-3, 3e-4)] * 5)),
        1.048e-5,
    ),
}


def true_probability(problem, n=2**20):
    """By importance sampling around the failures of a wide sample, with its relative error."""
    generator, d = np.random.default_rng(0), problem.d
    centres = np.zeros((1, d))
    for count, spread in (n // 4, 1.8), (n // 8, 1.2), (n, 1.1):
        u = centres[generator.integers(len(centres), size=count)]
        u = u + spread * generator.normal(size=u.shape)
        u = u[problem.at_normal(u) <= 0]
        density = logsumexp(-cdist(u, centres, "sqeuclidean") / 2 / spread**2, 1, 1 / len(centres))
        weights = np.exp(-(u * u).sum(axis=1) / 2 - density) * spread**d / count
        picked = u[generator.choice(len(u), 4000, p=weights**0.5 / (weights**0.5).sum())]
        centres = kmeans2(picked, 12, minit="++", rng=0)[0]
    return weights.sum(), np.sqrt(np.square(weights).sum()) / weights.sum()


if __name__ == "__main__":
    for name, problem in (TUNING | HELD_OUT).items():
        print(name, problem.d, "{:.4g} ± {:.2%}".format(*true_probability(problem)))
