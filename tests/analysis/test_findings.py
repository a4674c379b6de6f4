"""Findings and effects on skewed outputs, on choices and on noise."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import landform as lf


def verdicts(table, **options):
    return {each.topic: each.verdict for each in lf.analyze(table, **options).findings}


@pytest.mark.parametrize("has_choice", [False, True])
@pytest.mark.parametrize("noise", ["normal", "lognormal", "standard_cauchy"])
def test_noise_gets_a_shape_no_more_often_than_the_tests_rate(noise, has_choice):
    rng, tables, claims = np.random.default_rng(0), 100, 0
    for _ in range(tables):
        table = pd.DataFrame(rng.random((80, 2)), columns=["a", "b"])
        if has_choice:
            table["kind"] = pd.Categorical(rng.choice(list("pqrstu"), 80))
        found = verdicts(
            table.assign(y=getattr(rng, noise)(size=80)), inputs=list(table), select="ela_meta"
        )
        claims += np.array(
            [not found[topic].startswith("No ") for topic in ("Trend", "Curvature", "Interaction")]
        )
    assert claims.max() <= stats.binom.ppf(0.999, tables, 0.01)


def test_near_repeats_do_not_make_noise_look_real():
    rng, claims = np.random.default_rng(0), 0
    for _ in range(30):
        settings = rng.random((14, 3)).repeat(4, axis=0)
        found = verdicts(settings + rng.normal(0, 1e-4, settings.shape), select="ela_meta")
        claims += not found["Trend"].startswith("No ") or not found["Curvature"].startswith("No ")
    assert claims <= stats.binom.ppf(0.999, 30, 0.02)


def test_a_skewed_output_shows_its_trend():
    x = lf.sample([(0, 1)] * 3, 200, rng=0)
    analysis = lf.analyze(np.c_[x, np.exp(x @ [14, 8, 4])])
    trend = analysis.findings[0]
    assert trend.verdict == "Strong trend" and "logarithm" in trend.explanation


def test_rounding_residue_is_flat():
    x = lf.sample([(0, 3)] * 2, 100, rng=0)
    y = np.sin(x[:, 0]) ** 2 + np.cos(x[:, 0]) ** 2
    assert np.ptp(y) and list(verdicts(np.c_[x, y]).values()) == ["Flat, up to rounding"]


def test_an_interaction_that_no_quadratic_shows_is_found():
    x = lf.sample([(-np.pi, np.pi)] * 3, 300, rng=0)
    found = lf.analyze(np.c_[x, np.cos(2 * x[:, 0]) * np.cos(2 * x[:, 2]) + 0.1 * x[:, 1]])
    interaction = found.findings[2]
    assert interaction.verdict == "Strong interaction"
    assert set(found.joint_effect.inputs) == {found.table.inputs[0], found.table.inputs[2]}


def test_the_footbridge_has_the_areas_of_its_mode_shape():
    path = Path(__file__).parents[2] / "examples" / "footbridge.csv"
    assert verdicts(path)["Funnels"] == "Several good areas"


def test_runs_that_crowd_at_the_high_end_ask_for_the_direction():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(-1, 1, (60, 2)), rng.normal(0, 0.03, (90, 2))]
    table = np.c_[x, -(x**2).sum(axis=1)]
    assert any("--maximize" in note for note in lf.analyze(table).notes)
    assert not any("crowd at" in note for note in lf.analyze(table, maximize=True).notes)


def test_effects_are_the_true_curves_in_the_users_units():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"load": rng.uniform(100, 500, 150), "span": rng.uniform(2, 4, 150)})
    table["alloy"] = rng.choice(["steel", "brass"], 150)
    table["sag"] = (table.load / 100) ** 2 + 3 * table.span + 5 * (table.alloy == "brass")
    effects = {each.input: each for each in lf.analyze(table).effects}
    load, alloy = effects["load"], effects["alloy"]
    true = (load.values / 100) ** 2
    np.testing.assert_allclose(load.mean - load.mean[0], true - true[0], atol=0.1)
    assert np.all(load.high - load.low < 0.5)  # Nothing changes what the load does.
    by_option = dict(zip(alloy.values, alloy.mean, strict=True))
    assert by_option["brass"] - by_option["steel"] == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_slope_in_distributed_inputs_has_one_good_area(seed):
    laws = {"load": stats.gumbel_r(57, 5), "width": stats.norm(22, 0.3), "idle": stats.norm()}
    laws["strength"] = stats.lognorm(0.07, scale=355)
    x = lf.sample(laws, 60, rng=seed)
    runs = np.c_[x, x[:, 0] / x[:, 1] ** 2 / x[:, 3]]
    assert "One main good area" in lf.analyze(runs, bounds=laws).summary
    without_model = lf.analyze(runs, bounds=laws, select=["ela_meta", "nbc", "disp"])
    assert "No single funnel" not in without_model.summary


def test_a_floor_that_two_runs_reach_is_a_plateau():
    x = lf.sample([(0, 1)] * 6, 60, rng=0)
    y = x.sum(axis=1)
    for floor, verdict in (1, "Flat areas"), (0, "No plateaus seen"):
        runs = np.c_[x, np.maximum(y, np.sort(y)[floor])]
        assert verdict in lf.analyze(runs, select="nbc").summary
