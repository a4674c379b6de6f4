"""A twin of runs agrees with them, and is as smooth or as rough as its original."""

import contextlib
import json
import runpy
import subprocess
import sys
from functools import cache

import ioh
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import landform as lf
from landform.space import as_space
from landform.surrogate.selection import QUICK
from landform.surrogate.surrogate import fit_surrogate
from landform.twin import basin, flattening

BOX = [(-5, 5)] * 2
SELECT = ["ela_meta.*r2", "ela_distr.skewness", "nbc"]
NEW = lf.sample(BOX, 400, rng=99)
TURN = np.array([[0.8, 0.6], [-0.6, 0.8]])


def shifted(x):
    return (np.asarray(x) - [1.0, -2.0]) @ TURN


def valley(x):
    return 7 + optimize.rosen(np.transpose(x))


def cone(x):
    return 100 + np.sqrt(shifted(x) ** 2 @ [1, 400])


def waves(x):
    return np.exp(np.sin(x[..., 0] / 2) + np.cos(x[..., 1] / 2)) + x[..., 0] / 10


def rippled(x):
    return (shifted(x) ** 2 - 3 * np.cos(40 * shifted(x))).sum(axis=-1)


def stepped(x):
    return np.pi * np.round(2 * shifted(x)) ** 2 @ [1, 2**0.5]


@cache
def twin_of(f):
    x = lf.sample(BOX, 200, rng=0)
    return lf.synthesize(np.c_[x, f(x)], BOX, select=SELECT)


def local_minima(f):
    y = f(np.c_[np.linspace(0, 2, 4001), np.full(4001, -2.0)])
    return int(((y[1:-1] < y[:-2]) & (y[1:-1] < y[2:])).sum())


@pytest.mark.parametrize(
    ("f", "parts"),
    [
        (valley, {"polynomial"}),
        (cone, {"Gaussian process", "basin"}),
        (waves, {"Gaussian process"}),
    ],
)
def test_a_smooth_function_gets_no_texture_and_keeps_its_optimum(f, parts):
    twin, best = twin_of(f), optimize.differential_evolution(f, BOX, tol=1e-12, rng=0)
    assert set(twin.report.agreement.parts) == parts and twin.report.trust == "high"
    assert twin(NEW) == pytest.approx(f(NEW), abs=0.01 * f(NEW).std())
    assert twin.optimum.x == pytest.approx(best.x, abs=0.02)
    assert twin.summary.startswith("Good for choosing") and "\n" not in twin.summary


@pytest.mark.parametrize("f", [valley, waves])
def test_rounding_does_not_stop_a_finite_difference_optimizer(f):
    twin = twin_of(f)
    found = optimize.minimize(twin, twin.optimum.x + 0.1, bounds=BOX, tol=1e-15)
    assert found.fun - twin.optimum.y < 1e-10 * f(NEW).std()
    near = twin(twin.optimum.x + np.outer(np.arange(50), [1e-9, 0]))
    assert np.abs(np.diff(near, 2)).max() < 1e-13 * f(NEW).std()


def test_ripples_that_the_runs_cannot_resolve_become_a_trained_texture():
    twin = twin_of(rippled)
    bowl = (shifted(NEW) ** 2).sum(axis=1)
    assert (twin(NEW) - bowl).std() == pytest.approx((rippled(NEW) - bowl).std(), rel=0.3)
    assert local_minima(twin) > 3 and twin.report.trust == "medium"
    found = stats.spearmanr(twin(NEW), rippled(NEW)).statistic
    assert twin.report.agreement.correlation == pytest.approx(found, abs=0.03)
    assert twin.report.reached and "fresh" in twin.report.method and len(twin.trace)
    assert twin(lf.sample(BOX, 20_000, rng=1)).min() >= twin.optimum.y


def test_ties_give_plateaus_but_printed_digits_do_not():
    twin = twin_of(stepped)
    assert np.mean(twin(NEW + 1e-3) == twin(NEW)) > 0.9
    assert stats.spearmanr(twin(NEW), stepped(NEW)).statistic > 0.95
    assert "plateaus" not in twin_of(lambda x: waves(x).round(2)).report.agreement.parts


