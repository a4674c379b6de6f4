"""Runs that give each other's output away share a fold, and others do not."""

from itertools import product

import numpy as np
import pytest

from landform.surrogate.grouping import groups

RNG = np.random.default_rng(0)


def radial(d):
    """Saltelli's blocks: a point, and copies of it with one coordinate changed."""
    a, b = RNG.random((2, 8, 1, d))
    return np.where(np.eye(d + 1, d, dtype=bool), b, a)


def sweeps(d, swept):
    blocks = RNG.random((8, 1, d)).repeat(6, axis=1)
    blocks[..., 1 : 1 + swept] = RNG.random((8, 6, swept))
    return blocks


def jittered(d, size, repeats):
    centres = (RNG.permuted(np.tile(np.arange(8), (d, 1)), axis=1).T[:, None] + 0.5) / 8
    return centres + size * RNG.normal(size=(8, repeats, d))


@pytest.mark.parametrize(
    "blocks",
    [
        radial(3),
        radial(30),
        sweeps(4, 1),
        sweeps(9, 3),
        jittered(2, 3e-3, 4),
        jittered(20, 1e-6, 30),
    ],
)
def test_each_block_is_one_group(blocks):
    count, size, d = blocks.shape
    labels = groups(blocks.reshape(-1, d), np.arange(d)).reshape(count, size)
    assert ((labels == labels[:, :1]).all(), len(np.unique(labels))) == (True, count)


@pytest.mark.parametrize(
    "points",
    [
        np.array(list(product((0.0, 1), repeat=5))),
        np.array(list(product(np.linspace(0, 1, 5), np.linspace(0, 1, 100)))),
        np.c_[RNG.integers(3, size=(200, 2)) / 2, RNG.random((200, 1))],
        RNG.random((200, 5)),
    ],
)
def test_grids_choices_and_random_points_keep_many_groups(points):
    assert groups(points, np.arange(points.shape[1])).max() > len(points) / 2
