"""Options that are numbers, and inputs that are fixed."""

import numpy as np
import pytest
from scipy.optimize import direct

import landform as lf

SPACE = {"a": (0, 1), "span": 3, "size": lf.Choice([2.5, 4.0, 6.0])}


def cost(x):
    return (x[0] - 0.3) ** 2 + (x[2] - 4) ** 2


@pytest.fixture(scope="module")
def twin():
    return lf.synthesize(cost, SPACE, n=60, select=["ela_distr.skewness"])


def test_options_that_are_floats_are_read_as_options(twin):
    points = lf.sample(SPACE, 6, rng=1)
    expected = list(map(cost, points))
    np.testing.assert_allclose(twin(points), expected, atol=0.02)
    np.testing.assert_allclose(twin(points.tolist()), expected, atol=0.02)


def test_optimizers_get_only_the_inputs_that_vary(twin):
    optimizers = {
        "direct": lambda f, bounds, _: direct(f, bounds),
        "idle": lambda f, *_: f([1.0, 1.0]),
    }
    assert twin.rank_optimizers(optimizers, budget=40).ranking == ["direct", "idle"]
