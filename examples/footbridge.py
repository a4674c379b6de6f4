"""A small simulator: how hard a footbridge shakes, with a tuned mass damper hung under its deck.

The deck is a simply supported beam, reduced to its first two bending modes. A harmonic force acts
at a quarter of the span, and the result is the largest acceleration there between 1 and 9 Hz.

footbridge.toml is its problem file. `python examples/footbridge.py` writes footbridge.csv.
"""

from pathlib import Path

import numpy as np

SPAN_M = 40.0
MODAL_MASS_KG = 20_000.0
MODE_FREQUENCIES_HZ = np.array([1.9, 7.6])
MODAL_DAMPING = 0.01
FORCE_N = 1_000.0


def peak_acceleration(inputs):
    """In m/s², for a damper of the given mass, spring and dashpot at a position along the deck."""
    mass, stiffness, damping, position = inputs
    omega = 2 * np.pi * np.linspace(1, 9, 4001)
    natural = 2 * np.pi * MODE_FREQUENCIES_HZ[:, None]
    modal = 1 / (MODAL_MASS_KG * (natural**2 - omega**2 + 2j * MODAL_DAMPING * natural * omega))

    def receptance(a, b):
        """Displacement at a for a unit force at b."""
        shapes = np.sin(np.pi * np.outer([a, b], [1, 2]) / SPAN_M)
        return (shapes[0] * shapes[1]) @ modal

    # The damper's spring and mass, in series, push back on the deck where they hang.
    spring, inertia = 1e3 * stiffness + 1j * omega * damping, -mass * omega**2
    damper = spring * inertia / (spring + inertia)
    load = SPAN_M / 4
    relief = (
        receptance(load, position) ** 2 * damper / (1 + receptance(position, position) * damper)
    )
    return FORCE_N * np.abs(omega**2 * (receptance(load, load) - relief)).max()


if __name__ == "__main__":
    import pandas as pd

    import landform as lf

    bounds = lf.Problem.load(Path(__file__).with_suffix(".toml")).bounds
    runs = pd.DataFrame(lf.sample(bounds, 1000, rng=1).round(1), columns=list(bounds))
    runs["acceleration_m_per_s2"] = [round(peak_acceleration(run), 5) for run in runs.to_numpy()]
    runs.to_csv(Path(__file__).with_suffix(".csv"), index=False)
