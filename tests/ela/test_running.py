"""The groups that run the function: analytic cases, and the rules that every one of them keeps."""

import numpy as np
import pytest
from samples import assert_same, design
from scipy import stats
from scipy.spatial.distance import pdist

import landform as lf
from landform import bbob
from landform.ela import feature_costs
from landform.ela.groups.length_scale import describe_slopes
from landform.ela.groups.lon import describe_network

RUNNING = list(dict.fromkeys(i.group for i in lf.list_features() if i.needs == "function"))
QUICK = {"lon": {"chains": 10, "hops": 10}, "fla_metrics": {"points": 256}}
X = design("uniform", 200, 2)


def ellipse(x):
    return x[0] ** 2 + 10 * x[1] ** 2


def wells(x):
    """Minima near -3 and 3 on the first input, with the ridge between them at -1 of [-5, 5]."""
    return x[0] ** 4 / 4 + x[0] ** 3 / 3 - 4.5 * x[0] ** 2 - 9 * x[0] + x[1] ** 2


def measure(f, select, x=X, y=None, **more):
    y = np.array([f(row) for row in x]) if y is None else y
    return lf.features(
        x, y, select, **{"f": f, "bounds": (-5, 5), "scale": "none", "options": QUICK} | more
    )


def test_an_ellipse_has_its_analytic_curvature_even_at_the_walls():
    x = np.r_[X[:196], [[5, 5], [-5, 1], [2, -5], [-5, 5]]]
    found, norms = measure(ellipse, "ela_curv", x), np.linalg.norm(x * [2, 20], axis=1)
    expected = {
        "hessian_cond.min": 10,
        "hessian_cond.max": 10,
        "hessian_cond.nas": 0,
        "grad_norm.mean": norms.mean(),
        "grad_norm.max": norms.max(),
        "grad_norm.lq": np.quantile(norms, 0.25),
        "grad_norm.sd": norms.std(ddof=1),
    }
    assert_same(found, {f"ela_curv.{name}": value for name, value in expected.items()}, 1e-6)
    cheap = measure(ellipse, "ela_curv.grad_norm.*", x)
    assert_same(found, cheap, 1e-6)
    assert (cheap.evaluations, found.evaluations) == ({"ela_curv": 1800}, {"ela_curv": 2600})


def test_the_short_values_of_a_grid_or_a_file_do_not_blunt_an_exact_function():
    for x, y in [(np.round(4 * X) / 4, None), (X, ellipse(X.T).round(3))]:
        found = measure(ellipse, ["ela_curv", "ela_local"], x, y)
        assert found["ela_curv.hessian_cond.max"] == pytest.approx(10)
        assert found["ela_local.n_loc_opt.abs"] == 1
    plane = measure(np.sum, "ela_conv", y=X.sum(axis=1).round(5))
    assert plane["ela_conv.lin_prob"] == 1


@pytest.mark.parametrize("scale", ["xy", "none"])
@pytest.mark.parametrize(("n", "d"), [(2, 1), (3, 4), (40, 1), (40, 2)])
@pytest.mark.parametrize("size", [0, 1e-200, 1e200])
def test_every_feature_has_a_value_or_a_reason(size, n, d, scale):
    x = design("uniform", n, d)
    found = measure(
        lambda x: size * np.sin(x).sum(), ["*", "ela_level.*mda*"], x, scale=scale, budget=2000
    )
    assert {name for name, value in found.items() if not np.isfinite(value)} == set(found.reasons)


def test_curvature_of_a_rotated_bowl_in_an_uneven_box_and_of_a_plane():
    rotation = stats.ortho_group.rvs(4, random_state=0)
    hessian, sides = rotation * [1, 30, 200, 1e4] @ rotation.T, np.array([1, 2, 3, 5])
    x = design("uniform", 30, 4) * sides
    found = measure(lambda x: x @ hessian @ x, "ela_curv", x, bounds=np.outer(sides, [-5, 5]))
    assert found["ela_curv.hessian_cond.med"] == pytest.approx(1e4, rel=1e-3)
    plane = measure(lambda x: x[0] + 3 * x[1] + 50, "ela_curv")
    assert plane["ela_curv.hessian_cond.nas"] == 1
    assert plane["ela_curv.grad_scale.max"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("f", "convex", "linear"),
    [(ellipse, 1, 0), (lambda x: 1e9 * (x[0] + 2 * x[1]), 0, 1), (lambda x: -ellipse(x), 0, 0)],
)
def test_convexity(f, convex, linear):
    found = measure(f, "ela_conv", X[:20])
    assert (found["ela_conv.conv_prob"], found["ela_conv.lin_prob"]) == (convex, linear)


