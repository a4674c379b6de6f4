import numpy as np
import pytest

import landform as lf


@pytest.fixture
def f1():
    """Scores a predictor against a true margin, on uniform points of the unit cube."""

    def score(predictor, margin, d):
        points = np.random.default_rng(99).random((10_000, d))
        said, true = predictor.contains(points), margin(points.T) <= 0
        return 2 * (said & true).sum() / (said.sum() + true.sum())

    return score


@pytest.fixture(scope="session")
def oval():
    """An ellipse with semi-axes 20 and 0.1 about (40, 0.5), beside a fixed input."""
    return lf.map_boundary(
        lambda x: np.hypot((x[0] - 40) / 20, (x[2] - 0.5) / 0.1),
        {"speed": (0, 100), "mass": (3, 3), "grip": (0, 1)},
        threshold=1,
        budget=45,
    )
