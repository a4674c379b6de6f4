"""Python callables as black boxes."""

import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import landform as lf
from landform.space import as_space

BOUNDS = {"a": (0, 1), "b": lf.LogScale(1e-3, 1e3)}


@pytest.mark.parametrize(
    ("answer", "values"),
    [
        (3, (3.0,)),
        (np.float32(0.5), (0.5,)),
        (np.array([1, 2]), (1.0, 2.0)),
        (np.True_, (True,)),
        (False, (False,)),
    ],
)
def test_answers(answer, values):
    (run,) = lf.BlackBox(lambda x: answer).evaluate([[0, 1]], BOUNDS).runs
    assert [(type(v), v) for v in run.outcome.values] == [(type(v), v) for v in values]


@pytest.mark.parametrize(
    "answer", [None, np.nan, np.inf, "0.5", [], [1, None], [True, False], 1j, [[1.0]], {"y": "1"}]
)
def test_an_unreadable_answer_is_a_failed_run(answer):
    runs = lf.BlackBox(lambda x: answer if x[0] else 1.0).evaluate([[0, 1], [1, 1]], BOUNDS)
    assert np.isnan(runs.y[1, 0])
    assert runs.failed[0].outcome.failure.startswith("its answer ")


def test_named_outputs_may_come_as_a_mapping():
    box = lf.BlackBox(
        lambda x: {"lift": 2 * x[0], "drag": 3, "note": "ok"}, outputs=["drag", "lift"]
    )
    assert box([0.5, 1]).tolist() == [3, 1]


@pytest.mark.parametrize("odd", [False, (1.0, 2.0)])
def test_an_answer_of_another_kind_is_a_failed_run(odd, tmp_path):
    box = lf.BlackBox(lambda x: x[0] or odd, journal=tmp_path / "j")
    for runs in (box.evaluate([[0, 1], [0.5, 1], [1, 1]], BOUNDS), lf.read_journal(tmp_path / "j")):
        np.testing.assert_array_equal(runs.y[:, 0], [np.nan, 0.5, 1])
        assert "another kind" in runs.failed[0].outcome.failure


def test_a_design_is_spread_over_decades_and_the_function_cannot_change_it():
    def spoil(x):
        x[:] = -1
        return 0

    x = lf.BlackBox(spoil).sample(BOUNDS, 64).x
    assert np.histogram(np.log10(x[:, 1]), 4, (-3, 3))[0].tolist() == [16] * 4


def test_vectorized_runs_fail_one_by_one_with_nan():
    sizes = []

    def f(x):
        sizes.append(len(x))
        return np.where(x[:, 0] < 0.25, np.nan, x[:, 1])

    runs = lf.BlackBox(f, vectorized=True).sample(BOUNDS, 512)
    assert (sizes, len(runs.failed)) == ([256, 256], 128)
    with pytest.raises(lf.RunError, match=r"gave shape \(\) for 20 points"):
        lf.BlackBox(np.sum, vectorized=True).sample(BOUNDS, 20)


def test_if_the_first_runs_all_fail_it_stops_and_shows_why():
    calls = []
    with pytest.raises(lf.RunError, match=r"(?s)first 10 run.*KeyError: 'mesh'.*test_functions"):
        lf.BlackBox(lambda x: calls.append(x) or {}["mesh"]).sample(BOUNDS, 1000)
    assert len(calls) == 10


def test_quick_failures_do_not_outrun_a_slow_success():
    def f(x):
        time.sleep(0.3 * (x[0] == 0))
        return 1 / (x[0] == 0).item()

    points = np.c_[np.linspace(0, 1, 30), np.ones(30)]
    assert len(lf.BlackBox(f, jobs=2).evaluate(points, BOUNDS).failed) == 29


def test_the_order_of_finishing_plays_no_part(tmp_path):
    def f(x):
        time.sleep(0.02 * x[0])
        return x[0] * x[1]

    expected = lf.BlackBox(f).sample(BOUNDS, 24)
    with ThreadPoolExecutor(6) as threads:
        found = lf.BlackBox(f, executor=threads, journal=tmp_path / "j").sample(BOUNDS, 24)
    for runs in (found, lf.read_journal(tmp_path / "j")):
        np.testing.assert_array_equal(np.c_[runs.x, runs.y], np.c_[expected.x, expected.y])


def test_a_process_pool_and_a_function_that_it_cannot_take():
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        runs = lf.BlackBox(np.prod, executor=pool).sample(BOUNDS, 8)
        np.testing.assert_array_equal(runs.y[:, 0], runs.x.prod(axis=1))
        with pytest.raises(lf.RunError, match="the executor could not run"):
            lf.BlackBox(lambda x: 0, executor=pool).sample(BOUNDS, 8)


def test_a_session_keeps_to_its_bounds_and_budget():
    with lf.BlackBox(np.sum).session(as_space(BOUNDS), "test", 2) as session:
        with pytest.raises(lf.InputError, match="outside its bounds"):
            session.run(np.array([[1.5, 1.0]]))
        with pytest.raises(lf.InputError, match="past the budget"):
            session.run(np.ones((3, 2)))


def test_features_follow_a_log_scale():
    x = lf.sample(BOUNDS, 100, rng=0)
    found = lf.features(x, x[:, 0] + np.log(x[:, 1]), "ela_meta", bounds=BOUNDS)
    assert found["ela_meta.lin_simple.adj_r2"] == pytest.approx(1)
    assert found["ela_meta.lin_simple.coef.max_by_min"] == pytest.approx(np.log(1e6))
