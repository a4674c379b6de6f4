"""A changed model never gets old answers, and an unchanged one costs no run."""

import shutil
import subprocess
import sys
import time
from functools import partial, update_wrapper
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import interp1d

import landform as lf
from landform.blackbox import changes

BOUNDS = {"a": (0, 1), "b": (1, 3)}
RELEASED = Path(__file__).parents[1] / "data" / "version_1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(f, n=3, **options):
    return lf.BlackBox(f, journal="j", **options).sample(BOUNDS, n)


def with_scratch(k):
    parameters = {"k": k}

    def f(x):
        parameters["a"] = x[0]
        return parameters["k"] * parameters["a"]

    return f


def hidden(k):
    """No walk can look into a generator."""
    factors = (k for _ in range(100))
    return lambda x: next(factors) * x[0]


def from_file(k):
    Path("k1.txt").write_text(str(k))
    return lambda x: float(Path(f"k{1 + 0 * len(x)}.txt").read_text()) * x[0]


def scaled(x, k):
    return k * x[0]


def by_text(k):
    exec("def f(x): return eval('k * x[0]')", names := {"k": k})
    return names["f"]


def from_a_result(k):
    lf.BlackBox(lambda x: k).sample(BOUNDS, 1).to_csv("made.csv")
    return lambda x, stem="made": pd.read_csv(stem + ".csv")["y"][0] * x[0]


def holding(make, read):
    return lambda k: (lambda held: lambda x: read(held) * x[0])(make(k))


@pytest.mark.parametrize(
    "model",
    [
        holding(lambda k: pd.DataFrame({"k": [k]}), lambda table: table.k[0]),
        holding(lambda k: interp1d([0, 1], [0, k]), lambda curve: float(curve(1))),
        holding(lambda k: SimpleNamespace(k=k), lambda settings: settings.k),
        holding(lambda k: {k, -1}, max),
        lambda k: np.poly1d([k, 0]),
        with_scratch,
        hidden,
        from_file,
        lambda k: update_wrapper(partial(scaled, k=k), scaled),
        by_text,
        from_a_result,
    ],
)
def test_what_a_function_holds_or_reads_cannot_change_unnoticed(model):
    first = sample(model(1.0))
    np.testing.assert_array_equal(sample(model(1.0)).y, first.y)
    with pytest.raises(lf.InputError, match=r"(?s)one stored run was repeated.*--fresh"):
        sample(model(100.0))
    np.testing.assert_array_equal(lf.read_journal("j").y, first.y)


@pytest.mark.parametrize("changed", ["steel", "brass", "oak"])
def test_the_data_of_one_option_cannot_change_unnoticed(changed):
    stiffness = {"steel": 210, "brass": 100, "oak": 11}
    space = {"a": (1, 2), "alloy": lf.Choice(list(stiffness))}
    box = lf.BlackBox(lambda x: x[0] * stiffness[x[1]], journal="j")
    box.sample(space, 8)
    stiffness[changed] = 7
    with pytest.raises(lf.InputError, match=f"alloy = {changed}"):
        box.sample(space, 8)


def test_an_option_that_is_spelled_almost_alike_gets_runs_of_its_own():
    box = lf.BlackBox(lambda x: {"mW": 1e-3, "MW": 1e6}[x[1]], journal="j")
    assert box.sample({"a": (1, 2), "unit": "mW"}, 2).y[0, 0] == 1e-3
    assert box.sample({"a": (1, 2), "unit": "MW"}, 2).y[0, 0] == 1e6


def test_a_job_without_runs_refuses_the_answers_of_an_edited_model(problem):
    path = problem("import sys; print(sys.argv[1])")
    lf.Problem.load(path).blackbox.sample(BOUNDS, 3)
    stored = lf.Problem.load(path, run=False).blackbox
    assert len(stored.sample(BOUNDS, 0)) == 3
    Path("sim.py").write_text("print(1)")
    with pytest.raises(lf.InputError, match=r"sim\.py changed"):
        stored.sample(BOUNDS, 0)


