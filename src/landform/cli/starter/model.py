"""The model that problem.toml runs: a flat steel bracket, with a load at its free end."""

LENGTH_MM = 300
MODULUS_MPA = 210_000
DENSITY_KG_PER_MM3 = 7.85e-6
STRENGTH_MPA = {"S235": 235, "S355": 355}


def run(height_mm: float, thickness_mm: float, steel: str, load_N: float) -> dict[str, float]:
    """One run, with its outputs by name. If it raises, the run counts as failed."""
    inertia = thickness_mm * height_mm**3 / 12
    stress = load_N * LENGTH_MM * height_mm / 2 / inertia
    # A tall, thin plate buckles sideways before it yields.
    buckling_load = 0.42 * MODULUS_MPA * height_mm * thickness_mm**3 / LENGTH_MM**2
    return {
        "mass_kg": DENSITY_KG_PER_MM3 * LENGTH_MM * height_mm * thickness_mm,
        "utilization": max(stress / STRENGTH_MPA[steel], load_N / buckling_load),
        "sag_mm": load_N * LENGTH_MM**3 / (3 * MODULUS_MPA * inertia),
    }
