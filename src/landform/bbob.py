"""The 24 BBOB benchmark functions (Hansen et al. 2009), as ioh computes them."""

import numpy as np

from landform.runs import Floats

FUNCTIONS = range(1, 25)


def evaluate(function: int, instance: int, unit: Floats) -> Floats:
    """Values at points of the unit cube, which stands for [−5, 5]^d. BBOB needs d ≥ 2."""
    import ioh

    problem = ioh.get_problem(function, instance, unit.shape[1])
    return np.array(problem((10 * unit - 5).tolist()))
