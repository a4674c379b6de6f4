"""Global search: the points that look for a first failure, and then for further regions."""

import numpy as np
from scipy.stats import qmc

from landform.runs import Floats

_FEWEST_INPUTS_TO_LEAN = 4  # Tuned.


class GlobalSearch:
    """An endless, evenly spread sequence in the unit cube."""

    def __init__(self, inputs: int, generator: np.random.Generator) -> None:
        self._engine, self._generator = qmc.Sobol(inputs, rng=generator), generator
        self._inputs, self._turn = inputs, 0
        self._drawn: set[bytes] = set()

    def uniform(self) -> Floats:
        point: Floats = self._engine.random(1)[0]
        self._drawn.add(point.tobytes())
        return point

    def is_uniform(self, point: Floats) -> bool:
        """Only such points bound what was missed."""
        return point.tobytes() in self._drawn

    def leaning(self) -> Floats:
        """With many inputs, uniform points come near neither the middle nor the corners.

        A compact region needs the one and an extreme case the other, so every second point leans.
        """
        self._turn += 1
        if self._turn % 2 or self._inputs < _FEWEST_INPUTS_TO_LEAN:
            return self.uniform()
        shape = 4.0 if self._turn % 4 else 0.25
        return self._generator.beta(shape, shape, self._inputs)


def missed_volume(uniform_runs: int) -> float:
    """The largest region that n uniform runs all miss with a chance of 5%: 1 − 0.05^(1/n)."""
    return 1 - 0.05 ** (1 / uniform_runs) if uniform_runs else 1.0