@pytest.mark.parametrize("f", [np.exp, np.abs, lambda t: -1 / t, lambda t: t**3])
def test_the_flat_form_equals_the_surrogate(f):
    space = as_space([(1, 9)] * 3)
    x, new = lf.sample(space, 60, rng=0), lf.sample(space, 200, rng=1)
    y = f(np.log(x[:, 0]) + np.abs(np.sin(x[:, 1] / 2)) + x[:, 0] * x[:, 2] / 50)
    surrogate, fit = fit_surrogate(space, x, y, "y", QUICK._replace(good=0, held_out=12))
    warp, form = fit.model.regressor.warp, fit.model.regressor.form
    ends = surrogate.encoded(np.array([space.low, space.high]))
    flat = flattening.process(form, np.full(3, 0.3), ends)
    found = flattening.unwarp(warp, 2.0, -3.0)(flat(surrogate.encoded(new)))
    assert 2 - 3 * found == pytest.approx(surrogate.predict(new), abs=1e-4 * y.std())


def test_a_lopsided_basin_is_found_from_runs_far_above_its_floor():
    points = np.random.default_rng(0).uniform(-1, 1, (150, 3))
    z = (points - [0.2, -0.4, 0.1]) @ stats.ortho_group.rvs(3, random_state=0)
    y = (np.where(z > 0, 5 * z, z) ** 2 @ [1, 10, 100]) ** 0.8
    found = basin.fit_basin(points, y - y.min())
    assert found.centre == pytest.approx([0.2, -0.4, 0.1], abs=1e-3)
    assert found.floor == pytest.approx(-y.min(), rel=1e-3)


def test_scans_find_ripples_too_faint_for_a_sample_and_the_budget_holds():
    seen = []

    def faint(x):
        seen.append(x)
        return (shifted(x) ** 2 - 0.02 * np.cos(150 * shifted(x))).sum(axis=-1)

    assert local_minima(twin_of(faint)) == 1
    seen.clear()
    twin = lf.synthesize(faint, BOX, n=200, select=SELECT)
    assert len(seen) == twin.evaluations == 200 and np.abs(seen).max() <= 5
    assert local_minima(twin) > 3
    assert local_minima(lf.synthesize(cone, BOX, n=200, select=SELECT)) == 1


def test_a_mixed_problem_keeps_its_names_units_and_direction(tmp_path):
    evil, calls = '"""\nraise SystemExit # \\', []
    inputs = {"rate": lf.LogScale(1e-4, 1), "bays": lf.Integer(1, 6), "span": 24, "x": (0, 2)}
    space = lf.Space(inputs | {"alloy": lf.Choice(["steel", evil, "tin"])}, require="x < bays")

    def strength(rate, bays, span, x, alloy):
        calls.append(x < bays)
        if x < 0.1:
            raise RuntimeError
        bonus = {"steel": 1, evil: 5, "tin": 0}[alloy]
        return span + bonus - (np.log10(rate) + 2) ** 2 - (bays - 4) ** 2 - (x - 1.5) ** 2

    box = lf.BlackBox(strength, keywords=True, journal=tmp_path / "j", version="1")
    twin = lf.synthesize(box, space, n=120, maximize=True, select=SELECT)
    best = {"rate": 0.01, "bays": 4, "span": 24, "x": 1.5, "alloy": evil}
    assert twin.best == best | {name: pytest.approx(best[name], rel=1e-4) for name in ("rate", "x")}
    assert twin.optimum.y == pytest.approx(29)
    assert all(calls) and len(calls) <= 120
    assert twin.feasible is None and "never fails" in " ".join(twin.notes)
    frame = pd.DataFrame([best, best | {"alloy": "tin", "bays": 2.2}])
    assert twin(frame) == pytest.approx([29, 20]) == twin(frame.to_numpy())
    assert twin(best | {"alloy": "steel"}) == pytest.approx(25)
    with pytest.raises(lf.InputError, match="brass"):
        twin(best | {"alloy": "brass"})

    calls.clear()
    again = lf.synthesize(box, space, n=120, maximize=True, select=SELECT)
    loaded, x = lf.Twin.load(twin.save(tmp_path / "twin.json")), lf.sample(twin.bounds, 30, rng=0)
    plain = runpy.run_path(str(twin.export(tmp_path / "plain.py")))
    assert len(calls) <= 2 and loaded.best == twin.best and evil in plain["PLACES"]["alloy"]
    assert all(np.array_equal(each(x), twin(x)) for each in (again, loaded, plain["twin"]))
    problem = twin.to_ioh()
    assert problem(twin.optimum.x) == twin.optimum.y and problem.state.optimum_found
    assert problem.meta_data.optimization_type == ioh.OptimizationType.MAX
    assert problem.bounds.ub.tolist() == [1, 6, 24, 2, 1]


