"""A truss footbridge of welded steel tubes, solved by the finite-element program PyNite."""

from itertools import pairwise
from math import pi

from Pynite import FEModel3D

SPAN_M = 18
MODULUS_PA = 210e9
DENSITY_KG_PER_M3 = 7850
STRENGTH_PA = {"S235": 235e6, "S355": 355e6}


def build(bays, depth, area, inertia, load):
    """A Warren truss: its joints zigzag between the bottom chord and the top chord."""
    model = FEModel3D()
    model.add_material("steel", MODULUS_PA, MODULUS_PA / 2.6, 0.3, DENSITY_KG_PER_M3)
    model.add_section("tube", area, inertia, inertia, 2 * inertia)
    joints = [f"joint {i}" for i in range(2 * bays + 1)]
    for i, joint in enumerate(joints):
        model.add_node(joint, SPAN_M * i / (2 * bays), depth * (i % 2), 0)
        # The ends rest on supports, and no joint can leave the truss's plane.
        model.def_support(joint, i == 0, i in (0, 2 * bays), True, True, True)
    bottom, top = joints[::2], joints[1::2]
    for start, end in [*pairwise(joints), *pairwise(bottom), *pairwise(top)]:
        model.add_member(f"{start} to {end}", start, end, "steel", "tube")
    for joint in bottom[1:-1]:
        model.add_node_load(joint, "FY", -load * SPAN_M / bays)
    return model


def run(bays, depth_m, diameter_mm, steel, load_kN_per_m):
    outer = diameter_mm / 1000
    inner = 0.92 * outer
    area, inertia = pi / 4 * (outer**2 - inner**2), pi / 64 * (outer**4 - inner**4)
    model = build(bays, depth_m, area, inertia, 1000 * load_kN_per_m)
    model.analyze_linear(check_stability=False, sparse=False)

    utilization = 0
    for member in model.members.values():
        compression = member.f()[0, 0]
        yield_load = area * STRENGTH_PA[steel]
        buckling_load = pi**2 * MODULUS_PA * inertia / member.L() ** 2
        utilization = max(utilization, abs(compression) / yield_load, compression / buckling_load)
    return {
        "mass_kg": DENSITY_KG_PER_M3 * area * sum(each.L() for each in model.members.values()),
        "utilization": utilization,
        "sag_mm": -1000 * min(joint.DY["Combo 1"] for joint in model.nodes.values()),
    }
