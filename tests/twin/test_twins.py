import json
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cma
import ioh
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import optimize

import landform as lf
from landform.space import as_space
from landform.twin import model, stages, starts, trials
from landform.twin.target import as_target

BOX = {"speed": (10, 40), "gap": lf.LogScale(0.1, 100)}
TARGET = {
    "ela_meta.lin_simple.adj_r2": 0.3,
    "ela_meta.quad_w_interact.adj_r2": 0.7,
    "ela_distr.skewness": 1.2,
    "nbc.nn_nb.mean_ratio": 0.7,
    "ic.h_max": 0.8,
}


@pytest.fixture(scope="module")
def twin():
    return lf.synthesize(TARGET, BOX, n=200)


def test_the_features_match_on_designs_that_it_never_saw(twin):
    designs = [lf.sample(BOX, 200, rng=seed) for seed in range(100, 130)]
    found = pd.DataFrame([dict(lf.features(x, twin(x), list(TARGET), bounds=BOX)) for x in designs])
    assert twin.report.reached
    for name, check in twin.report.features.items():
        assert check.twin == pytest.approx(found[name].median(), abs=found[name].std())
        assert (check.high - check.low) / 6 == pytest.approx(found[name].std(), rel=0.6)
        if check.role == "trained":
            assert abs(found[name].mean() - TARGET[name]) < found[name].std()


def test_the_held_out_family_changes_nothing_and_the_seed_everything(twin):
    x, state = lf.sample(BOX, 50, rng=0), (torch.get_rng_state(), np.random.get_state()[1].copy())  # noqa: NPY002
    with torch.no_grad():
        same = lf.synthesize(dict(reversed(TARGET.items())) | {"ic.h_max": 0.01}, BOX, n=200)
    assert np.array_equal(same(x), twin(x))
    assert same.report.reached and not same.report.features["ic.h_max"].matches
    assert abs(np.corrcoef(lf.synthesize(TARGET, BOX, n=200, rng=1)(x), twin(x))[0, 1]) < 0.99
    assert torch.equal(state[0], torch.get_rng_state())
    assert np.array_equal(state[1], np.random.get_state()[1])  # noqa: NPY002


@pytest.mark.parametrize(
    ("impossible", "missed"),
    [
        ({"ela_meta.lin_simple.adj_r2": 0.99, "ela_meta.quad_simple.adj_r2": 0.05}, "ela_meta"),
        ({"ela_distr.skewness": 0.5, "ela_level.mmce_lda_25": 0.95}, "ela_level"),
    ],
)
def test_an_impossible_target_is_not_reached(impossible, missed):
    report = lf.synthesize(impossible, [(0, 1)] * 2, n=200, players=True).report
    assert not report.reached and report.missed[0].startswith(missed)
    assert report.summary.startswith("Not a stand-in") and "off" in repr(report)


def test_the_trace_shows_the_error_falling(twin):
    trace = twin.trace
    assert trace.names == tuple(TARGET)[:4] and trace.error.shape == (len(trace), 4)
    assert np.array_equal(trace.signal, trace.error * trace.sensitivity)
    assert np.linalg.norm(trace.error[-5:].mean(axis=0)) < np.linalg.norm(trace.error[0]) / 2


def test_no_optimizer_beats_its_optimum_even_outside_the_box(twin):
    low, high = np.transpose(twin.bounds)
    assert twin(twin.optimum.x) == twin.optimum.y
    problem = ioh.wrap_problem(twin, "twin", dimension=2, lb=0, ub=100)
    assert problem([20.0, 3.0]) == twin([20, 3]) == twin({"gap": 3, "speed": 20})
    options = {"verbose": -9, "seed": np.nan, "maxfevals": 600}
    found = [
        twin(lf.sample(BOX, 20_000, rng=0)).min(),
        optimize.differential_evolution(twin, twin.bounds, rng=0).fun,
        optimize.minimize(twin, twin.optimum.x, method="Nelder-Mead").fun,
        cma.CMAEvolutionStrategy((low + high) / 2, 20, options).optimize(twin).result.fbest,
    ]
    assert min(found) > twin.optimum.y - 1e-9
    assert twin(low - 1) > twin(low)