@pytest.mark.parametrize(
    "f",
    [
        ellipse,
        lambda x: 1e-9 * ellipse(x - 1) + 1e-3,
        lambda x: float(f"{ellipse(x - 1) + 7:.7g}"),
        lambda x: np.float32(ellipse(x - 1) + 7),
        lambda x: (x**4).sum(),
        lambda x: np.abs(x).sum(),
        lambda x: x[0] + 2 * x[1],
        lambda x: (x[0] + x[1]) ** 2 + 1e6 * (x[0] - x[1]) ** 2,
        lambda x: 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2,
    ],
)
def test_one_basin_is_one_optimum(f):
    found = measure(f, ["ela_local", "hill_climbing", "lon"])
    ones = [
        "ela_local.n_loc_opt.abs",
        "ela_local.basin_sizes.avg_best",
        "lon.n_optima",
        "lon.n_funnels",
    ]
    assert [found[name] for name in ones] == [1] * 4
    assert found["hill_climbing.avg_dist_between_opt"] == 0


def test_searches_stay_in_their_basins():
    found, right = measure(wells, ["ela_local", "hill_climbing"], X[:100]), (X[:100, 0] > -1).mean()
    low, high = wells([3, 0]), wells([-3, 0])
    expected = {
        "n_loc_opt.abs": 2,
        "basin_sizes.avg_best": right,
        "basin_sizes.avg_worst": 1 - right,
        "best2mean_contr.orig": 2 * low / (low + high),
        "best2mean_contr.ratio": 0.5,
    }
    assert_same(found, {f"ela_local.{name}": value for name, value in expected.items()})
    assert found["hill_climbing.avg_dist_local_to_global"] == pytest.approx(6 * 0.4, abs=0.7)


