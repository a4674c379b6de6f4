"""Findings on functions whose landscape is known, and the handling of repeats."""

import numpy as np
import pandas as pd
import pytest
from samples import assert_same, base

import landform as lf


def noise(x):
    return np.random.default_rng(5).normal(size=len(x))


def bowl(x, centre=0.0):
    return ((x - centre) ** 2).sum(axis=1)


def verdicts(function, n=600, d=2, **arguments):
    x = lf.sample([(-5, 5)] * d, n, rng=3)
    return {f.topic: f.verdict for f in lf.analyze(np.c_[x, function(x)], **arguments).findings}


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x @ [1, 2], ["Strong trend", "No curvature seen", "No interaction seen"]),
        (
            bowl,
            ["No clear trend", "Strong curvature", "Smooth at this spacing", "One main good area"],
        ),
        (lambda x: x[:, 0] * x[:, 1], ["Strong interaction", "Several good areas"]),
        (
            lambda x: np.minimum(bowl(x, 2.5), bowl(x, -2.5) + 1),
            ["Several good areas", "No plateaus seen"],
        ),
        (lambda x: np.floor(np.sqrt(bowl(x)) / 1.5), ["Flat areas"]),
        (lambda x: 1 / bowl(x), ["A few extreme values"]),
        (
            noise,
            ["No clear trend", "No clear curvature", "Rugged or noisy", "No single funnel seen"],
        ),
        (lambda x: np.ones(len(x)), ["Completely flat"]),
    ],
)
def test_known_landscapes(function, expected):
    assert set(expected) <= set(verdicts(function).values())


def test_findings_follow_the_direction_and_not_the_scale():
    def hills(x):
        return -np.minimum(bowl(x, 2.5), bowl(x, -2.5) + 1)

    assert verdicts(hills, maximize=True, scale="none") == verdicts(lambda x: -hills(x))


def test_a_small_sample_supports_nothing():
    assert set(verdicts(bowl, n=9, d=4).values()) == {"Cannot tell"}


def test_a_sparse_sample_does_not_rule_out_funnels():
    assert verdicts(bowl, n=600, d=12)["Funnels"] == "Good points gather"


def test_two_levels_show_no_curvature():
    x = np.array(np.meshgrid(*[[-1.0, 1.0]] * 5)).reshape(5, -1).T
    found = lf.analyze(np.c_[x, x.sum(axis=1) + 3 * x[:, 0] * x[:, 1]]).findings
    assert [each.verdict for each in found[1:3]] == ["Cannot tell", "Strong interaction"]


def test_only_selected_groups_are_interpreted():
    assert list(verdicts(bowl, select="ic")) == ["Ruggedness"]


def test_repeats_are_averaged_and_their_noise_is_reported():
    x, y = base()
    found = lf.analyze(np.c_[np.r_[x, x[:20], x[:20]], np.r_[y, y[:20] + 1, y[:20] + 2]])
    assert_same(found.features, lf.features(x, y + (np.arange(200) < 20)))
    assert (found.table.rows, found.noise.points, found.noise.runs) == (240, 20, 60)
    assert found.noise.sd == pytest.approx(1)
    assert "Averaged 60 runs at 20 repeated points" in found.notes[0]


def test_a_failed_run_is_the_worst_in_the_direction_of_the_analysis():
    x, y = base()
    table = lf.read_table(np.c_[x, np.r_[np.nan, y[1:]]], missing="worst")
    assert lf.analyze(table, maximize=True).y[0] == y[1:].min()
    assert table.y[0] == y[1:].max()


def test_constant_and_collinear_inputs_are_mentioned():
    x, y = base()
    runs = pd.DataFrame(
        {"a": x[:, 0], "b": x[:, 1], "both": x[:, 0] + x[:, 1], "fixed": 2.0, "drag": y}
    )
    constant, collinear = lf.analyze(runs, inputs="a,b,both,fixed").notes
    assert "'fixed'" in constant
    assert "linear combination" in collinear


def grid(*levels):
    return (
        np.array(np.meshgrid(*[np.linspace(-1, 1, k) for k in levels])).reshape(len(levels), -1).T
    )


def topics(x, y):
    return {finding.topic: finding for finding in lf.analyze(np.c_[x, y]).findings}


@pytest.mark.parametrize("levels", [(60, 3), (30, 5), (100, 2)])
def test_the_gaps_of_a_sweep_are_not_barriers(levels):
    x = grid(*levels)
    assert topics(x, x[:, 0] ** 2 + 0.01 * x[:, 1])["Funnels"].verdict != "Several good areas"
    assert (
        "2 separate areas"
        in topics(x, (x[:, 0] ** 2 - 0.5) ** 2 + 0.001 * x[:, 1])["Funnels"].explanation
    )


@pytest.mark.parametrize("inert", range(4))
def test_an_input_without_effect_is_flat_in_any_column(inert):
    x = grid(4, 4, 4, 4)
    found = topics(x, np.delete(x, inert, axis=1) @ [1, np.e, np.pi])["Plateaus"]
    assert (found.verdict, *found.numbers.values()) == ("Flat areas", 0.25)


@pytest.mark.parametrize("penalty", [-765, 1e6, 1e308])
def test_a_penalty_value_is_pointed_out(penalty, tmp_path):
    x, y = base()
    found = lf.analyze(np.c_[x, np.where(x[:, 0] > 3.5, penalty, y)])
    assert f"y is {penalty:g} at {(x[:, 0] > 3.5).sum()} of" in found.findings[-1].explanation
    assert found.features["ic.h_max"] > 0.7
    assert "Ticks along the top" in lf.write_report(found, tmp_path / "page.html").read_text(
        "utf-8"
    )


def test_a_rare_good_outcome_is_not_swamped_by_the_plateau():
    x = lf.sample([(-1, 1)] * 2, 1000, rng=0)
    assert topics(x, bowl(x, 0.4) > 0.09)["Funnels"].verdict == "One main good area"


def test_an_optimizers_log_shows_no_funnel():
    x = lf.sample([(-5, 5)] * 2, 600, rng=0) * np.geomspace(1, 1e-3, 600)[:, None]
    found = topics(x, (x * x - 10 * np.cos(2 * np.pi * x)).sum(axis=1))
    assert found["Funnels"].verdict == found["Ruggedness"].verdict == "Cannot tell"


def test_a_large_step_does_not_hide_noise():
    x = np.c_[base()[0][:, :2], np.arange(200) % 2]
    assert topics(x, 1e6 * x[:, 2] + noise(x))["Ruggedness"].verdict == "Small ripples or noise"


def test_a_few_smooth_waves_are_not_called_noise():
    x = lf.sample([(0, 1)] * 4, 240, method="sobol", rng=0)
    waves, noise = np.cos(11 * x[:, 0]), np.random.default_rng(0).normal(size=240)
    verdicts = [lf.analyze(np.c_[x, y]).findings[3].verdict for y in (waves, waves + 2 * noise)]
    assert verdicts == ["Broad waves", "Rugged or noisy"]
