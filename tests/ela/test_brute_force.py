"""The fast paths against the definitions, on awkward designs and on each side of every switch."""

import brute_force
import numpy as np
import pytest
from samples import DESIGNS, assert_same, base, design, wavy_bowl
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_score

import landform as lf
from landform.ela.geometry import pairs

# Short lists alone, blocks alone, and both together.
SIZES = [(120, 2), (700, 2), (1300, 3), (300, 12), (2100, 4)]


@pytest.mark.parametrize(("n", "d"), SIZES)
@pytest.mark.parametrize("kind", DESIGNS)
@pytest.mark.parametrize("terraced", [False, True])
def test_neighbour_features(kind, n, d, terraced):
    x = design(kind, n, d)
    y = wavy_bowl(x) + np.random.default_rng(1).normal(size=n)
    if terraced:
        y = np.searchsorted(np.quantile(y, [0.05, 0.2, 0.5, 0.7]), y).astype(float)
    grid = np.append(0, np.geomspace(1e-4, 1e12, 60))
    expected = brute_force.nbc(x, y) | brute_force.disp(x, y) | brute_force.ic(x, y, epsilon=grid)
    expected |= brute_force.fitness_distance(x, y)
    found = lf.features(x, y, list(expected), scale="none", options={"ic": {"epsilon": grid}})
    assert_same(found, expected)


@pytest.mark.parametrize("p", [1, 3, np.inf])
@pytest.mark.parametrize("kind", ["uniform", "grid"])
def test_other_metrics(kind, p):
    x = design(kind, 400, 3)
    y = wavy_bowl(x) + np.random.default_rng(1).normal(size=400)
    groups = ["nbc", "disp", "fitness_distance"]
    found = lf.features(x, y, groups, scale="none", options={g: {"minkowski_p": p} for g in groups})
    for group in groups:
        assert_same(found, getattr(brute_force, group)(x, y, p))


def test_tie_breakers():
    x = design("grid", 300, 2)
    y = np.floor(wavy_bowl(x) / 20)

    def measure(rule, rng=0):
        return lf.features(
            x, y, "nbc", scale="none", options={"nbc": {"tie_breaker": rule}}, rng=rng
        )

    assert_same(measure("last"), brute_force.nbc(x, y, last=True))
    assert_same(measure("random"), brute_force.nbc(x, y), skip=["nbc.nb_fitness"])
    assert measure("random", 1) == measure("random", 1) != measure("random", 2)


@pytest.mark.parametrize("kind", ["uniform", "repeated"])
def test_tour_from_a_given_row(kind):
    x = design(kind, 150, 2)
    found = lf.features(x, wavy_bowl(x), "ic", scale="none", options={"ic": {"start": 17}})
    assert_same(found, brute_force.ic(x, wavy_bowl(x), start=17))


def test_a_random_tour_turns_at_two_steps_in_three():
    x = design("uniform", 5000, 2)
    found = lf.features(x, wavy_bowl(x), "ic.m0", options={"ic": {"tour": "random"}})
    assert found["ic.m0"] == pytest.approx(2 / 3, abs=0.02)


@pytest.mark.parametrize("kind", DESIGNS)
@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("margin", [2.0, 0.01])
def test_the_median_is_exact_when_memory_is_short_or_the_bracket_misses(
    kind, workers, margin, monkeypatch
):
    monkeypatch.setattr(pairs, "_KEPT", 600)
    monkeypatch.setattr(pairs, "_MARGIN", margin)
    for n in (3, 4, 150, 603):
        x = design(kind, 700, 3, seed=n)[:n]
        found = pairs.pair_statistics(x, 2.0, workers)
        assert found[:2] == pytest.approx((pdist(x).mean(), np.median(pdist(x))), rel=1e-13)


@pytest.mark.parametrize("kind", DESIGNS)
@pytest.mark.parametrize(("n", "d"), [(12, 4), (60, 1), (3000, 6)])
def test_fits(kind, n, d):
    x = design(kind, n, d)
    y = wavy_bowl(x) + np.random.default_rng(1).normal(size=n)
    expected = brute_force.adjusted_r2(x, y)
    if kind == "clustered":  # Its quadratic terms sit at the rank tolerance.
        expected = {name: value for name, value in expected.items() if "lin_simple" in name}
    assert_same(lf.features(x, y, list(expected)), expected, 1e-7)


