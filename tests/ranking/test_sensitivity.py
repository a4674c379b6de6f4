"""Against analytic Sobol indices."""

import numpy as np
import pytest
from scipy import stats

import landform as lf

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
    assert found.total_interval["x1"] == found.total_interval["x4"] == (0, 1)


@pytest.mark.parametrize("seed", range(6))
def test_a_rare_jump_rules_out_no_input(seed):
    f = lf.BlackBox(lambda x: x.sum(axis=1) > 2.6, vectorized=True)
    found = lf.sensitivity(f, [(0, 1)] * 3, budget=12_000, rng=seed)
    # With c = 0.4, a case fails with the chance p = c³/6, and E[Var(y | the others)] = p − c⁴/12.
    p = 0.4**3 / 6
    exact = (p - 0.4**4 / 12) / (p * (1 - p))
    assert [low < exact < high for low, high in found.total_interval.values()] == [True] * 3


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


MIXED = {"a": stats.norm(0, 0.5), "n": lf.Integer(1, 3), "kind": lf.Choice(list("xyz"))}
PARTS = np.array([0.25, 2 / 3, 2 / 3])


def additive(x):
    return x[0] + x[1] + {"x": 0, "y": 1, "z": -1}[x[2]]


@pytest.mark.parametrize("how", ["function", "point", "runs"])
def test_each_kind_of_input_gets_its_share_of_the_variance(how):
    if how == "runs":
        found = lf.sensitivity(lf.BlackBox(additive).sample(MIXED, 600))
    else:
        found = lf.sensitivity(additive, MIXED, at=[0, 2, "x"] if how == "point" else None)
    assert list(found.total.values()) == pytest.approx(PARTS / PARTS.sum(), abs=0.04)


@pytest.mark.parametrize("at", [[0.5, 0.5, 0.5], [0.41, 0.27, 0.6], [0, 1, 0.9]])
@pytest.mark.parametrize(
    ("printed", "within"),
    [
        (lambda y: float(f"{y:.5g}"), 0.1),
        (lambda y: float(f"{y:.7g}"), 0.03),
        (lambda y: float(np.float32(y)), 0.05),
        (lambda y: round(y * 37) / 37, 0.05),
    ],
)
def test_each_step_clears_the_printed_digits(printed, within, at):
    found = lf.sensitivity(lambda x: printed(1000 + x @ [3, 2, 40]), [(0, 1)] * 3, at=at)
    assert list(found.slopes.values()) == pytest.approx([3, 2, 40], rel=within)


def test_an_exact_output_needs_no_wider_step():
    found = lf.sensitivity(lambda x: x[0] + 2 * x[1], [(0, 1)] * 3, at=[0.5] * 3)
    assert (found.evaluations, found.notes) == (8, ())


def test_an_input_that_crashes_beside_the_point_is_named():
    found = lf.sensitivity(lambda x: x[0] / int(x[1] <= 0.5), [(0, 1)] * 2, at=[0.5, 0.5])
    assert found.crash_inputs == ("x2",)