def test_the_best_point_meets_a_constraint_that_the_optimum_breaks(tmp_path):
    space = lf.Space({"a": (0, 2), "b": (0, 2)}, require="a + b < 2")
    twin = lf.synthesize(lambda x: ((x - 1.1) ** 2).sum(), space, n=100, select=SELECT)
    assert twin.optimum.x == pytest.approx([1.1, 1.1], abs=1e-3)
    assert twin.best == pytest.approx({"a": 1, "b": 1}, abs=0.02) and sum(twin.best.values()) < 2
    assert twin.best_point.y == pytest.approx(0.02, abs=1e-3) and twin.report.trust == "medium"
    assert lf.Twin.load(twin.save(tmp_path / "twin.json")).best == twin.best


@pytest.mark.parametrize(
    ("limit", "least"),
    [
        ("[outputs.cost]\n[outputs.size]\nfails_below = 0.6", 0.6),
        ("[outputs.cost]\nfails_below = 0.09\n[outputs.size]", 0.6),
        ("[outputs.cost]\nfails_above = 0.09\n[outputs.size]", 0.299),
    ],
)
def test_the_best_point_passes_the_limits(limit, least, tmp_path):
    (tmp_path / "sim.py").write_text("def f(x): return [(x[0] - 0.3) ** 2, x[0]]")
    path = tmp_path / "p.toml"
    path.write_text(f"[inputs]\na = [0.1, 1]\n[blackbox]\npython = 'sim:f'\n{limit}")
    assert least < lf.synthesize(path, n=40, select=SELECT).best["a"] < least + 0.04


def test_one_flat_region_gives_no_plateaus_and_a_long_tail_hides_no_optimum():
    flat = lf.synthesize(lambda x: max(np.exp(x[0] / 3) + x[1] - 2, 0), BOX, n=160, select=SELECT)
    assert "plateaus" not in flat.report.agreement.parts
    steep = twin_of(lambda x: np.exp((shifted(x) ** 2).sum(axis=1) / 2) - 9)
    assert stats.spearmanr(steep(NEW), (shifted(NEW) ** 2).sum(axis=1)).statistic > 0.99


def test_noise_that_repeats_show_is_not_imitated():
    x = np.tile(lf.sample(BOX, 100, rng=0), (2, 1))
    y = (x**2).sum(axis=1) + np.random.default_rng(0).normal(0, 2, len(x))
    twin = lf.synthesize(np.c_[x, y], BOX, select=SELECT)
    assert local_minima(twin) <= 1 and twin.optimum.x == pytest.approx([0, 0], abs=0.3)


@pytest.mark.parametrize("f", [valley, cone, waves, rippled, stepped])
def test_saved_and_exported_twins_give_the_same_values(f, tmp_path):
    twin = twin_of(f)
    loaded = lf.Twin.load(twin.save(tmp_path / "twin.json"))
    plain = runpy.run_path(str(twin.export(tmp_path / "plain.py")))
    assert np.array_equal(loaded(2 * NEW), twin(2 * NEW)) and loaded.to_dict() == twin.to_dict()
    assert np.array_equal(plain["twin"](2 * NEW), twin(2 * NEW))


