import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import landform as lf
from landform.cli.init import init
from landform.report.study import answers

SIMULATOR = """
def both(x):
    with open("calls.txt", "a") as calls:
        print(*x, file=calls)
    return [x[0] + 0.1 * x[1], (x[0] - 0.5) ** 2 + (x[1] - 0.5) ** 2]

def first(x):
    return both(x)[0]

def patchy(x):
    return first(x) + (0 if x[0] < 0.6 else float("nan"))

def beam(x):
    both(x)
    width, height = 0.2 + 1.8 * x
    return {"stress": 1 / (width * height**2), "mass": width * height}

def verdict(x):
    return bool(both(x)[0] < 0.3)
"""
LIMITS = '[outputs."<script>"]\nfails_below = 0.3\n[outputs.radius]\nfails_below = 0.09\n'


@pytest.fixture
def problem(tmp_path):
    def write(function, outputs=""):
        (tmp_path / "simulator.py").write_text(SIMULATOR)
        inputs = '[inputs]\n"[bold]" = [0, 1]\n"=1+1" = [0, 1]\n'
        path = tmp_path / "problem.toml"
        path.write_text(f'{inputs}[blackbox]\npython = "simulator:{function}"\n{outputs}')
        return path

    return write


def calls(path):
    return len((path.parent / "calls.txt").read_text().splitlines())


def command(path, *arguments, torch=True):
    if not torch:  # The current folder comes first on the path.
        (path.parent / "torch.py").write_text("raise ModuleNotFoundError('torch')")
    words = [sys.executable, "-m", "landform", "study", path.name, *arguments]
    return subprocess.run(words, cwd=path.parent, capture_output=True, text=True, check=False)


def test_the_jobs_share_one_budget_and_one_journal(problem):
    path = problem("both", LIMITS)
    found = lf.study(path, budget=61, objective="<script>", twin=False)
    assert calls(path) == found.evaluations == 61 == len(found.combined.x)
    # Runs along a boundary would distort the features, but they do help the model.
    assert found.runs["sample"] <= found.analysis.features.n < found.surrogate.evaluations == 61
    assert found.sensitivity.total["[bold]"] == pytest.approx(1 / 1.01, abs=0.02)
    volumes = [each.volume for each in found.boundaries]
    assert volumes == pytest.approx([0.25, np.pi * 0.09], abs=0.01)
    assert found.combined.contains([[0.1, 0.1], [0.6, 0.5], [0.9, 0.9]]).tolist() == [1, 1, 0]
    assert found.optimum is None and "maximize = true" in found.skipped["optimum"]

    for budget in (30, 0):
        again = lf.study(path, budget=budget, objective="<script>", twin=False)
        assert again.to_dict() == found.to_dict()
    assert calls(path) == 61
    assert lf.study(path, budget=75, twin=False).evaluations == calls(path) == 75


def test_the_best_design_passes_and_its_objective_is_ranked_too(problem):
    path = problem("beam", "[outputs.stress]\nfails_above = 1\n[outputs.mass]\n")
    found = lf.study(path, budget=50, twin=False)
    # The height is at its bound of 2, so the stress is 1 at a width of 1/4.
    assert found.optimum.y == pytest.approx(0.5, rel=0.005) and found.optimum.outputs["stress"] < 1
    assert list(found.rankings) == ["stress", "mass"] and calls(path) == 50
    assert found.rankings["mass"].total["=1+1"] == pytest.approx(0.55, abs=0.03)
    job, file, _, budget = answers(found)[1].command[1:]
    assert (job, Path(file)) == ("optimize", path)
    loaded = lf.Problem.load(file)
    lf.optimize(loaded.blackbox, loaded.bounds, budget=int(budget))
    assert calls(path) == 100


@pytest.mark.parametrize(("limit", "is_mapped"), [(-4.0, False), (-1.0, True)])
def test_distributions_get_a_probability_and_a_map_if_failure_is_common(problem, limit, is_mapped):
    path = problem("first", f"[outputs.y]\nfails_below = {limit}\n")
    path.write_text(path.read_text().replace("[0, 1]", "{ normal = [0, 1] }"))
    found = lf.study(path, budget=45, twin=False)
    low, high = found.reliability.interval
    assert low < norm.cdf(limit / 1.01**0.5) < high and found.reliability.converged
    assert bool(found.combined) == is_mapped and found.optimum is None
    assert 40 <= calls(path) == found.evaluations <= 45
    told = answers(found)
    assert [each.topic for each in told] == ["How likely", "Where it fails", "What matters"]
    assert "of all cases fail" not in told[1].text  # One figure for one question.


