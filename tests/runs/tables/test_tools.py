"""Each tool's export is read by its own convention."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

import landform as lf
from landform.runs import Outcome, Output, Run

N = 24
A, B, NOISE = np.random.default_rng(0).random((3, N))
FAILED = np.arange(N) % 8 == 3
Y = np.where(FAILED, np.nan, A + B**2)
IDS = [f"run-{k}" for k in range(N)]


def status(good, bad):
    return np.where(FAILED, bad, good)


EXPORTS = {
    "Optuna": (
        {"number": range(N), "value": Y, "duration": "0 days 00:00:41", "params_a": A}
        | {"params_b": B, "user_attrs_size": NOISE, "state": status("COMPLETE", "FAIL")},
        "params_a,params_b,value",
    ),
    "MLflow": (
        {"run_id": IDS, "status": status("FINISHED", "FAILED"), "metrics.rmse": Y}
        | {"params.a": A, "params.b": B, "params.fixed": 3, "tags.mlflow.user": "kim"},
        "params.a,params.b,metrics.rmse",
    ),
    "MLflow's page": (
        {"Run ID": IDS, "Source Type": "LOCAL", "Status": status("FINISHED", "FAILED")}
        | {"depth": A, "rate": B, "gap": Y},
        "depth,rate,gap",
    ),
    "Weights & Biases": (
        {"Name": IDS, "State": status("finished", "crashed"), "Runtime": NOISE, "Sweep": "s1"}
        | {"data": "./d", "decay": A, "rate": B, "seed": range(70, 70 + N), "val_loss": Y},
        "decay,rate,val_loss",
    ),
    "Ray Tune": (
        {"loss": Y, "done": True, "training_iteration": 1, "trial_id": IDS, "time_total_s": NOISE}
        | {"config/a": A, "config/b": B},
        "config/a,config/b,loss",
    ),
    "Dakota": (
        {"%eval_id": range(1, N + 1), "interface": "NO_ID", "a": A, "b": B, "obj_fn": Y}
        | {"nln_ineq_con_1": NOISE},
        "a,b,obj_fn",
    ),
    "Ansys": ({"Name": [f"DP {k}" for k in range(N)], "P1": A, "P2": B, "P3": Y}, "P1,P2,P3"),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_needs_no_option(read, tool):
    columns, roles = EXPORTS[tool]
    table = read(pd.DataFrame(columns).to_csv(index=False, sep="\t" if tool == "Dakota" else ","))
    assert [*table.inputs, table.objective] == roles.split(",")
    assert {*table.unused, *roles.split(",")} == columns.keys()
    assert table.y.tolist() == Y[~FAILED].tolist()
    assert table.crashed.tolist() == np.c_[A, B][FAILED].tolist()
    assert not table.maximize
    assert "is minimized" in table.notes[1]
    assert "Dropped 3 of 24 rows" in table.notes[-1]


def test_a_pruned_trial_is_neither_used_nor_a_crash():
    columns = EXPORTS["Optuna"][0] | {"value": A, "state": status("COMPLETE", "PRUNED")}
    table = lf.read_table(pd.DataFrame(columns), missing="worst")
    assert (len(table.y), len(table.crashed), len(table.failed)) == (21, 0, 0)


def test_retyped_names_are_recognised_and_a_mistyped_objective_is_no_failure():
    frame = pd.DataFrame(EXPORTS["Optuna"][0])
    retyped = frame.rename(columns=lambda name: name.replace("_", " ").title())
    assert lf.read_table(retyped).inputs == ("Params A", "Params B")
    with pytest.raises(lf.InputError, match="is 'about 3'"):
        lf.read_table(frame.assign(value=["about 3", *Y[1:]]))


def test_several_metrics_are_asked_about():
    frame = pd.DataFrame(EXPORTS["MLflow"][0] | {"metrics.val_accuracy": NOISE})
    with pytest.raises(lf.InputError, match=r"--objective metrics\.val_accuracy \("):
        lf.read_table(frame)
    table = lf.read_table(frame, objective="metrics.rmse")
    assert table.inputs == ("params.a", "params.b")
    assert table.unused["metrics.val_accuracy"] == "another output"


def test_a_search_of_scikit_learn_is_maximised_unless_the_user_says_otherwise(read):
    grid = {"max_depth": [1, 3, None], "max_features": [1, "sqrt"], "min_samples_leaf": [1, 2]}
    search = GridSearchCV(
        DecisionTreeRegressor(random_state=0), grid, cv=2, return_train_score=True
    )
    frame = pd.DataFrame(search.fit(np.c_[A, B], A).cv_results_)
    for table in (lf.read_table(frame), read(frame.to_csv())):
        assert table.inputs == tuple(f"param_{name}" for name in grid)
        assert set(table.categories["param_max_depth"]) == {"1", "3", "None"}
        assert (table.maximize, table.y.max()) == (True, search.best_score_)
    assert lf.read_runs(frame).outputs[0].maximize
    assert not lf.analyze(frame, maximize=False, select="basic").maximize


@pytest.mark.parametrize("failures", [FAILED, np.zeros(N, bool)])
def test_our_own_export(tmp_path, failures):
    crash = Outcome((), "it exited with 1", 'File "f.py", line 3\n1,2,3\nend')
    runs = [
        Run((a, b), "sample", crash if failed else Outcome((a + b, a * b)))
        for a, b, failed in zip(A.tolist(), B.tolist(), failures, strict=True)
    ]
    space, outputs = lf.Space({"a": (0, 1), "b": (0, 1)}), (Output("mass"), Output("drag"))
    table = lf.read_table(lf.Runs.of(space, outputs, runs).to_csv(tmp_path / "a.csv", details=True))
    assert (table.inputs, table.objective) == (("a", "b"), "mass")
    assert len(table.crashed) == failures.sum()
