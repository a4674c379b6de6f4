"""A map says how good it is, and why a case fails."""

import numpy as np
import pytest
from scipy import stats

import landform as lf

BOUNDS = {"gap": (3, 80), "speed": lf.LogScale(1, 100), "idle": (0, 1)}


def clearance(x):
    return max((x[0] - 14) / 77, 0.5 - np.log10(x[1]) / 2)


@pytest.fixture(scope="module")
def corner():
    return lf.map_boundary(clearance, BOUNDS, budget=45)


def test_a_rule_gives_the_ranges_in_the_users_units(corner):
    (rule,) = corner.rules
    gap, speed = rule.conditions
    assert (gap.input, gap.low, speed.input, speed.high) == ("gap", None, "speed", None)
    assert (gap.high, speed.low) == pytest.approx((14, 10), rel=0.03)
    points = lf.sample(BOUNDS, 4096, rng=1)
    inside, fails = rule.contains(points), np.array([clearance(x) <= 0 for x in points])
    assert rule.precision == pytest.approx(fails[inside].mean(), abs=0.02)
    assert rule.coverage == pytest.approx(inside[fails].mean(), abs=0.02)


def test_the_ranking_is_sobols_of_pass_against_fail(corner):
    p, q = 11 / 77, 0.5  # It fails where both hold.
    total = {"gap": (1 - p) / (1 - p * q), "speed": (1 - q) / (1 - p * q), "idle": 0}
    alone = {"gap": q * (1 - p) / (1 - p * q), "speed": p * (1 - q) / (1 - p * q), "idle": 0}
    assert corner.sensitivity.total == pytest.approx(total, abs=0.02)
    assert corner.sensitivity.first_order == pytest.approx(alone, abs=0.02)


def test_a_region_has_a_real_run_that_fails_and_the_nearest_that_passes(corner):
    pair, unit = corner.regions[0].example, corner.cube.from_user
    assert clearance(pair.failing) == pair.failing_answer <= 0 < clearance(pair.passing)
    distances = np.linalg.norm(unit(corner.x[corner.answers > 0]) - unit(pair.failing), axis=1)
    assert pair.distance == pytest.approx(distances.min())


def test_rules_name_options_and_whole_numbers():
    space = {"bays": lf.Integer(1, 8), "alloy": lf.Choice(["steel", "brass", "tin"]), "x": (0, 1)}
    found = lf.map_boundary(lambda x: 5.5 - x[0] + 9 * (x[1] != "tin") + x[2] / 9, space, budget=50)
    assert set(found.rules[0].where.split(" and ")) == {"bays at least 6", "alloy = tin"}


def test_a_poor_map_says_so_first_and_its_interval_holds():
    found = lf.map_boundary(lambda x: 0.97 - x.max(), [(0, 1)] * 14, budget=50, batch=5)
    points = np.random.default_rng(0).random((5000, 14))
    wrong = (found.contains(points) != (points.max(axis=1) >= 0.97)).mean()
    assert found.rough and found.summary.startswith("This map is rough")
    assert "budget of 200" in found.summary
    assert found.volume_interval[0] < 1 - 0.97**14 < found.volume_interval[1]
    assert wrong / 4 < found.error < 2 * wrong


def test_an_easy_map_stays_tight(oval):
    assert not oval.rough
    assert oval.error < 0.01 * oval.volume
    assert np.ptp(oval.volume_interval) < 0.1 * oval.volume


def test_where_most_fails_the_rules_still_say_where():
    found = lf.map_boundary(
        lambda x: x[0], {"a": (0, 1), "b": (0, 1)}, budget=16, threshold=(0.4, 0.6)
    )
    assert {rule.where for rule in found.rules} == {"a under 0.4", "a over 0.6"}


def test_a_count_with_a_distribution_is_told_in_whole_numbers():
    found = lf.map_boundary(lambda x: 4.5 - x[0], {"k": stats.poisson(3), "b": (0, 1)}, budget=30)
    assert found.rules[0].where == "k at least 5"
