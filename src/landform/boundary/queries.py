"""Questions about a boundary near given points of the unit cube."""

from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from landform.arrays import Flags, Floats
from landform.boundary.field import Field
from landform.boundary.observations import Observations
from landform.surrogate.cube import Cube

_STARTS = 4  # Tuned.
_DISTANCES = np.r_[0, np.geomspace(1e-4, 1, 40)]  # Tuned.
_MOST_PAIRS = 8  # Tuned.
_NEAR = 0.03  # Tuned.
_PAIRS_APART = 0.1  # Tuned.
_DEEPER_SHARE = 0.5  # Tuned.


def nearest_on_boundary(field: Field, cube: Cube, known: Floats, point: Floats) -> Floats:
    """Minimise the distance subject to field = 0, from the nearest `known` boundary points."""
    starts = known[np.argsort(np.linalg.norm(known - point, axis=1))[:_STARTS]]
    if not cube.continuous.any():
        return np.asarray(starts[0])
    steepness = np.linalg.norm(field.with_slopes(starts)[1], axis=1).max()
    on_boundary = {
        "type": "eq",
        "fun": lambda x: field(x[None]) / steepness,
        "jac": lambda x: field.with_slopes(x[None])[1] / steepness,
    }
    found: list[Floats] = [starts[0]]
    # Integers and choices stay as they are at each start, and the point's own are tried too.
    for start in (
        starts if cube.continuous.all() else [*starts, np.where(cube.continuous, starts[0], point)]
    ):
        x = minimize(
            lambda x: ((x - point) @ (x - point) / 2, x - point),
            start,
            jac=True,
            method="SLSQP",
            bounds=np.where(cube.continuous[:, None], [0, 1], start[:, None]),
            constraints=on_boundary,
            options={"ftol": 1e-10},
        ).x
        if abs(field(x[None])[0]) < 1e-6 * steepness and cube.allows(x[None])[0]:
            found.append(x)
    return min(found, key=lambda x: float(np.linalg.norm(x - point)))


def shifts_along(field: Field, points: Floats, normals: Floats) -> Floats:
    """How far along each normal the field's boundary is: outward from a point that fails now, and
    inward, so negative, from one that passes. NaN if the line does not meet it inside the cube."""
    before = field(points)
    ways = np.where(before <= 0, 1.0, -1.0)
    shifts, rows = np.full(len(points), np.nan), np.arange(len(points))
    for near, far in pairwise(_DISTANCES):
        x = points[rows] + far * ways[rows, None] * normals[rows]
        values = field(x)
        inside = ((x >= 0) & (x <= 1)).all(axis=1)
        crossed = inside & ((values <= 0) != (before <= 0))
        share = before[crossed] / (before[crossed] - values[crossed])
        shifts[rows[crossed]] = ways[rows[crossed]] * (near + share * (far - near))
        rows, before = rows[inside & ~crossed], values[inside & ~crossed]
    return shifts


def close_pairs(field: Field, runs: Observations) -> list[tuple[int, int]]:
    """The rows of the closest failing and passing runs, from different parts of the boundary.

    Where repeats have disagreed, only runs that the model agrees with are taken.
    """
    trusted = (field(runs.x) <= 0) == (runs.y <= 0) if runs.votes.dissent else True
    fails, passes = (np.flatnonzero(side & trusted) for side in (runs.y <= 0, runs.y > 0))
    if not len(fails) or not len(passes):
        return []
    distances, partners = KDTree(runs.x[passes]).query(runs.x[fails])
    distances[distances > max(_NEAR, 2 * distances.min())] = np.inf
    pairs: list[tuple[int, int]] = []
    while len(pairs) < _MOST_PAIRS and np.isfinite(distances).any():
        best = distances.argmin()
        pairs.append((int(fails[best]), int(passes[partners[best]])))
        near = np.linalg.norm(runs.x[fails] - runs.x[fails[best]], axis=1) < _PAIRS_APART
        distances[near | (partners == partners[best])] = np.inf
    return pairs


def typical_pair(
    field: Field, runs: Observations, own: Flags, centre: Floats
) -> tuple[int, int] | None:
    """The row of one of its `own` failing runs that is well inside and near the centre, and that of
    the nearest run that passes."""
    fails, passes = np.flatnonzero(own), np.flatnonzero(runs.y > 0)
    if not len(fails) or not len(passes):
        return None
    depths = field(runs.x[fails])
    fails = fails[depths <= np.quantile(depths, _DEEPER_SHARE)]
    row = fails[np.linalg.norm(runs.x[fails] - centre, axis=1).argmin()]
    return int(row), int(passes[np.linalg.norm(runs.x[passes] - runs.x[row], axis=1).argmin()])
