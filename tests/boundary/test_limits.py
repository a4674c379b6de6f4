"""Several limits, and maps of runs that exist already."""

import json

import numpy as np
import pandas as pd
import pytest

import landform as lf
from landform.boundary import Explorer, map_runs

BOUNDS = {"a": (0, 1), "b": (0, 1)}
LIMITS = {"stress": (None, 800), "gain": (0.1, 0.9), "mass": (None, 50)}


def outputs(x):
    return {"stress": 1000 * x[0], "gain": x[1], "mass": 1 + x[0] * x[1], "cost": 7.0}


def test_each_limit_is_mapped_apart(tmp_path):
    found = lf.map_boundary(outputs, BOUNDS, budget=30, limits=LIMITS)
    assert found.volume == pytest.approx(1 - 0.8 * 0.8, abs=0.003)
    volumes = {cause.name: cause.volume for cause in found.causes}
    expected = {"stress ≥ 800": 0.2, "gain ≤ 0.1": 0.1, "gain ≥ 0.9": 0.1, "mass ≥ 50": 0}
    assert volumes == pytest.approx(expected, abs=0.003)
    assert found.causes[0].rules[0].where == "a over 0.8"
    assert [name for name, broken in found.breaks([0.9, 0.95]).items() if broken] == [
        "stress ≥ 800",
        "gain ≥ 0.9",
    ]
    assert found.only("gain").volume == pytest.approx(0.2, abs=0.003)
    assert found.only("mass").volume == 0
    assert lf.BoundaryMap.load(found.save(tmp_path / "m.json")).to_dict() == found.to_dict()


def test_ask_and_tell_takes_the_outputs_by_name():
    explorer = Explorer(BOUNDS, budget=16, limits=LIMITS)
    while probes := explorer.ask(4):
        for probe in probes:
            explorer.tell(probe.id, outputs(probe.x))
    campaign = lf.Campaign("boundary", BOUNDS, limits=LIMITS)
    for _ in range(4):
        frame = campaign.ask(4)
        campaign.tell(frame.assign(**outputs([frame["a"], frame["b"]])))
    for found in (explorer.result(), campaign.result()):
        assert found.volume == pytest.approx(0.36, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limits": {"stress": 800}}, r"needs \(low, high\) for stress"),
        ({"limits": {"stress": (2, 1)}}, "lower first"),
        ({"limits": {"stress": (None, None)}}, "lower first"),
        ({"limits": {"stress": (np.nan, 1)}}, "finite"),
        ({"limits": [(0, 1)]}, "by name"),
        ({"limits": {}}, "needs a passing range"),
        ({"limits": LIMITS, "threshold": 1}, "either limits"),
    ],
)
def test_bad_limits_cost_no_run(options, message):
    with pytest.raises(lf.InputError, match=message):
        lf.map_boundary(lambda x: pytest.fail("it ran"), BOUNDS, budget=9, **options)


@pytest.fixture
def table():
    x = np.random.default_rng(0).random((120, 2))
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "margin": x[:, 1] - 0.2 * x[:, 0] ** 2})
    return frame.assign(margin=frame["margin"].where(frame["a"] > 0.25))


def test_a_table_is_mapped_with_its_crashes(command, table, tmp_path):
    table.to_csv(tmp_path / "runs.csv", index=False, sep=";", decimal=",")
    arguments = ["boundary", tmp_path / "runs.csv", "--fails-below", 0, "--json", "--max-share"]
    status, out, _ = command(*arguments, 0.2)
    found = json.loads(out)
    assert (status, found["evaluations"], found["runs"]) == (1, 0, 120)
    assert found["crash_share"] == pytest.approx(0.25, abs=0.02)
    assert found["volume"] == pytest.approx(0.25 + 0.2 * (1 - 0.25**3) / 3, abs=0.02)
    assert command(*arguments, 0.45)[0] == 0
    assert "does not say what fails" in command("boundary", tmp_path / "runs.csv")[2]


def test_a_table_has_several_limits(table):
    table = table.dropna().assign(load=lambda rows: rows["a"] + rows["b"])
    limits = {"margin": (0, None), "load": (None, 1.5)}
    found = map_runs(table, limits=limits, inputs=["a", "b"], bounds={"a": (0.25, 1), "b": (0, 1)})
    assert found.causes[0].volume == pytest.approx(0.125 / 0.75, abs=0.003)


def test_the_advice_on_a_tables_columns_keeps_all_limits(command, table, tmp_path):
    table.assign(load=table["a"] + table["b"]).to_csv(tmp_path / "runs.csv", index=False)
    limits = ["--limit", "margin=0:", "--limit", "load=:1.5"]
    status, _, error = command("boundary", tmp_path / "runs.csv", *limits)
    assert (status, error.split()[-2:], "--objective" in error) == (2, ["--inputs", "a,b"], False)


def test_only_evenly_spread_rows_bound_what_was_missed(table):
    even = table.assign(margin=2 + np.sin(5 * table["a"]) * table["b"])
    crowded = even.assign(a=even["a"] ** 2, b=even["b"] ** 2)
    assert map_runs(even, threshold=0).volume_interval[1] < 0.04
    assert map_runs(crowded, threshold=0, bounds=BOUNDS).volume_interval[1] == 1


def test_a_journal_says_itself_which_runs_are_evenly_spread(tmp_path):
    box = lf.BlackBox(lambda x: x[0] - 0.3, journal=tmp_path / "runs.journal")
    found = lf.map_boundary(box, BOUNDS, budget=20)
    assert map_runs(tmp_path / "runs.journal", threshold=0).missed == found.missed


def test_a_flag_among_a_tables_inputs_is_a_whole_number(table):
    table = table.dropna().assign(flag=lambda rows: rows.index % 2)
    table = table.assign(margin=0.5 - table["flag"] + table["a"] * table["b"] / 9)
    found = map_runs(table, threshold=0, inputs=["a", "b", "flag"], objective="margin")
    assert found.rules[0].where == "flag = 1"


def test_outputs_without_a_limit_are_named():
    found = lf.map_boundary(outputs, BOUNDS, budget=8, threshold=500)
    assert found.notes[0].startswith("Only stress has a limit. To give one to gain, mass, cost")


def test_a_long_sorted_table_is_counted_from_random_rows(monkeypatch):
    monkeypatch.setattr("landform.boundary.from_runs._MOST_CHECKED", 40)
    x = np.linspace(0, 1, 120)
    found = lf.boundary.map_runs(pd.DataFrame({"load": x, "margin": 0.5 - x}), threshold=0)
    low, high = found.accuracy.counted
    assert found.uniform_runs == 40 and low < 0.5 < high