def test_it_loads_and_runs_without_torch(twin, tmp_path):
    path, x = twin.save(tmp_path / "a.twin"), lf.sample(BOX, 2500, rng=0)
    loaded = lf.Twin.load(path)
    assert np.array_equal(loaded(x), twin(x)) and loaded.to_dict() == twin.to_dict()
    assert np.array_equal(loaded.trace.signal, twin.trace.signal)
    assert [twin(point) for point in x[-3:]] == pytest.approx(twin(x)[-3:], rel=1e-9)
    code = (
        "import sys; sys.modules['torch'] = None; import landform as lf\n"
        f"print(lf.Twin.load({str(path)!r})([20, 3]))\n"
        "try: lf.synthesize('missing.toml')\nexcept ImportError as error: print(error)"
    )
    value, error = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert float(value) == twin([20, 3]) and "[torch]" in error


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-200], "cut short"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "format version 4"),
        (lambda text: text.replace('"phases"', '"other"'), "lacks synthetic.waves.phases"),
        (lambda text: text.replace('"centre": [', '"centre": [0, '), "damaged"),
        (
            lambda text: text.replace('"offset": ', '"offset": NaN, "was": '),
            "should be a finite number",
        ),
        (lambda text: "[]", "not a saved twin"),
    ],
)
def test_a_damaged_file_is_refused_and_left_alone(twin, tmp_path, damage, message):
    path = twin.save(tmp_path / "twin.json")
    path.write_text(text := damage(path.read_text()))
    with pytest.raises(lf.InputError, match=message):
        lf.Twin.load(path)
    assert path.read_text() == text


def test_it_exports_as_a_file_with_the_same_values(twin, tmp_path):
    plain, x = runpy.run_path(str(twin.export(tmp_path / "plain.py"))), lf.sample(BOX, 50, rng=0)
    assert np.array_equal(plain["twin"](2 * x), twin(2 * x))
    assert twin.summary.startswith("Good as a test function") and twin.report.trust == "low"


def test_a_twin_of_version_2_gives_the_same_values(tmp_path):
    folder = Path(__file__).parents[1] / "data" / "version_2"
    old, expected = (
        lf.Twin.load(folder / "twin.json"),
        json.loads((folder / "twin_values.json").read_text()),
    )
    for each in (old, lf.Twin.load(old.save(tmp_path / "twin.json"))):
        np.testing.assert_allclose(each(expected["points"]), expected["twin"], rtol=1e-12)
        assert each.maximize and each.evaluations == 60


def test_saving_replaces_only_a_twin(twin, tmp_path):
    twin.save(twin.save(tmp_path / "twin.json"))
    (runs := tmp_path / "runs.csv").write_text("a,y\n1,2\n")
    with pytest.raises(lf.InputError, match="not a saved twin"):
        twin.save(runs)
    assert runs.read_text() == "a,y\n1,2\n"


def test_a_grid_with_repeats_is_compared_on_its_own_points_and_in_its_units(tmp_path):
    a, b = (axis.ravel() for axis in np.meshgrid(np.arange(12.0), np.linspace(100, 900, 10)))
    y = 500 - (a - 4) ** 2 - b / 30
    runs = pd.DataFrame({"<script>": a, "b": b, "fixed": 7.0, "yield": y})
    pd.concat([runs.assign(**{"yield": y + step}) for step in (-1, 1)]).to_csv(
        tmp_path / "runs.csv", index=False
    )
    command = [sys.executable, "-m", "landform", "twin", "runs.csv", "--maximize", "--json"]
    command += ["--out", "twin.json", "--report", "twin.html", "--select", "ela_meta.*r2,nbc"]
    command += ["--export", "plain.py"]
    printed = json.loads(subprocess.check_output(command, cwd=tmp_path))
    twin = lf.Twin.load(tmp_path / "twin.json")
    values = twin(runs)
    assert values == pytest.approx(y)
    assert twin.maximize and twin.optimum.x == pytest.approx([4, 100, 7])
    assert runpy.run_path(str(tmp_path / "plain.py"))["twin"]([0, 100, 7]) == twin([0, 100, 7])
    name = "ela_meta.lin_simple.adj_r2"
    mine, theirs = (lf.features(runs.iloc[:, :2], each, name)[name] for each in (values, y))
    check = printed["report"]["features"][name]
    assert (check["twin"], check["target"]) == pytest.approx((mine, theirs))
    assert mine == pytest.approx(theirs, abs=0.05)
    assert "own 120 points" in twin.report.method and "Averaged 240" in twin.report.notes[0]
    page = (tmp_path / "twin.html").read_text("utf-8")
    assert "Confirm them with a real run" in page and "<script>" not in page


