"""Problem files, and the simulators that they describe."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import landform as lf

PYTHON = f"'{sys.executable}', '-SE'"


def outcome(path, x=(0.25, 2.0)):
    loaded = lf.Problem.load(path, journal=None)
    with loaded.blackbox.session(lf.space.as_space(loaded.bounds), "test", 2) as session:
        return session.run(np.array([x])).runs[0].outcome


@pytest.mark.parametrize(
    ("printed", "values"),
    [
        ("step 1\\n 1.5e3 \\n\\n", (1500,)),
        ("1.0D-02, -4", (0.01, -4)),
        ("[1 2]\\r\\n", (1, 2)),
        ("True", (True,)),
        ("50%\\rfalse", (False,)),
    ],
)
def test_the_answer_is_the_last_line(problem, printed, values):
    assert (
        outcome(problem(f"import sys; print('{printed}'); print('7', file=sys.stderr)")).values
        == values
    )


@pytest.mark.parametrize(
    ("script", "cause", "log"),
    [
        ("print(1); raise SystemExit('no licence')", "exited with status 1", "no licence"),
        pytest.param(
            "import os; print(1, flush=True); os.abort()",
            "killed by signal 6",
            "1",
            marks=pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX signal"),
        ),
        ("print('1'); print('error 404')", "not numbers", "error 404"),
        ("pass", "not numbers", ""),
        ("print('nan')", "not finite", ""),
        ("print('1,5')", "2 value(s) for the outputs drag", ""),
        (
            "import time; print('meshing', flush=True); time.sleep(60)",
            "timed out after 0.5 s",
            "meshing",
        ),
    ],
)
def test_a_failed_run_keeps_its_cause_and_output(problem, script, cause, log):
    found = outcome(
        problem(script, more=f"timeout = {0.5 if 'sleep' in script else 60}\n[outputs.drag]")
    )
    assert (found.values, cause in found.failure, log in found.log) == ((), True, True)


def test_a_decimal_comma_is_not_taken_for_two_outputs(problem):
    assert "one number or two" in outcome(problem("print('3,14')")).failure
    assert outcome(problem("print('3,14')", more="[outputs.p]\n[outputs.q]")).values == (3, 14)


def test_inputs_arrive_exactly_and_no_shell_reads_them(problem, tmp_path):
    script = "import sys; assert sys.argv[3] == '$(touch x); {c}'; print(*sys.argv[1:3])"
    path = problem(
        script, f"command = [{PYTHON}, 'sim.py', '{{a}}', '{{b:.1f}}', '$(touch x); {{c}}']"
    )
    assert outcome(path, (0.1 + 0.2, 1.26)).values == (0.1 + 0.2, 1.3)
    assert not (tmp_path / "x").exists()


def test_each_run_fills_its_deck_in_a_folder_of_its_own(problem, tmp_path):
    (tmp_path / "deck.in").write_bytes(b"\xb5 {spice*2} {a}\r\n{b}")
    (tmp_path / "table.txt").write_text("10")
    (tmp_path / "result.txt").write_text("total = 0, from a run by hand")
    script = """
        import os, sys, time
        deck = open(sys.argv[1], "rb").read()
        assert deck.startswith(b"\\xb5 {spice*2} ") and b"\\r\\n" in deck
        a, b = map(float, deck.split()[2:])
        open(sys.argv[2], "x").write(f"total = {(a + b) * float(open('table.txt').read())}")
        print("lift = 0\\nlift =", a, "N\\ndone")
    """
    path = problem(
        script,
        f"command = [{PYTHON}, 'sim.py', '{{deck}}', 'result.txt']\n"
        "template = 'deck.in'\nfiles = ['table.txt']",
        "[outputs.lift]\npattern = 'lift = (\\S+)'\n"
        "[outputs.total]\npattern = '= (.*)'\nfile = 'result.txt'",
    )
    loaded = lf.Problem.load(path, jobs=3, journal=None)
    runs = loaded.blackbox.sample(loaded.bounds, 6)
    np.testing.assert_allclose(runs.y, np.c_[runs.x[:, 0], 10 * runs.x.sum(axis=1)])
    assert {p.name for p in tmp_path.iterdir()} == {
        "deck.in",
        "result.txt",
        "table.txt",
        "sim.py",
        "problem.toml",
    }


def test_a_python_function_may_print_crash_and_hang(problem, command):
    script = """
        import os, time
        def f(x):
            print("solving", x)
            if x[0] < 0.125: os._exit(3)
            if x[0] < 0.25: time.sleep(60)
            if x[0] < 0.375: raise ValueError("diverged")
            return x[0] * x[1]
    """
    path = problem(script, "python = 'sim:f'\ntimeout = 1")
    status, out, _ = command(
        "sample", path, "--n", 8, "--jobs", 2, "--json", "--out", path.with_suffix(".csv")
    )
    causes = {"it exited with status 3", "it timed out after 1 s", "it raised ValueError: diverged"}
    assert (status, json.loads(out)["failures"]) == (0, dict.fromkeys(causes, 1))
    assert all(
        run.outcome.log.count("solving") == 1
        for run in lf.read_journal(path.with_suffix(".journal")).failed
    )
    table = lf.read_table(path.with_suffix(".csv"), missing="drop")
    assert table.y.tolist() == table.x.prod(axis=1).tolist()


def test_a_module_that_cannot_be_imported_stops_the_job(problem, command):
    status, _, error = command(
        "sample", problem("import no_such_solver", "python = 'sim:f'"), "--n", 2
    )
    assert (status, "No module named 'no_such_solver'" in error) == (2, True)


def test_analyze_runs_a_problem_in_its_own_direction(problem, command):
    more = "[outputs.cost]\n[outputs.gain]\nmaximize = true"
    path = problem("def f(x): return x[:, ::-1]", "python = 'sim:f'\nvectorized = true", more)
    found = json.loads(command("analyze", path, "--json", "--objective", "gain", "--n", 64)[1])
    assert (found["rows"], found["maximize"], found["sensitivity"]["ranking"]) == (
        64,
        True,
        ["a", "b"],
    )
    assert found["best"]["objective"] > 63 / 64


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_problem_file_as_windows_saves_it(tmp_path, encoding):
    text = '[Inputs]\r\n"Länge" = [1, 2]\r\n[blackbox]\r\nPython = "math:fsum"\r\n'
    (tmp_path / "p.toml").write_bytes(text.encode(encoding))
    assert lf.Problem.load(tmp_path / "p.toml").bounds == {"Länge": (1, 2)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": "a = [0,5, 1,5]"}, "points as decimal marks"),
        ({"inputs": "a = [1, 0]"}, "low before high"),
        ({"inputs": "a = {bounds = [0, 1], log = true}"}, "above 0 for a log scale"),
        ({"inputs": "a = ['0', 1]"}, "must be a number"),
        ({"inputs": "a = [0, 1]\nc = [0, 1]"}, "has {c}"),
        ({"inputs": ""}, "is empty"),
        ({"inputs": f"a = {'[' * 2000}{']' * 2000}"}, "nested too deeply"),
        ({"inputs": f"a = [0, 1{'0' * 400}]"}, "that is finite"),
        ({"inputs": f"a = [0, 1{'0' * 5000}]"}, "not valid TOML"),
        ({"more": 'files = ["a\\u0000"]'}, "null character"),
        ({"more": f"files = ['{'a' * 300}']"}, "there is no file"),
        ({"blackbox": "command = 'sim {a}'"}, 'such as ["sim", "{a}"]'),
        ({"blackbox": "command = ['no-such-solver', '{a}', '{b}']"}, "neither on the PATH"),
        ({"blackbox": "python = 'sim.f'"}, "module:function"),
        ({"more": "python = 'sim:f'"}, "either command or python"),
        ({"more": "timeuot = 3"}, "Did you mean 'timeout'"),
        ({"more": "timeout = 0"}, "timeout in [blackbox] must be"),
        ({"more": "template = 'sim.py'\nfiles = ['./sim.py']"}, "two templates or files"),
        ({"more": "template = 'none.in'"}, "cannot read"),
        ({"more": "[outputs.y]\npattern = 'y = .*'"}, "one (group)"),
        ({"more": '[outputs.y]\npattern = "(\\S+)"'}, "single quotes"),
        ({"more": "[outputs.y]\nmaximize = 'yes'"}, "true or false"),
        ({"more": "[outputs.a]"}, "both an input and an output"),
    ],
)
def test_a_bad_problem_file_is_named(problem, command, arguments, message):
    status, _, error = command("sample", problem("print(1)", **arguments), "--n", 1)
    assert (status, message in error) == (2, True), error


@pytest.mark.parametrize(
    "arguments",
    [
        ("sample", "--n", 1, "--out", "no/folder.csv"),
        ("sample", "--n", 1, "--out", f"{'a' * 300}.csv"),
        ("analyze", "--objective", "lift"),
        ("analyze", "--select", "nbk"),
        ("steer", "--target", "lift=1"),
        ("steer", "--target", "one"),
    ],
)
def test_a_bad_option_costs_no_run(problem, command, tmp_path, arguments):
    path = problem("open('ran', 'w'); print(1)", more="[outputs.drag]")
    assert command(arguments[0], path, *arguments[1:])[0] == 2
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("job", [("study", "--budget", 60), ("twin", "--out", "twin.json")])
def test_too_many_inputs_cost_no_run(problem, command, tmp_path, job):
    inputs = "\n".join(f"a{k} = [0, 1]" for k in range(101))
    path = problem("open('ran', 'w')", "python = 'sim:f'", "[outputs.y]\nfails_below = 5", inputs)
    status, _, error = command(job[0], path, *job[1:])
    assert (status, "got 101" in error, (tmp_path / "ran").exists()) == (2, True, False)


def test_a_folder_that_cannot_be_written_to_costs_no_run(problem, command, tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "locked")
    out = tmp_path / "locked" / "runs.csv"
    status, _, error = command("sample", problem("open('ran', 'w')"), "--n", 1, "--out", out)
    assert (status, "cannot be written" in error, (tmp_path / "ran").exists()) == (2, True, False)


def test_a_program_beside_the_problem_is_started_by_its_full_path(problem, tmp_path, monkeypatch):
    (tmp_path / "solver.exe").touch()
    started = []
    popen = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda a, **k: started.append(a) or popen(a, **k))
    outcome(problem("", "command = ['./solver.exe', '{a}', '{b}']"))
    assert started[-1][0] == str(tmp_path / "solver.exe")


def test_the_amplifier_is_sampled_analyzed_and_steered(command, tmp_path, needs):
    needs("ngspice")
    folder = shutil.copytree(
        Path(__file__).parents[2] / "examples" / "amplifier",
        tmp_path / "a",
        ignore=shutil.ignore_patterns("*.journal*"),
    )
    path = folder / "amplifier.toml"
    assert json.loads(command("sample", path, "--n", 64, "--jobs", 2, "--json")[1])["failed"] == 0
    found = json.loads(command("analyze", path, "--objective", "supply_mA", "--json")[1])
    assert (
        found["sensitivity"]["ranking"][-1] == "coupling_F"
    )  # A capacitor passes no steady current.
    steered = json.loads(command("steer", path, "--target", "gain_dB=18,cutoff_Hz=40", "--json")[1])
    assert steered["converged"]
    assert lf.Problem.load(path).blackbox(list(steered["x"].values()))[:2] == pytest.approx(
        [18, 40], rel=1e-3
    )
    # The textbook gain: collector and load in parallel, over the emitter resistor; a little less.
    x = steered["x"]
    assert 20 * np.log10(
        1 / (1 / x["collector_ohm"] + 1 / 47e3) / x["emitter_ohm"]
    ) == pytest.approx(19.1, abs=0.7)
    assert (
        "Reached after"
        in command("steer", path, "--target", "gain_dB=18", "--target", "cutoff_Hz=40")[1]
    )
