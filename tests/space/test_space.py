"""Integers, choices, distributions and constraints."""

import json
from collections import Counter

import ioh
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import landform as lf

INPUTS = {
    "depth": (1, 3.5),
    "rate": lf.LogScale(1e-4, 1),
    "span": 24,
    "bays": lf.Integer(4, 8),
    "alloy": lf.Choice(["steel", "brass", None]),
    "load": stats.gumbel_r(1500, 300),
}
SPACE = lf.Space(INPUTS, require=["depth < span / bays - 1"])


def is_allowed(x):
    depth, rate, span, bays, alloy, load = x
    kinds = list(map(type, [depth, rate, span, bays, load])) == [float, float, int, int, float]
    inside = 1 <= depth <= 3.5 and 1e-4 <= rate <= 1 and span == 24 and 4 <= bays <= 8
    return kinds and inside and alloy in ("steel", "brass", None) and depth < span / bays - 1


def stress(x):
    depth, _, _, bays, alloy, load = x
    return load / depth / bays * {"steel": 1, "brass": 1.5, None: 2}[alloy]


@pytest.mark.parametrize(
    "job",
    [
        lambda f: lf.BlackBox(f).sample(SPACE, 40),
        lambda f: lf.sensitivity(f, SPACE, budget=60),
        lambda f: lf.sensitivity(f, SPACE, at=[1.999, 1, 24, 8, None, 1500]),
        lambda f: lf.steer(f, SPACE, target=1, budget=80),
        lambda f: lf.map_boundary(f, SPACE, threshold=300, above=True, budget=40, batch=3),
        lambda f: lf.failure_probability(f, SPACE, threshold=900, above=True, budget=15, batch=5),
        lambda f: lf.map_boundary(lambda x: f(x) > 300, SPACE, budget=60),
        lambda f: lf.optimize(f, SPACE, budget=20, batch=3),
    ],
)
def test_no_job_leaves_the_space(job):
    seen = []
    job(lambda x: seen.append(x) or stress(x))
    assert len(seen) > 5
    assert all(map(is_allowed, seen))


@pytest.mark.parametrize(("method", "slack"), [("lhs", 1), ("sobol", 3)])
@pytest.mark.parametrize("n", [7, 50, 128])
def test_levels_are_used_equally_often_even_beside_a_constraint(method, slack, n):
    space = lf.Space(INPUTS, require="depth < 2 + rate")
    x = lf.sample(space, n, method=method, rng=n)
    for column, levels in ((3, 5), (4, 3)):
        counts = Counter(x[:, column])
        assert max(counts.values()) - min(counts.values()) * (len(counts) == levels) <= slack


def test_each_inequality_that_must_hold_has_a_slack():
    space = lf.Space({"a": (0, 9), "b": (0, 9)}, require=["1 < a <= 2 * b", "a > 8 or b > 1"])
    assert space.slacks(np.array([[3.0, 4], [0, 1]])).tolist() == [[2, 5], [-1, 2]]


def test_a_larger_constrained_sobol_design_begins_with_the_smaller():
    small, large = (lf.sample(SPACE, n, method="sobol", rng=0).tolist() for n in (10, 70))
    assert large[:10] == small


def test_constrained_points_are_uniform_where_they_are_allowed():
    x = lf.sample(lf.Space({"a": (0, 1), "b": (0, 1)}, require="a + b < 1"), 2000, rng=0)
    assert stats.kstest(x[:, 0], stats.beta(1, 2).cdf).pvalue > 0.01