def test_data_that_are_edited_during_the_first_run_stop_the_job():
    Path("k.dat").write_text("1")
    edits = ["100"]

    def f(x):
        k = float(Path("k.dat").read_text())
        if edits:
            Path("k.dat").write_text(edits.pop())
        return k * x[0]

    with pytest.raises(lf.RunError, match=r"k\.dat changed during the job"):
        sample(f, 4)
    assert len(lf.read_journal("j")) == 1


SCRIPT = """
import types, numpy as np, pandas as pd, landform as lf
TABLE, NAMES, LOG = pd.DataFrame({"k": [2.0]}), {"lift", "drag", "mass", "cost"}, []
SETTINGS = types.SimpleNamespace(offset=np.ones(3))
def f(x):
    LOG.append(x)
    print(1, file=open("calls.txt", "a"))
    return TABLE.k[0] * x[0] + len(NAMES) + SETTINGS.offset[0]
for n in (2, 3):
    runs = lf.BlackBox(f, journal="j").sample([(0, 1)], n)
    runs.to_csv(f"{n}.csv")
"""


def test_an_unchanged_script_costs_no_run_in_another_process():
    for comment in ("", "# Edited.\n"):
        Path("job.py").write_text(comment + SCRIPT)
        subprocess.run([sys.executable, "job.py"], check=True)
    assert Path("calls.txt").read_text().split() == ["1"] * 3


def test_a_change_that_leaves_the_answers_alone_costs_one_run_once():
    calls, settings = [], {"label": "old"}

    def f(x):
        calls.append(settings["label"])
        return x[0]

    sample(f)
    settings["label"] = "new"
    sample(f), sample(f)
    assert calls == ["old"] * 3 + ["new"]


def test_the_run_that_is_repeated_is_off_the_plateau():
    model = lambda k: lambda x: k * max(x[0] - 0.8, 0)  # noqa: E731
    sample(model(1), 16)
    with pytest.raises(lf.InputError, match="repeated"):
        sample(model(2), 16)


def test_a_noisy_model_goes_on_when_the_journal_is_trusted():
    def noisy(seed):
        generator = np.random.default_rng(seed)
        return lambda x: generator.normal()

    first = sample(noisy(0))
    with pytest.raises(lf.InputError, match="--trust-journal"):
        sample(noisy(1))
    np.testing.assert_array_equal(sample(noisy(1), 5, trust_journal=True).y[:3], first.y)


def script(path, text):
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("blackbox", "wrapper", "edited"),
    [
        ("command = ['./run.sh', '{a}']", "sh $(echo lib)/*.sh $1", "model/lib/solver.sh"),
        ("command = ['./run.sh', '{a}']", "$(dirname $0)/../build/solver $1", "build/solver"),
        ("command = ['./run.sh', '{a}']", "$SOLVERS/solver $1", "build/solver"),
        ("command = ['./run.sh', '{a}']", "my-solver $1", "bin/my-solver"),
        ("command = ['my-solver', '{a}']", "", "bin/my-solver"),
        ("command = ['HERE/build/solver', '{a}']", "", "build/solver"),
        ("command = ['sh', 'run.sh']\ntemplate = 'run.sh'", "sh {folder}/lib {a}", "model/lib"),
    ],
)
def test_the_program_behind_a_wrapper(
    command, tmp_path, monkeypatch, needs, blackbox, wrapper, edited
):
    needs("sh")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("SOLVERS", str(tmp_path / "build"))
    script("model/run.sh", wrapper)
    script(edited, "echo $1")
    blackbox = blackbox.replace("HERE", str(tmp_path))
    Path("model/p.toml").write_text(f"[inputs]\na = [0, 1]\n[blackbox]\n{blackbox}")
    assert command("sample", "model/p.toml", "--n", 2)[0] == 0
    script(edited, "echo 100")
    status, _, error = command("sample", "model/p.toml", "--n", 2)
    assert (status, "changed" in error) == (2, True)


READS_K = """
    import os
    def f(x):
        print(1, file=open("calls.log", "a"))
        open("scratch.dat", "w").write(str(x))
        return float(open(min(name for name in os.listdir() if name[0] == "k")).read()) * x[0]
"""


