"""Maps over integers, choices, distributions and constraints, against exact shares."""

import numpy as np
import pytest
from scipy import stats

import landform as lf

GAINS = {"soft": 0.2, "hard": 0.9, "medium": 0.5}
MIXED = {"a": (0, 1), "n": lf.Integer(1, 3), "kind": lf.Choice(list(GAINS))}
NORMAL = {"a": stats.norm(), "b": stats.norm()}


def margin(x):
    return x[0] - GAINS[x[2]] * x[1] / 3


@pytest.mark.parametrize(
    ("f", "space", "share"),
    [
        (margin, MIXED, 1.6 / 3 * 2 / 3),
        (lambda x: x[0] - 0.5, lf.Space({"a": (0, 1), "b": (0, 1)}, require="a + b < 1"), 0.75),
        (lambda x: 2 - x.sum(), NORMAL, stats.norm.sf(2 / 2**0.5)),
        (
            lambda x: 2 - x.sum(),
            lf.Space(NORMAL, correlation={("a", "b"): 0.6}),
            stats.norm.sf(2 / 3.2**0.5),
        ),
    ],
)
def test_the_volume_is_a_share_of_the_space(f, space, share, tmp_path):
    found = lf.map_boundary(f, space, budget=60)
    assert found.volume == pytest.approx(share, rel=0.04)
    assert found.volume_interval[0] < share < found.volume_interval[1]
    x = lf.sample(space, 1000, rng=1)
    assert (found.contains(x) != [f(point) <= 0 for point in x]).mean() < 0.02
    assert np.median(np.abs([f(point) for point in found.points])) < 0.05
    assert lf.BoundaryMap.load(found.save(tmp_path / "map.json")).to_dict() == found.to_dict()
    assert lf.write_report(found, tmp_path / "map.html").stat().st_size > 10_000


def test_the_nearest_point_and_the_regions_are_in_the_users_terms():
    found = lf.map_boundary(lambda x: x[0] - GAINS[x[2]] + 0.6, MIXED, budget=40)
    assert found.regions[0].options == {"kind": ("hard",)}
    assert found.nearest([0.1, 2, "hard"]).tolist() == [pytest.approx(0.3, abs=0.01), 2, "hard"]


def test_a_finite_space_is_run_through_and_no_further():
    seen = []
    space = {"n": lf.Integer(1, 3), "kind": MIXED["kind"]}
    found = lf.map_boundary(
        lambda x: seen.append(tuple(x)) or x[0] * GAINS[x[1]] - 0.95, space, budget=50
    )
    assert len(set(seen)) == 9 <= found.evaluations < 13  # A surprise is run again.
    assert found.volume == pytest.approx(5 / 9, abs=0.002)


def test_two_limits_on_one_output():
    found = lf.map_boundary(np.sum, [(0, 1)], threshold=(0.2, 0.7), budget=30)
    assert (found.volume, len(found.regions)) == (pytest.approx(0.5, abs=0.01), 2)


def test_adherence_refuses_a_space_that_it_cannot_walk():
    with pytest.raises(lf.InputError, match="adherence needs continuous inputs"):
        lf.map_boundary(margin, MIXED, budget=9, method="adherence")


@pytest.mark.parametrize("seed", range(4))
def test_a_map_of_a_small_finite_space_agrees_with_every_run(seed, tmp_path):
    space = lf.Space({"n": lf.Integer(1, 4), "m": lf.Choice(["a", "b", "c"])})
    values = np.random.default_rng(seed).normal(0.5, 1, (5, 3))
    found = lf.map_boundary(lambda x: values[x[0], "abc".index(x[1])], space, budget=30)
    loaded = lf.BoundaryMap.load(found.save(tmp_path / "map.json"))
    assert loaded.contains(found.x).tolist() == (found.answers <= 0).tolist()
    assert found.volume == pytest.approx((values[1:] <= 0).mean(), abs=0.01) and found.error == 0
