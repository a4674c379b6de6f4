"""A journal survives other bounds and further outputs."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from scipy import stats

import landform as lf

BOUNDS = {"a": (0, 1), "b": (0, 1)}


@pytest.fixture
def calls():
    return []


@pytest.fixture
def box(tmp_path, calls):
    def make(outputs=("lift",)):
        def f(x):
            calls.append(tuple(x))
            return {"lift": x[0] + 2 * x[1], "drag": x[0] - 0.4}

        return lf.BlackBox(f, journal=tmp_path / "j", outputs=outputs)

    return make


@pytest.mark.parametrize(("high", "most_new"), [(0.5, 2), (2, 33)])
def test_other_bounds_reuse_the_runs_that_apply_and_stay_even(box, calls, high, most_new):
    box().sample(BOUNDS, 128)
    runs = box().sample({"a": (0, high), "b": (0, 1)}, 64)
    assert len(calls) - 128 <= most_new
    assert runs.y[:, 0].tolist() == (runs.x @ [1, 2]).tolist()
    assert stats.kstest(runs.x[:, 0] / high, "uniform").statistic < 0.06
    assert stats.kstest(lf.analyze(box().journal).x[:, 0] / high, "uniform").statistic < 0.06
    made = len(calls)
    box().sample(BOUNDS, 128)
    assert len(calls) == made == len(lf.read_journal(box().journal))


def test_options_may_be_added_dropped_and_reordered(tmp_path):
    box = lf.BlackBox(lambda x: len(x[0]) + x[1], journal=tmp_path / "j")
    box.sample({"alloy": lf.Choice(["Al", "steel"]), "t": (0, 1)}, 16)
    runs = box.sample({"alloy": lf.Choice(["brass-7", "steel"]), "t": (0, 1)}, 16)
    for each in (runs, lf.read_journal(tmp_path / "j")):
        assert each.y[:, 0].tolist() == [len(alloy) + t for alloy, t in each.x]
    assert len(lf.read_journal(tmp_path / "j")) == 24


def test_other_inputs_are_another_problem(box):
    box().sample(BOUNDS, 2)
    with pytest.raises(lf.InputError, match="the inputs changed"):
        box().sample({"b": (0, 1), "a": (0, 1)}, 2)


def test_an_output_that_was_returned_all_along_costs_no_run(box, calls):
    box().sample(BOUNDS, 8)
    runs = box(["lift", "drag"]).sample(BOUNDS, 8)
    assert (len(calls), runs.y[:, 1].tolist()) == (8, (runs.x[:, 0] - 0.4).tolist())


def test_a_further_pattern_reruns_only_for_jobs_that_need_it(problem, command):
    script = "import sys; print('p =', sys.argv[1]); print('q =', sys.argv[2])"
    first = "[outputs.p]\npattern = 'p = (.*)'\n"
    command("sample", problem(script, more=first), "--n", 4)
    path = problem(script, more=f"{first}[outputs.q]\npattern = 'q = (.*)'")
    assert "4 from the journal" in command("analyze", path, "--n", 4, "--select", "ela_distr")[2]
    assert "0 from the journal" in command("sample", path, "--n", 4)[2]
    runs = lf.read_journal(path.with_suffix(".journal"))
    np.testing.assert_array_equal(runs.y, runs.x)
    assert len(runs) == 4
    problem(script, more="[outputs.p]\npattern = 'q = (.*)'")
    assert "the pattern of p changed" in command("sample", path, "--n", 4)[2]


def test_outputs_that_come_in_order_cannot_be_swapped_unnoticed(tmp_path):
    lf.BlackBox(np.array, journal=tmp_path / "j", outputs=["p", "q"]).sample(BOUNDS, 2)
    with pytest.raises(lf.InputError, match="another order"):
        lf.BlackBox(np.array, journal=tmp_path / "j", outputs=["q", "p"]).sample(BOUNDS, 2)


@pytest.mark.parametrize(("sampled", "new"), [(200, 0), (150, 50)])
def test_a_ranking_uses_the_runs_that_are_there(box, calls, sampled, new):
    box().sample(BOUNDS, sampled)
    for _ in range(2):
        found = lf.sensitivity(box(), BOUNDS)
        assert (len(calls) - sampled, found.total["b"]) == (new, pytest.approx(0.8))


def test_a_search_resumes_after_its_points_were_rounded(box, calls):
    lf.map_boundary(box(), BOUNDS, threshold=1, budget=12)
    with closing(sqlite3.connect(box().journal)) as database, database:
        database.execute(
            "UPDATE runs SET inputs = json_array(round(json_extract(inputs, '$[0]'), 6), "
            "round(json_extract(inputs, '$[1]'), 6))"
        )
    found = lf.map_boundary(box(), BOUNDS, threshold=1, budget=16)
    assert (len(calls), found.evaluations) == (16, 16)
    assert found.volume == pytest.approx(0.25, abs=0.01)


def test_a_budget_of_0_makes_no_run(box, calls):
    box().sample(BOUNDS, 20)
    found = lf.map_boundary(box(), BOUNDS, threshold=1, budget=0)
    assert (len(calls), found.volume) == (20, pytest.approx(0.25, abs=0.01))
