"""The sparse soft features against stored values and the dense definition."""

import json
import tracemalloc

import dense_soft
import numpy as np
import pytest
import torch
from samples import DATA, assert_same, base, design, load, wavy_bowl

import landform as lf
from landform.ela.geometry.neighbours import Neighbours
from landform.ela.geometry.soft_links import soft_links

STORED = json.loads((DATA / "soft.json").read_text())
SHAPES = {
    "smooth": lambda y: y,
    "crowded": lambda y: -np.exp(-40 * y / np.median(y)),
    "terraced": lambda y: np.floor(3 * y / np.median(y)) ** 1.3,
    "outlier": lambda y: np.where(y == y.max(), 1e30, y),
}


def gradient(value, *tensors):
    return torch.cat(
        [
            g.flatten()
            for g in torch.autograd.grad(
                value, tensors, retain_graph=True, allow_unused=True, materialize_grads=True
            )
        ]
    )


def relative_error(found, expected):
    return float((found - expected).norm() / expected.norm())


@pytest.mark.parametrize("name", STORED)
def test_stored_values_and_gradients(name):
    x, y = load(name)
    points, tensor = lf.Design(x), torch.tensor(y, requires_grad=True)
    for case in STORED[name]:
        options = {"nbc_soft": {key: case[key] for key in ("temperature", "rank_temperature")}}
        assert_same(
            points.features(y, "nbc_soft", scale="none", options=options), case["values"], 1e-9
        )
        found = points.features(tensor, "nbc_soft", scale="none", options=options)
        assert_same(found.to_pandas(), case["values"], 1e-9)
        for feature, expected in case.get("grad_y", {}).items():
            assert (
                relative_error(
                    gradient(found[feature], tensor), torch.tensor(expected, dtype=torch.float64)
                )
                < 1e-7
            )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("kind", "n", "d", "temperature", "rank_temperature"),
    [("uniform", 700, 2, 0.003, 0.5), ("heavy", 400, 8, 0.05, 30), ("uniform", 40, 1, 1, 0.1)],
)
def test_dense_values_and_gradients(shape, kind, n, d, temperature, rank_temperature):
    points = design(kind, n, d)
    x = torch.tensor(points, requires_grad=True)
    y = torch.tensor(SHAPES[shape](wavy_bowl(points) + 3), requires_grad=True)
    options = {"nbc_soft": {"temperature": temperature, "rank_temperature": rank_temperature}}
    found = lf.features(x, y, "nbc_soft", scale="none", options=options)
    for name, expected in dense_soft.features(x, y, temperature, rank_temperature).items():
        assert found[name].item() == pytest.approx(expected.item(), rel=1e-9)
        for tensor in (x, y):
            error = gradient(found[name], tensor) - gradient(expected, tensor)
            assert error.norm() <= 1e-7 * gradient(expected, tensor).norm() + 1e-10


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["uniform", "repeated", "grid"])
@pytest.mark.parametrize("temperature", [1e-9, 0.003, 1])
def test_weights_and_leftover_sum_to_one(shape, kind, temperature):
    x = design(kind, 3000, 3)
    y = SHAPES[shape](wavy_bowl(x) + 3)
    search = Neighbours(x / 16, 2.0, rounded=False, workers=1)
    links = soft_links(search, y, np.arange(3000), temperature, 0.5)
    start, _, chances = links.edges()
    totals = np.bincount(start, chances, 3000) + links.totals.leftover
    assert totals == pytest.approx(1, abs=1e-13)


def test_soft_tends_to_exact_as_the_temperature_falls():
    x, y = base()
    exact = lf.features(x, y, "nbc").to_pandas().to_numpy()
    gaps = [
        np.abs(
            lf.features(x, y, "nbc_soft", options={"nbc_soft": {"temperature": t}}).to_pandas()
            - exact
        ).max()
        for t in (3e-2, 3e-3, 3e-4, 1e-9)
    ]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] < 1e-12 < gaps[-2]


