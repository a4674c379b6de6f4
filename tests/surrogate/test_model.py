"""`fit_model`, against the functions behind its runs."""

import pickle
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.metrics import r2_score
from sklearn.tree import ExtraTreeRegressor

from landform.surrogate.encoding import one_hot
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.selection import fit_model
from landform.surrogate.trees import fit_forest


def points(n, d, seed=0):
    return np.random.default_rng(seed).random((n, d))


def error(model, f, d):
    new = points(1000, d, 99)
    return np.sqrt(np.mean((model.predict(new) - f(new.T)) ** 2)) / f(new.T).std()


def coverage(model, new, y):
    low, high = model.interval(new)
    return np.mean((low <= y) & (y <= high))


def wave(x):
    return np.sin(4 * x[0] + x[1]) * np.exp(x[1])


FORMS = {  # The function, the runs, and a power that crowds the points towards 0.
    "Gaussian process": (wave, 30, 1),
    "polynomials": (lambda x: x[0] ** 3 - x[0] * x[1], 60, 1),
    "extra trees": (lambda x: 1.0 * (x[0] > 1e-8), 100, 30),
}


@pytest.fixture(scope="module", params=FORMS)
def fitted(request):
    f, n, power = FORMS[request.param]
    unit, new = points(n, 2) ** power, points(1000, 2, 1) ** power
    return request.param, fit_model(unit, f(unit.T)), new, f(new.T)


def test_each_form_wins_where_it_should_and_its_intervals_hold(fitted):
    form, model, new, y = fitted
    assert model.form == form
    assert model.quality == pytest.approx(r2_score(y, model.predict(new)), abs=0.05)
    assert coverage(model, new, y) >= 0.9


def rebuilt(value):
    """From plain fields alone, with arrays by way of lists."""
    if is_dataclass(value):
        return type(value)(*(rebuilt(getattr(value, each.name)) for each in fields(value)))
    if isinstance(value, tuple):
        parts = map(rebuilt, value)
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if isinstance(value, np.ndarray):
        assert value.dtype in (np.float64, np.intp) and np.isfinite(value).all()
        return np.array(value.tolist(), value.dtype)
    assert type(value) in (int, float, bool, str)
    return value


def test_a_model_is_its_fields(fitted):
    model, new = fitted[1], 1.4 * points(50, 2, 2) - 0.2
    again = rebuilt(model)
    assert len(pickle.dumps(again)) < 20_000
    np.testing.assert_array_equal(again.predict(new), model.predict(new))
    np.testing.assert_array_equal(again.interval(new), model.interval(new))
    assert np.isfinite(model.interval(new)).all()


@pytest.mark.parametrize(
    ("f", "d", "ratios", "within"),
    [
        (lambda x: (1 + 9 * x[0]) ** 2 / (1 + 4 * x[1]) ** 3 * (1 + x[2]), 3, [10, 5, 2], 1e-3),
        (lambda x: 7 - np.exp(3 * x[0] - 2 * x[1] + x[2]), 3, None, 1e-3),
        (lambda x: np.abs(x - 0.4).sum(axis=0), 4, None, 0.06),
        (lambda x: np.cos(2 * x[0] + 2 * x[1] - 3 * x[2] + x[3]), 4, None, 0.02),
        (lambda x: np.tanh(3 * x[1] - 1) / (1 + x[5]), 7, None, 2e-3),
    ],
    ids=["power law", "falling exponential", "kinks", "oblique wave", "two inputs of seven"],
)
def test_structure_is_found_in_15_runs_per_input(f, d, ratios, within):
    unit = points(15 * d, d)
    assert error(fit_model(unit, f(unit.T), ratios=ratios), f, d) < within


def test_intervals_are_as_wide_as_the_noise():
    unit, noise = points(2150, 2), np.random.default_rng(1).normal(0, 0.2, 2150)
    y = wave(unit.T) + noise
    model = fit_model(unit[:150], y[:150])
    low, high = model.interval(unit[150:])
    assert coverage(model, unit[150:], y[150:]) == pytest.approx(0.95, abs=0.04)
    assert np.median(high - low) == pytest.approx(2 * 1.96 * 0.2, rel=0.3)


def test_intervals_hold_on_a_handful_of_runs():
    new = points(300, 2, 99)
    models = (fit_model(points(6, 2, seed), wave(points(6, 2, seed).T)) for seed in range(10))
    assert np.mean([coverage(model, new, wave(new.T)) for model in models]) >= 0.9


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("repeats", [1, 4])
def test_noise_has_no_quality(seed, repeats):
    unit, y = points(60, 4, seed), np.random.default_rng(seed + 10).normal(size=60)
    model = fit_model(np.tile(unit, (repeats, 1)), np.tile(y, repeats))
    assert model.quality == pytest.approx(-0.05, abs=0.15)


