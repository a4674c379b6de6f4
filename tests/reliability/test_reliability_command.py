"""The command, the journal and campaigns."""

import json

import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtr

import landform as lf

INPUTS = '"<b>load" = { normal = [60, 6] }\nstrength = { normal = [90, 8] }'
LAWS = {"load": stats.norm(60, 6), "strength": stats.norm(90, 8)}


def margin(x):
    return x[1] - x[0]


def test_the_command_reports_and_gates(problem, command, tmp_path):
    path = problem("def f(x): return x[1] - x[0]", "python = 'sim:f'", inputs=INPUTS)
    page = tmp_path / "page.html"
    options = "--budget", 40, "--max-share", 0.002, "--json"
    status, out, _ = command("reliability", path, *options)
    found = json.loads(out)
    assert status == 0 and found["converged"]
    assert found["probability"] == pytest.approx(ndtr(-3), rel=0.05)
    assert found["design_points"] == [pytest.approx({"<b>load": 70.8, "strength": 70.8}, abs=0.2)]
    options = "--budget", 0, "--max-share", 0.001, "--report", page
    status, out, _ = command("reliability", path, *options)
    assert status == 1 and found["summary"] in out
    assert "&lt;b&gt;load" in page.read_text() and "<b>" not in page.read_text()


def test_a_crash_zone_among_ordinary_cases_cannot_pass_the_gate(problem, command):
    code = "def f(x): return float('nan') if 61 < x[0] < 62.5 else x[1] - x[0]"
    path, zone = problem(code, "python = 'sim:f'", inputs=INPUTS), ndtr(2.5 / 6) - ndtr(1 / 6)
    status, out, _ = command("reliability", path, "--budget", 40, "--max-share", 0.05, "--json")
    found = json.loads(out)
    assert status == 1 and found["crashes"] and found["upper_bound"] > zone > 0.05


def test_a_sample_bounds_the_crashes_among_ordinary_cases(problem, command):
    path = problem("def f(x): return x[1] - x[0]", "python = 'sim:f'", inputs=INPUTS)
    status, out, _ = command("reliability", path, "--budget", 200, "--max-share", 0.1, "--json")
    assert status == 0 and json.loads(out)["missed"] == pytest.approx(1 - 0.05 ** (1 / 30))


def test_a_resumed_job_equals_an_unbroken_one_and_then_needs_no_run(tmp_path):
    whole = lf.failure_probability(margin, LAWS, budget=40)
    box = lf.BlackBox(margin, journal=tmp_path / "runs.journal")
    for budget in (5, 40, 80):
        found = lf.failure_probability(box, LAWS, budget=budget)
    assert found.runs.x.tolist() == whole.runs.x.tolist()
    assert (found.interval, found.converged) == (whole.interval, True)


def test_earlier_runs_are_free(tmp_path):
    box = lf.BlackBox(margin, journal=tmp_path / "runs.journal")
    box.sample(LAWS, 16)
    found = lf.failure_probability(box, LAWS, budget=40)
    assert found.converged and found.evaluations == len(found.runs) - 16 < 7


def test_asking_and_telling_until_no_run_is_needed(command, tmp_path):
    path, table = tmp_path / "lab.toml", tmp_path / "next.csv"
    path.write_text(f"[inputs]\n{INPUTS}\n[outputs.margin]\nfails_below = 0")
    for _ in range(5):
        _, _, said = command("ask", path, "reliability", "--n", 4, "--out", table)
        if (frame := pd.read_csv(table).round(2)).empty:
            break
        frame.assign(margin=frame["strength"] - frame["<b>load"]).to_csv(table, index=False)
        assert command("tell", path, table)[0] == 0
    assert "No more runs" in said
    found = json.loads(command("reliability", path, "--budget", 0, "--json")[1])
    assert found["converged"] and found["probability"] == pytest.approx(ndtr(-3), rel=0.05)


def test_pending_runs_are_not_asked_for_again():
    campaign = lf.Campaign("reliability", LAWS)
    frame = campaign.ask(4)
    campaign.tell(frame.assign(y=frame["strength"] - frame["load"]))
    asked = pd.concat([campaign.ask(3), campaign.ask(3)])
    assert len(asked.drop_duplicates(["load", "strength"])) == 6
    assert not campaign.result().converged
