"""The integration and the warps, each against an independent value."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

import landform as lf
from landform.reliability.importance_sampling import Mixture, subset_simulation
from landform.reliability.normal_space import NormalSpace
from landform.surrogate.margin_warps import WarpGrid


@pytest.mark.parametrize("d", [2, 15])
def test_importance_sampling_weighs_two_rare_regions(d):
    def margin(u):
        return 5 - np.abs(u.sum(axis=1)) / d**0.5

    generator = np.random.default_rng(0)
    u, ratios = Mixture.around(subset_simulation(margin, d, generator)).draw(40_000, generator)
    assert np.mean(ratios * (margin(u) <= 0)) == pytest.approx(2 * ndtr(-5), rel=0.06)


def test_the_table_agrees_with_the_distributions():
    inputs = {"a": stats.gumbel_r(9), "b": lf.LogScale(1, 99), "c": stats.binom(9, 0.3), "d": 1}
    normal = NormalSpace(lf.Space(inputs, correlation={("a", "b"): 0.4}))
    u = 1.5 * np.random.default_rng(0).normal(size=(100, 3))
    np.testing.assert_allclose(normal.views(u), normal.views_of(normal.to_codes(u)), atol=3e-4)


def test_a_logarithmic_warp_straightens_a_limit_minus_a_product():
    x = np.linspace(-1, 1, 12)
    y = 3 - np.exp(2 * x)
    root = np.linalg.inv(np.linalg.cholesky(1 + np.outer(x, x) + 1e-9 * np.eye(12)))
    _, values, warp = WarpGrid(y, [3.0]).best(root)
    assert warp.origin == 3 and np.corrcoef(x, values)[0, 1] == pytest.approx(-1)
    np.testing.assert_allclose(warp(y), values)


@pytest.mark.parametrize("law", ["weibull", "gamma"])
def test_a_problem_file_names_laws_by_their_moments(problem, law):
    inputs = f"a = {{ {law} = [12, 3] }}\nb = {{ normal = [0, 1], bounds = [0, inf] }}"
    space = lf.Problem.load(problem("", inputs=inputs)).bounds
    assert space["a"].law.stats() == pytest.approx([12, 9])
    assert space["b"].quantile(0.5) == pytest.approx(stats.halfnorm.median())
