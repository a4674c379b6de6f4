"""The Gaussian process, against independent computations."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel

from landform.surrogate.expectation_propagation import Signs, expectation_propagation
from landform.surrogate.hyperparameters import NegLogPosterior, Prior
from landform.surrogate.input_warp import InputWarp
from landform.surrogate.kernel import Kernel, KernelExpansion, Weights
from landform.surrogate.kriging import condition
from landform.surrogate.main_effects import MainEffects
from landform.surrogate.output_warp import OutputWarp
from landform.surrogate.posterior import Sites
from landform.surrogate.warp_fitting import WarpedLikelihood


@pytest.fixture
def kernel():
    generator = np.random.default_rng(0)
    return Kernel(generator.random(3), generator.normal(size=(3, 3)), Weights(*generator.random(7)))


@pytest.fixture
def rich_kernel(kernel):
    return kernel._replace(
        warp=InputWarp(np.array([10.0, 3, 2]), np.array([0.0, 1, 2.5])),
        effects=MainEffects(np.array([0.5, 0, 0]), np.array([0, 0.2, 0.7])),
    )


X = np.random.default_rng(1).random((6, 3))


def test_the_kernel_is_its_formula(kernel):
    z = (X - kernel.centre) @ kernel.metric
    dots, squares = z @ z.T, (z * z).sum(axis=1)
    terms = [
        np.ones((6, 6)),
        dots,
        dots**2,
        np.outer(squares, squares),
        Matern(nu=2.5)(z),
        np.eye(6),
        RBF()(z),
    ]
    expected = np.tensordot(kernel.weights, terms, 1)
    np.testing.assert_allclose(kernel.among(X), expected)
    np.testing.assert_allclose(kernel.variance(X) + kernel.noise, expected.diagonal())


def test_warps_and_main_effects_are_their_formulas(kernel, rich_kernel):
    warped = np.c_[np.log10(1 + 9 * X[:, 0]), X[:, 1], ((1 + X[:, 2]) ** 2.5 - 1) / (2**2.5 - 1)]
    rough = Matern(3**0.5 / 3, nu=1.5)
    expected = kernel.among(warped) + 0.5 * RBF(0.35)(X[:, :1])
    expected += 0.2 * rough(X[:, 1:2]) + 0.7 * rough(X[:, 2:])
    np.testing.assert_allclose(rich_kernel.among(X), expected)
    np.testing.assert_allclose(rich_kernel.variance(X) + kernel.noise, expected.diagonal())


@pytest.mark.parametrize("point", [[0.2, 0.9, 0.4], [-0.05, 0.5, 1.2]])
def test_slopes_match_differences(rich_kernel, point):
    part, point = KernelExpansion(rich_kernel, X, np.cos(np.arange(6))), np.array(point)
    expected = approx_fprime(point, lambda x: part(x[None])[0], 1e-7)
    np.testing.assert_allclose(part.with_slopes(point[None])[1][0], expected, rtol=1e-4)


def test_propagation_nears_the_exact_chance_and_mean_given_the_signs(kernel):
    sides, covariance = np.array([1.0, -1, 1, 1, -1, 1]), kernel.among(X)
    start = Sites(X, sides, np.ones(6))
    found = expectation_propagation(covariance, start, Signs(sides, np.zeros(6)), 50)
    draws = multivariate_normal(cov=covariance, seed=0).rvs(400_000)
    agreeing = draws[(draws * sides > 0).all(axis=1)]
    assert np.exp(-found.cost) == pytest.approx(len(agreeing) / len(draws), rel=0.1)
    np.testing.assert_allclose(covariance @ found.coefficients, agreeing.mean(axis=0), rtol=0.1)


@pytest.mark.parametrize("diagonal", [False, True])
def test_the_gradient_of_the_evidence_matches_differences(rich_kernel, diagonal):
    ones, y = Weights(*np.ones(7)), np.exp(np.sin(np.arange(6)))
    prior = Prior(ones, ones, np.diag([1.0, 2, 3]), 0.5, diagonal)
    likelihood = WarpedLikelihood(y, OutputWarp.linear(y), free=False)
    cost = NegLogPosterior(rich_kernel, prior, X, likelihood)
    move = np.random.default_rng(2).normal(size=len(cost.bounds(1))) / 3
    expected = approx_fprime(move, lambda move: cost(move)[0], 1e-6)
    np.testing.assert_allclose(cost(move)[1], expected, rtol=2e-3, atol=1e-3)


def test_the_posterior_is_scikit_learns():
    weights, y = Weights(smooth=2.0, noise=0.01), np.sin(np.arange(6))
    found, _ = condition(Kernel(np.zeros(3), 2 * np.eye(3), weights), X, y)
    peer = GaussianProcessRegressor(2.0 * Matern(0.5, nu=2.5) + WhiteKernel(0.01), optimizer=None)
    mean, spread = peer.fit(X, y - y.mean()).predict(X[::-1] ** 2, return_std=True)
    np.testing.assert_allclose(found.predict(X[::-1] ** 2), mean + y.mean())
    np.testing.assert_allclose(found.spread(X[::-1] ** 2), spread * np.sqrt(found.variance))


def test_summing_the_polynomial_terms_once_changes_no_prediction(rich_kernel):
    found, _ = condition(rich_kernel, X, np.sin(np.arange(6)))
    np.testing.assert_allclose(found.predict(X**2), found.mean(X**2) + found.offset)
