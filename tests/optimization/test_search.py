"""It finds known optima."""

import ioh
import numpy as np
import pytest
from scipy import integrate, stats
from scipy.optimize import rosen

import landform as lf
from landform.optimization.acquisition import log_chance_between, log_expected_improvement

SQUARE = [(0, 1)] * 2


def bowl(x):
    return 1 + 4 * (x[0] - 0.7) ** 2 + (x[1] - 0.3) ** 2


@pytest.mark.parametrize("best", [1.5, 0.0, -3.0, -20.0])
def test_expected_improvement_is_its_integral(best):
    normal = stats.norm(1, 2)
    wanted = integrate.quad(lambda y: (best - y) * normal.pdf(y), best - 30, best, epsabs=0)[0]
    found = log_expected_improvement(np.array([1.0]), np.array([2.0]), best)
    assert found == pytest.approx(np.log(wanted))


def test_chances_stay_exact_in_both_tails():
    found = log_chance_between(np.array([-30.0, 0, 30]), np.ones(3), np.array([-1.0, 1]))
    assert found == pytest.approx([stats.norm.logsf(29), np.log(0.6826895), stats.norm.logsf(29)])


def test_a_curved_valley_is_followed():
    found = lf.optimize(rosen, [(-2, 2)] * 2, budget=60)
    assert found.x == pytest.approx([1, 1], abs=0.02)


def test_an_ioh_problem_keeps_its_log(tmp_path):
    problem = ioh.get_problem(1, 1, 3)
    log = ioh.logger.Analyzer([ioh.logger.trigger.ALWAYS], root=str(tmp_path))
    problem.attach_logger(log)
    found = lf.optimize(problem, problem.bounds, budget=20)
    assert (problem.state.evaluations, problem.state.current_best.y) == (20, found.y)
    assert found.y - problem.optimum.y < 1e-6
    problem.reset()
    log.close()
    assert len(next(tmp_path.rglob("*.dat")).read_text().splitlines()) >= 21


@pytest.mark.parametrize(("factor", "offset"), [(1e-200, 0), (-1e200, 0), (1, 1e6)])
def test_the_objectives_units_do_not_matter(factor, offset):
    found = lf.optimize(lambda x: factor * bowl(x) + offset, SQUARE, budget=14, maximize=factor < 0)
    assert found.x == pytest.approx([0.7, 0.3], abs=0.01)


def test_a_penalty_does_not_hide_the_rest():
    found = lf.optimize(lambda x: 1e300 if x[0] < 0.45 else bowl(x), SQUARE, budget=25)
    assert found.y < 1.001


def beam(plies, width, wood):
    price, strength = {"pine": (1, 1), "oak": (2.5, 2), "ash": (1.5, 1.8)}[wood]
    return {"sag": 90 / (strength * width * plies**2), "cost": price * plies * (width + 1)}


def test_a_mixed_design_matches_exhaustive_search():
    inputs = {"plies": lf.Integer(1, 9), "width": (1, 6), "wood": lf.Choice(["pine", "oak", "ash"])}
    found = lf.optimize(lf.BlackBox(beam, keywords=True), inputs, budget=26, limits={"sag": (0, 1)})
    least = min(
        (beam(plies, width, wood)["cost"], plies, wood)
        for plies in range(1, 10)
        for wood in inputs["wood"].options
        if (width := max(beam(plies, 1, wood)["sag"], 1)) <= 6
    )
    assert found.y == pytest.approx(least[0], rel=1e-3)
    assert (found.x[0], found.x[2]) == least[1:] and type(found.x[0]) is int
    assert found.outputs == beam(**found.design) and found.feasible


def test_it_slides_along_a_constraint():
    space = lf.Space({"a": (0, 2), "b": (0, 2), "c": (0, 2)}, require="a**2 + b**2 + c**2 < 1")
    found = lf.optimize(lambda x: x @ [1, 2, 2], space, budget=15, maximize=True)
    assert found.y == pytest.approx(3, rel=1e-4)
    assert found.tolerances["a"].high_cause == "a constraint"


def test_the_objective_may_have_a_limit_of_its_own():
    found = lf.optimize(bowl, SQUARE, budget=20, limits={"y": (1.2, None)})
    assert 1.2 < found.y < 1.202 and found.binding == ("y",)


def test_a_crash_zone_is_avoided_even_if_it_hides_the_optimum():
    found = lf.optimize(lambda x: np.nan if x[0] > 0.6 else bowl(x), SQUARE, budget=40)
    assert found.y == pytest.approx(1.04, abs=0.015)
    assert len(found.runs.failed) < 13 and "gave no answer" in found.notes[0]


def test_the_answer_is_not_the_luckiest_run():
    generator = np.random.default_rng(0)
    found = lf.optimize(lambda x: bowl(x) + generator.normal(0, 0.1), SQUARE, budget=50)
    assert found.noise and bowl(found.x) < 1.03
    assert found.y == pytest.approx(bowl(found.x), abs=0.07)
    assert found.runs.y.min() < 0.9
    assert found.x.tolist() in found.runs.x.tolist()


def test_a_batch_spreads_out():
    found = lf.optimize(bowl, SQUARE, budget=24, batch=8)
    assert found.y < 1 + 1e-6 and len(np.unique(found.runs.x, axis=0)) == 24


def test_a_small_space_is_run_once_and_whole():
    space = lf.Space({"n": lf.Integer(1, 5), "k": lf.Choice([2, 3, 7])}, require="n != k")
    found = lf.optimize(lambda x: np.sin(x[0] * x[1]), space, budget=50, batch=4)
    assert found.evaluations == len(set(map(tuple, found.runs.x))) == 13
    assert found.y == min(np.sin(n * k) for n, k in found.runs.x)
    assert not found.more_runs_help and "every design" in found.advice


def test_a_flat_function_is_sampled():
    found = lf.optimize(lambda x: 3.0, SQUARE, budget=20)
    assert found.y == 3 and len(np.unique(found.runs.x, axis=0)) == 20
