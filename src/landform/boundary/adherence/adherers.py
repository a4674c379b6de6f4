"""Walks that find the boundary and stay on it.

Each is a generator. It yields a point of the cube to run, and is sent whether that point fails:
None if the run gave no answer. So many walks can be under way at once.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from landform.arrays import Floats
from landform.boundary.ellipsoid import onto_ellipsoid
from landform.surrogate.cube import unit_vectors

Found = TypeVar("Found")
Walk = Generator[Floats, bool | None, Found]
_HALVINGS = 5  # Tuned.


class Node(NamedTuple):
    """A failing point beside the boundary, and the outward normal there in the walk's frame."""

    point: Floats
    normal: Floats


class Geometry(NamedTuple):
    """Jumps end on the ellipsoid. Angles and distances are those of z, where x = frame @ z."""

    axes: Floats
    frame: Floats
    to_ball: Floats
    to_frame: Floats

    @staticmethod
    def of(axes: Floats, *, radial: bool) -> "Geometry":
        frame = np.eye(len(axes)) if radial else axes
        to_ball, to_frame = np.asarray(np.linalg.inv([axes.T, frame.T]))
        return Geometry(axes, frame, to_ball, to_frame)

    def jump(self, direction: Floats) -> Floats:
        """The jump in the cube for a direction in the frame."""
        return onto_ellipsoid(self.frame @ direction, self.to_ball)


def in_cube(point: Floats) -> bool:
    return bool(point.min() >= 0 and point.max() <= 1)


def bisect(inside: Floats, outside: Floats, halvings: int) -> Walk[Floats]:
    """The failing end of what is left of a segment. It stops at a run without an answer."""
    for _ in range(halvings):
        middle = (inside + outside) / 2
        if (fails := (yield middle)) is None:
            break
        inside, outside = (middle, outside) if fails else (inside, middle)
    return inside


def surface(geometry: Geometry, inside: Floats, outside: Floats, tolerance: float) -> Walk[Node]:
    """From a failing and a passing point to within `tolerance` jumps of the boundary between."""
    jumps = np.linalg.norm((outside - inside) @ geometry.to_ball)
    point = yield from bisect(inside, outside, int(np.ceil(np.log2(max(jumps / tolerance, 1)))))
    return Node(point, unit_vectors((outside - inside) @ geometry.to_frame))


def measure_chords(axes: Floats, inside: Floats) -> Walk[tuple[Floats, Floats]]:
    """Along each axis in turn, move to the middle of the region's chord.

    Returns that middle and the half-lengths of the chords, each in units of its axis.
    """
    halves = []
    for axis in axes.T:
        ahead = yield from _reach(inside, axis)
        behind = yield from _reach(inside, -axis)
        halves.append((ahead + behind) / 2)
        middle = np.clip(inside + (ahead - behind) / 2 * axis, 0, 1)
        inside = middle if (yield middle) else inside
    return inside, np.array(halves)


def _reach(inside: Floats, axis: Floats) -> Walk[float]:
    """How many axes away the region or the cube ends, to within about 10%."""
    moving = axis != 0
    room = float((((axis > 0) - inside)[moving] / axis[moving]).min())
    low, high = room / 2**13, room
    if room <= 0 or (yield np.clip(inside + room * axis, 0, 1)):
        return room
    for _ in range(_HALVINGS + 1):  # On a log scale, since the region's size is not known.
        middle = float(np.sqrt(low * high))
        low, high = (middle, high) if (yield inside + middle * axis) else (low, middle)
    return low


def adhere(
    geometry: Geometry, start: Node, tangent: Floats, angle: float, *, bisecting: bool
) -> Walk[Node | None]:
    """Jump along a tangent, and swing the jump about its start until it crosses the boundary.

    It swings outward from a failing point and inward from a passing one: by a constant angle until
    the answer changes, or by an angle that is halved each time. None means that the boundary was
    lost, or leaves the cube.
    """
    swing, found, outside = 0.0, None, False
    for _ in range(_HALVINGS if bisecting else int(np.pi / angle)):
        cosine, sine = np.cos(swing), np.sin(swing)
        point = start.point + geometry.jump(cosine * tangent + sine * start.normal)
        if not in_cube(point) or (fails := (yield point)) is None:
            break
        if fails:
            found = Node(point, cosine * start.normal - sine * tangent)
        outside = outside or not fails
        if found and outside and not bisecting:
            break
        swing += angle if fails else -angle
        angle /= 2 if bisecting else 1
    return found if outside else None
