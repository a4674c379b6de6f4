"""Inputs on which pflacco, flacco or orivex crash or give a wrong value."""

import tracemalloc

import brute_force
import numpy as np
import pandas as pd
import pytest
from samples import assert_same, base, wavy_bowl

import landform as lf

X, Y = base()
HAS_UNITS = (
    "ela_meta.lin_simple.int",
    "ela_meta.lin_simple.coef.m",
    "ic.eps",
    "pca.expl_var.cov_init",
)
HAS_UNITS += ("pca.expl_var_PC1.cov_init", "fitness_distance.fitness", "fitness_distance.fd_cov")


def raw(x, y, select=None, **arguments):
    found = lf.features(x, y, select, scale="none", **arguments)
    assert {name for name in found if not np.isfinite(found[name])} == set(found.reasons)
    assert not any(np.isinf(value) for value in found.values())
    return found


def test_base_values():
    expected = {
        "ela_meta.lin_simple.adj_r2": 0.2954252,
        "ela_meta.quad_simple.adj_r2": 0.9831512,
        "ela_distr.skewness": 0.6305527,
        "nbc.nb_fitness.cor": -0.3848176,
        "nbc.nn_nb.mean_ratio": 0.7815107,
        "disp.ratio_mean_10": 0.4233312,
        "fitness_distance.fd_correlation": 0.7775632,
        "ic.h_max": 0.781428,
        "ic.eps_s": 1.146146,
        "ic.m0": 0.4292929,
    }
    assert_same(raw(X, Y), expected, 1e-6)


def test_equidistant_points():
    assert raw([[i, i] for i in range(100)], np.zeros(100))["nbc.nn_nb.mean_ratio"] == 1


def test_a_narrow_sample():
    assert raw(X * 1e-12, Y)["disp.ratio_mean_10"] == pytest.approx(0.4233312)


def test_slopes_lose_their_sign():
    found = raw(X, X @ [-4, 1, 2])
    values = [found[f"ela_meta.lin_simple.coef.{name}"] for name in ("min", "max", "max_by_min")]
    assert values == pytest.approx([1, 4, 4])
    assert "is 0" in found.reasons["ela_meta.quad_simple.cond"]


def test_constant_y():
    found = raw(X, np.full(200, 0.1))
    for name in found:
        if name.endswith(("adj_r2", "skewness", "nb_fitness.cor", "cor_init", "eps_max", "lda_50")):
            assert found.reasons[name] == "y is constant"
    assert np.isnan(found["fitness_distance.fd_correlation"])
    assert (found["ic.h_max"], found["ic.m0"], found["nbc.nn_nb.mean_ratio"]) == (0, 0, 1)
    assert_same(found, raw(X, Y, "pca.*_x"))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite(bad):
    y = np.where(np.arange(200) == 7, bad, Y)
    with pytest.raises(lf.InputError, match="row 7 of y"):
        raw(X, y)
    rest = np.delete(Y, 7)
    dropped = raw(X, y, missing="drop")
    assert_same(dropped, raw(np.delete(X, 7, axis=0), rest))
    assert (dropped.n, len(dropped.notes)) == (199, 1)
    assert_same(raw(X, y, missing="worst"), raw(X, np.insert(rest, 7, rest.max())))
    assert_same(raw(X, -y, missing="worst", maximize=True), raw(X, y, missing="worst"))


def test_too_few_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(-5, 5, (8, 10))
    found = raw(x, wavy_bowl(x))
    assert all("too few" in found.reasons[name] for name in found if name.startswith("ela_meta"))
    assert_same(found, brute_force.nbc(x, wavy_bowl(x)))
    x = rng.uniform(-5, 5, (200, 40))
    found = raw(x, wavy_bowl(x))
    assert "singular" in found.reasons["ela_level.mmce_qda_10"]
    assert "too few" in found.reasons["ela_meta.lin_w_interact.adj_r2"]
    assert np.isfinite([found["ela_meta.quad_simple.adj_r2"], found["ela_level.mmce_lda_10"]]).all()


@pytest.mark.parametrize("n", [2, 3, 4, 5, 11])
def test_tiny_samples(n):
    assert 0 < raw(X[:n], Y[:n])["nbc.nn_nb.mean_ratio"] <= 1


def test_noisy_duplicates():
    found = raw(np.r_[X, X[:20]], np.r_[Y, Y[:20] + 1])
    assert_same(found, {"ic.h_max": 0.7794062, "ic.eps_max": 2.428764}, 1e-6)


def test_a_repeated_best_point():
    rows = np.r_[:200, [Y.argmin()] * 10]
    found = raw(X[rows], Y[rows], "disp.ratio_*_0[25]")
    assert list(found.values()) == [0, 0, 0, 0]


def test_one_variable():
    found = raw(X[:, :1], wavy_bowl(X[:, :1]))
    assert found["pca.expl_var.cov_x"] == found["pca.expl_var_PC1.cor_x"] == 1
    # The entropy settles after its peak, and before the steepest slope, 2|x - 1| + 6.
    assert found["ic.eps_max"] < 10 ** found["ic.eps_s"] < 18
    assert found["ela_meta.lin_w_interact.adj_r2"] == pytest.approx(
        found["ela_meta.lin_simple.adj_r2"]
    )


