"""The journal, campaigns, the command, and what the result says."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import landform as lf
from landform.cli import app

CAN = {"radius": (0.5, 3), "height": (0.5, 4)}
LIMITS = {"volume": (2, None), "width": (None, 5)}
PROBLEM = """
[inputs]
a = [0, 1]
"<b>" = { choices = ["<script>", "plain"] }
[outputs.gain]
maximize = true
[outputs.heat]
fails_above = 0.6
"""


def can(x):
    radius, height = x[:2]
    return {"volume": radius**2 * height, "metal": radius * (radius + height), "width": 2 * radius}


@pytest.fixture(scope="module")
def best_can():
    return lf.optimize(can, CAN, budget=32, limits=LIMITS)


def test_the_result_explains_itself(best_can):
    assert best_can.objective == "metal" and best_can.y == pytest.approx(3, rel=1e-4)
    assert best_can.binding == ("volume",) and not best_can.more_runs_help
    radius, height = best_can.x
    room = best_can.tolerances["height"]
    assert room[:2] == pytest.approx([2 / radius**2, height + 0.03 / radius], abs=1e-3)
    assert room[2:] == ("volume ≤ 2", "1% worse")
    assert best_can.progress[-1] == best_can.y
    assert f"radius = {radius}," in best_can.summary  # Rounded, it would fail.


def test_a_larger_budget_continues_a_smaller_one(best_can, tmp_path):
    for budget in (9, 14):
        box = lf.BlackBox(can, journal=tmp_path / "can.journal")
        found = lf.optimize(box, CAN, budget=budget, limits=LIMITS)
        assert found.evaluations == budget and found.more_runs_help
        np.testing.assert_array_equal(found.runs.x, best_can.runs.x[:budget])
    assert lf.optimize(box, CAN, budget=0, limits=LIMITS).y == found.y


def test_parallel_runs_change_nothing():
    with ThreadPoolExecutor(4) as threads:
        box = lf.BlackBox(can, executor=threads)
        found, alone = (lf.optimize(f, CAN, budget=12, batch=4) for f in (box, can))
    np.testing.assert_array_equal(found.runs.x, alone.runs.x)


def test_if_nothing_passes_it_gives_the_nearest():
    found = lf.optimize(can, CAN, budget=12, limits={"volume": (40, None)})
    assert not found.feasible and found.x == pytest.approx([3, 4], abs=0.05)
    assert found.summary.startswith("No design passed") and not found.limits[0].passes


def test_only_runs_at_the_medians_can_be_the_answer(tmp_path):
    inputs = {"a": (0, 1), "load": stats.lognorm(0.5, scale=2)}
    box = lf.BlackBox(lambda x: (x[0] - 0.3) ** 2 + x[1], journal=tmp_path / "a.journal")
    box.sample(inputs, 24)
    with pytest.raises(lf.InputError, match="load = 2"):
        lf.optimize(box, inputs, budget=0)
    found = lf.optimize(box, inputs, budget=6)
    assert found.x == pytest.approx([0.3, 2], abs=0.01) and found.held == {"load": 2}
    assert (found.runs.x[24:, 1] == 2).all() and "medians" in found.notes[0]


def test_a_table_of_earlier_runs_gives_a_warm_start():
    campaign = lf.Campaign("optimize", CAN, limits=LIMITS)
    x = lf.sample(CAN, 25, rng=0)
    campaign.tell(pd.DataFrame([dict(zip(CAN, row, strict=True)) | can(row) for row in x]))
    frame = pd.concat([campaign.ask(2), campaign.ask(2)], ignore_index=True)
    assert len(frame[list(CAN)].drop_duplicates()) == 4
    campaign.tell(frame.assign(**can(frame[list(CAN)].to_numpy().T)))
    found = campaign.result()
    assert found.y < 3.02 and found.evaluations == 4


def test_the_commands_ask_tell_and_report(tmp_path, monkeypatch):
    def run(*words):
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0
        return done.stdout

    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.toml").write_text(PROBLEM)
    for _ in range(3):
        run("ask", "p.toml", "optimize", "--n", "5", "--out", "next.csv")
        rows = pd.read_csv("next.csv")
        rows.assign(gain=rows.a + (rows["<b>"] != "plain"), heat=rows.a).to_csv(
            "next.csv", index=False
        )
        run("tell", "p.toml", "next.csv")
    found = json.loads(run("optimize", "p.toml", "--budget", "0", "--json", "--report", "r.html"))
    assert found["x"] == {"a": pytest.approx(0.6, abs=0.01), "<b>": "<script>"}
    assert (
        found["feasible"] and found["evaluations"] == 15 and found["y"] == found["outputs"]["gain"]
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert "The lowest gain" in run("optimize", "p.toml", "--budget", "0", "--minimize")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": -1}, "budget"),
        ({"budget": 10**6}, "limit"),
        ({"budget": 0}, "no journal"),
        ({"batch": 0}, "batch"),
        ({"maximize": "yes"}, "maximize"),
        ({"objective": "metl"}, "Did you mean 'metal'"),
        ({"objective": ["metal", "width"]}, "one output"),
        ({"limits": {"volum": (2, None)}}, "Did you mean 'volume'"),
        ({"limits": {"volume": 2}}, "low, high"),
        ({"bounds": {"a": 1, "b": stats.norm()}}, "nothing to choose"),
    ],
)
def test_bad_input_costs_no_run(options, cause):
    seen = []
    box = lf.BlackBox(seen.append, outputs=["volume", "metal", "width"])
    with pytest.raises(lf.InputError, match=cause):
        lf.optimize(box, **{"bounds": CAN, "budget": 9} | options)
    assert not seen


def test_a_verdict_is_no_objective():
    with pytest.raises(lf.InputError, match="true or false"):
        lf.optimize(lambda x: bool(x[0] > 1), CAN, budget=9)
