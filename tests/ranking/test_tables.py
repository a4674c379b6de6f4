"""Rankings from finished runs, against analytic indices and classical tables of variance."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard

import landform as lf
from landform.ranking import Sensitivity, anova
from landform.ranking.crashes import with_crashes
from landform.ranking.integration import integrate


def factorial(d, levels=(-1.0, 1.0)):
    return np.array(list(product(levels, repeat=d)))


def product_indices(means, squares):
    """The total indices of a product of factors with these first and second moments."""
    means, squares = np.array(means), np.array(squares)
    return (1 - means**2 / squares) / (1 - np.prod(means**2 / squares))


RATES = np.array([5.0, 3, 2])
EXPONENTIAL = product_indices(np.expm1(RATES) / RATES, np.expm1(2 * RATES) / (2 * RATES))


@pytest.mark.parametrize(
    ("f", "total"),
    [
        (lambda x: (x[:, 0] > 0.6) * (x[:, 1] > 0.5), [0.75, 0.625, 0]),
        (lambda x: np.abs(4 * x - 2).prod(axis=1), product_indices([1] * 3, [4 / 3] * 3)),
        (lambda x: np.exp(x @ RATES), EXPONENTIAL),
    ],
)
def test_intervals_hold_on_steps_kinks_and_peaks(f, total):
    errors, widths = [], []
    for seed in range(2):
        x = np.random.default_rng(seed).random((90, 3))
        found = lf.sensitivity(np.c_[x, f(x)])
        low, high = np.transpose(list(found.total_interval.values()))
        assert ((low <= total) & (total <= high)).all()
        errors.append(np.abs(np.array(list(found.total.values())) - total))
        widths.append(high - low)
    assert np.mean(errors) < 0.04
    assert np.median(widths) < 0.4


def test_a_heavy_tail_is_integrated_from_few_points():
    found = integrate(lambda x: np.exp(x @ RATES), lambda x: x, list(np.eye(3) > 0), 10_000)
    assert found.involved / found.whole == pytest.approx(EXPONENTIAL, abs=0.02)


def test_one_extreme_run_widens_the_intervals_and_is_not_taken_for_noise():
    x = np.random.default_rng(0).random((100, 3))
    y = x[:, 0] + 100.0 * (x[:, 2] == x[:, 2].max())
    found = lf.sensitivity(np.c_[x, y])
    assert found.total_interval["x3"][1] > 0.9
    assert found.total_interval["x1"][0] < 0.01


def test_inputs_keep_the_spread_that_they_have_in_the_runs():
    rng = np.random.default_rng(0)
    x = np.c_[rng.beta(8, 8, 400), rng.random(400)]
    found = lf.sensitivity(np.c_[x, x.sum(axis=1)])
    assert found.total["x1"] == pytest.approx(12 / (12 + 68), abs=0.03)


def test_pure_noise_is_seldom_ranked():
    """At the stated 1%, three or more of 30 have a chance of 0.3%."""
    ranked = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({"a": rng.random(24), "b": rng.random(24)})
        if seed % 2:
            table["b"] = rng.choice(list("pqrs"), 24)
        table["y"] = rng.normal(size=24)
        ranked += bool(lf.sensitivity(lf.read_table(table, categorical=["b"][: seed % 2])).ranking)
    assert ranked <= 2


def test_near_repeats_cannot_make_noise_look_predictable():
    rng = np.random.default_rng(0)
    table = rng.random((12, 3)).repeat(4, axis=0) + 0.002 * rng.normal(size=(48, 3))
    found = lf.sensitivity(table)
    assert (found.ranking, found.quality < 0.3) == ([], True)


@pytest.mark.parametrize("x", [factorial(3), hadamard(16)[:, 1:], factorial(3, (-1.0, 0, 1))])
def test_the_test_of_a_design_has_its_stated_rate(x):
    rng, is_choice = np.random.default_rng(1), np.zeros(x.shape[1], bool)
    chances = [anova.analyse(x, is_choice, rng.normal(size=len(x)))[1] for _ in range(40)]
    assert np.sum(np.array(chances) <= anova.FALSE_ALARMS) <= 5
    assert np.mean(chances) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    "x", [factorial(3), hadamard(8)[:, 1:], hadamard(32)[:, 1:12], np.tile(factorial(2), (2, 1))]
)
def test_a_designed_experiment_gets_its_main_effects(x):
    y = 3 * x[:, 0] + x[:, 1] + 0.05 * np.random.default_rng(0).normal(size=len(x))
    analysis = lf.analyze(np.c_[x, y])
    found = analysis.sensitivity
    assert (found.method, found.ranking[:2]) == ("analysis of variance", ["x1", "x2"])
    assert [found.total["x1"], found.total["x2"]] == pytest.approx([0.9, 0.1], abs=0.01)
    assert analysis.surrogate.predict(x) == pytest.approx(y, abs=0.3)


def test_a_design_with_a_choice_shows_an_interaction():
    table = pd.DataFrame(product("abc", (-1, 1), (-1, 1), (-1, 1)), columns=["kind", *"pqr"])
    table["y"] = table.kind.map({"a": 0, "b": 3, "c": -3}) + 2 * table.p * table.q
    found = lf.sensitivity(lf.read_table(table, categorical=["kind"]))
    assert dict(found.total) == pytest.approx({"kind": 0.6, "p": 0.4, "q": 0.4, "r": 0}, abs=1e-6)
    assert found.first_order["p"] == pytest.approx(0, abs=1e-6)


def test_effects_that_could_be_chance_are_still_listed():
    x = hadamard(8)[:, 1:]
    found = lf.sensitivity(np.c_[x, x @ np.arange(7, 0, -1)])
    assert (found.ranking, "they are x1 (" in found.reason) == ([], True)


def test_repeats_of_a_few_random_points_are_not_taken_for_more_evidence():
    rng = np.random.default_rng(0)
    x, y = rng.random((12, 2)).repeat(4, axis=0), rng.normal(size=12).repeat(4)
    assert not lf.sensitivity(np.c_[x, y + 0.01 * rng.normal(size=48)]).ranking


@pytest.mark.parametrize("how", ["function", "runs"])
@pytest.mark.parametrize("fails", [lambda c: c > 6, lambda c: c < 1.1, lambda c: 4 < c < 5])
def test_an_input_that_makes_runs_crash_is_named(how, fails):
    def f(x):
        return float("nan") if fails(x[2]) else x[0] + 2 * x[1]

    bounds = dict.fromkeys("abc", (1, 9))
    if how == "runs":
        found = lf.sensitivity(lf.BlackBox(f).sample(bounds, 300))
    else:
        found = lf.sensitivity(f, bounds)
    assert (found.crash_inputs, found.total_interval["c"][1]) == (("c",), 1)
    assert found.summary.endswith("fails depends on c.")


def test_an_option_that_crashes_is_named_but_random_crashes_name_nothing():
    space, rng = {"a": (0, 1), "kind": lf.Choice(["p", "q", "r"])}, np.random.default_rng(0)
    found = lf.sensitivity(lambda x: x[0] / int(x[1] != "q"), space)
    assert (found.crash_inputs, "with q, " in found.notes[1]) == (("kind",), True)
    assert not lf.sensitivity(lambda x: x[0] / int(rng.random() > 0.2), space).crash_inputs


def test_random_crashes_name_an_input_at_the_stated_rate():
    """At 1%, eight or more of 200 have a chance of 0.1%."""
    space, rng, named = (
        lf.Space([(0, 1), (0, 1), lf.Choice(list("pqr"))]),
        np.random.default_rng(0),
        0,
    )
    for _ in range(200):
        codes = space.from_unit(rng.random((60, 3)))
        named += bool(with_crashes(Sensitivity(""), space, codes[10:], codes[:10]).crash_inputs)
    assert named < 8


def test_rounding_residue_has_no_ranking():
    def f(x):
        return (0.1 * x[0] + 0.7 * x[1] + 57.31) - 0.1 * x[0] - 0.7 * x[1]

    x = lf.sample([(1, 9)] * 2, 60, rng=0)
    for found in lf.sensitivity(f, [(1, 9)] * 2), lf.sensitivity(np.c_[x, f(x.T)]):
        assert (found.ranking, "rounding" in found.reason) == ([], True)


def test_a_table_is_ranked_with_the_options_of_reading_it():
    x = lf.sample([(0, 1)] * 2, 40, rng=0)
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "sum": x.sum(axis=1), "y": x @ [1, 2]})
    assert lf.sensitivity(table, inputs="a,b").total["b"] == pytest.approx(0.8, abs=0.02)
