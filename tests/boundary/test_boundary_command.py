"""`landform boundary` and its page."""

import json
import re
import shutil
from pathlib import Path

import pytest

import landform as lf

SCRIPT = "def f(x):\n    return [x[0], x[0] + x[1]]"
PYTHON = 'python = "sim:f"'
LIMITED = "[outputs.free]\n[outputs.load]\nfails_above = 3"


def test_it_maps_the_output_with_a_limit_and_writes_its_files(command, problem, tmp_path):
    path = problem(SCRIPT, PYTHON, LIMITED, inputs='"<b>$a$" = [0, 1]\nb = [1, 3]')
    files = ["--out", tmp_path / "m.json", "--report", tmp_path / "r.html"]
    status, out, _ = command("boundary", path, "--budget", 20, "--json", *files)
    found = json.loads(out)
    assert (status, found["evaluations"], found["rule"]["output"]) == (0, 20, "load")
    assert found["volume"] == pytest.approx(0.25, abs=0.005)
    assert lf.BoundaryMap.load(tmp_path / "m.json").to_dict() == found
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ("<b>" in page, "&lt;b&gt;$a$" in page, page.count("<img")) == (False, True, 1)
    assert f"{found['pairs'][0]['failing'][1]:.7g}" in page

    changed = ["--fails-above", 2.5, "--previous", tmp_path / "m.json", "--axes", "0.1,0.2"]
    status, out, _ = command("boundary", path, "--budget", 10, *changed)
    assert status == 0
    assert "20 of the 30 runs were made for other jobs" in out
    newly = re.search(r"([\d.]+)% of all cases newly fail\.", out)[1]
    assert float(newly) == pytest.approx(25, abs=0.5)


@pytest.mark.parametrize(
    ("outputs", "arguments", "message"),
    [
        ("[outputs.free]\n[outputs.load]", [], "free has no limit"),
        (LIMITED, ["--objective", "lode"], "Did you mean 'load'"),
        (LIMITED, ["--fails-above", 0, "--fails-below", 1], "lower first"),
        (LIMITED, ["--out", "missing/m.json"], "does not exist"),
        (LIMITED, ["--report", "r.txt"], "ends in .html"),
        (LIMITED, ["--out", "m.json", "--sembas", "m.json"], "a file of their own"),
        (LIMITED, ["--limit", "load<3"], "NAME=LOW:HIGH"),
        (LIMITED, ["--limit", "lode=:3"], "Did you mean 'load'"),
        (LIMITED, ["--max-share", 5], "from 0 to 1"),
        (LIMITED, ["--method", "auto", "--jump", 1], "for --method adherence"),
        (LIMITED, ["--inputs", "a"], "is for a table"),
        (LIMITED, ["--axes", "1,wide"], "axes needs finite numbers"),
    ],
)
def test_mistakes_cost_no_runs(command, problem, outputs, arguments, message):
    path = problem(SCRIPT, PYTHON, outputs)
    status, _, error = command("boundary", path, "--budget", 9, *arguments)
    assert (status, message in error) == (2, True)
    assert not path.with_suffix(".journal").exists()


@pytest.mark.parametrize(
    ("f", "d", "images"),
    [(lambda x: x[0] > 0.7, 1, 1), (lambda x: 1 + x[0], 2, 1), (lambda x: x[2] - 0.8, 3, 5)],
)
def test_any_map_has_a_page(f, d, images, tmp_path):
    found = lf.map_boundary(f, [(0, 1)] * d, budget=12)
    page = lf.write_report(found, tmp_path / "r.html").read_text(encoding="utf-8")
    assert (found.summary in page, page.count("<img")) == (True, images)


@pytest.mark.skipif(not shutil.which("ngspice"), reason="needs ngspice")
def test_the_amplifier_loses_its_bass_with_a_small_capacitor(command, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "amplifier", tmp_path / "amplifier")
    path, out = tmp_path / "amplifier" / "amplifier.toml", tmp_path / "m.json"
    command("boundary", path, "--objective", "cutoff_Hz", "--budget", 25, "--out", out)
    # The input resistance is about 7.4 kΩ, so 1 / (2π R C) is 100 Hz at 0.2 µF.
    cases = [[9e3, 2e3, 700, 1.6e-7], [9e3, 2e3, 700, 2.6e-7]]
    assert lf.BoundaryMap.load(out).contains(cases).tolist() == [True, False]


def test_all_limits_are_mapped_and_the_gate_counts_them(command, problem):
    outputs = "[outputs.free]\nfails_below = 0.2\n[outputs.load]\nfails_above = 3"
    path = problem(SCRIPT, PYTHON, outputs)
    status, out, error = command("boundary", path, "--budget", 30, "--json", "--max-share", 0.3)
    found = json.loads(out)
    assert (status, "Not passed" in error) == (1, True)
    assert found["volume"] == pytest.approx(0.2 + 0.24, abs=0.005)
    causes = {cause["name"]: cause["volume"] for cause in found["causes"]}
    assert causes == pytest.approx({"load ≥ 3": 0.25, "free ≤ 0.2": 0.2}, abs=0.005)
    restated = command("boundary", path, "--budget", 0, "--fails-below", 0.2, "--json")[1]
    assert json.loads(restated)["volume"] == pytest.approx(found["volume"], abs=0.005)
    one = ["--objective", "free", "--max-share", 0.3]
    status, out, _ = command("boundary", path, "--budget", 0, *one)
    assert (status, "a under 0.2: " in out) == (0, True)


def test_an_unchanged_system_shows_no_change(command, problem, tmp_path):
    script = "import math\ndef f(x):\n    return math.sin(5 * x[0]) + x[1] < 1.7"
    path, files = problem(script, PYTHON), [tmp_path / "m.json", tmp_path / "r.html"]
    command("boundary", path, "--budget", 40, "--out", files[0])
    again = ["--fresh", "--previous", files[0], "--report", files[1], "--json"]
    found = json.loads(command("boundary", path, "--budget", 40, *again)[1])
    assert found["overlap"]["only_this"] > 0
    assert (found["change"]["newly_fails"], found["change"]["no_longer_fails"]) == (0, 0)
    assert "No change beyond the two maps" in files[1].read_text(encoding="utf-8")


def test_scaling_and_jump_reach_the_walk(command, problem, tmp_path):
    walk = ["--scaling", "radial", "--jump", 0.5, "--axes", "0.2,0.6", "--out", tmp_path / "m.json"]
    command("boundary", problem(SCRIPT, PYTHON, LIMITED), "--budget", 30, *walk)
    found = lf.BoundaryMap.load(tmp_path / "m.json")
    assert found.adherence == lf.boundary.Adherence(scaling="radial", jump=0.5)
    assert sorted(abs(found.axes).max(axis=0)) == pytest.approx([0.1, 0.3])
