"""Runs that are made elsewhere."""

import json

import numpy as np
import pandas as pd
import pytest

import landform as lf

SPACE = {"heat": (100, 200), "turns": lf.Integer(1, 4), "alloy": lf.Choice(["Al 6082", "=Ti"])}
PROBLEM = """
[inputs]
heat = [100, 200]
turns = { bounds = [1, 4], integer = true }
alloy = { choices = ["Al 6082", "=Ti"] }
[outputs.strength]
fails_below = 160
[outputs.cost]
"""


def measured(frame):
    strength = frame["heat"] + 10 * (frame["turns"] - 1) * frame["alloy"].str.endswith("Ti")
    return frame.assign(strength=strength, cost=frame["heat"] / 7)


@pytest.fixture
def campaign(tmp_path):
    options = {"journal": tmp_path / "lab.journal", "outputs": ["strength", "cost"]}
    return lambda job="sample", **more: lf.Campaign(job, SPACE, **options | more)


def test_asking_in_turns_gives_one_design_and_no_point_twice(campaign):
    first, second = campaign().ask(5), campaign().ask(3)
    assert list(first) == ["id", *SPACE, "strength", "cost"]
    campaign().tell(measured(second))
    asked = pd.concat([first, second, campaign().ask(2)])
    assert (
        asked[list(SPACE)].to_numpy().tolist()
        == lf.sample(SPACE, 10, method="sobol", rng=0).tolist()
    )
    assert campaign().pending["id"].tolist() == [1, 2, 3, 4, 5, 9, 10]
    assert len(campaign(budget=11).ask(5)) == 1


def test_rows_come_back_shuffled_twice_rounded_failed_and_partly_filled(campaign):
    rows = measured(campaign().ask(6).round({"heat": 0}))
    late = rows.astype({"strength": object})
    late.loc[0, "strength"], late.loc[1, "cost"] = "failed", np.nan
    late.loc[2, ["strength", "cost"]] = np.nan
    assert campaign().tell(pd.concat([late[::-1], late[3:4]]))[:5] == (5, 1, 1, 1, 2)
    assert campaign().tell(rows[1:].round({"cost": 3}))[:5] == (2, 0, 3, 0, 0)
    runs = campaign().result()
    assert [run.state for run in runs.runs] == ["failed"] + ["done"] * 5
    np.testing.assert_allclose(runs.y[1:], rows[["strength", "cost"]][1:], atol=1e-3)
    assert runs.x[:, 0].tolist() == rows["heat"].tolist()


def test_rows_without_an_id_are_further_runs_once(campaign):
    rows = measured(pd.DataFrame({"heat": [150.5, 150.5], "turns": 2, "alloy": "=Ti"}))
    assert (campaign().tell(rows).taken, campaign().tell(rows).taken) == (2, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": 99}, "never asked for"),
        ({"id": 1}, "was told before|was asked for with"),
        ({"heat": 100.5}, "was asked for with"),
        ({"id": None, "heat": 99}, "outside its bounds"),
        ({"id": None, "turns": 2.5}, "cannot take"),
        ({"id": None, "turns": None}, "neither an id nor turns"),
        ({"alloy": "gold"}, "not one of"),
        ({"cost": "12 EUR or so"}, "not a number"),
    ],
)
def test_a_row_that_cannot_be_taken_is_named_and_nothing_changes(campaign, change, message):
    rows = measured(campaign().ask(2)).to_dict("records")
    with pytest.raises(lf.InputError, match=f"index 1: .*({message})"):
        campaign().tell([rows[0], rows[1] | change])
    assert len(campaign().pending) == 2
    assert campaign().tell(rows).taken == 2


def test_a_map_of_verdicts_without_a_journal():
    campaign = lf.Campaign("boundary", [(0, 1)] * 2)
    for _ in range(10):
        frame = campaign.ask(6)
        campaign.tell(frame.assign(broke=frame["x1"] + frame["x2"] > 1.4))
    found = campaign.result()
    assert (found.evaluations, found.volume) == (60, pytest.approx(0.18, abs=0.02))