def test_distributions_keep_their_laws_and_correlation():
    laws = {"load": stats.lognorm(0.6), "size": stats.gumbel_r(), "count": stats.poisson(3)}
    space = lf.Space(laws, correlation={("load", "size"): 0.7})
    x = lf.sample(space, 20_000, method="sobol", rng=0)
    assert np.corrcoef(x.T)[0, 1:] == pytest.approx([0.7, 0], abs=0.01)
    assert x.mean(axis=0) == pytest.approx([law.mean() for law in laws.values()], rel=0.01)
    z = space.to_normal(x)
    np.testing.assert_allclose(np.cov(z[:, :2].T), np.eye(2), atol=0.01)
    np.testing.assert_allclose(space.from_normal(z), x, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("1 < a <= n or not b > 0.5", lambda a, b, n, c: 1 < a <= n or not b > 0.5),
        ("c in ['x', 'z'] and n % 2 == 0", lambda a, b, n, c: c != "y" and n % 2 == 0),
        ("a < (1 if c == 'x' else sqrt(n))", lambda a, b, n, c: a < (1 if c == "x" else n**0.5)),
        ("(a > 2) + (n > 2) == 1", lambda a, b, n, c: (a > 2) != (n > 2)),
        ("max(a, `b`, 1.5) ** 2 > pi", lambda a, b, n, c: max(a, b, 1.5) ** 2 > np.pi),
    ],
)
def test_constraints_mean_what_python_would(text, rule):
    inputs = {"a": (0, 3), "b": (0, 1), "n": lf.Integer(1, 4), "c": lf.Choice(list("xyz"))}
    x, space = lf.sample(inputs, 200, rng=0), lf.Space(inputs, require=text)
    assert space.allows(space.rows("x", x)).tolist() == [rule(*point) for point in x]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": ["depth > 1.5", "depth > 99"]}, "'depth > 99' holds at 0"),
        ({"require": ["depth == 2"]}, "'depth == 2' holds at 0"),
        ({"require": ["depth < 2", "depth > 2"]}, "'depth < 2' and 'depth > 2' hold together"),
        ({"require": "dept < 2"}, "Did you mean 'depth'"),
        ({"require": "alloy != 'Steel'"}, "no option 'Steel'"),
        ({"require": "alloy < 2"}, "no order"),
        ({"require": "depth + 1"}, "needs a comparison"),
        ({"require": "depth < "}, "not one expression"),
        ({"require": "depth.real < 2"}, "not allowed"),
        ({"require": "open('x') < 2"}, "not allowed"),
        ({"require": "9 ** 9 ** 9 ** 9 < depth"}, "holds at 0"),
        ({"require": "-" * 5000 + "depth < 1"}, "cannot be used"),
        ({"require": [len]}, "must be text"),
        ({"correlation": {("depth", "alloy"): 0.5}}, "'alloy' is not one"),
        ({"correlation": {("rate", "load"): -0.99}}, "can only lie between"),
    ],
)
def test_bad_joins_are_named(options, message):
    with pytest.raises(lf.InputError, match=message):
        lf.Space(INPUTS, **options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lf.Integer(1.5, 3), "whole"),
        (lambda: lf.Space({"n": lf.Integer(3, 1)}), "low before high"),
        (lambda: lf.Choice([]), "1 to"),
        (lambda: lf.Choice("ab"), "list of options"),
        (lambda: lf.Choice(["a", "a"]), "twice"),
        (lambda: lf.Space({"a": stats.norm(0, -1)}), "valid parameters"),
        (lambda: lf.Space({"a": ["steel", "brass"]}), "a Choice"),
        (lambda: SPACE.point("at", [1, 1, 24, 4.5, None, 0]), "cannot take"),
        (lambda: SPACE.point("at", [1, 1, 24, 4, "gold", 0]), "not one of"),
        (lambda: SPACE.point("at", [3, 1, 24, 8, None, 0]), "breaks the constraint"),
    ],
)
def test_bad_inputs_are_named(make, message):
    with pytest.raises(lf.InputError, match=message):
        make()