def test_a_small_finite_space_is_run_once_and_then_needs_no_more(problem):
    path = problem("first", "[outputs.y]\nfails_above = 1.15\n")
    path.write_text(path.read_text().replace("[0, 1]", "{ bounds = [0, 2], integer = true }"))
    found = lf.study(path, budget=40, twin=False)
    assert calls(path) == 9 and found.combined.volume == pytest.approx(4 / 9, abs=0.01)
    assert not found.combined.rough and not any(each.command for each in answers(found))


def test_failed_runs_are_made_again_only_when_asked(problem):
    path = problem("patchy", "[outputs.y]\nfails_above = 0.3\n")
    failed = len(lf.study(path, budget=40, twin=False).optimum.runs.failed)
    lf.study(path, budget=40, twin=False)
    assert failed and calls(path) == 40
    again = lf.study(lf.Problem.load(path, retry_failed=True), budget=40, twin=False)
    assert again.evaluations == 40 and calls(path) == 40 + failed


def test_init_writes_a_problem_that_runs_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (mine := tmp_path / "model.py").write_text("mine")
    with pytest.raises(lf.InputError, match="already has model"):
        init()
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"
    mine.unlink()
    init()
    mass, use, sag = lf.Problem.load("problem.toml").blackbox([60, 5, "S235", 900])
    assert (mass, use, sag) == pytest.approx((0.7065, 90 / 235, 3 / 7))


def test_a_verdict_gets_a_map_and_no_twin_even_without_a_journal(problem):
    path = problem("verdict")
    found = lf.study(lf.Problem.load(path, journal=None), budget=80)
    assert calls(path) == 80 and found.runs == {"sample": 12, "boundary": 68}
    assert found.boundary.volume == pytest.approx(0.25, abs=0.03)
    assert found.twin is None and "number" in found.skipped["twin"]
    assert not list(path.parent.glob("*.journal"))


def test_the_command_writes_one_report_in_which_names_stay_text(problem):
    path = problem("both", LIMITS)
    done = command(path, "--budget", "60", "--save-twin", "twin.json", "--save-map", "map.json")
    assert "[bold] (" in done.stdout and "<script> ≤ 0.3" in done.stdout
    assert done.stdout.index("Where it fails") < done.stdout.index("Twin.")
    page = path.with_suffix(".study.html").read_text("utf-8")
    headings = "How sure", "Slices through the map", "Which inputs matter", "Target against"
    assert sorted(headings, key=page.index) == list(headings)
    assert "&lt;script&gt;" in page and "<script" not in page
    assert lf.Twin.load(path.parent / "twin.json").inputs == ("[bold]", "=1+1")
    assert lf.BoundaryMap.load(path.parent / "map.json").contains([[0.1, 0.5]]).all()


def test_missing_parts_say_how_to_get_them(problem):
    path = problem("first")
    found = json.loads(command(path, "--budget", "30", "--json", torch=False).stdout)
    assert calls(path) == 30 and found["runs"] == {"sample": 21, "boundary": 0, "optimize": 9}
    assert "[torch]" in found["skipped"]["twin"] and "fails_below" in found["skipped"]["boundary"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--budget", "5"], "at least 20"),
        (["--objective", "radios"], "Did you mean 'radius'"),
        (["--report", "nowhere/a.html"], "does not exist"),
        (["--save-twin", "simulator.py"], "not a saved twin"),
        (["--save-map", "mine.json"], "not a saved boundary map"),
        (["--save-twin", "a.json", "--save-map", "a.json"], "named twice"),
    ],
)
def test_a_mistake_costs_no_runs(problem, arguments, message):
    path = problem("both", LIMITS)
    (path.parent / "mine.json").write_text('{"g": 9.81}')
    done = command(path, "--budget", "50", *arguments)
    assert done.returncode == 2 and message in done.stderr
    assert not (path.parent / "calls.txt").exists()


def test_a_fixed_input_and_runs_without_an_answer_reach_the_report(problem):
    path = problem("patchy", "[outputs.y]\nfails_below = -1\n")
    path.write_text(path.read_text().replace("[blackbox]", "fixed = [3, 3]\n[blackbox]"))
    found = lf.study(path, budget=150, twin=False)
    page = lf.write_report(found, path.with_suffix(".html")).read_text("utf-8")
    assert found.boundary.crash_share == pytest.approx(0.4, abs=0.02)
    assert "or a run gives no answer" in page.partition("<main>")[2].partition("</dl>")[0]
    assert "barrier" in page.lower()
