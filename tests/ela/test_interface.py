"""Selection, batches, results and refusals."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from samples import assert_same, base, design, wavy_bowl

import landform as lf
from landform.ela import evaluate
from landform.ela.geometry import frame

X, Y = base()


def test_the_default_is_the_default_of_the_catalogue():
    found = lf.features(X, Y)
    assert list(found) == [info.name for info in lf.list_features() if info.default]
    assert len(found) == 61
    assert all(type(value) is float for value in found.values())


def test_selection():
    assert list(lf.features(X, Y, ["ic.m0", "nbc.nn_nb.*_ratio", "ic.m0"])) == [
        "nbc.nn_nb.sd_ratio",
        "nbc.nn_nb.mean_ratio",
        "ic.m0",
    ]
    assert len(lf.features(X, Y, "nbc")) == 5
    assert not any("quartic" in name for name in lf.features(X, Y, ["*", "ela_meta"]))


def test_a_neighbour_search_is_built_once_and_only_when_needed(monkeypatch):
    built, build = [], frame.Neighbours
    monkeypatch.setattr(frame, "Neighbours", lambda *a, **k: built.append(1) or build(*a, **k))
    points = lf.Design(X)
    points.features(Y, ["ela_*", "disp", "pca", "fitness_distance"])
    assert not built
    points.features(Y, ["nbc", "ic"])
    points.features(-Y)
    assert len(built) == 1


@pytest.mark.parametrize("kind", ["uniform", "repeated"])
@pytest.mark.parametrize("workers", [1, 2])
def test_a_batch_equals_its_objectives_one_by_one(kind, workers, monkeypatch):
    monkeypatch.setattr(evaluate, "_VALUES_AT_ONCE", 4000)
    x = design(kind, 500, 3)
    batch = wavy_bowl(x) * np.logspace(-9, 9, 7)[:, None] + np.random.default_rng(0).normal(
        size=(7, 500)
    )
    batch[5] = 3
    options = {"ic": {"tour": "random"}}
    found = lf.Design(x).features(batch, scale="none", workers=workers, options=options)
    for row, y in enumerate(batch):
        assert_same(found.to_pandas().loc[row], lf.features(x, y, scale="none", options=options))
    assert found.reasons["ela_distr.skewness"] == "y is constant (objective 5)"


def test_workers_change_no_value():
    x = design("uniform", 1500, 8)
    assert_same(lf.features(x, wavy_bowl(x), workers=3), lf.features(x, wavy_bowl(x)), 1e-10)


def test_a_design_keeps_its_own_copy_and_can_go_to_another_process():
    x = X.copy()
    points = lf.Design(x)
    x += np.random.default_rng(0).normal(size=x.shape)
    assert_same(points.features(Y), lf.features(X, Y))
    copy, found = pickle.loads(pickle.dumps((points, points.features(Y))))
    assert_same(copy.features(Y), found)


def test_bounds_set_the_unit_cube_and_are_matched_by_name():
    columns = pd.DataFrame(X, columns=list("abc"))
    found = lf.features(columns, Y, bounds={"c": (-5, 15), "a": (-5, 5), "b": (-10, 10)})
    unit_x, unit_y = (X - [-5, -10, -5]) / [10, 20, 20], (Y - Y.min()) / np.ptp(Y)
    assert_same(found, lf.features(unit_x, unit_y, scale="none"))


def test_a_result_is_read_only_and_says_how_it_was_made():
    found = lf.features(X, Y, "disp", scale="y", options={"disp": {"quantiles": [0.5, 0.025]}})
    assert (found.n, found.d, found.scale) == (200, 3, "y")
    assert found.options == {"disp": {"quantiles": (0.025, 0.5), "minkowski_p": 2}}
    assert found.to_pandas()["disp.ratio_mean_2.5"] == found["disp.ratio_mean_2.5"]
    assert "disp.diff_median_50" in repr(found)
    with pytest.raises(TypeError):
        found["disp.ratio_mean_50"] = 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": Y[1:]}, "got 199 for 200 rows"),
        ({"y": np.c_[Y, Y]}, r"got shape \(200, 2\)"),
        ({"y": Y + 1j}, "y must be an array of real numbers"),
        ({"y": np.ma.masked_where(np.arange(200) == 3, Y)}, "row 3 of y is nan"),
        ({"y": [Y, np.where(np.arange(200) == 4, np.nan, Y)]}, "row 4 of objective 1"),
        ({"y": np.sign(Y - 30) * 1e308}, "y spans more than a float"),
        ({"x": np.where(X[9, 1] == X, np.inf, X)}, "row 9, column 1 of x is inf"),
        ({"x": X[:1], "y": Y[:1]}, "at least 2 rows"),
        ({"x": np.ones((200, 2))}, "two different points"),
        ({"x": [[1, 2], [3]]}, "x must be an array"),
        ({"x": pd.DataFrame(X).assign(alloy="5 mm")}, "column 'alloy'"),
        ({"x": pd.DataFrame(X)[::-1], "y": pd.Series(Y)}, "different orders"),
        ({"x": np.broadcast_to(0.0, (10**7, 500))}, "past the limit"),
        ({"x": np.broadcast_to(0.0, (200, 1001))}, "past the limit"),
        ({"select": "nbk"}, "Did you mean 'nbc'"),
        ({"select": []}, "select needs"),
        ({"select": 3}, "select needs"),
        ({"scale": "x"}, "scale must be one of"),
        ({"missing": "skip"}, "missing must be one of"),
        ({"maximize": "no"}, "maximize must be True or False"),
        ({"workers": 0}, "workers must be"),
        ({"rng": "seed"}, "rng"),
        ({"bounds": [(-5, 5)] * 2}, "got 2 for 3"),
        ({"bounds": (5, -5)}, "low before high"),
        ({"options": {"dips": {}}}, "Did you mean 'disp'"),
        ({"options": {"disp": {"quantile": 0.1}}}, "Did you mean 'quantiles'"),
        ({"options": {"disp": {"quantiles": [0.1, 10]}}}, "at most 1: got 10"),
        ({"options": {"ic": {"start": 200}}}, "a row below 200"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(lf.InputError, match=message):
        lf.features(**{"x": X, "y": Y} | arguments)


def test_work_past_a_limit_is_declined_with_the_reason():
    x = design("uniform", 200_001, 1)
    assert "limit" in lf.features(x, x[:, 0], "disp").reasons["disp.ratio_mean_10"]
    x = design("uniform", 300, 101)
    assert "limit" in lf.features(x, x[:, 0], "ela_meta").reasons["ela_meta.quad_w_interact.adj_r2"]


def test_features_load_neither_torch_nor_matplotlib():
    code = (
        "import sys, landform as lf; assert 'numpy' not in sys.modules;"
        "lf.features([1, 2, 4], [3, 1, 2]); lf.write_report;"
        "assert not {'torch', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
