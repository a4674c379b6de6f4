"""Against analytic Sobol indices."""

import numpy as np
import pytest

import landform as lf
from landform.feedback.influence import of_model
from landform.surrogate.selection import QUICK, fit_and_validate

A = np.array([0, 1, 4.5, 9, 99, 99, 99, 99])
PARTS = 1 / (3 * (1 + A) ** 2)
WHOLE = np.prod(1 + PARTS) - 1


def ishigami(x):
    return np.sin(x[..., 0]) * (1 + 0.1 * x[..., 2] ** 4) + 7 * np.sin(x[..., 1]) ** 2


def sobol_g(x):
    return np.prod((np.abs(4 * x - 2) + A) / (1 + A))


@pytest.mark.parametrize(
    ("f", "bounds", "budget", "first", "total", "within"),
    [
        (ishigami, [(-np.pi, np.pi)] * 3, 500, [0.3139, 0.4424, 0], [0.5576, 0.4424, 0.2437], 0.02),
        (
            sobol_g,
            [(0, 1)] * 8,
            5000,
            PARTS / WHOLE,
            PARTS * (WHOLE + 1) / (1 + PARTS) / WHOLE,
            0.02,
        ),
        (np.prod, [(-1, 1)] * 3, None, [0, 0, 0], [1, 1, 1], 0.001),
        (
            lambda x: np.log10(x[0]) + x[1] * 1e-6,
            [lf.LogScale(1, 100), (0, 1e6), (5, 5)],
            None,
            [0.8, 0.2, 0],
            [0.8, 0.2, 0],
            0.001,
        ),
        # No polynomial follows this one.
        (
            lambda x: np.sin(400 * x[0]) + 2 * x[1],
            [(0, 1)] * 3,
            6000,
            [0.6, 0.4, 0],
            [0.6, 0.4, 0],
            0.1,
        ),
    ],
)
def test_global_indices(f, bounds, budget, first, total, within):
    calls = []
    found = lf.sensitivity(lambda x: calls.append(x) or f(x), bounds, budget=budget)
    assert found.evaluations == len(calls) <= (budget or 300)
    assert ((np.transpose(bounds)[0] <= calls) & (calls <= np.transpose(bounds)[1])).all()
    for values, intervals, expected in [
        (found.first_order, found.first_order_interval, first),
        (found.total, found.total_interval, total),
    ]:
        assert list(values.values()) == pytest.approx(expected, abs=within)
        assert all(
            low - 1e-4 <= e <= high + 1e-4
            for e, (low, high) in zip(expected, intervals.values(), strict=True)
        )


def test_runs_that_fail_are_left_out():
    found = lf.sensitivity(
        lambda x: (x[0] + 5 * x[1]) / int(x[2] < 0.7), dict.fromkeys("abc", (0, 1))
    )
    assert found.ranking == ["b", "a", "c"]
    assert found.total["b"] == pytest.approx(25 / 26, abs=0.15)
    assert "runs failed" in found.notes[0]


def test_the_local_ranking_has_no_units():
    def f(x):
        return x[0] ** 2 + x[1] / 1000

    found = lf.sensitivity(f, {"m": (0, 1), "mm": (0, 4000)}, at={"mm": 0, "m": 1})
    assert (found.ranking, found.evaluations) == (["mm", "m"], 6)
    assert (found.total, found.slopes) == (
        pytest.approx({"m": 0.2, "mm": 0.8}),
        pytest.approx({"m": 2, "mm": 0.001}),
    )


@pytest.mark.parametrize("at", [None, [0.5, 0.5]])
def test_a_constant_has_no_ranking(at):
    found = lf.sensitivity(lambda x: 3, [(0, 1)] * 2, at=at)
    assert (found.ranking, bool(found.reason)) == ([], True)


def test_a_table_gives_total_indices_whatever_its_order():
    x = lf.sample([(-np.pi, np.pi)] * 3, 1000, rng=0)
    table = np.c_[x, ishigami(x)]
    found = lf.sensitivity(table)
    assert list(found.total.values()) == pytest.approx([0.5576, 0.4424, 0.2437], abs=0.06)
    assert (found.quality > 0.99, found.total) == (True, lf.sensitivity(table[::-1]).total)


def test_repeats_cannot_make_noise_look_predictable():
    found = lf.sensitivity(np.tile(np.random.default_rng(0).normal(size=(80, 4)), (6, 1)))
    assert (found.ranking, found.quality < 0.1, "too little" in found.reason) == ([], True, True)


def test_inputs_that_move_together_are_mentioned():
    x = lf.sample([(0, 1)] * 3, 300, rng=0)
    found = lf.sensitivity(np.c_[x, 1 - x[:, 0], 1.0 * (x[:, 1] > 0.5)])
    assert (found.ranking[0], "move together" in found.notes[0]) == ("x2", True)


def test_a_choice_is_ranked_as_one_input():
    unit = lf.sample([(0, 1)] * 4, 400, rng=0)
    level, unit[:, 2] = (6 * unit[:, 1]).astype(int), 0.5
    effects = np.array([1, -1, 0, 1, -1, 0]) / 2  # Their variance is twice that of the first input.
    fit = fit_and_validate(unit, unit[:, 0] + effects[level], levels=[0, 6, 0, 3], effort=QUICK)
    found = of_model(tuple("abcd"), fit, np.random.default_rng(0))
    assert found.total == pytest.approx({"a": 1 / 3, "b": 2 / 3, "d": 0}, abs=0.05)
    assert (found.notes, found.quality) == ((), fit.model.quality)


@pytest.mark.parametrize("seed", range(6))
def test_a_rare_jump_rules_out_no_input(seed):
    found = lf.sensitivity(lambda x: bool(x.sum() > 2.6), [(0, 1)] * 3, rng=seed)
    assert found.reason or min(high for _, high in found.total_interval.values()) > 0.5


@pytest.mark.parametrize(("at", "size"), [(None, 0.3), ([0.5] * 3, 0.01)])
def test_noise_is_credited_to_no_input(at, size):
    rng = np.random.default_rng(0)
    found = lf.sensitivity(lambda x: x[0] + size * rng.normal(), [(0, 1)] * 3, at=at, budget=6000)
    assert (found.ranking[0], found.total["x2"] < 0.15, found.total["x3"] < 0.15) == (
        "x1",
        True,
        True,
    )
    assert "Repeated runs differ" in found.notes[0]
    assert not lf.sensitivity(lambda x: rng.normal(), [(0, 1)] * 3, at=at).ranking