@pytest.mark.parametrize("factor", [1e200, 1e-200, 1e-6])
def test_huge_and_tiny_y(factor):
    found, usual = raw(X, Y * factor), raw(X, Y)
    assert_same(found, usual, skip=(*HAS_UNITS, "ic.h_max"))
    assert found["ic.h_max"] == pytest.approx(0.78, abs=0.005)
    for name in ("ic.eps_s", "ic.eps_ratio"):
        assert found[name] == pytest.approx(usual[name] + np.log10(factor), abs=0.021)
    for name in ("ela_meta.lin_simple.coef.min", "fitness_distance.fitness_std"):
        assert found[name] / factor == pytest.approx(usual[name])
    assert_same(lf.features(X, Y * factor), lf.features(X, Y))


@pytest.mark.parametrize("factor", [1e200, 1e-200])
def test_huge_and_tiny_x(factor):
    found = raw(X * factor, Y, ["nbc", "disp.ratio*", "*adj_r2", "ic.m0", "ela_level", "pca.*_x"])
    assert_same(raw(X, Y), found)


@pytest.mark.parametrize(
    ("x", "y"), [(np.round(X * 3e4), Y), (X, np.where(np.arange(200) == 7, 1e20, Y))]
)
def test_slopes_off_the_standard_grid(x, y):
    assert lf.features(x, y, "ic", scale="y")["ic.h_max"] == pytest.approx(0.78, abs=0.01)


def test_offset_y():
    assert_same(raw(X, Y + 1e12), raw(X, Y), 1e-3, skip=HAS_UNITS)


@pytest.mark.parametrize("x", [np.round(X * 3e4), X + 1e6])
def test_large_or_shifted_x(x):
    assert raw(x, Y)["ela_meta.quad_w_interact.adj_r2"] == pytest.approx(0.98319, abs=1e-5)


@pytest.mark.parametrize(("factor", "dtype"), [(100, "int16"), (3e4, "int32")])
def test_integer_columns(factor, dtype):
    x = np.round(X * factor)
    assert_same(raw(x.astype(dtype), Y), raw(x, Y))
    assert raw(x.astype(dtype), Y)["ela_meta.quad_simple.adj_r2"] == pytest.approx(
        0.98314, abs=2e-5
    )


def test_containers():
    index = np.random.default_rng(1).permutation(200) + 1000
    frame, series = pd.DataFrame(X, index=index, columns=list("abc")), pd.Series(Y, index=index)
    expected = lf.features(X, Y, bounds=[(-5, 5)] * 3)
    frozen = np.asfortranarray(X)
    frozen.flags.writeable = False
    for x, y in [(frame, series), (X, series), (frozen, Y[:, None]), (X.tolist(), Y.tolist())]:
        assert_same(lf.features(x, y, bounds=(-5, 5)), expected)
    assert list(frame.columns) == list("abc")
    assert np.array_equal(np.c_[frame, series], np.column_stack(base()))


def test_a_fixed_variable():
    x = np.c_[X[:, :2], np.ones(200)]
    found = raw(x, wavy_bowl(x))
    assert_same(found, raw(x[:, :2], wavy_bowl(x)))
    assert (found.d, found.notes) == (2, ("Left out column 2 of x, which is 1 in every row.",))


@pytest.mark.parametrize(
    ("x", "y", "impossible"),
    [(X[:50], Y[:50], {"10"}), (X, (np.median(Y) < Y) * 1.0, {"10", "25"})],
)
def test_only_impossible_levels_are_undefined(x, y, impossible):
    assert {name[-2:] for name in raw(x, y, "ela_level").reasons} == impossible


@pytest.mark.parametrize("proportion", [0.02, 0.1, 1])
def test_a_cone(proportion):
    x = np.r_[np.zeros((1, 3)), X[1:]]
    options = {"fitness_distance": {"proportion_of_best": proportion}}
    found = raw(x, np.linalg.norm(x, axis=1), options=options)
    assert found["fitness_distance.fd_correlation"] == pytest.approx(1)


def test_a_normal_sample_has_one_peak():
    y = np.random.default_rng(0).normal(size=1000)
    assert raw(np.arange(1000), y, "ela_distr")["ela_distr.number_of_peaks"] == 1


def test_options():
    found = raw(X, Y, "disp", options={"disp": {"quantiles": [1], "minkowski_p": 1}})
    assert found["disp.ratio_mean_100"] == found["disp.ratio_median_100"] == 1
    grid = np.append(0, 10 ** np.linspace(-5, 15, 1000))
    for given in (grid[::-1], grid.tolist()):
        assert_same(raw(X, Y, "ic", options={"ic": {"epsilon": given}}), raw(X, Y, "ic"))


def test_randomness():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert len({tuple(raw(X, Y, rng=seed).values()) for seed in range(3)}) == 1
    raw(X, Y, options={"ic": {"tour": "random"}}, rng=None)
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_rows_outside_the_box():
    row = np.flatnonzero((np.abs(X * 1.2) > 5).any(axis=1))[0]
    with pytest.raises(lf.InputError, match=f"row {row}, column .* outside its bounds"):
        raw(X * 1.2, Y, bounds=(-5, 5))


def test_a_large_sample_needs_no_distance_matrix():
    x = np.random.default_rng(0).uniform(-5, 5, (20_000, 5))
    raw(x[:6000], wavy_bowl(x[:6000]))  # Compiling is not what is measured.
    tracemalloc.start()
    raw(x, wavy_bowl(x))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 20_000**2 / 20
