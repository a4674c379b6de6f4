"""The atlas, sampling errors, and what `analyze` does with them and with a budget."""

import json

import numpy as np
import pytest
from samples import base, design, wavy_bowl

import landform as lf
from landform import bbob, feature_uncertainty

UNIT = lf.sample([(0, 1)] * 3, 400, rng=0)


def atlas(y, x=UNIT, **more):
    return lf.analyze(np.c_[x, y], select="basic", **more).atlas


@pytest.mark.parametrize("function", [1, 5, 8, 13, 20, 22])
def test_an_unseen_instance_is_named(function):
    found = atlas(bbob.evaluate(function, 3, UNIT))
    assert found.near[0].function == function
    assert found.accuracy > 0.8


def test_units_direction_and_row_order_do_not_move_the_atlas():
    y = bbob.evaluate(15, 1, UNIT)
    moved = atlas(7 - 1e9 * y[::-1], UNIT[::-1] * [1e-3, 1, 50] + 3, maximize=True)
    for own, other in zip(atlas(y).matches[:5], moved.matches, strict=False):
        assert (own.function, own.distance) == (other.function, pytest.approx(other.distance, 0.05))


@pytest.mark.parametrize("y", [UNIT[:, 0] > 0.5, -((UNIT - 0.5) ** 2).sum(axis=1)])
def test_a_cliff_and_a_dome_are_near_nothing(y, command, tmp_path):
    np.savetxt(tmp_path / "runs.csv", np.c_[UNIT, y], delimiter=",")
    assert (
        "None of the 24 BBOB test functions is near" in command("analyze", tmp_path / "runs.csv")[1]
    )


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        (UNIT[:, :1], UNIT[:, 1], "2 to 40 inputs"),
        (UNIT[:20], UNIT[:20, 0], "30 distinct points"),
        (UNIT, np.ones(400), "the same at every point"),
    ],
)
def test_no_atlas_has_a_reason(x, y, cause):
    found = atlas(y, x)
    assert cause in found.reason
    assert not found.near


@pytest.mark.parametrize("most_rows", [2500, 75])
def test_errors_match_the_scatter_of_fresh_samples(most_rows):
    names = ["ela_meta.lin_simple.adj_r2", "ela_distr.skewness", "nbc.nb_fitness.cor", "ic.m0"]
    samples = [(x, wavy_bowl(x)) for x in (design("uniform", 300, 3, k) for k in range(100))]
    scatter = np.std([list(lf.features(*s, names).values()) for s in samples], axis=0, ddof=1)
    errors = [
        feature_uncertainty(*s, names, most_rows=most_rows).error.values() for s in samples[:4]
    ]
    assert np.mean([list(each) for each in errors], axis=0) == pytest.approx(scatter, rel=0.3)


def test_errors_ignore_row_order_and_show_what_depends_on_size():
    x, y = base()
    found = feature_uncertainty(x, y, ["basic", "bt.min.diffs.sd"])
    assert (found.error["basic.observations"], found.shift["basic.observations"]) == (0, -100)
    assert np.isnan(found.error["bt.min.diffs.sd"])
    assert (
        feature_uncertainty(x, y, "nbc").error == feature_uncertainty(x[::-1], y[::-1], "nbc").error
    )


def test_no_error_is_given_where_halves_cannot_show_it():
    x, select = UNIT[:300], ["ela_distr", "ela_meta.quad_simple.*", "ic.eps_s", "nbc.nn_nb.cor"]
    pole = feature_uncertainty(x, 1 / ((x - 0.4) ** 2).sum(axis=1), select)
    assert [name for name, error in pole.error.items() if error > 0] == ["nbc.nn_nb.cor"]
    assert "extreme values of y" in pole.to_dict()["reasons"]["ela_distr.kurtosis"]
    # One input has no curvature, so the smallest coefficient of a square is noise.
    wavy = feature_uncertainty(x, x[:, 0] ** 2 + np.sin(40 * x[:, 1]) + x[:, 2], select)
    assert set(wavy.reasons) == {"ela_distr.number_of_peaks", "ela_meta.quad_simple.cond"}
    assert {name for name, error in wavy.error.items() if np.isnan(error)} == set(wavy.reasons)


def test_the_command_and_the_page(command, tmp_path):
    x = design("uniform", 300, 2)
    np.savetxt(
        tmp_path / "runs.csv", np.c_[x, (x[:, 0] ** 2 - 9) ** 2 + 9 * x[:, 1] ** 2], delimiter=","
    )
    arguments = "--json", "--atlas", "--uncertainty", "--report", tmp_path / "page.html"
    found = json.loads(command("analyze", tmp_path / "runs.csv", *arguments)[1])
    page = (tmp_path / "page.html").read_text("utf-8")
    assert len(found["atlas"]["matches"]) == 24
    assert f"± {found['uncertainty']['error']['ic.m0']:.2g}" in page
    assert "one of 2 places" in page
    assert 'alt="Barrier tree"' in page


def test_the_gaps_between_the_levels_of_a_grid_are_not_walls(tmp_path):
    x = np.array([(a, b) for a in np.linspace(-1, 1, 100) for b in (-1, 0, 0.2, 1)])
    page = lf.write_report(lf.analyze(np.c_[x, (x**2).sum(axis=1)]), tmp_path / "page.html")
    assert "ends in one place" in page.read_text("utf-8")


def test_a_problem_states_its_cost_and_then_keeps_to_a_budget(command, problem):
    path = problem("def f(x): return x[0] ** 2 + 10 * x[1] ** 2", "python = 'sim:f'")
    status, _, err = command("analyze", path, "--select", "ela_conv,ela_curv")
    assert status == 2
    assert "ela_conv up to 1,000, ela_curv up to 1,300" in err
    assert not path.with_suffix(".journal").exists()
    for _ in range(2):
        out = command(
            "analyze", path, "--select", "ela_curv", "--budget", 70, "--scale", "none", "--json"
        )[1]
        found = json.loads(out)
        assert (found["rows"], found["evaluations"]) == (100, {"ela_curv": 65})
        assert found["features"]["ela_curv.hessian_cond.med"] == pytest.approx(10)
        # The journal has the five centres from the sample already.
        assert len(lf.read_journal(path.with_suffix(".journal"))) == 160
