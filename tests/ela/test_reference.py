"""Stored values from a separate implementation and from the peers."""

import brute_force
import numpy as np
import pytest
from samples import REFERENCE, assert_same, load
from sklearn.model_selection import StratifiedKFold

import landform as lf
from landform.ela.groups.level import fold_errors
from landform.ela.numerics.peaks import bandwidth

# The stored values break ties by row number; there our rule is checked by brute force.
TIED = ("plateau_d2_n300", "duplicates_d3_n240", "grid_d2_n441")
BY_TIES = ("nbc.nb_fitness", "fitness_distance.fd", "fitness_distance.distance")

pytestmark = pytest.mark.parametrize("name", REFERENCE)


def test_definitions(name):
    x, y = load(name)
    expected = REFERENCE[name]["definition"]
    found = lf.features(x, y, list(expected), scale="none")
    assert_same(found, expected, skip=("ela_level", *(BY_TIES if name in TIED else ())))
    assert_same(found, brute_force.nbc(x, y) | brute_force.fitness_distance(x, y))
    # Other folds give other errors, within the scatter of flacco's random folds.
    errors = [feature for feature in expected if "mmce" in feature]
    assert [found[e] for e in errors] == pytest.approx([expected[e] for e in errors], abs=0.04)


def test_scale_y_gives_the_values_of_orivex(name):
    expected = REFERENCE[name]["orivex"]
    found = lf.features(*load(name), list(expected), scale="y")
    skip = ["fitness_distance.fd_correlation", *(BY_TIES if name in TIED else ())]
    assert_same(found, expected, skip=skip)


def test_level_errors_are_those_of_pflacco_on_its_folds(name):
    x, y = load(name)
    for percent in (10, 25, 50):
        good = y < np.quantile(y, percent / 100)
        fold_of = np.empty(len(y), int)
        for fold, (_, rows) in enumerate(StratifiedKFold(10).split(x, good)):
            fold_of[rows] = fold
        order = np.argsort(~good)
        found = fold_errors(x[order], good.sum(), fold_of[order], [True, True])
        expected = REFERENCE[name]["definition"]
        assert found == pytest.approx(
            [expected[f"ela_level.mmce_{k}_{percent}"] for k in ("lda", "qda")]
        )


def test_bandwidth(name):
    assert bandwidth(np.sort(load(name)[1])) == pytest.approx(
        REFERENCE[name]["bandwidth"], rel=1e-7
    )