def test_rescaling_y_changes_nothing_and_has_no_gradient():
    x, y = base()
    a, b = (torch.tensor(value, dtype=torch.float64, requires_grad=True) for value in (3.0, 7.0))
    found = lf.features(x, a * torch.tensor(y) + b, "nbc_soft", scale="none")
    assert_same(found.to_pandas(), lf.features(x, y, "nbc_soft", scale="none"), 1e-9)
    assert gradient(sum(found.values()), a, b).abs().max() < 1e-10


def test_row_order_does_not_matter_with_ties():
    x = design("grid", 500, 2)
    y, order = (
        np.floor(wavy_bowl(x) / 40 + np.arange(500) % 2),
        np.random.default_rng(0).permutation(500),
    )
    assert_same(lf.features(x[order], y[order], "nbc_soft"), lf.features(x, y, "nbc_soft"))


@pytest.mark.parametrize("shape", ["crowded", "terraced"])
def test_no_square_array_is_made(shape):
    x = design("uniform", 10_000, 3)
    y = SHAPES[shape](wavy_bowl(x) + 3)
    lf.features(x[:2000], y[:2000], "nbc_soft")  # Compiling is not what is measured.
    tracemalloc.start()
    lf.features(x, y, "nbc_soft")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 10_000**2 / 10


def test_points_with_hundreds_of_links_match_the_definition():
    # The upper cluster is far from any better point, so its best must first pass all their own.
    x = np.random.default_rng(0).random((2400, 3))
    x[1200:] += 5
    y = torch.tensor(np.random.default_rng(1).normal(size=2400) + 4 * x[:, 0])
    options = {"nbc_soft": {"temperature": 0.02}}
    found = lf.features(x, y, "nbc_soft", scale="none", options=options)
    for name, expected in dense_soft.features(torch.tensor(x), y, 0.02, 0.5).items():
        assert found[name].item() == pytest.approx(expected.item(), rel=1e-9)


def test_the_public_weights_and_their_gradient_are_those_of_the_definition():
    x, values = base()
    y = torch.tensor(-values, requires_grad=True)
    found = lf.Design(x).soft_weights(y, temperature=0.05, maximize=True, scale="none")
    _, order = dense_soft.neighbour_order(torch.tensor(x))
    weights, leftover = dense_soft.chances(order, dense_soft.soft_ranks(-y) / 0.05)
    expected = torch.zeros(200, 200, dtype=y.dtype).scatter(1, order, weights)
    expected = torch.cat([expected[found.start, found.end], leftover])
    own = torch.cat([found.weight, found.no_better])
    assert (own - expected).abs().max() < 1e-11
    assert own.sum().item() == pytest.approx(200, abs=1e-9)
    mix = torch.tensor(np.random.default_rng(0).normal(size=len(own)))
    assert relative_error(gradient(own @ mix, y), gradient(expected @ mix, y)) < 1e-7


@pytest.mark.parametrize(
    ("y", "temperature", "message"),
    [([1, 1, 1], 1, "constant"), ([[1, 2, 3]] * 2, 1, "one objective"), ([1, 2, 3], 0, "1e-12")],
)
def test_weights_that_do_not_exist_are_refused(y, temperature, message):
    with pytest.raises(lf.InputError, match=message):
        lf.Design([0, 1, 3]).soft_weights(y, temperature=temperature)


def test_ties_get_one_note():
    x, y = base()
    (note,) = lf.features(x, [y, y.round(), y.round(1)], "nbc_soft").notes
    assert "tied" in note
    assert lf.Design(x).soft_weights(y.round()).notes == (note,)
    assert not lf.features(x, y, "nbc_soft").notes + lf.features(x, y.round(), "nbc").notes


@pytest.mark.parametrize("width", [1e-2, 1e-6])
def test_tight_clusters_match_the_definition(width):
    rng = np.random.default_rng(0)
    x = rng.uniform(-4, 4, (6, 7))[np.arange(600) % 6] + width * rng.normal(size=(600, 7))
    y = (x * x).sum(axis=1)
    expected = dense_soft.features(torch.tensor(x), torch.tensor(y))
    found = lf.features(x, y, "nbc_soft", scale="none")
    assert_same(found, {name: value.item() for name, value in expected.items()}, 1e-8)