def test_equally_good_optima_are_all_best():
    found = measure(
        lambda x: (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2, "ela_local"
    )
    assert (found["ela_local.n_loc_opt.abs"], found["ela_local.basin_sizes.avg_best"]) == (4, 0.25)


def test_networks_of_one_funnel_and_of_two():
    options = {"lon": {"chains": 20, "hops": 100}}
    rastrigin = measure(
        lambda x: (x * x - 10 * np.cos(2 * np.pi * x)).sum(), "lon", options=options
    )
    assert rastrigin["lon.n_optima"] > 20
    assert (rastrigin["lon.n_funnels"], rastrigin["lon.global_funnel_strength_norm"]) == (1, 1)
    options = {"lon": {"chains": 20, "hops": 10, "step": 0.1, "f_opt": -wells([3, 0])}}
    found = measure(lambda x: -wells(x), "lon", options=options, maximize=True)
    assert list(found.values()) == [2, 0, 2, 0.5]


def test_a_network_with_a_cycle():
    found = describe_network(
        np.array([0.0, 0.0, 1.0]), np.array([[0, 1], [1, 0], [2, 1]]), 1e-9, 0.0
    )
    assert list(found.values()) == [2, 2 / 3, 1, 1]


def ishigami(x):
    return np.sin(x[0]) + 7 * np.sin(x[1]) ** 2 + 0.1 * x[2] ** 4 * np.sin(x[0])


@pytest.mark.parametrize(
    ("f", "bounds", "interaction", "totals"),
    [
        (lambda x: x[0] + 2 * x[1], [(0, 1)] * 2, 0, [1, 4]),
        (lambda x: x[0] * x[1], [(-1, 1)] * 2, 1, [1, 1]),
        (ishigami, [(-np.pi, np.pi)] * 3, 0.2437, [0.5576, 0.4424, 0.2437]),
    ],
)
def test_sobol_indices(f, bounds, interaction, totals):
    x = lf.sample(bounds, 20, rng=0)
    found = list(measure(f, "fla_metrics.sobol*", x, bounds=bounds, options=None).values())
    assert found == pytest.approx([interaction, np.std(totals) / np.mean(totals)], abs=0.01)
    ranked = lf.sensitivity(f, bounds, budget=1000)
    assert found[0] == pytest.approx(1 - sum(ranked.first_order.values()), abs=0.02)


def test_an_additive_function_has_no_interaction_however_rugged():
    found = measure(lambda x: np.sin(40 * x).sum(), "fla_metrics", design("uniform", 20, 6))
    assert abs(found["fla_metrics.sobol_indices.degree_of_variable_interaction"]) < 1e-12


def test_levels_of_a_square():
    x = lf.sample([(0, 1)], 20, rng=0)
    found = measure(lambda x: x[0] ** 2, "fla_metrics", x, bounds=(0, 1), options=None)
    widths = np.diff(np.linspace(0, 1, 21) ** 0.5)  # Of the bins in x; e is a quarter of that.
    expected = {
        "fla_metrics.fitness_variance": 0.8,
        "fla_metrics.fitness_skewness": 1 / 3,
        "fla_metrics.state_variance": widths @ (widths / 4) ** 2 - (widths @ widths / 4) ** 2,
    }
    assert_same(found, expected, 0.01)


def test_the_gradient_walk_of_a_plane():
    points = []
    found = measure(lambda x: points.append(x) or x @ [1, 3], "gradient", y=X @ [1, 3])
    steps, y = np.abs(np.diff(points, axis=0)), np.array(points) @ [1, 3]
    assert np.sort(steps).ravel().tolist() == pytest.approx([0, 0.5] * 199)
    assert np.abs(points[0]).tolist() == [5, 5]
    slopes = np.abs(np.diff(y)) / np.ptp(y) / (0.5 / 20)
    assert list(found.values()) == pytest.approx([slopes.mean(), slopes.std(ddof=1)])


def test_length_scales_against_scipy():
    x = design("repeated", 300, 3)
    y = np.sin(x).sum(axis=1)
    r = pdist(y[:, None])[pdist(x) > 0] / pdist(x)[pdist(x) > 0]
    density = stats.gaussian_kde(r)(np.linspace(r.min(), r.max(), 1001)[1::2])
    entropy, *rest = describe_slopes(x, y, 1.0).values()
    assert entropy == pytest.approx(stats.entropy(density, base=2), abs=1e-3)
    assert rest == pytest.approx([r.mean(), r.std(ddof=1), *stats.moment(r, [2, 3, 4])])


def test_length_scales_take_fresh_steps_and_are_0_for_a_constant():
    assert measure(ellipse, "length_scale", rng=1)["length_scale.std"] > 5
    assert measure(lambda x: 1.0, "length_scale")["length_scale.mean"] == 0


@pytest.mark.parametrize("budget", [None, 3000, 200, 7])
@pytest.mark.parametrize("group", RUNNING)
def test_no_probe_leaves_the_box_or_the_budget(group, budget):
    points, bounds = [], [(0.1, 0.3), (-7, 7), lf.LogScale(1e-3, 10)]
    x = lf.sample(bounds, 40, rng=0)
    x[:, 1], x[:2, 0] = 2.0, (0.1, 0.3)

    def f(x):
        points.append(x.copy())
        x *= -1  # A function may write to its argument.
        return x[0] + np.sin(x[2])

    y = -x[:, 0] - np.sin(x[:, 2])
    found = measure(f, group, x, y, bounds=bounds, scale="xy", budget=budget)
    most = feature_costs(group, n=40, d=2, options=QUICK)[group]
    assert found.evaluations[group] == len(points) <= min(most, budget or most)
    assert all(0.1 <= a <= 0.3 and b == 2 and 1e-3 <= c <= 10 for a, b, c in points)
    assert {name for name, value in found.items() if np.isnan(value)} == set(found.reasons)
    assert len(found.reasons) < len(found) or budget == 7


def test_groups_share_one_budget_and_say_what_it_cost_them():
    found = measure(wells, RUNNING, budget=4000, options=None)
    assert 3500 < sum(found.evaluations.values()) <= 4000
    assert found.evaluations["gradient"] == 200
    assert found["ela_local.n_loc_opt.abs"] == 2
    assert any(note.startswith("The budget allowed ela_curv") for note in found.notes)
    assert not found.reasons


def test_units_direction_and_row_order_change_nothing():
    expected, sides = measure(wells, RUNNING, scale="xy"), np.array([2.0**-20, 1024])
    found = measure(
        lambda x: -(2.0**600) * wells(x / sides),
        RUNNING,
        X[::-1] * sides,
        bounds=np.outer(sides, [-5, 5]),
        scale="xy",
        maximize=True,
    )
    assert_same(found, expected)
    assert measure(wells, "ela_conv", rng=1) != measure(wells, "ela_conv")


def test_every_way_of_running_gives_the_same_values(tmp_path):
    calls = []

    def counted(x):
        calls.append(x)
        return {"other": 0.0, "height": wells(x)}

    def run(f, **more):
        return measure(f, RUNNING, y=wells(X.T), budget=400, **more)

    expected = run(wells)
    assert_same(
        run(lf.BlackBox(lambda x: wells(x.T), vectorized=True)), expected, 1e-4, "ela_local.fun"
    )
    assert_same(run(lf.BlackBox(wells, jobs=2)), expected)
    assert_same(run(lambda x: (wells(x), 0.0)), expected)
    for _ in range(2):
        box = lf.BlackBox(counted, outputs=["other", "height"], journal=tmp_path / "j.journal")
        assert_same(run(box, objective="height"), expected)
        assert 0 < len(calls) <= sum(expected.evaluations.values())
    assert not len(lf.read_journal(tmp_path / "j.journal", "sample"))


@pytest.mark.parametrize(
    "failure", [lambda: 1 / 0, lambda: next(iter(())), lambda: np.nan, lambda: "no", lambda: [1, 2]]
)
def test_failed_runs_are_left_out_and_counted(failure):
    def f(x):
        return failure() if x[0] > 3 and x[1] > 3 else ellipse(x)

    found = measure(f, RUNNING, y=ellipse(X.T), rng=1)
    assert found["ela_conv.conv_prob"] == 1
    assert found["ela_curv.hessian_cond.med"] == pytest.approx(10)
    assert 0 < found["ela_curv.grad_norm.nas"] < 0.1
    assert any("runs for ela_curv failed" in note for note in found.notes)


def test_a_function_that_never_works_stops_early_with_its_error():
    calls = []
    with pytest.raises(lf.RunError, match="ZeroDivisionError"):
        measure(lambda x: calls.append(x) or 1 / 0, "ela_conv", y=X[:, 0])
    assert len(calls) < 20


@pytest.mark.parametrize("function", [2, 7, 16, 21])
def test_bbob_functions_give_values(function):
    found = measure(
        lambda x: bbob.evaluate(function, 1, x[None] / 10 + 0.5)[0], RUNNING, X[:10], budget=3000
    )
    assert all(np.isfinite(value) or name in found.reasons for name, value in found.items())
    assert len(found.reasons) < 20


def test_without_f_a_glob_skips_these_groups_and_a_name_is_an_error():
    assert not {name.partition(".")[0] for name in lf.features(X, X[:, 0], "*")} & set(RUNNING)
    with pytest.raises(lf.InputError, match="'lon' runs the function"):
        lf.features(X, X[:, 0], ["nbc", "lon"])
    with pytest.raises(lf.InputError, match="one objective"):
        lf.features(X, X.T, "gradient", f=ellipse)
    assert lf.features(X, X[:, 0], f=lambda x: 1 / 0).evaluations == {}


def test_two_sobol_designs_are_not_taken_for_twice_the_inputs():
    x = np.random.default_rng(0).random((4, 501))
    plane = lf.BlackBox(lambda points: points.sum(axis=1), vectorized=True)

    def measure(points):
        options = {"fla_metrics": {"points": points}}
        return lf.features(x, x.sum(axis=1), "fla_metrics.fitness_*", f=plane, options=options)

    assert not measure(16).reasons
    assert "501 inputs are past the limit" in measure(2**16).reasons["fla_metrics.fitness_variance"]
