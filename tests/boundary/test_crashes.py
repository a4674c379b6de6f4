"""Where runs give no answer."""

import numpy as np
import pytest

import landform as lf
from landform.surrogate.crashes import fit_crashes

SQUARE = [(0, 1)] * 2


def diverge():
    raise RuntimeError("diverged")


@pytest.mark.parametrize("crash", [lambda: np.inf, lambda: np.nan, diverge])
def test_a_zone_that_crashes_never_passes(crash, tmp_path):
    found = lf.map_boundary(lambda x: crash() if x[0] > 0.7 else x[1] - 0.1, SQUARE, budget=50)
    assert found.crash_share == pytest.approx(0.3, abs=0.015)
    assert found.volume_interval[0] < 0.3 + 0.07 < found.volume_interval[1] < 0.42
    assert found.contains([[0.9, 0.5], [0.3, 0.05], [0.3, 0.5]]).tolist() == [True, True, False]
    assert found.breaks([0.9, 0.05]) == {"y ≤ 0": False, "no answer": True}
    assert np.isnan(found.causes[0].example.failing_answer)
    assert lf.BoundaryMap.load(found.save(tmp_path / "m.json")).to_dict() == found.to_dict()


def test_a_margin_that_leads_into_the_zone_spends_runs_there_in_proportion():
    def delay(x):
        time = 100 * np.exp(-12 * (x[0] - 0.2) + x[1] - 0.5)
        return time if time < 100 else np.nan

    found = lf.map_boundary(delay, SQUARE, budget=60, threshold=150, above=True)
    assert (found.volume, found.crash_share) == pytest.approx((0.2, 0.2), abs=0.015)
    assert np.isnan(found.answers).mean() < 0.3


@pytest.mark.parametrize("seed", range(3))
def test_failures_that_strike_anywhere_make_no_zone(seed):
    luck = np.random.default_rng(seed)
    found = lf.map_boundary(
        lambda x: np.nan if luck.random() < 0.2 else x[0] - 0.3, SQUARE, budget=40, batch=4
    )
    assert (found.crash_share, "occur at random" in found.notes[0]) == (0, True)
    assert found.volume == pytest.approx(0.3, abs=0.005)


def test_a_small_zone_is_found_among_failures_that_strike_anywhere():
    luck = np.random.default_rng(0)

    def f(x):
        return np.nan if x[0] + x[1] < 0.35 or luck.random() < 0.1 else 0.8 - x[1]

    found = lf.map_boundary(f, SQUARE, budget=80, batch=2)
    assert found.contains([[0.1, 0.1], [0.6, 0.4]]).tolist() == [True, False]
    assert found.volume_interval[0] < 0.2 + 0.35**2 / 2 < found.volume_interval[1]


def test_random_failures_in_a_table_are_seldom_taken_for_a_zone():
    generator = np.random.default_rng(0)
    tables = [(generator.random((40, 3)), generator.random(40) < 0.2) for _ in range(150)]
    assert sum(fit_crashes(x, crashed, ~crashed).has_zone for x, crashed in tables) <= 5
