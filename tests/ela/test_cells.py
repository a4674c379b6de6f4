"""The cell groups and MDA: stored values, brute force and analytic cases."""

import json
from itertools import product

import numpy as np
import pytest
from samples import DATA, assert_same, base, design, load, wavy_bowl

import landform as lf

STORED = json.loads((DATA / "cells.json").read_text())
CELL_GROUPS = ["cm_angle", "cm_grad", "cm_conv", "limo", "gcm", "bt"]
X, Y = base()
# The stored values break these ties by row number; our rule is checked by brute force.
BY_TIES = {
    "plateau_d2_n300": ["cm_angle.dist", "cm_angle.angle"],
    "duplicates_d3_n240": ["cm_grad"],
}


def cells(x, y, select=CELL_GROUPS, blocks=3, bounds=(-5, 5), scale="none", **more):
    options = {"cells": {"blocks": blocks}, **more.pop("options", {})}
    return lf.features(x, y, select, bounds=bounds, scale=scale, options=options, **more)


@pytest.mark.parametrize("name", [name for name in STORED if STORED[name]["blocks"]])
def test_stored_values(name):
    stored = STORED[name]
    found = cells(*load(name), ["basic", *CELL_GROUPS], stored["blocks"], stored["bounds"])
    assert_same(found, stored["values"], skip=BY_TIES.get(name, ()))


@pytest.mark.parametrize("name", STORED)
def test_mda_errors_are_within_the_scatter_of_flacco(name):
    found = lf.features(*load(name), "ela_level.*mda*")
    assert {k: found[k] for k in STORED[name]["mda"]} == pytest.approx(
        STORED[name]["mda"], abs=0.07
    )
    assert len(found) == 9


def test_mda_finds_two_islands_and_is_computed_on_request_only():
    x = design("uniform", 400, 2)
    y = np.minimum(((x - 3) ** 2).sum(axis=1), ((x + 3) ** 2).sum(axis=1))
    found = lf.features(x, y, ["ela_level", "ela_level.mmce_mda_50", "ela_level.lda_mda_50"])
    lda, mda = found["ela_level.mmce_lda_50"], found["ela_level.mmce_mda_50"]
    assert mda < 0.2 < 0.35 < lda
    assert found["ela_level.lda_mda_50"] == pytest.approx(lda / mda)
    assert len(found) == 11


