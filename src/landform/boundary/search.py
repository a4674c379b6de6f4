"""Global search: the points that look for a first failure, and then for further regions."""

from collections import deque

import numpy as np
from scipy.stats import qmc

from landform.arrays import Floats
from landform.surrogate.cube import Cube

_FEWEST_INPUTS_TO_LEAN = 4  # Tuned.


class GlobalSearch:
    """An endless sequence that is spread evenly over the space."""

    def __init__(self, cube: Cube, generator: np.random.Generator) -> None:
        self._cube, self._inputs, self._generator = cube, len(cube.space.free), generator
        self._engine, self._turn = qmc.Sobol(self._inputs, rng=generator), 0
        self._ready: deque[Floats] = deque()
        self._drawn: set[bytes] = set()

    def uniform(self) -> Floats:
        cube = self._cube
        while not self._ready:
            self._ready.extend(
                cube.valid(cube.spread(self._engine.random(1 if cube.is_plain else 256)))
            )
        point = self._ready.popleft()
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
        # A choice has no middle.
        shapes = np.where(self._cube.space.levels[self._cube.space.free], 1.0, shape)
        points = self._cube.valid(self._cube.spread(self._generator.beta(shapes, shapes)[None]))
        return np.asarray(points[0]) if len(points) else self.uniform()
