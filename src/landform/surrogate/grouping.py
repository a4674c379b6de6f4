"""Which points give each other's output away, and so must be held out together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from landform.arrays import Floats, Indices

_LARGEST_SHARE = 0.25  # Tuned. A larger group would take a whole region away from a fold.
_RADII = (0.04, 0.012, 0.004, 0.001, 1e-4)  # Tuned. As shares of the cube's diagonal.
_TIGHT = 0.25  # Tuned. A cluster's own radius, over its distance from any other point.
_NEIGHBOURS = 10  # Tuned.
_ORDERS = 8  # Tuned. So many sorts of the rows look for those that share coordinates.
_SORTED_COLUMNS = 16  # Tuned.
_BEYOND_CHANCE = 2  # Tuned. Shared coordinates must leave this many times fewer groups.


def groups(points: Floats, inputs: Indices) -> Indices:
    """For distinct points of the unit cube, the number of each one's group.

    A group's points nearly coincide, like measured settings, or share most coordinates, like a
    block of Saltelli's or Morris's design. `inputs` says which input each column stands for.

    >>> points = np.random.default_rng(0).random((8, 2))
    >>> groups(np.r_[points, points[:2] + 1e-4], np.arange(2)).tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 0, 1]
    """
    alone = np.arange(len(points))
    if _LARGEST_SHARE * len(points) < 2:
        return alone
    partitions = [_sharing(_value_numbers(points, inputs)), *_clusters(points)]
    found = alone
    for labels in partitions:
        joined = components(len(points), np.c_[_links(found), _links(labels)])
        if _is_balanced(joined):
            found = joined
    return found


def components(n: int, links: Indices) -> Indices:
    """For each of n points, the number of the group that the links, of shape (2, m), put it in."""
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(n, n))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _links(labels: Indices | Floats) -> Indices:
    """From each point to the first with its label."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.array([np.arange(len(labels)), firsts[inverse]])


def _is_balanced(labels: Indices) -> bool:
    return bool(np.bincount(labels).max() <= _LARGEST_SHARE * len(labels))


def _clusters(points: Floats) -> list[Indices]:
    """For each radius, the points that it connects, unless they form a chain such as a grid's."""
    n, d = points.shape
    radii = np.sqrt(d) * np.array(_RADII)
    distances, others = KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=radii[0])
    partitions = []
    for radius in radii[radii > distances[:, 1].min()][::-1]:
        rows, places = np.nonzero(distances < radius)
        labels = components(n, np.array([rows, others[rows, places]]))
        sizes = np.bincount(labels)
        centres = np.transpose([np.bincount(labels, column) / sizes for column in points.T])
        squares = np.bincount(labels, np.square(points - centres[labels]).sum(axis=1)) / sizes
        is_cluster = (squares < (_TIGHT * radius) ** 2) & (sizes <= _LARGEST_SHARE * n)
        partitions.append(np.where(is_cluster[labels], labels, n + np.arange(n)))
    return partitions


def _value_numbers(points: Floats, inputs: Indices) -> Floats:
    """One column per input, so that a choice counts once."""
    places = np.arange(len(inputs)) - np.searchsorted(inputs, inputs)
    return np.add.reduceat(points * (1 + places), np.flatnonzero(places == 0), axis=1)


def _sharing(values: Floats) -> Indices:
    """Points that share most coordinates, if far more do than when each column is shuffled.

    In a factorial design, or among a few choices, points share coordinates by necessity.
    """
    n, d = values.shape
    pairs, differences = _similar_pairs(values)
    if (2 * differences < d).any():
        by_chance = _similar_pairs(np.random.default_rng(0).permuted(values, axis=0))
        for most in ((d - 1) // 2, d // 4, 1):
            labels = components(n, pairs[:, differences <= most])
            expected = components(n, by_chance[0][:, by_chance[1] <= most]).max() + 1
            count = labels.max() + 1
            # Without any such pair by chance, a few are enough.
            if _is_balanced(labels) and (_BEYOND_CHANCE * count <= expected or expected == n):
                return _whole_blocks(labels, values) if count < n / 2 else labels
    return np.arange(n)


def _whole_blocks(labels: Indices, values: Floats) -> Indices:
    """Saltelli's block has two halves, which share a value in every column. One could be luck."""
    pairs = [np.unique(np.sort(labels[_links(column)], axis=0), axis=1) for column in values.T]
    links, columns = np.unique(np.hstack(pairs), axis=1, return_counts=True)
    joined = components(labels.max() + 1, links[:, columns > 1])[labels]
    return joined if _is_balanced(joined) else labels


def _similar_pairs(values: Floats) -> tuple[Indices, Indices]:
    """Rows that some sort makes neighbours, and in how many columns they differ."""
    d = values.shape[1]
    pairs, differences = [], []
    for first in np.unique(np.arange(_ORDERS) * d // _ORDERS):
        rows = np.lexsort(values[:, np.roll(np.arange(d), -first)[:_SORTED_COLUMNS]].T[::-1])
        pairs.append([rows[:-1], rows[1:]])
        differences.append(np.count_nonzero(np.diff(values[rows], axis=0), axis=1))
    return np.hstack(pairs), np.concatenate(differences)
