"""The Gaussian process, against independent computations."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from landform.surrogate import hyperparameters
from landform.surrogate.expectation_propagation import Signs, expectation_propagation
from landform.surrogate.kernel import Kernel, KernelExpansion, Weights
from landform.surrogate.posterior import Sites


@pytest.fixture
def kernel():
    generator = np.random.default_rng(0)
    return Kernel(generator.random(3), generator.normal(size=(3, 3)), Weights(*generator.random(6)))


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
    ]
    expected = np.tensordot(kernel.weights, terms, 1)
    np.testing.assert_allclose(kernel.among(X), expected)
    np.testing.assert_allclose(kernel.variance(X) + kernel.noise, expected.diagonal())


def test_slopes_match_differences(kernel):
    part, point = KernelExpansion(kernel, X, np.cos(np.arange(6))), np.array([0.2, 0.9, 0.4])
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


def test_the_gradient_of_the_evidence_matches_differences(kernel, monkeypatch):
    sites, no_signs = Sites(X, np.sin(np.arange(6)), np.zeros(6)), Signs.none()
    prior, costs = hyperparameters.Prior(np.zeros(6), np.ones(6), np.diag([1.0, 2, 3])), []
    minimize = hyperparameters.minimize
    monkeypatch.setattr(
        hyperparameters,
        "minimize",
        lambda cost, *a, **k: costs.append(cost) or minimize(cost, *a, **k),
    )
    hyperparameters.fit_hyperparameters(
        kernel,
        prior,
        X,
        lambda c: expectation_propagation(c, sites, no_signs, 0)[1:],
        steps=1,
        reach=1,
    )
    move = np.random.default_rng(2).normal(size=16) / 3
    expected = approx_fprime(move, lambda move: costs[0](move)[0], 1e-6)
    np.testing.assert_allclose(costs[0](move)[1], expected, rtol=2e-3, atol=1e-3)
