"""Parallel runs cannot mix."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import landform as lf
from landform.blackbox import folders
from landform.blackbox.sharing import SharedFiles
from landform.blackbox.surroundings import surroundings

BOUNDS = {"a": (0, 1), "b": (1, 3)}
ECHO = """
    import os, sys, tempfile, time
    def f(x):
        with open(NAME, "w") as file:
            file.write(str(x[0]))
        time.sleep(0.1)
        return float(open(NAME).read())
    if __name__ == "__main__":
        print(f(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_echoed(runs):
    assert runs.y[:, 0].tolist() == runs.x[:, 0].tolist()


@pytest.mark.parametrize("blackbox", [None, "python = 'sim:f'"])
@pytest.mark.parametrize(
    ("name", "is_private"),
    [
        ("'in.dat'", True),
        ("'old.dat'", True),
        ("'case/old.dat'", True),
        ("os.path.join(tempfile.gettempdir(), 'in.dat')", True),
        ("'HERE/in.dat'", False),
        ("os.path.join('HERE/case', 'old.dat')", False),
        ("os.path.join('HERE', 'in' + 'put'.upper())", False),
    ],
)
def test_a_file_with_a_fixed_name(problem, tmp_path, blackbox, name, is_private):
    Path("case").mkdir()
    for path in ("old.dat", "case/old.dat"):
        Path(path).write_text("from a run by hand")
    script = ECHO.replace("NAME", name.replace("HERE", str(tmp_path)))
    runs = lf.Problem.load(problem(script, blackbox), jobs=2).blackbox.sample(BOUNDS, 4)
    check_echoed(runs)
    check_echoed(lf.read_journal("problem.journal"))
    assert any("one at a time" in note for note in runs.notes) != is_private
    assert Path("old.dat").read_text() == "from a run by hand"


def test_two_runs_alone_cannot_share_a_file_unnoticed(problem, tmp_path):
    path = problem(ECHO.replace("NAME", repr(str(tmp_path / "in.dat"))))
    check_echoed(lf.Problem.load(path, jobs=2).blackbox.sample(BOUNDS, 2))


def test_files_of_their_own_in_one_folder_leave_runs_side_by_side(problem, tmp_path):
    path = problem(ECHO.replace("NAME", f"os.path.join('{tmp_path}', 'run%s' % x[0])"))
    runs = lf.Problem.load(path, jobs=2).blackbox.sample(BOUNDS, 8)
    check_echoed(runs)
    assert not runs.notes


def test_a_shared_file_that_no_script_names(problem, tmp_path_factory):
    # Spelled backwards, it is as hidden as a path inside a compiled program.
    hidden = str(tmp_path_factory.mktemp("scratch") / "in.dat")[::-1]
    path = problem(ECHO.replace("NAME", f"{hidden!r}[::-1]"))
    runs = lf.Problem.load(path, jobs=2).blackbox.sample(BOUNDS, 4)
    check_echoed(runs)
    check_echoed(lf.read_journal("problem.journal"))
    assert "same answer" in runs.notes[0]


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_stored_answer_that_was_another_runs_is_withdrawn(is_stopped):
    state, both, calls = {}, threading.Barrier(2), []

    def f(x):
        calls.append(x)
        state["a"] = x[0]
        if len(calls) <= 2:
            both.wait()
            if state["a"] == x[0]:
                time.sleep(0.2)  # So the other's wrong answer is stored first.
        elif is_stopped and len(calls) > 6:  # Four repeats show the mix-up.
            raise KeyboardInterrupt
        return state["a"]

    with ThreadPoolExecutor(2) as threads, suppress(KeyboardInterrupt):
        box = lf.BlackBox(f, executor=threads, jobs=2, journal="j", version="1")
        check_echoed(box.sample(BOUNDS, 2))
    stored = lf.read_journal("j")
    if is_stopped:
        assert [run.state for run in stored.runs] == ["failed"]
    else:
        assert stored.y[:, 0].tolist() == stored.x[:, 0].tolist() and len(stored) == 2


@pytest.mark.parametrize(("answer", "repeats"), [(1.234567, 2), (0.0, 0), (True, 0)])
def test_a_true_plateau_costs_two_runs_at_most_and_stays_parallel(answer, repeats):
    calls = []
    with ThreadPoolExecutor(2) as threads:
        box = lf.BlackBox(lambda x: calls.append(x) or answer, executor=threads, jobs=2)
        assert not box.sample(BOUNDS, 20).notes
    assert len(calls) == 20 + repeats


def test_a_tie_by_chance_in_a_noisy_model_discards_nothing():
    answers = iter([0.123456, 0.123456, *range(100)])
    with ThreadPoolExecutor(2) as threads:
        runs = lf.BlackBox(lambda x: next(answers), executor=threads, jobs=2).sample(BOUNDS, 8)
    assert (runs.y == 0.123456).sum() == 2 and not runs.notes


def test_a_solvers_own_journal_file_is_copied_and_watched(problem):
    Path("mesh.journal").write_text("1")
    path = problem("print(open('mesh.journal').read())")
    assert lf.Problem.load(path, jobs=2).blackbox.sample(BOUNDS, 2).y.tolist() == [[1], [1]]
    Path("mesh.journal").write_text("100")
    with pytest.raises(lf.InputError, match="changed its answer"):
        lf.Problem.load(path).blackbox.sample(BOUNDS, 2)


def test_copying_the_folder_leaves_a_journal_of_any_name_locked(problem):
    box = lf.Problem.load(problem("print(1)"), jobs=2, journal="runs.db").blackbox
    write = "import sqlite3; sqlite3.connect('runs.db.lock', timeout=0).execute('BEGIN EXCLUSIVE')"
    with box.session(lf.Space(BOUNDS), "test", 2) as session:
        session.run(np.array([[0.0, 1.0], [1.0, 2.0]]))
        other = subprocess.run([sys.executable, "-c", write], capture_output=True, text=True)
    assert "locked" in other.stderr


def test_a_worker_has_the_same_options_and_settings(tmp_path, monkeypatch):
    Path("late_settings.py").write_text("K = 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(__import__("late_settings"), "K", 100)
    steel, brass = object(), object()
    source = "def f(x): import late_settings; return late_settings.K * (1 if x[0] == brass else 2)"
    exec(source, script := {"__name__": "__main__", "brass": brass})
    space = {"alloy": lf.Choice([steel, brass])}
    runs = lf.BlackBox(script["f"], jobs=2).evaluate([[steel], [brass]], space)
    assert runs.y[:, 0].tolist() == [200, 100] and not runs.notes


@pytest.mark.parametrize("named", ["in.dat", "."])
def test_answers_wait_while_a_shared_file_is_empty(tmp_path, named):
    shared = SharedFiles(surroundings(tmp_path, [str(tmp_path / named)], []))
    Path("in.dat").write_text("")
    assert not shared.rewritten(finished=2, running=0)
    assert not shared.is_proven(2)


def test_a_fixed_name_on_dask(problem, cluster):
    with cluster.get_client() as client:
        path = problem(ECHO.replace("NAME", "'in.dat'"))
        check_echoed(lf.Problem.load(path, executor=client).blackbox.sample(BOUNDS, 6))


def test_what_runs_read_is_there_and_what_they_write_is_kept(problem, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_MOST_BYTES", 1000)
    Path("large.dat").write_text("1" + " " * 2000)
    (tmp_path.parent / f"{tmp_path.name}.dat").write_text("2")
    script = f"""
        import sys, time
        open(f"result-{{sys.argv[1]}}", "w").close()
        print(sys.argv[1], file=open("all.txt", "a"))
        time.sleep(0.05)
        print(float(open("large.dat").read()) + float(open("../{tmp_path.name}.dat").read()))
    """
    runs = lf.Problem.load(problem(script), jobs=2).blackbox.sample(BOUNDS, 6)
    inputs = sorted(map(repr, runs.x[:, 0].tolist()))
    assert runs.y[:, 0].tolist() == [3] * 6
    assert sorted(path.name[7:] for path in Path().glob("result-*")) == inputs
    logs = Path(folders.KEPT).glob("*/all.txt")
    assert sorted(line for log in logs for line in log.read_text().split()) == inputs
    assert not list(Path().glob(".landform*"))


def test_a_folder_too_full_to_copy_runs_one_at_a_time(problem, monkeypatch):
    monkeypatch.setattr(folders, "MOST_ENTRIES", 1)
    path = problem(ECHO.replace("NAME", "'in.dat'"))
    runs = lf.Problem.load(path, jobs=2).blackbox.sample(BOUNDS, 2)
    check_echoed(runs)
    assert "too many" in runs.notes[0]


CELL = """
import os, time
state = {}
def f(x):
    state["a"] = x[0]
    with open("in.dat", "w") as file:
        file.write(str(x[1]))
    time.sleep(0.05)
    with open("in.dat") as file:
        return state["a"], float(file.read()), os.getpid()
"""


def test_a_function_from_a_notebook_has_its_own_state_and_folder():
    exec(CELL, cell := {})
    runs = lf.BlackBox(cell["f"], jobs=2).sample(BOUNDS, 16)
    np.testing.assert_array_equal(runs.y[:, :2], runs.x)
    assert len(set(runs.y[:, 2]) - {os.getpid()}) == 2


MODULE = """
import os, threading
GAIN, settings, lock = 1, {"a": 0, "offset": 0}, threading.Lock()
class Material:
    density = 1
def solve():
    with lock:
        return GAIN * settings["a"] + settings["offset"] + Material.density, os.getpid()
"""


@pytest.mark.parametrize(
    ("edit", "gain", "offset", "is_parallel"),
    [
        ("", 1, 1, True),
        ("solver.GAIN = 100; settings['offset'] = 5", 100, 6, True),
        ("solver.Material.density = 7", 1, 7, False),
    ],
)
def test_what_was_set_in_a_module_counts(tmp_path, monkeypatch, edit, gain, offset, is_parallel):
    Path("solver.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "solver", raising=False)
    text = "import solver\nfrom solver import settings, solve\n"
    exec(f"{text}{edit}\ndef f(x):\n settings['a'] = x[0]\n return solve()", cell := {})
    runs = lf.BlackBox(cell["f"], jobs=2).sample(BOUNDS, 4)
    np.testing.assert_allclose(runs.y[:, 0], gain * runs.x[:, 0] + offset)
    assert (os.getpid() not in runs.y[:, 1], not runs.notes) == (is_parallel, is_parallel)


def test_what_cannot_be_sent_runs_one_at_a_time_with_a_note():
    lock, state = threading.Lock(), {}

    def f(x):
        state["a"] = x[0]
        time.sleep(0.01)
        return state["a"] + lock.locked()

    runs = lf.BlackBox(f, jobs=4).sample(BOUNDS, 8)
    check_echoed(runs)
    assert "one at a time" in runs.notes[0]