@pytest.mark.parametrize("gap", [0.0, 1e-5, 1e-7])
def test_nearly_and_exactly_collinear_inputs(gap):
    x, y = base()
    x = np.c_[x, x[:, 0] + 2 * x[:, 1] + gap * np.random.default_rng(1).normal(size=200)]
    found = lf.features(x, y, "ela_meta", scale="none")
    assert_same(
        found,
        brute_force.adjusted_r2(x, y),
        1e-6,
        skip=["ela_meta.quad_w", "ela_meta.lin_w"] if gap else [],
    )
    plane = np.linalg.lstsq(np.c_[np.ones(200), x], y)[0]
    assert found["ela_meta.lin_simple.intercept"] == pytest.approx(plane[0])
    if gap:
        assert found["ela_meta.lin_simple.coef.max"] == pytest.approx(
            abs(plane[1:]).max(), rel=1e-4
        )
    else:
        assert "collinear" in found.reasons["ela_meta.lin_simple.coef.max"]


def test_a_two_level_input_leaves_only_its_square_unidentified():
    x, _ = base()
    x[:, 2] = x[:, 2] > 0
    found = lf.features(x, wavy_bowl(x), "ela_meta")
    assert_same(found, brute_force.adjusted_r2(x, wavy_bowl(x)))
    assert list(found.reasons) == ["ela_meta.quad_simple.cond"]


def test_level_folds_are_dealt_in_order_of_y():
    x, y = base()
    found = lf.features(x, y, "ela_level", options={"ela_level": {"quantiles": 0.4, "folds": 5}})
    folds = PredefinedSplit(stats.rankdata(y).astype(int) % 5)
    good = y < np.quantile(y, 0.4)
    scores = cross_val_score(LinearDiscriminantAnalysis(), x, good, cv=folds)
    assert found["ela_level.mmce_lda_40"] == pytest.approx(1 - scores.mean())


def test_a_redundant_input_changes_no_level_error():
    x, y = base()
    assert_same(
        lf.features(np.c_[x, x[:, 0] - x[:, 1]], y, "ela_level"), lf.features(x, y, "ela_level")
    )


@pytest.mark.parametrize(("kind", "bias"), [(1, True), (2, False)])
def test_moment_estimators(kind, bias):
    x, y = base()
    options = {"ela_distr": {"skewness_type": kind, "kurtosis_type": kind}}
    found = lf.features(x, y, "ela_distr", options=options)
    assert found["ela_distr.skewness"] == pytest.approx(stats.skew(y, bias=bias))
    assert found["ela_distr.kurtosis"] == pytest.approx(stats.kurtosis(y, bias=bias))


@pytest.mark.parametrize(
    ("y", "peaks"),
    [
        (np.linspace(0, 1, 5000), 1),
        (np.repeat([0.0, 1.0], [95, 5]), 2),
        (np.repeat([0.0, 1.0], [99, 1]), 1),
        (np.r_[stats.norm.ppf(np.linspace(0.001, 0.999, 300)), 1e150, -1e150], 1),
        (np.concatenate([stats.norm.ppf(np.linspace(0.01, 0.99, 99), c) for c in (0, 9, 30)]), 3),
    ],
)
def test_peaks(y, peaks):
    name = "ela_distr.number_of_peaks"
    assert lf.features(np.arange(len(y)), y, name)[name] == peaks


def test_a_factorial_design_needs_nine_of_ten_components():
    x = np.array(np.meshgrid(*[[0.1, 0.7]] * 10)).reshape(10, -1).T
    assert lf.features(x, x.sum(axis=1), "pca")["pca.expl_var.cor_x"] == 0.9


@pytest.mark.parametrize("workers", [1, 2])
def test_fits_with_many_inputs(workers):
    x = design("uniform", 1600, 18)
    y = wavy_bowl(x) + x[:, 0] * x[:, 17] - x[:, 5] * x[:, 6]
    expected = brute_force.adjusted_r2(x, y)
    assert_same(lf.features(x, y, list(expected), workers=workers), expected)
