import numpy as np
import pytest

import landform as lf


def rosenbrock(x):
    return [10 * (x[1] - x[0] ** 2), 1 - x[0]]


def steer(f, bounds, budget=200, **arguments):
    """Also checks the bounds, the budget and the count."""
    calls = []
    found = lf.steer(lambda x: calls.append(x) or f(x), bounds, budget=budget, **arguments)
    low, high = np.transpose(bounds)
    assert found.evaluations == len(calls) <= budget
    assert ((low <= calls) & (calls <= high)).all()
    assert np.atleast_1d(f(found.x)).tolist() == found.outputs.tolist()
    return found


@pytest.mark.parametrize(
    ("f", "bounds", "start", "target"),
    [
        (rosenbrock, [(-3, 3)] * 2, [-1.2, 1], [0, 0]),
        (lambda x: x @ x, [(-5, 5)] * 6, [0] * 6, 9),  # No slope at the start.
        (lambda x: x[0] + x[1], [(0, 1), (0, 1), (2, 2)], [1, 0, 2], 1.9),  # On its bounds.
        (
            lambda x: [1e9 * x[0] * x[1], 1e-3 * x[1]],
            [(0, 1), lf.LogScale(1e-9, 1)],
            [1, 1],
            [500, 1e-6],
        ),
        (lambda x: round(x[0] ** 2 + x[1], 1), [(0, 3)] * 2, [1, 1], 7),  # Few printed digits.
        (lambda x: x[0] ** 3 / int(x[0] < 3.1), [(0, 9)], [1], 27),  # Fails beyond the target.
        (lambda x: x[0] ** 3 - 3 * x[0], [(-2, 3)], [-1.5], 10),  # A lesser peak in the way.
        (np.prod, [(-1, 1)] * 2, [0, 0], 0.3),  # Flat along each input.
        (lambda x: 1 / x[0], [(1e-6, 1e3)], [500], 1e3),  # Almost flat, and far away.
    ],
)
def test_targets_are_reached(f, bounds, start, target):
    found = steer(f, bounds, start=start, target=target, tolerance=1e-7)
    assert found.converged
    assert np.abs(found.outputs - target).max() <= 1e-7
    assert [step.action for step in found.steps].index("accept") == len(found.steps) - 1


def test_sensitivities_are_reused():
    weights = np.linspace(1, 2, 20)
    found = steer(lambda x: np.exp(weights @ x / 10), [(-1, 1)] * 20, target=3, tolerance=1e-9)
    assert (found.converged, found.evaluations < 2 * 20) == (True, True)
    first = found.steps[0]
    assert first.input_signal == pytest.approx((3 - 1) * weights / 10, rel=1e-3)


@pytest.mark.parametrize(
    ("f", "target", "closest", "status"),
    [
        (np.sum, 10, 3, "unreachable"),
        (lambda x: (x - 0.3) @ (x - 0.3), -1, 0, "unreachable"),
        (lambda x: 1.0, 2, 1, "flat"),
    ],
)
def test_what_cannot_be_reached_is_reported_as_such(f, target, closest, status):
    found = steer(f, [(0, 1)] * 3, target=target, tolerance=1e-6)
    assert (found.status, found.converged, found.steps[-1].action) == (status, False, "reject")
    assert status in found.reason
    assert found.outputs[0] == pytest.approx(closest, abs=1e-2)


@pytest.mark.parametrize("budget", range(1, 8))
def test_a_small_budget_is_kept(budget):
    assert (
        steer(
            rosenbrock, [(-3, 3)] * 2, budget, start=[-1.2, 1], target=[0, 0], tolerance=1e-12
        ).status
        == "budget"
    )


def test_a_start_on_target_costs_one_run():
    assert steer(np.sum, [(0, 1)] * 4, target=2).evaluations == 1


def test_a_flaky_start_is_retried_and_a_broken_one_is_named():
    answers = iter([np.nan])
    found = lf.steer(lambda x: next(answers, x[0]), [(0, 1)], target=0.2)
    assert (found.steps[0].action, found.converged) == ("retry", True)
    with pytest.raises(lf.RunError, match=r"start fails.*ZeroDivisionError"):
        lf.steer(lambda x: 1 / 0, [(0, 1)], target=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": [2, 0]}, "start has x1 = 2.0, outside"),
        ({"start": {"x3": 0}}, "start needs the inputs"),
        ({"target": 1}, "a value for each of y1, y2"),
        ({"target": [1, np.nan]}, "finite"),
        ({"tolerance": -1}, "tolerance needs"),
        ({"target": {"y1": 0}, "tolerance": {"y2": 0.5}}, "the same outputs"),
        ({"f": lambda x: True, "target": 1}, "needs numbers"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(lf.InputError, match=message):
        lf.steer(**{"f": rosenbrock, "bounds": [(0, 1)] * 2, "target": [0, 0]} | arguments)


def test_it_tries_other_options_and_integers():
    space = {"t": (0, 1), "n": lf.Integer(1, 9), "kind": lf.Choice(["mid", "high", "low"])}
    base = {"low": 0, "mid": 100, "high": 200}
    found = lf.steer(lambda x: x[0] + x[1] + base[x[2]], space, target=7.25, tolerance=1e-6)
    assert found.x.tolist() == [pytest.approx(0.25), 7, "low"]


def test_it_slides_along_a_constraint():
    disc = lf.Space({"a": (-1, 1), "b": (-1, 1)}, require="a**2 + b**2 < 1")
    found = lf.steer(lambda x: x[0] + 2 * x[1], disc, target=2.23, start=[0.95, 0])
    assert (found.converged, np.hypot(*found.x) < 1) == (True, True)


def test_a_pipeline_steers_by_its_exact_sensitivities():
    weights = np.random.default_rng(0).normal(size=(30, 2)) / 5
    pipeline = lf.feedback.Pipeline([lf.feedback.Dense(weights, activation="sigmoid")])
    found = lf.steer(pipeline, [(-1, 1)] * 30, target=[0.7, 0.2], tolerance=1e-9)
    assert (found.converged, found.evaluations < 15) == (True, True)
    np.testing.assert_allclose(found.x @ weights, np.log([0.7 / 0.3, 0.2 / 0.8]))