def test_options_arrive_as_themselves_and_by_keyword(tmp_path):
    options = [np.sin, np.cos], [(64, 64), (8,)]
    space = {"curve": lf.Choice(options[0]), "layers": lf.Choice(options[1]), "n": lf.Integer(0, 3)}
    calls = []

    def f(n, layers, curve):
        calls.append(1)
        return curve(n) + sum(layers[: len(range(n))])

    box = lf.BlackBox(f, keywords=True, journal=tmp_path / "j")
    runs = box.sample(space, 8)
    frame = pd.DataFrame(runs.x, columns=list(space)).iloc[:, ::-1]
    assert box.evaluate(frame, space).y.tolist() == runs.y.tolist()
    assert len(calls) == 8
    assert runs.y[:, 0].tolist() == [f(n, layers, curve) for curve, layers, n in runs.x]


def test_the_bounds_of_other_libraries():
    expected = lf.sample([(-5, 5)] * 2, 4, rng=0)
    for bounds in (optimize.Bounds([-5, -5], [5, 5]), ioh.get_problem(1, 1, 2).bounds):
        np.testing.assert_array_equal(lf.sample(bounds, 4, rng=0), expected)


def test_a_space_is_saved_whole():
    table = stats.rv_discrete(values=([1, 4], [0.25, 0.75]))
    space = lf.Space(SPACE, correlation={("load", "rate"): 0.3})
    for given in (space, lf.Space({"custom": table, "n": lf.Integer(1, 99, log=True)})):
        loaded = lf.Space.from_dict(json.loads(json.dumps(given.to_dict(), allow_nan=False)))
        assert lf.sample(loaded, 20, rng=0).tolist() == lf.sample(given, 20, rng=0).tolist()


def test_a_problem_file_has_every_kind(problem):
    inputs = """
        span = 24
        bays = { bounds = [4, 8], integer = true }
        alloy = { choices = ["steel", "brass"] }
        wind = { gumbel = [1500, 350] }
        size = { lognormal = [10, 4] }
        gap = { normal = [0, 1], bounds = [0, 9] }
    """
    script = "import sys; print(int(sys.argv[1]) * int(sys.argv[2]) * len(sys.argv[3]))"
    names = ", ".join(f"'{{{name}}}'" for name in ("span", "bays", "alloy", "wind", "size", "gap"))
    path = problem(script, f"command = ['python3', 'sim.py', {names}]", inputs=inputs)
    path.write_text(f"require = ['bays != 5']\n{path.read_text()}")
    loaded = lf.Problem.load(path)
    x = lf.sample(loaded.bounds, 20_000, rng=0)
    assert set(x[:, 1]) == {4, 6, 7, 8}
    laws = x[:, 3:].astype(float)
    assert laws.mean(axis=0) == pytest.approx([1500, 10, (2 / np.pi) ** 0.5], rel=0.01)
    assert laws.std(axis=0)[:2] == pytest.approx([350, 4], rel=0.01)
    runs = loaded.blackbox.sample(loaded.bounds, 3)
    assert runs.y[:, 0].tolist() == (24 * 5 * runs.x[:, 1]).tolist()


def test_features_do_not_depend_on_the_order_of_options_and_say_what_needs_one():
    x = lf.sample(SPACE, 200, rng=0)
    y = list(map(stress, x))
    other = lf.Space(INPUTS | {"alloy": lf.Choice([None, "brass", "steel"])})
    found = lf.features(x, y, bounds=SPACE)
    np.testing.assert_array_equal(found.to_pandas(), lf.features(x, y, bounds=other).to_pandas())
    assert "alloy is a choice" in found.reasons["ela_meta.lin_simple.coef.max"]
    assert np.isfinite(found["nbc.nn_nb.mean_ratio"])
    with pytest.raises(lf.InputError, match="alloy"):
        lf.features(x, y, "ela_conv", bounds=SPACE, f=stress)
    with pytest.raises(lf.InputError, match="x1 is not"):
        lf.features([[1], [2]], [1, 2], "ela_conv", bounds=[lf.Integer(1, 2)], f=np.sum)
