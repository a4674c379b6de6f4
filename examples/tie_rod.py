"""A steel rod in tension, which may yield or stretch too far."""

import math


def check(load_kN, diameter_mm, yield_MPa, modulus_GPa):
    stress = 1000 * load_kN / (math.pi * diameter_mm**2 / 4)
    return {"utilization": stress / yield_MPa, "stretch_mm": 3 * stress / modulus_GPa}
