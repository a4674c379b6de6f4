"""What a field says of its failing side: the separate regions, and points on their boundary."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from landform.arrays import Flags, Floats, Indices
from landform.boundary.acquisition import jump_axes
from landform.boundary.ellipsoid import principal
from landform.boundary.field import Field
from landform.boundary.importance_sampling import WeightedSample, importance_sample
from landform.boundary.observations import Observations
from landform.boundary.parts import Region
from landform.surrogate.cube import Cube
from landform.surrogate.grouping import components
from landform.surrogate.kernel import blocks
from landform.surrogate.thinning import farthest_points

_NODES = 500  # Tuned.
_LINKS = 5  # Tuned.
_CHECKS = np.linspace(0, 1, 9)[1:-1, None, None]  # Tuned. Where a link is tested.
_MOST_POINTS = 500  # Tuned.
_WORTH_LISTING = 0.01  # Tuned.


class Members(NamedTuple):
    """A region in the unit cube, with the sample's points and the runs that fail in it."""

    region: Region
    points: Flags
    runs: Flags


def find_regions(field: Field, sample: WeightedSample, runs: Observations) -> list[Members]:
    """The largest first. A sliver in which no run has failed is left out."""
    hits = runs.x[runs.y <= 0]
    values = np.r_[sample.values, field(hits)]
    inside = values <= 0
    x, weights = np.r_[sample.x, hits][inside], np.r_[sample.weights, np.zeros(len(hits))][inside]
    if not weights.any():
        return []
    groups, values, found = regions_of(field, x, x, _NODES), values[inside], []
    for group in np.unique(groups):
        rows = groups == group
        own, mass, count = x[rows], weights[rows], int((weights[rows] == 0).sum())
        if mass.any() and (count or mass.sum() > _WORTH_LISTING * weights.sum()):
            centre = mass @ own / mass.sum()
            # A solid ellipsoid's variance along a semi-axis a is a² / (d + 2).
            spread = (own - centre).T * np.sqrt(mass / mass.sum() * (len(centre) + 2))
            axes = principal(np.c_[spread, 1e-6 * np.eye(len(centre))])
            extent, deepest = (own.min(axis=0), own.max(axis=0)), own[values[rows].argmin()]
            members, own_runs = inside.copy(), runs.y <= 0
            members[inside] = rows
            own_runs[runs.y <= 0] = members[len(sample.x) :]
            region = Region(float(mass.sum()), centre, *extent, deepest, axes, count)
            found.append(Members(region, members[: len(sample.x)], own_runs))
    return sorted(found, key=lambda each: -each.region.volume)


def regions_of(field: Field, x: Floats, failing: Floats, most: int) -> Indices:
    """A number for the region nearest each x, judged from at `most` so many `failing` points."""
    nodes = _spread(field, failing, most)
    z = _whitened(field, nodes)
    return _connected(field, nodes, z, field(nodes))[_nearest(_whitened(field, x), z)]


def shape_of_regions(field: Field, runs: Observations) -> Floats:
    """The semi-axes of the largest region, or the metric's if there is none."""
    found = find_regions(field, importance_sample(field, runs.cube, runs.anchors, 13), runs)
    return found[0].region.axes if found else jump_axes(field.metric)


def _spread(field: Field, x: Floats, most: int) -> Floats:
    x = x[:: len(x) // (6 * most) + 1]
    return x[farthest_points(_whitened(field, x), most)]


def _whitened(field: Field, x: Floats) -> Floats:
    return np.asarray(np.linalg.solve(jump_axes(field.metric), x.T).T)


def _nearest(z: Floats, others: Floats) -> Indices:
    parts = [cdist(z[rows], others).argmin(axis=1) for rows in blocks(len(z), len(others))]
    return np.concatenate(parts)


def _connected(field: Field, x: Floats, z: Floats, values: Floats) -> Indices:
    """Group the points that straight lines inside the region join, trying near ones first."""
    groups, distances = np.arange(len(x)), cdist(z, z)
    links = np.empty((2, 0), np.intp)
    for turn in range(4):
        # Later turns favour deep points, since a line from one grazes the boundary less often.
        apart = distances / (1 + 3 * turn * np.abs(values) / (np.abs(values).max() + 1e-300))
        apart[groups[:, None] == groups] = np.inf
        ends = np.argsort(apart, axis=1)[:, :_LINKS]
        tried = np.array([np.arange(len(x)).repeat(ends.shape[1]), ends.ravel()])
        along = x[tried[0]] + _CHECKS * (x[tried[1]] - x[tried[0]])
        joined = (field(along.reshape(-1, x.shape[1])) <= 0).reshape(len(_CHECKS), -1).all(axis=0)
        links = np.c_[links, tried[:, joined]]
        distances[*tried] = np.inf
        groups = components(len(x), links)
        if not groups.any():
            break
    return groups


def boundary_points(field: Field, cube: Cube, sample: WeightedSample) -> Floats:
    """Points just on the failing side of the boundary, spread evenly over it."""
    sides = [sample.x[side] for side in (sample.values <= 0, sample.values > 0)]
    if not all(map(len, sides)):
        return sample.x[:0]
    inside, outside = (_spread(field, x, _MOST_POINTS) for x in sides)
    z, z_outside = _whitened(field, inside), _whitened(field, outside)
    # Short segments reach small regions, and long ones fill the gaps between them.
    inside, outside = (
        np.r_[inside, inside[_nearest(z_outside, z)], inside.repeat(2, axis=0)],
        np.r_[
            outside[_nearest(z, z_outside)], outside, np.resize(outside, (2 * len(z), z.shape[1]))
        ],
    )
    if not cube.continuous.all():
        # Where the continuous inputs alone can cross the boundary, the others stay as they are.
        alike: Floats = np.asarray(np.where(cube.continuous, outside, inside))
        if (crosses := field(alike) > 0).any():
            inside, outside = inside[crosses], alike[crosses]
    for _ in range(24):
        middle = (inside + outside) / 2
        fails = (field(cube.snap(middle)) <= 0)[:, None]
        inside, outside = np.where(fails, middle, inside), np.where(fails, outside, middle)
    inside = cube.valid(inside)
    return np.asarray(inside[farthest_points(_whitened(field, inside), _MOST_POINTS, apart=1e-4)])