def test_files_beside_a_problem_count_but_not_the_jobs_own(problem, command):
    Path("k.txt").write_text("1")
    path = problem(READS_K, "python = 'sim:f'")
    command("sample", path, "--n", 20, "--out", "runs.csv")
    command("export", "problem.journal", "--out", "all.csv")
    command("analyze", path, "--n", 24, "--report", "page.html", "--no-atlas", "--select", "nbc")
    Path("scratch.dat").unlink()
    assert command("sample", path, "--n", 26, "--out", "more.csv")[0] == 0
    assert len(Path("calls.log").read_text().split()) == 26
    Path("k.txt").write_text("2")
    assert "k.txt has changed" in command("sample", path, "--n", 26)[2]


def test_a_file_that_runs_rewrite_and_the_user_edits(problem, command):
    Path("deck").write_text("1 0")
    text = "import sys; k = open('deck').read().split()[0]\n"
    path = problem(text + "open('deck', 'w').write(f'{k} {sys.argv[1]}'); print(k)")
    assert command("sample", path, "--n", 3)[0] == 0
    Path("deck").write_text("2 0")
    assert "deck has changed" in command("sample", path, "--n", 3)[2]


def test_a_data_file_that_is_edited_during_a_job_stops_it(problem):
    def edit(progress):
        if progress.done == 2:
            Path("k.txt").write_text("2")

    Path("k.txt").write_text("1")
    loaded = lf.Problem.load(problem(READS_K, "python = 'sim:f'"), progress=edit)
    with pytest.raises(lf.RunError, match=r"k\.txt changed during the job"):
        loaded.blackbox.sample(BOUNDS, 6)
    kept = lf.read_journal("problem.journal")
    assert kept.y[:, 0].tolist() == kept.x[:, 0].tolist() != []


def test_an_edit_is_seen_even_if_the_machine_was_busy_at_the_start(problem, monkeypatch):
    stamps, delays = changes.stamps, [0.05]

    def busy(*arguments):
        time.sleep(delays.pop() if delays else 0)
        return stamps(*arguments)

    monkeypatch.setattr(changes, "stamps", busy)
    test_a_data_file_that_is_edited_during_a_job_stops_it(problem)


def test_a_variable_that_the_model_names(problem, command, monkeypatch):
    path = problem("import os; print(os.environ['STIFFNESS'])")
    for value, status in (("1", 0), ("1", 0), ("2", 2)):
        monkeypatch.setenv("STIFFNESS", value)
        assert command("sample", path, "--n", 1)[0] == status


def test_a_problems_journal_of_version_1_resumes(command):
    shutil.copytree(RELEASED, "old")
    before = lf.read_journal("old/problem.db")
    assert [run.purpose for run in before.runs] == ["boundary"] * 8 + ["sample"] * 16
    arguments = "sample", "old/problem.toml", "--journal", "old/problem.db", "--n", 20
    assert "16 from the journal" in command(*arguments)[2]
    after = lf.read_journal("old/problem.db")
    assert (after.runs[:24], len(after), after.outputs) == (before.runs, 28, before.outputs)
    Path("old/model.py").write_text("def margin(x): return 1, 2")
    assert "the file model.py changed" in command(*arguments)[2]


@pytest.mark.parametrize(("name", "version", "new"), [("callable", None, 3), ("versioned", "1", 2)])
def test_a_functions_journal_of_version_1_resumes_unless_it_changed(name, version, new):
    def run(f, version):
        return lf.BlackBox(f, journal="j", version=version).sample([(0, 1), (1, 3)], 6)

    calls = []
    shutil.copy(RELEASED / f"{name}.db", "j")
    with pytest.raises(lf.InputError, match="the function changed"):
        run(np.sum, version and "2")
    runs = run(lambda x: calls.append(x) or x[0] * x[1], version)
    assert (len(calls), runs.y[:, 0].tolist()) == (new, runs.x.prod(axis=1).tolist())