def test_an_exported_twin_needs_only_numpy_and_replaces_no_other_file(tmp_path):
    twin = twin_of(waves)
    twin.export(twin.export(tmp_path / "plain.py"))
    code = (
        "import sys; sys.modules.update(landform=None, scipy=None)\n"
        "from plain import *; print(twin(OPTIMUM_X))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert float(printed) == twin.optimum.y
    (mine := tmp_path / "mine.py").write_text("x = 1")
    with pytest.raises(lf.InputError, match="name another file"):
        twin.export(mine)


def test_a_file_whose_arrays_do_not_fit_is_refused(tmp_path):
    path = twin_of(waves).save(tmp_path / "twin.json")
    fields = json.loads(path.read_text())
    fields["landscape"]["trend"]["form"]["knots"].pop()
    path.write_text(json.dumps(fields))
    with pytest.raises(lf.InputError, match="damaged"):
        lf.Twin.load(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": None}, "needs bounds"),
        ({"bounds": [(0, 1)] * 51}, "1 to 50 inputs"),
        ({"n": 5}, "at least 20"),
        ({"n": 0}, "at least 20"),
        ({"select": "ic"}, "no feature that can be trained"),
        ({"spread": {"ela_distr.skew": 1}}, "Did you mean"),
        ({"sep": ";"}, "for tables"),
        ({"missing": "skip"}, "missing"),
    ],
)
def test_bad_options_cost_no_run(options, message):
    calls = []
    with pytest.raises(lf.InputError, match=message):
        lf.synthesize(calls.append, **{"bounds": BOX} | options)
    assert not calls


def bfgs(f, bounds, seed):
    optimize.minimize(f, lf.sample(bounds, 1, rng=seed)[0], bounds=bounds)


def blind(f, bounds, seed):
    f(np.random.default_rng(seed).uniform(*np.transpose(bounds), (37, len(bounds))))


def test_optimizers_are_ranked_as_on_the_original():
    optimizers = {"blind": blind, "BFGS": bfgs}
    found = twin_of(valley).rank_optimizers(optimizers, budget=150, repeats=8)
    assert found.ranking == ["BFGS", "blind"] and found.contenders == ["BFGS"]
    assert found.trust == "high" and found.evaluations == 2 * 150 * 8
    assert json.loads(json.dumps(found.to_dict()))["loss"] == found.loss
    y = valley(np.random.default_rng(0).uniform(-5, 5, (60_000, 2))).reshape(400, 150) - 7
    expected = np.log10((np.minimum.accumulate(y, axis=1) / np.median(y)).clip(max=1)).mean()
    low, high = twin_of(valley).rank_optimizers({"blind": blind}, budget=150).interval["blind"]
    assert low < expected < high < low + 0.8


def test_a_maximised_twin_is_negated_and_no_optimizer_outlasts_its_budget():
    x, seen = lf.sample(BOX, 40, rng=0), []
    twin = lf.synthesize(np.c_[x, 3 - (x**2).sum(axis=1)], BOX, maximize=True, select=SELECT)

    def stubborn(f, bounds, seed):
        while True:
            with contextlib.suppress(Exception):
                seen.append(f([0, 0]))

    assert twin.rank_optimizers({"a": stubborn}, budget=5, repeats=3).loss == {"a": -8}
    assert seen[0] == pytest.approx(-3) and len(seen) <= 15


@pytest.mark.parametrize(
    ("optimizers", "options", "message"),
    [
        ([bfgs], {}, "by name"),
        ({"a": "BFGS"}, {}, "a function of"),
        ({"a": lambda f: None}, {}, "a function of"),
        ({"idle": lambda f, bounds, seed: None}, {}, "without calling f"),
        ({"a": bfgs}, {"budget": 0}, "budget"),
        ({"a": bfgs}, {"repeats": 1}, "repeats"),
    ],
)
def test_bad_optimizers_are_refused(optimizers, options, message):
    with pytest.raises(lf.InputError, match=message):
        twin_of(valley).rank_optimizers(optimizers, **options)
