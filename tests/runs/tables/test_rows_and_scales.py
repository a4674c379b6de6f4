"""Log scales, inactive inputs and failed runs."""

import numpy as np
import pandas as pd
import pytest

import landform as lf
from landform.report.analysis import overview

A, B, C = np.random.default_rng(0).random((3, 48))
Y = (A - 0.4) ** 2 + (B - 0.6) ** 2 + 0.5


@pytest.mark.parametrize(
    ("values", "is_log"),
    [
        (10 ** (-5 * C), True),
        (np.round(4 * 128**C), True),
        (np.tile([0.001, 0.01, 0.1], 16), True),
        (np.tile([1, 2, 5, 10, 20, 50], 8), True),
        (np.r_[10 ** (-5 * C[:10]), C[10:]], True),  # An optimizer that crowds at the top.
        (C, False),
        (np.sort(C), False),
        (np.tile([1, 4, 7, 10], 12), False),
        (np.tile([0.001, 1], 24), False),
        (np.tile([0, 0.01, 0.1, 1], 12), False),
    ],
)
def test_the_scale_follows_the_sampling(values, is_log):
    table = lf.read_table(pd.DataFrame({"a": A, "rate": values, "y": Y}))
    assert isinstance(table.space["rate"], lf.LogScale) == is_log


def test_a_log_scale_gives_the_features_of_the_logarithm_unless_bounds_say_otherwise():
    runs = pd.DataFrame({"rate": 10 ** (-5 * A), "b": B, "y": Y})
    found = lf.analyze(runs, select="ela_meta")
    expected = lf.analyze(runs.assign(rate=-5 * A), select="ela_meta")
    assert dict(found.features) == pytest.approx(dict(expected.features))
    assert "'rate' on a log scale" in found.notes[0]
    plain = lf.analyze(runs, select="ela_meta", bounds=(0, 1))
    assert (plain.log_inputs, plain.notes) == ((), ())


def test_blanks_that_follow_a_choice_are_inactive_inputs(read):
    method = np.tile(["plain", "heavy", "heavy"], 16)
    decay = np.where(method == "heavy", np.tile(["step", "step", "cosine", "cosine"], 12), "")
    steps = np.where(decay == "step", B, np.nan)
    runs = pd.DataFrame({"a": A, "method": method, "decay": decay, "steps": steps})
    table = read(runs.assign(y=Y + (method == "heavy")).to_csv(index=False))
    assert (table.inputs, len(table.y)) == (tuple(runs), 48)
    assert table.inactive["steps"].tolist() == np.isnan(steps).tolist()
    best = dict(overview(lf.analyze(table, select="basic")))["Best point"]
    assert best.endswith("decay = (inactive), steps = (inactive)")
    with pytest.raises(lf.InputError, match="'steps' is empty"):
        read(runs.assign(steps=np.where(C < 0.3, np.nan, B), y=Y).to_csv(index=False))


@pytest.mark.parametrize(
    ("code", "maximize"), [(-1, False), (-1, True), (-999, False), (0, False), (1e30, True)]
)
def test_a_likely_failure_code_is_left_out(code, maximize):
    runs = np.c_[A, B, np.where(A > 0.8, code, Y)]
    table = lf.read_table(runs, maximize=maximize)
    assert table.y.tolist() == Y[A <= 0.8].tolist()
    assert table.crashed.tolist() == runs[A > 0.8, :2].tolist()
    assert f"is {code:g}, a likely failure code" in table.notes[-1]
    assert len(lf.read_table(runs, maximize=maximize, missing="error").y) == 48


@pytest.mark.parametrize(
    "y", [np.maximum(A - 0.3, 0), np.maximum(4 * A - 2, -1), np.floor(9 * A) - 1, -np.round(A)]
)
def test_a_real_floor_is_no_failure_code(y):
    assert len(lf.read_table(np.c_[A, B, y]).y) == 48


def test_a_level_at_which_every_run_fails_is_in_the_space():
    solver = np.tile(["cg", "amg", "lu"], 16)
    runs = pd.DataFrame({"a": A, "solver": solver, "y": Y})
    runs["status"] = np.where(solver == "amg", "diverged", "ok")
    for bounds in (None, {"a": (0, 1), "solver": lf.Choice(["lu", "amg", "cg"])}):
        table = lf.analyze(runs, select="basic", bounds=bounds).table
        assert [table.space.by_name(row)["solver"] for row in table.crashed] == ["amg"] * 16
