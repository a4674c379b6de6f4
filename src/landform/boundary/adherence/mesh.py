"""The points that a walk has found on the boundary, and where to jump from them next."""

from collections import deque
from copy import copy

import numpy as np
from scipy.linalg import null_space

from landform.arrays import Floats
from landform.boundary.adherence.adherers import Geometry, Node, in_cube
from landform.boundary.halfspaces import Halfspaces
from landform.surrogate.cube import Cube, unit_vectors

_PRUNE = 0.9  # Tuned.
"""A jump is skipped if it would end within this share of its length of a known point."""
_NEIGHBOUR_RADIUS = 2.0  # Tuned. In jumps.
_FACING = -0.5  # Tuned. The least cosine between the normals of neighbours.
_RIDGE = 0.3  # Tuned.
_TREE_TRIES = 100  # Tuned.
_TREE_REACH = 2.0  # Tuned.


class Mesh:
    """Grown breadth first, with 2 (d − 1) tangents a point, or as a `tree` to random points."""

    def __init__(self, geometry: Geometry, generator: np.random.Generator, *, tree: bool) -> None:
        self.geometry, self._generator, self._tree = geometry, generator, tree
        self.points = self.normals = self._z = np.empty((0, len(geometry.axes)))
        self._expanded = 0
        self._paths: deque[tuple[int, Floats]] = deque()
        self._grown = False

    def add(self, node: Node) -> None:
        self.points = np.vstack([self.points, node.point])
        self.normals = np.vstack([self.normals, node.normal])
        self._z = np.vstack([self._z, node.point @ self.geometry.to_frame])
        self._grown = False

    def next_path(self, aimed_at: list[Floats]) -> tuple[Node, Floats] | None:
        """A point and a tangent to jump along, clear of known points and of walks under way."""
        others = np.reshape(aimed_at, (-1, self._z.shape[1])) @ self.geometry.to_frame
        tries = 0
        while path := (self._towards_random(tries) if self._tree else self._in_order()):
            row, tangent = path
            tries += 1
            target = self.points[row] + self.geometry.jump(tangent)
            z = target @ self.geometry.to_frame
            gap = min(_squares(each - z).min(initial=np.inf) for each in (self._z, others))
            if in_cube(target) and gap > _PRUNE**2 * _squares(z - self._z[row]):
                # The normal may have been refined since the tangent was drawn.
                normal = unit_vectors(self.normals[row] - (self.normals[row] @ tangent) * tangent)
                return Node(self.points[row], normal), tangent
        return None

    def _in_order(self) -> tuple[int, Floats] | None:
        while not self._paths and self._expanded < len(self.points):
            row = self._expanded
            self._refine(row)
            tangents = null_space(self.normals[row][None]).T
            self._paths.extend((row, sign * tangent) for tangent in tangents for sign in (1, -1))
            self._expanded += 1
        return self._paths.popleft() if self._paths else None

    def _towards_random(self, tries: int) -> tuple[int, Floats] | None:
        count, d = self._z.shape
        self._grown = self._grown or tries >= _TREE_TRIES + count or d == 1
        if self._grown or not count:
            return None
        jump = self.geometry.jump(self._generator.normal(size=d)) @ self.geometry.to_frame
        goal = self._z[self._generator.integers(count)] + _TREE_REACH * jump
        row = int(_squares(self._z - goal).argmin())
        self._refine(row)
        towards, normal = goal - self._z[row], self.normals[row]
        return row, unit_vectors(towards - (towards @ normal) * normal)

    def halfspaces(self, cube: Cube) -> Halfspaces:
        to_frame = self.geometry.to_frame
        return Halfspaces(cube, self.points, unit_vectors(self.normals @ to_frame.T), to_frame)

    def refined(self) -> "Mesh":
        """A copy, with each normal corrected from all its neighbours."""
        mesh = copy(self)
        mesh.normals = self.normals.copy()
        for row in range(len(self.points)):
            mesh._refine(row)
        return mesh

    def _refine(self, row: int) -> None:
        """Correct a normal from all neighbours, since a jump corrects it in one plane only.

        A bowl is fitted to their heights above the tangent plane, and the plane takes its tilt.
        """
        jumps = _squares((self.points - self.points[row]) @ self.geometry.to_ball)
        near = (jumps < _NEIGHBOUR_RADIUS**2) & (self.normals @ self.normals[row] > _FACING)
        normal = unit_vectors(np.exp(-2 * jumps[near]) @ self.normals[near])
        chords = self._z[near] - self._z[row]
        chords /= np.sqrt(_squares(chords).max() / jumps[near].max(initial=1e-9)) or 1
        heights = chords @ normal
        along = chords - np.outer(heights, normal)
        terms = np.c_[along, _squares(along) / 2, np.ones(len(along))]
        ridge = _RIDGE * np.eye(terms.shape[1])
        tilt = np.linalg.solve(terms.T @ terms + ridge, heights @ terms)[:-2]
        self.normals[row] = unit_vectors(normal - tilt)


def _squares(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", vectors, vectors))
