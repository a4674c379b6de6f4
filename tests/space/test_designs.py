import numpy as np
import pandas as pd
import pytest

import landform as lf
from landform.space import as_space

BOUNDS = {"speed": (10, 40), "gap": (-1e-3, 1e-3)}


@pytest.mark.parametrize("method", ["lhs", "sobol", "random"])
def test_the_seed_decides_the_design(method):
    first, again, other, fresh, fresher = (
        lf.sample(BOUNDS, 50, method=method, rng=seed) for seed in (1, 1, 2, None, None)
    )
    assert first.shape == (50, 2)
    assert ((first >= [10, -1e-3]) & (first <= [40, 1e-3])).all()
    assert (first == again).all()
    assert (first != other).all()
    assert (fresh != fresher).all()


@pytest.mark.parametrize("method", ["lhs", "sobol"])
def test_each_interval_of_each_input_has_one_point(method):
    x = lf.sample([(0, 64)] * 3, 64, method=method, rng=np.random.default_rng(0))
    assert (np.arange(64) == np.sort(x.astype(int), axis=0).T).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": (0, 1)}, "one .low, high. pair per input"),
        ({"bounds": {"gap": (0, np.inf)}}, "'gap' must be finite"),
        ({"n": 2.5}, "n must be a whole number"),
        ({"n": 10**9}, "past the limit"),
        ({"method": "grid"}, "method must be one of"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(lf.InputError, match=message):
        lf.sample(**{"bounds": BOUNDS, "n": 5} | arguments)


def test_a_series_is_a_point_by_name():
    box = as_space({"a": (0, 1), "b": (0, 1)})
    for given in (pd.Series({"b": 0.9, "a": 0.1}), pd.Series([0.1, 0.9])):
        assert box.point("start", given).tolist() == [0.1, 0.9]
    two = lf.BlackBox(lambda x: pd.Series({"q": x[1], "p": x[0]}), outputs=["p", "q"])
    found = lf.steer(two, box, target=pd.Series({"q": 0.9, "p": 0.1}))
    assert found.x == pytest.approx([0.1, 0.9], abs=1e-3)


@pytest.mark.parametrize("method", ["lhs", "sobol", "random"])
@pytest.mark.parametrize(
    "make", [lambda: np.random.PCG64(1).jumped(), lambda: np.random.Philox(key=1)]
)
def test_a_design_follows_the_state_of_its_generator(method, make):
    def design(generator):
        return lf.sample([(0, 1)] * 2, 4, method=method, rng=generator).tolist()

    generator = np.random.Generator(make())
    saved = generator.bit_generator.state
    first, second = design(generator), design(generator)
    generator.bit_generator.state = saved
    assert design(generator) == design(np.random.Generator(make())) == first != second