@pytest.mark.parametrize(("kind", "n"), [("grid", 90), ("repeated", 90), ("uniform", 2500)])
def test_ties_and_crowded_cells_against_brute_force(kind, n):
    x = design(kind, n, 2)
    y = np.random.default_rng(1).integers(4, size=n).astype(float)
    blocks, low, width = [2, 1], x.min(axis=0), np.ptp(x, axis=0) / [2, 1]
    order = np.lexsort((y, *x.T[::-1]))
    places = np.minimum((x[order] - low) // width, np.array(blocks) - 1)
    agreement, to_best = [], []
    for place in np.unique(places, axis=0):
        rows = order[(places == place).all(axis=1)]
        lines = x[rows][None] - x[rows][:, None]
        lengths = np.linalg.norm(lines, axis=2) + np.diag(np.full(len(rows), np.inf))
        own, mates = np.arange(len(rows)), lengths.argmin(axis=1)
        signs = np.where(y[rows] > y[rows][mates], -1, 1) / np.maximum(lengths[own, mates], 1e-99)
        agreement.append(np.linalg.norm(signs @ lines[own, mates]) / len(rows))
        to_best.append(np.linalg.norm(x[rows[y[rows].argmin()]] - low - (place + 0.5) * width))
    expected = {"cm_grad.mean": np.mean(agreement), "cm_angle.dist_ctr2best_mean": np.mean(to_best)}
    assert_same(cells(x, y, list(expected), blocks, None), expected)


@pytest.mark.parametrize(("n", "blocks"), [(300, 8), (700, 24)])
@pytest.mark.parametrize("kind", ["grid", "uniform"])
def test_prototypes_against_brute_force(kind, n, blocks):
    x, y = design(kind, n, 2) % 13, np.random.default_rng(1).random(n)
    order, ticks = np.lexsort((y, *x.T[::-1])), (np.arange(blocks) + 0.5) * 16 / blocks
    centres = np.stack(np.meshgrid(ticks, ticks), axis=-1)[:, :, None]
    values = y[order][((centres - x[order]) ** 2).sum(axis=-1).round(9).argmin(axis=-1)]
    bends = np.array([np.diff(each, 2) for each in (values, values.T)])
    found = cells(x, y, "cm_conv", blocks, (0, 16))
    assert found["cm_conv.convex.soft"] == pytest.approx(np.mean(bends > 0))


@pytest.mark.parametrize("seed", range(5))
def test_basins_with_plateaus_are_those_of_a_high_power_of_the_chain(seed):
    x = np.array(list(product(range(6), range(5))), float)
    y = np.random.default_rng(seed).integers(4, size=len(x)).astype(float)
    touching, drops = np.abs(x[:, None] - x).max(axis=2) <= 1, y[:, None] - y
    weights = touching * np.maximum(drops, 0)
    weights = np.where(weights.any(axis=1, keepdims=True), weights, touching & (drops == 0))
    limit = np.linalg.matrix_power(weights / weights.sum(axis=1, keepdims=True), 4096)
    chances = limit.mean(axis=0)[limit.diagonal() > 1e-9]
    expected = {
        "gcm.near.attractors": len(chances),
        "gcm.near.basin_prob.max": chances.max(),
        "gcm.near.basin_prob.median": np.median(chances),
        "gcm.near.uncertain": np.mean((limit > 1e-12).sum(axis=1) > 1),
    }
    assert_same(cells(x, y, "gcm", [6, 5], [(-0.5, 5.5), (-0.5, 4.5)]), expected)


@pytest.mark.parametrize("unit", [1, 0.1, 1e-200])
@pytest.mark.parametrize("diagonal", [False, True])
def test_a_bowl_is_convex_in_every_cell_and_a_plane_in_none(unit, diagonal):
    x, options = (
        np.array(list(product([-4, -2, 0, 2, 4], repeat=2))),
        {"cm_conv": {"diagonal": diagonal}},
    )
    bowl = cells(x, unit * (x**2).sum(axis=1), "cm_conv", 5, options=options)
    assert list(bowl.values()) == pytest.approx([1 / 3, 0, 1, 0])
    assert list(cells(x, unit * (x @ [1, 2]), "cm_conv", 5, options=options).values()) == [0] * 4


def test_a_bowl_has_one_basin_and_a_plane_one_slope():
    bowl = cells(X, (X**2).sum(axis=1), ["gcm.*.attractors", "bt.*.leaves"])
    assert list(bowl.values()) == [1] * 6
    plane = cells(X, X @ [-4, 1, 2], "limo")
    assert_same(
        plane, {"limo.avg_length": 21**0.5, "limo.ratio_mean": 4, "limo.avg_length_norm": 1}
    )
    assert plane.reasons["limo.cor"] == "a slope is the same in every cell"


def test_row_order_direction_and_units_change_nothing():
    expected, order = cells(X, Y, scale="xy"), np.random.default_rng(2).permutation(200)
    assert cells(X, Y)["limo.ratio_mean"] == pytest.approx(6.025587)
    assert_same(cells(X[order], -Y[order], scale="xy", maximize=True), expected)
    stretch = np.array([1e-9, 1, 3e7])
    for factor in (1e200, 1e-200):
        found = cells(X * stretch, Y * factor, bounds=np.outer(stretch, [-5, 5]), scale="xy")
        assert_same(found, expected)
    assert_same(cells(X, Y + 1e12, "limo", scale="xy"), cells(X, Y, "limo", scale="xy"), 1e-2)


def test_a_shift_changes_no_tree_where_cells_are_empty():
    shifted = cells(X[:60], Y[:60] - 1000, "bt", 4)
    assert shifted["bt.min.leaves"] == 1
    assert_same(shifted, cells(X[:60], Y[:60] + 10, "bt", 4))


def test_one_input():
    x = np.linspace(-5, 5, 101)
    found = cells(x, (x**2 - 16) ** 2 + x, blocks=5)
    assert (found["bt.min.leaves"], found["bt.min.levels"]) == (2, 1)
    assert found["bt.min.attractor_dists.max"] == pytest.approx(8)
    assert found.reasons["limo.cor"] == "it needs two inputs"


def test_a_fixed_input_is_left_out_with_its_blocks():
    x = np.insert(X[:, :2], 1, 1.0, axis=1)
    assert_same(cells(x, Y, blocks=[3, 9, 4]), cells(X[:, :2], Y, blocks=[3, 4]))


def test_a_group_may_have_its_own_blocks_and_the_options_used_repeat_a_result():
    found = cells(X, Y, ["basic", "limo"], 4, options={"limo": {"blocks": 2}})
    assert found["basic.cells_total"] == 64
    assert_same(found, cells(X, Y, "limo", 2))
    assert_same(cells(X, Y, ["basic", "limo"], options=found.options), found)


def test_many_objectives_match_single_calls():
    batch = np.array([Y, np.ones(200), -Y])
    found = cells(X, batch)
    for row, y in enumerate(batch):
        assert_same({name: values[row] for name, values in found.items()}, cells(X, y))
    assert found.reasons["cm_angle.y_ratio_best2worst_mean"] == "y is constant (objective 1)"


@pytest.mark.parametrize("d", [10, 40, 700])
def test_a_grid_too_large_for_a_group_makes_only_that_group_undefined(d):
    x = design("uniform", 300, d)
    found = cells(x, wavy_bowl(x), ["basic", *CELL_GROUPS])
    assert "past the limit" in found.reasons["gcm.near.attractors"]
    assert ("cm_conv.convex.soft" in found.reasons) == (d > 10)
    assert found["cm_angle.dist_ctr2best_mean"] > 0
    assert {name for name, value in found.items() if not np.isfinite(value)} == set(found.reasons)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"x": X * 1.2}, r"row \d+, column \d of x is .* outside its bounds"),
        ({"blocks": [3, 3]}, "got 2 for 3 inputs"),
        ({"blocks": 0}, "at least 1"),
        ({"blocks": 2.5}, "whole number"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(lf.InputError, match=cause):
        cells(**{"x": X, "y": Y} | arguments)