def test_a_black_box_goes_on_from_a_campaign(campaign):
    campaign().tell(measured(campaign().ask(4).round({"heat": 1})))
    calls = []

    def f(**point):
        calls.append(point)
        return measured(pd.DataFrame([point]))[["strength", "cost"]]

    box = lf.BlackBox(f, keywords=True, journal=campaign().journal, outputs=["strength", "cost"])
    assert (len(box.sample(SPACE, 6)), len(calls)) == (6, 1 + 2)  # One checks that it is the same.


@pytest.mark.parametrize("locale", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-16"}, "xlsx"])
def test_the_commands_need_no_black_box(command, tmp_path, locale):
    (path := tmp_path / "lab.toml").write_text(PROBLEM)
    asked, filled = (
        tmp_path / "next.csv",
        tmp_path / ("done.xlsx" if locale == "xlsx" else "done.csv"),
    )
    for job, n in [("sample", 24), ("boundary", 8), ("boundary", 8)]:
        assert command("ask", path, job, "--n", n, "--out", asked)[0] == 0
        rows = measured(pd.read_csv(asked)).rename(columns=str.title)
        rows.to_excel(filled, index=False) if locale == "xlsx" else rows.to_csv(
            filled, index=False, **locale
        )
        assert f"Took {n} row(s). 0 still pending" in command("tell", path, filled)[1]
    found = json.loads(command("boundary", path, "--budget", 0, "--json")[1])
    assert (found["runs"], found["volume"]) == (40, pytest.approx((0.6 + 0.45) / 2, abs=0.01))
    found = json.loads(command("analyze", path, "--budget", 0, "--json")[1])
    assert (found["rows"], found["sensitivity"]["ranking"][0]) == (24, "heat")
    status, _, error = command("sample", path, "--n", 99)
    assert (status, "landform ask" in error) == (2, True)


def test_asking_does_not_overwrite_answers_that_were_not_told(command, tmp_path):
    (path := tmp_path / "lab.toml").write_text(PROBLEM)
    arguments = "ask", path, "sample", "--n", 2, "--out", (table := tmp_path / "next.csv")
    command(*arguments)
    measured(pd.read_csv(table))[:1].to_csv(table, index=False)
    assert "has not been told" in command(*arguments)[2]
    command("tell", path, table)
    assert command(*arguments, "--pending")[0] == 0
    assert pd.read_csv(table)["id"].tolist() == [2]


def simple(high=10, outputs=("y",), **more):
    return lf.Campaign("sample", {"a": (0, high)}, outputs=outputs, **more)


def stored(campaign):
    return np.c_[campaign.runs.x, campaign.runs.y].tolist()


@pytest.mark.parametrize(("high", "decimals"), [(0.004, 2), (0.4, 0)])
def test_rounding_that_is_coarse_for_the_range_is_refused(high, decimals):
    rows = (campaign := simple(high)).ask(4).assign(y=1.0)
    with pytest.raises(lf.InputError, match=r"a is 0\.0, but the id"):
        campaign.tell(rows.round(decimals))
    campaign.tell(rows.assign(a=np.nan))
    assert stored(campaign) == rows[["a", "y"]].to_numpy().tolist()


def test_a_row_is_checked_after_the_bounds_have_left_it_outside(tmp_path):
    rows = (wide := simple(journal=tmp_path / "j")).ask(4).assign(y=1.0)
    narrow = simple(5, journal=tmp_path / "j")
    with pytest.raises(lf.InputError, match=r"a is 1\.0, but the id"):
        narrow.tell(rows[rows["a"] > 5].assign(a=1.0))
    narrow.tell(rows.round(1))
    assert stored(wide) == rows[["a", "y"]].round(1).to_numpy().tolist()


def test_a_correction_is_taken_or_refused_and_never_ignored():
    row = (campaign := simple()).ask(1).assign(y=100.0)
    campaign.tell(row)
    for change in [{"a": row["a"] + 0.5}, {"a": row["a"] + 0.01}, {"y": 100.6}]:
        with pytest.raises(lf.InputError, match=f"told before, as {next(iter(change))} ="):
            campaign.tell(row.assign(**change))
    assert (campaign.tell(row.assign(y=100.4)).taken, campaign.tell(row.round(2)).known) == (1, 1)
    assert stored(campaign) == [[row["a"][0], 100.4]]


@pytest.mark.parametrize(
    ("first", "second", "runs"),
    [
        ((1, 5, None), (1, 5, 50), [[1, 5, 50]]),
        ((1, 5, None), (1, None, 50), [[1, 5, 50]]),
        ((1, "failed", None), (1, 5, 50), [[1, 5, 50]]),
        ((1.23456, 0.0123, 1234567), (1.23, 0.01, 1.23457e6), [[1.23456, 0.0123, 1234567]]),
        ((1.23, 0.01, 7), (1.23456, 0.0123, 7), [[1.23456, 0.0123, 7]]),
        ((1, 5, 50), (1, 5.2, 50), [[1, 5, 50], [1, 5.2, 50]]),
        ((5, 1, 1), (5.04, 1, 1), [[5, 1, 1], [5.04, 1, 1]]),
    ],
)
def test_a_row_without_an_id_finds_its_earlier_run(first, second, runs):
    campaign = simple(outputs=["y", "z"])
    for row in (first, second, second):
        campaign.tell(dict(zip("ayz", row, strict=True)))
    assert stored(campaign) == runs


def test_a_row_told_without_and_then_with_its_id_is_one_run():
    rows = (campaign := simple()).ask(2).assign(y=[1.0, 2.0])
    assert campaign.tell(rows.drop(columns="id")).pending == 0
    assert (campaign.tell(rows).known, len(campaign.runs)) == (2, 2)
    coarse = campaign.ask(1).assign(y=3.0).round()
    campaign.tell(coarse.drop(columns="id"))
    with pytest.raises(lf.InputError, match="told before without its id"):
        campaign.tell(coarse)


def test_only_a_clear_failure_discards_an_answer():
    rows = (campaign := simple()).ask(7).assign(y=[1, 2, 3, 4, 5, None, None])
    with pytest.raises(lf.InputError, match="has answers, but failure is 'keiner'"):
        campaign.tell(rows.assign(failure="keiner"))
    campaign.tell(rows.assign(failure=["no", "OK", "FALSCH", "WAHR", "crashed", "rig broke", "no"]))
    assert [run.state for run in campaign.runs.runs] == ["done"] * 3 + ["failed"] * 3 + ["pending"]


def test_a_partly_told_run_can_still_fail():
    (campaign := simple(outputs=["y", "z"])).ask(1)
    campaign.tell({"id": 1, "y": 5})
    with pytest.raises(lf.InputError, match="told before"):
        campaign.tell({"id": 1, "y": "failed"})
    assert campaign.tell({"id": 1, "y": 5, "z": "failed"})[:5] == (1, 1, 0, 0, 0)


def test_a_sample_takes_all_further_columns_for_outputs():
    rows = (campaign := simple(outputs=())).ask(2)
    campaign.tell(rows.assign(lift=[1, 2], drag=[3, 4]))
    assert campaign.runs.y.tolist() == [[1, 3], [2, 4]]


def test_columns_that_could_be_mistaken_are_refused():
    rows = (campaign := simple(outputs=())).ask(2)
    search = lf.Campaign("boundary", {"a": (0, 1)}, threshold=1)
    for y in ([1, 2], np.nan):
        with pytest.raises(lf.InputError, match="operator, y could be the output"):
            search.tell(search.ask(2).assign(operator=7, y=y))
    with pytest.raises(lf.InputError, match="'y' and 'Y' are one name"):
        campaign.tell(rows.assign(y=1, Y=100))
    campaign.tell(rows.assign(operator="Ann", y=[1, 2]))
    assert campaign.runs.y.tolist() == [[1], [2]]


@pytest.mark.parametrize("turns", [[6, 6], [1, 4, 7]])
def test_a_finite_space_is_used_up_before_a_point_comes_again(turns):
    campaign = lf.Campaign("sample", {"n": lf.Integer(1, 3), "m": lf.Choice(["a", "b"])})
    asked = pd.concat([campaign.ask(n) for n in turns])[["n", "m"]].to_numpy().tolist()
    assert sorted(asked[:6]) == sorted(asked[6:]) == [[n, m] for n in (1, 2, 3) for m in "ab"]
