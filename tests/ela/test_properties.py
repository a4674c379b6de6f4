"""What must not change a feature."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_same, design, wavy_bowl

import landform as lf

quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)
scales = st.sampled_from(["xy", "y", "none"])


@st.composite
def samples(draw, kinds=("uniform", "grid", "repeated", "heavy"), ties=True):
    seed, n, d = draw(st.integers(0, 999)), draw(st.integers(30, 700)), draw(st.integers(1, 5))
    x, rng = design(draw(st.sampled_from(kinds)), n, d, seed), np.random.default_rng(seed + 1)
    y = wavy_bowl(x) + rng.normal(size=n)
    return x, np.floor(y / 5) if ties and draw(st.booleans()) else y, rng


@quick
@given(samples(), scales)
def test_row_order(sample, scale):
    x, y, rng = sample
    order = rng.permutation(len(y))
    assert_same(lf.features(x[order], y[order], scale=scale), lf.features(x, y, scale=scale), 1e-7)


@quick
@given(samples(["uniform", "heavy"], ties=False), scales)
def test_column_order_moves_only_the_start_of_the_tour(sample, scale):
    x, y, rng = sample
    options = {"ic": {"start": 0}}
    shuffled = lf.features(x[:, rng.permutation(x.shape[1])], y, scale=scale, options=options)
    assert_same(shuffled, lf.features(x, y, scale=scale, options=options), 1e-7)


@quick
@given(samples())
def test_units_of_x_even_on_grids(sample):
    x, y, rng = sample
    factors = 10 ** rng.uniform(-6, 6, x.shape[1])
    assert_same(
        lf.features((x + rng.normal(size=x.shape[1])) * factors, y), lf.features(x, y), 1e-6
    )


@quick
@given(samples(["uniform", "heavy"]), st.integers(-150, 150), st.sampled_from(["xy", "y"]))
def test_units_of_y(sample, exponent, scale):
    x, y, _ = sample
    assert_same(
        lf.features(x, (y + 7) * 10.0**exponent, scale=scale), lf.features(x, y, scale=scale), 1e-6
    )


@quick
@given(samples(), scales)
def test_maximising_is_minimising_the_negative(sample, scale):
    x, y, _ = sample
    assert_same(lf.features(x, -y, maximize=True, scale=scale), lf.features(x, y, scale=scale), 0)


@quick
@given(samples(), scales)
def test_a_feature_is_the_same_alone_and_among_others(sample, scale):
    x, y, rng = sample
    together = lf.features(x, y, scale=scale)
    for name in rng.choice(list(together), 6).tolist():
        assert_same(together, lf.features(x, y, name, scale=scale), 1e-7)


def test_a_design_that_is_used_often_gives_the_same_values():
    x = np.random.default_rng(0).integers(60, size=(1500, 2)) / 7
    y = np.random.default_rng(1).integers(50, size=(8, 1500))
    together = lf.Design(x).features(y, "nbc").to_pandas()
    assert together.iloc[-1].to_dict() == pytest.approx(dict(lf.features(x, y[-1], "nbc")), 1e-12)
