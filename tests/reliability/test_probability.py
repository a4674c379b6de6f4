"""Probabilities against closed forms."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

import landform as lf

NORMALS = {name: stats.norm() for name in "abc"}
TWO = {name: stats.norm() for name in "ab"}


def plane(x):
    return 3 - 0.6 * x[0] - 0.8 * x[1]


def crashing(where):
    def f(x):
        if where(x):
            raise ArithmeticError("diverged")
        return plane(x)

    return f


def assert_right(found, truth):
    assert found.converged
    assert found.probability == pytest.approx(truth, rel=0.1)
    assert found.interval[0] <= truth <= found.interval[1]
    assert found.interval == pytest.approx([found.probability] * 2, rel=0.1)


def test_a_plane_has_its_design_point_and_shares():
    found = lf.failure_probability(plane, NORMALS, budget=50)
    assert_right(found, ndtr(-3))
    assert found.evaluations < 16
    assert found.reliability_index == pytest.approx(3, abs=0.02)
    np.testing.assert_allclose(found.design_points, [[1.8, 2.4, 0]], atol=0.03)
    assert found.importance == pytest.approx({"a": 0.36, "b": 0.64, "c": 0}, abs=0.01)
    assert found.sensitivity.ranking == ["b", "a", "c"]
    # Two cases that share b have margins with the correlation 0.64.
    both = stats.multivariate_normal(cov=[[1, 0.64], [0.64, 1]]).cdf([-3, -3])
    assert found.sensitivity.total["a"] == pytest.approx(1 - both / ndtr(-3), abs=0.05)
    assert found.history[-1] == (found.evaluations, found.probability, *found.interval)


def test_a_rare_product_of_correlated_lognormals():
    rho = np.log1p(0.5 * np.expm1(0.09)) / 0.09  # Of their logarithms, for 0.5 between them.
    laws = dict.fromkeys("ab", stats.lognorm(0.3))
    space = lf.Space(laws, correlation={("a", "b"): 0.5})
    found = lf.failure_probability(np.prod, space, threshold=15, above=True, budget=50)
    assert_right(found, ndtr(-np.log(15) / (0.3 * np.sqrt(2 + 2 * rho))))
    assert found.probability < 2e-7


def test_counts_that_fall_on_the_limit_fail():
    seen = []
    laws = {"a": stats.poisson(3), "b": stats.poisson(4)}
    found = lf.failure_probability(lambda x: seen.append(x) or 17 - sum(x), laws, budget=50)
    assert_right(found, stats.poisson(7).sf(16))
    assert np.min(seen) >= 0 and not np.any(np.mod(seen, 1))


def test_a_choice_and_a_constraint():
    inputs = {"alloy": lf.Choice(["soft", "hard"]), "load": stats.norm(), "span": 2}
    space = lf.Space(inputs, require="load > 0")
    found = lf.failure_probability(lambda x: 3 + (x[0] == "hard") - x[1], space, budget=50)
    assert_right(found, ndtr(-3) + ndtr(-4))
    assert found.design_points[0].tolist() == ["soft", pytest.approx(3, abs=0.03), 2]


def test_several_limits_form_a_system():
    limits = {"offset": (-3.2, 3.2), "heat": (None, np.e)}
    found = lf.failure_probability(
        lambda x: {"offset": x[0], "heat": np.exp(x[1] / 3)}, TWO, limits=limits, budget=50, batch=4
    )
    assert_right(found, 1 - ndtr(3) * (1 - 2 * ndtr(-3.2)))
    assert list(found.by_limit.values()) == pytest.approx(ndtr([-3.2, -3.2, -3]), rel=0.15)
    assert len(found.modes) == 3 and found.modes[0].limit.startswith("heat")


def test_it_finds_a_cliff_that_no_slope_leads_to():
    found = lf.failure_probability(lambda x: min(3.5 - x[0], 10 * (x[1] + 3.2)), TWO, budget=80)
    assert_right(found, 1 - ndtr(3.5) * ndtr(3.2))
    np.testing.assert_allclose(found.design_points, [[0, -3.2], [3.5, 0]], atol=0.6)


def test_true_and_false():
    assert_right(lf.failure_probability(lambda x: bool(plane(x) <= 0), TWO, budget=90), ndtr(-3))


@pytest.mark.parametrize("budget", [1, 5])
def test_a_short_budget_gives_a_bound(budget):
    found = lf.failure_probability(plane, NORMALS, budget=budget)
    assert not found.converged and found.evaluations == budget
    assert found.probability > 0 and found.interval[1] > ndtr(-3)


@pytest.mark.parametrize("f", [lambda x: 2 + x[0], lambda x: False])
def test_no_failure_is_never_zero(f):
    found = lf.failure_probability(f, [(0, 1)], budget=10)
    assert found.summary.startswith("No failure was found") and not found.converged
    assert 0 < found.probability <= found.interval[1] < 1
    assert len(found.design_points) == 0 and not found.sensitivity.ranking


def test_a_zone_of_crashes_counts_apart():
    found = lf.failure_probability(crashing(lambda x: x[0] < -2.5), TWO, budget=30, batch=3)
    assert found.probability == pytest.approx(ndtr(-3), rel=0.1)
    assert found.crash_interval[0] <= ndtr(-2.5) <= found.crash_interval[1]
    assert found.upper_bound >= ndtr(-3) + ndtr(-2.5) and "zone where runs crash" in found.summary


def test_crashes_at_random_are_run_again_and_left_out():
    calls = []
    flaky = crashing(lambda x: calls.append(x) or len(calls) % 4 == 0)
    found = lf.failure_probability(flaky, TWO, budget=50)
    assert_right(found, ndtr(-3))
    assert found.crashes >= 2 and found.crash_share == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 10}, "tolerance"),
        ({"budget": 10**7}, "past the limit"),
        ({"limits": {"y": (1, 0)}}, "lower first"),
        ({"limits": {"y": (0, 1)}, "threshold": 2}, "either"),
        ({"batch": 0}, "batch"),
    ],
)
def test_bad_input_costs_no_run(options, message):
    calls = []
    with pytest.raises(lf.InputError, match=message):
        lf.failure_probability(calls.append, TWO, **{"budget": 9} | options)
    assert not calls


def test_a_crash_zone_that_takes_the_first_runs_does_not_stop_the_job():
    found = lf.failure_probability(lambda x: np.nan if x[1] < -0.5 else 3.5 - x[0], TWO, budget=25)
    assert found.crash_interval[1] > stats.norm.cdf(-0.5) * 0.8


def test_a_common_failure_is_checked_by_ordinary_cases():
    def margin(x):
        return np.sin(2 * x[0]) + 0.3 * x[1] - 0.5

    found = lf.failure_probability(margin, TWO, budget=40)
    truth = (margin(np.random.default_rng(0).normal(size=(2, 200_000))) <= 0).mean()
    assert found.probability == pytest.approx(truth, rel=0.05)


def test_a_second_way_to_fail_that_the_model_predicts_is_run():
    found = lf.failure_probability(
        lambda x: min(3 - x[0], 2 * (x[0] + 3)), {"a": stats.norm()}, budget=30
    )
    assert found.probability == pytest.approx(2 * stats.norm.sf(3), rel=0.05)