def test_the_order_of_rows_and_of_levels_plays_no_part():
    unit, levels, rows = points(240, 2), np.array([0, 4]), np.random.default_rng(0).permutation(40)
    level = (4 * unit[:, 1]).astype(int)
    y = np.array([2, -1, 3, 0.5])[level] * np.exp(unit[:, 0])
    first = np.c_[unit[:, 0], (level + 0.5) / 4]
    second = np.c_[unit[:, 0], (np.array([2, 0, 3, 1])[level] + 0.5) / 4]
    one, other = (
        fit_model(first[:40], y[:40], levels=levels),
        fit_model(second[rows], y[rows], levels=levels),
    )
    np.testing.assert_array_equal(one.predict(first), other.predict(second))
    np.testing.assert_allclose(one.predict(first), y, atol=0.02)


def test_all_levels_are_equally_far_apart():
    x = one_hot((np.arange(5)[:, None] + 0.5) / 5, np.array([5]))
    np.testing.assert_array_equal(np.square(x[:, None] - x).sum(axis=2), 2 - 2 * np.eye(5))


def test_an_optimizer_can_take_differences_of_it():
    def bowl(x):
        return np.cosh(2 * x[0] - 0.6) + (x[1] - 0.7) ** 2 * (2 + np.sin(3 * x[0])) + 1 / (3 + x[2])

    unit = points(80, 3)
    model = fit_model(unit, bowl(unit.T))
    line = model.predict(0.5 + 1e-8 * np.arange(100)[:, None] * np.ones(3))
    assert model.form == "Gaussian process" and np.abs(np.diff(line, 2)).max() < 1e-9
    found = minimize(lambda x: model.predict(x[None])[0], [0.9, 0.1, 0.2], bounds=[(0, 1)] * 3)
    np.testing.assert_allclose(found.x, [0.3, 0.7, 1], atol=0.01)


@pytest.mark.parametrize("size", [1e-300, -1e300])
def test_the_output_may_have_any_size(size):
    unit, new = points(25, 2), points(20, 2, 1)
    predicted = fit_model(unit, size * wave(unit.T)).predict(new) / size
    np.testing.assert_allclose(predicted, wave(new.T), atol=0.05)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([0, 0.25, 0.5, 1])] * 2, st.floats(-1e308, 1e308)),
        min_size=2,
        max_size=8,
    )
)
def test_any_few_runs_give_finite_predictions_inside_their_intervals(runs):
    runs, new = np.array(runs), 1.2 * points(10, 2) - 0.1
    model = fit_model(runs[:, :2], runs[:, 2], levels=np.array([0, 2]))
    (low, high), predicted = model.interval(new), model.predict(new)
    assert np.isfinite([low, high]).all() and np.isfinite(model.quality)
    assert ((low <= predicted) & (predicted <= high)).all()


def test_a_constant_is_predicted_exactly():
    model = fit_model(points(10, 2), np.full(10, 0.1))
    assert np.unique([model.predict(points(5, 2, 1)), *model.interval(points(5, 2, 1))]) == [0.1]


@pytest.mark.parametrize("power", [-1, 0, 0.05, 0.5, 1, 2])
def test_a_warp_is_box_and_coxs_and_is_undone(power):
    warp, y = OutputWarp(2.0, 6.0, power, shift=0.5, pivot=0.25), np.geomspace(0.01, 100, 30)
    expected = (y**power - 1) / power if power else np.log(y)
    np.testing.assert_allclose(warp(y)[y < 14], expected[y < 14], atol=1e-9)
    np.testing.assert_allclose(warp.inverse(warp(y)), y)


def test_trees_as_arrays_are_scikit_learns():
    x = np.random.default_rng(0).permuted(np.tile(np.arange(50.0), (3, 1)), axis=1).T
    y, new = np.sin(x[:, 0] / 5) + x[:, 1] / 50, np.floor(50 * points(100, 3))
    trees = (ExtraTreeRegressor(min_samples_leaf=2, random_state=seed) for seed in range(30))
    forest = fit_forest(x, y)
    np.testing.assert_allclose(
        forest.predict(new), np.mean([t.fit(x, y).predict(new) for t in trees], 0)
    )
    with pytest.raises(ValueError, match="do not form trees"):
        replace(forest, rights=2 * forest.rights)
