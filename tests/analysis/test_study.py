import json
import subprocess
import sys

import numpy as np
import pytest

import landform as lf

SIMULATOR = """
def both(x):
    with open("calls.txt", "a") as calls:
        print(*x, file=calls)
    return [x[0] + 0.1 * x[1], (x[0] - 0.5) ** 2 + (x[1] - 0.5) ** 2]

def first(x):
    return both(x)[0]

def patchy(x):
    return first(x) if x[0] < 0.6 else float("nan")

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


def test_the_parts_share_one_budget_and_one_journal(problem):
    path = problem("both", LIMITS)
    found = lf.study(path, budget=61, twin=False)
    assert calls(path) == 61 and found.runs == {"sample": 37, "boundary": 24}
    assert found.analysis.features.n == 37  # Runs along a boundary would distort the features.
    assert found.sensitivity.total["[bold]"] == pytest.approx(1 / 1.01, abs=0.2)
    volumes = [each.volume for each in found.boundaries]
    assert volumes == pytest.approx([0.25, np.pi * 0.09], abs=0.01)
    assert len(found.boundaries[1].x) == 61
    point, value = found.best_passing
    assert value == point["[bold]"] + 0.1 * point["=1+1"] == pytest.approx(0.31, abs=0.01)
    assert found.combined.contains([[0.1, 0.1], [0.6, 0.5], [0.9, 0.9]]).tolist() == [1, 1, 0]

    assert lf.study(path, budget=61, twin=False).to_dict()["analysis"] == found.analysis.to_dict()
    assert calls(path) == 61
    lf.study(path, budget=90, twin=False)
    assert calls(path) == 90


def test_a_verdict_gets_a_map_and_no_twin_even_without_a_journal(problem):
    path = problem("verdict")
    found = lf.study(lf.Problem.load(path, journal=None), budget=80)
    assert calls(path) == 80 and found.runs == {"sample": 24, "boundary": 56}
    assert found.boundary.volume == pytest.approx(0.25, abs=0.03)
    assert found.twin is None and "number" in found.skipped["twin"]
    assert not list(path.parent.glob("*.journal"))


def test_the_command_writes_one_report_in_which_names_stay_text(problem):
    path = problem("both", LIMITS)
    done = command(path, "--budget", "60", "--save-twin", "twin.json", "--save-map", "map.json")
    assert "[bold] (" in done.stdout and "<script> ≤ 0.3" in done.stdout
    page = path.with_suffix(".study.html").read_text("utf-8")
    headings = "What was learned", "Slices through the map", "Which inputs matter", "Target against"
    assert sorted(headings, key=page.index) == list(headings)
    assert "&lt;script&gt;" in page and "<script" not in page
    assert lf.Twin.load(path.parent / "twin.json").inputs == ("[bold]", "=1+1")
    assert lf.BoundaryMap.load(path.parent / "map.json").contains([[0.1, 0.5]]).all()


def test_missing_parts_say_how_to_get_them(problem):
    path = problem("first")
    found = json.loads(command(path, "--budget", "30", "--json", torch=False).stdout)
    assert calls(path) == 30 and found["runs"] == {"sample": 30, "boundary": 0}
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
    found = lf.study(path, budget=120, twin=False)
    page = lf.write_report(found, path.with_suffix(".html")).read_text("utf-8")
    assert found.boundary.crash_share == pytest.approx(0.4, abs=0.02)
    assert "in which a run gives no answer" in page.partition("</dl>")[0]
    assert "barrier" in page.lower()
