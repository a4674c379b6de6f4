"""Margins that are a minimum or a maximum."""

import json

import numpy as np
import pytest
from scipy.stats import special_ortho_group

import landform as lf
from landform.surrogate.pieces.search import fit_pieces

TURN = special_ortho_group.rvs(4, random_state=7)


def box(x):
    return (np.abs((x.T - 0.48) @ TURN) / [0.3, 0.2, 0.25, 0.3]).max(axis=-1) - 1


def two_wedges(x):
    a, b, c, d = ((x.T - 0.5) @ TURN).T
    return np.minimum(np.maximum(a + 0.1, b), np.maximum(0.2 - a, 2 * c - d))


@pytest.mark.parametrize("margin", [box, two_wedges])
def test_corners_take_under_25_runs_per_input(margin, f1, tmp_path):
    found = lf.map_boundary(margin, [(0, 1)] * 4, budget=72, batch=4)
    assert f1(found, margin, 4) > 0.98
    path = found.save(tmp_path / "map.json")
    np.testing.assert_array_equal(lf.BoundaryMap.load(path).field(found.x), found.field(found.x))
    saved = json.loads(path.read_text())
    saved["fields"][0]["parts"][0]["groups"][0] = -5
    path.write_text(json.dumps(saved))
    with pytest.raises(lf.InputError, match="damaged"):
        lf.BoundaryMap.load(path)


def test_the_slopes_of_bent_pieces_are_those_of_their_values():
    x = np.random.default_rng(0).random((40, 2))
    y = np.maximum(np.sin(3 * x[:, 0]) - x[:, 1], x[:, 1] ** 2 - 0.6)
    function = fit_pieces(x, y, np.ones(40, bool), y, effort=0.1).posterior.mean
    steps = 1e-6 * np.eye(2)
    differences = [(function(x + step) - function(x - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(function.with_slopes(x)[1].T, differences, atol=1e-3)
