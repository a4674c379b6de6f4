"""The 24 BBOB benchmark functions (Hansen et al. 2009), as ioh computes them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from landform.arrays import Floats

FUNCTIONS = range(1, 25)


def evaluate(function: int, instance: int, unit: Floats) -> Floats:
    """Values at points of the unit cube, which stands for [−5, 5]^d. BBOB needs d ≥ 2."""
    values: Floats = evaluate_each([(function, instance)], unit)[0]
    return values


def evaluate_each(problems: Iterable[tuple[int, int]], unit: Floats) -> Floats:
    """A row of values for each function and instance."""
    import ioh

    points = (10 * unit - 5).tolist()
    return np.array([ioh.get_problem(*each, unit.shape[1])(points) for each in problems])


class Known(NamedTuple):
    name: str
    traits: str


KNOWN = dict(
    enumerate(
        [
            Known("Sphere", "A round bowl, which every method solves quickly."),
            Known(
                "Separable ellipsoid",
                "One basin, whose inputs differ a thousandfold but can be tuned one at a time.",
            ),
            Known(
                "Separable Rastrigin",
                "A bowl under a grid of local optima, whose inputs can be tuned one at a time.",
            ),
            Known(
                "Büche-Rastrigin",
                "A lopsided bowl under a grid of local optima, which misleads symmetric steps.",
            ),
            Known(
                "Linear slope", "A plane, with its optimum in a corner. Steps must be able to grow."
            ),
            Known(
                "Attractive sector", "One basin, gentle in one sector and steep everywhere else."
            ),
            Known(
                "Step ellipsoid", "A bowl of terraces. Gradients are zero, so small steps stall."
            ),
            Known(
                "Rosenbrock", "A long curved valley, in which each input interacts with the next."
            ),
            Known("Rotated Rosenbrock", "A long curved valley, in which all the inputs interact."),
            Known(
                "Rotated ellipsoid",
                "One very narrow oblique basin, which suits BFGS and CMA-ES: they learn its shape.",
            ),
            Known(
                "Discus", "One basin, with one direction a thousand times as sensitive as the rest."
            ),
            Known("Bent cigar", "One smooth but very narrow valley, which must be followed."),
            Known(
                "Sharp ridge",
                "A valley with a crease for a floor, on which gradient methods stall.",
            ),
            Known(
                "Different powers",
                "One basin, whose directions differ ever more in sensitivity toward the optimum.",
            ),
            Known(
                "Rotated Rastrigin",
                "A bowl under an oblique grid of local optima. Large populations see through them.",
            ),
            Known(
                "Weierstrass", "Rugged and repetitive at every scale, with several global optima."
            ),
            Known("Schaffer F7", "One funnel with ripples of varying size and frequency."),
            Known(
                "Ill-conditioned Schaffer F7",
                "One elongated funnel with ripples of varying size and frequency.",
            ),
            Known("Griewank-Rosenbrock", "A curved valley buried under very many local optima."),
            Known(
                "Schwefel",
                "Many optima, the best near the corners, with little to lead from one to the next.",
            ),
            Known(
                "Gallagher, 101 peaks",
                "Many unrelated basins and no overall trend. Restarts matter most.",
            ),
            Known(
                "Gallagher, 21 peaks",
                "A few unrelated, elongated basins and no overall trend. Restarts matter most.",
            ),
            Known("Katsuura", "So rugged and repetitive that a sample of it looks like noise."),
            Known(
                "Lunacek bi-Rastrigin",
                "Two funnels under many local optima; the wider one is the wrong one.",
            ),
        ],
        start=1,
    )
)
"""What each function was designed to test."""


def scaled(y: Floats) -> Floats:
    """Each row from 0 to 1, since the functions' own ranges are many decades apart."""
    above: Floats = np.subtract(y, y.min(axis=1, keepdims=True), dtype=np.float64)
    above /= np.maximum(above.max(axis=1, keepdims=True), 1e-300)
    return above