def test_unscaled_features_give_one_input_its_units():
    x = lf.sample([(0, 10)], 100, rng=0)
    y = 3000 + 40 * (x[:, 0] - 3) ** 2
    select = ["ela_meta.lin_simple.*", "ela_distr.skewness", "fitness_distance.fitness_mean"]
    twin = lf.synthesize(lf.features(x, y, select, scale="none"), (0, 10))
    assert np.quantile(twin(x), [0.1, 0.5, 0.9]) == pytest.approx(
        np.quantile(y, [0.1, 0.5, 0.9]), rel=0.06
    )


@pytest.mark.parametrize("d", [1, 2, 6])
def test_only_even_designs_are_replaced_by_fresh_ones(d):
    box, generator = as_space([(0, 1)] * d), np.random.default_rng(0)
    x = lf.sample(box, 400, rng=1)
    # With one input, both kinds put one point in each stratum.
    kinds = {"lhs", "sobol"} if d == 1 else {"lhs"}
    assert trials.method_like(box, x, generator) in kinds
    sobol = lf.sample(box, 256, method="sobol", rng=1)
    assert trials.method_like(box, sobol, np.random.default_rng(0)) == "sobol"
    uneven = [x**2, np.round(x * 8) / 8] + [x[:, [0] * d]] * (d > 1)
    assert not any(trials.method_like(box, each, generator) for each in uneven)


def test_slopes_agree_with_differences_of_the_exact_features():
    names = ["ela_meta.quad_simple.cond", "ela_distr.skewness", "disp.ratio_mean_25"]
    generator, box = np.random.default_rng(0), as_space([(0, 1)] * 3)
    target, waves = as_target(dict.fromkeys(names, 1.0)), model.draw_waves(3, generator)
    bench = stages.SyntheticBench(trials.fresh(target, box, 4000, "lhs", generator), waves)
    ground = bench.trial.points, bench.waves, generator
    (vector,) = starts.retextured(starts.draw_start(*ground), 1, *ground)
    stage = stages.Offsets([bench], names, np.ones(3))
    slopes = stage.jacobian(vector, None)
    for at, (step, tolerance) in enumerate([(1e-6, 1e-4), (1e-6, 1e-4), (0.15, 0.35)]):
        move = step * slopes[at] / np.linalg.norm(slopes[at])
        change = (stage.forward(vector + move) - stage.forward(vector - move))[at] / 2
        assert change == pytest.approx(slopes[at] @ move, rel=tolerance)


FEATURES = lf.features(np.eye(30)[:, :2] + np.arange(30)[:, None], np.arange(30.0) ** 2, "nbc")


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ({}, {}, "target needs"),
        ({"nbc": 1.0}, {}, "full name"),
        ({"ela_distr.skewnes": 1.0}, {}, "Did you mean"),
        ({"ela_distr.skewness": np.inf}, {}, "finite"),
        ({"ela_distr.skewness": np.ones(2)}, {}, "one finite number"),
        ({"ic.h_max": 0.5, "ela_distr.skewness": np.nan}, {}, "no feature that can be trained"),
        (TARGET, {"bounds": None}, "needs bounds"),
        (TARGET, {"bounds": [(0, 1)] * 51}, "1 to 50 inputs"),
        (TARGET, {"n": 10**6}, "20,000"),
        (TARGET, {"spread": {"ela_distr.skewness": 0}}, "above 0"),
        (TARGET, {"spread": {"ela_distr.skew": 1}}, "Did you mean"),
        (TARGET, {"objective": "y"}, "for runs"),
        (FEATURES, {"bounds": [(0, 1)] * 3}, "2 inputs"),
        (replace(FEATURES, maximize=True), {"maximize": False}, "maximize=True"),
        (np.c_[np.arange(30.0) ** 2, np.ones(30)], {"bounds": None}, "no landscape"),
    ],
)
def test_a_bad_target_is_refused(target, options, message):
    with pytest.raises(lf.InputError, match=message):
        lf.synthesize(target, **{"bounds": BOX} | options)


@pytest.mark.parametrize("x", [[1, 2, 3], np.ones((2, 3)), [np.nan, 1], "ab", 3.0])
def test_a_bad_point_is_refused(twin, x):
    with pytest.raises(lf.InputError, match=r"^x (needs|has)"):
        twin(x)


def test_a_feature_that_halves_are_too_small_for_still_has_its_noise():
    x = lf.sample([(0, 1)] * 2, 90, rng=0) ** 3
    twin = lf.synthesize(np.c_[x, np.sin(6 * x).sum(axis=1)], select="disp.ratio_mean_*")
    widths = [check.high - check.low for check in twin.report.features.values()]
    assert "own 90 points" in twin.report.method and widths[0] > widths[-1] / 2
