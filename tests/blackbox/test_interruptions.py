"""Killed, interrupted or timed out, a job leaves a usable journal and no processes."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import psutil
import pytest

import landform as lf
from landform.blackbox import dask_executor

if os.name != "posix":
    pytest.skip("uses POSIX signals", allow_module_level=True)

SLOW = """
    import sys, time
    with open(CALLS, "a") as log:
        log.write(sys.argv[1] + "\\n")
    time.sleep(0.02)
    a, b = map(float, sys.argv[1:])
    print(a * b / (a > 0.1))
"""
FAMILY = """
    import os, time
    def family(x=None):
        if not os.fork():
            if not os.fork():
                os.setsid()  # A daemon: out of the process group, and its parent is gone.
                with open(CALLS, "a") as log:
                    log.write(f"{os.getpid()}\\n")
                time.sleep(60)
            os._exit(0)
        with open(CALLS, "a") as log:
            log.write(f"{os.getpid()}\\n")
        time.sleep(60)
    if __name__ == "__main__":
        family()
"""


def calls(path):
    with suppress(FileNotFoundError):
        return path.with_name("calls.log").read_text().split()
    return []


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def all_gone(path):
    def alive(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 10
    while any(map(alive, calls(path))) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not any(map(alive, calls(path)))


def start(*arguments):
    # A shell that runs the tests in the background leaves SIGINT ignored.
    code = "import signal; signal.signal(2, signal.default_int_handler); "
    code += "from landform.cli import main; main()"
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def unbroken(bounds, n):
    x = lf.sample(bounds, n, method="sobol", rng=0)
    return np.c_[x, np.where(x[:, 0] > 0.1, x.prod(axis=1), np.nan)]


@pytest.fixture
def problem(problem, tmp_path):
    """Its runs all add to one log, wherever they are made."""
    log = repr(str(tmp_path / "calls.log"))
    (tmp_path / "calls.log").write_text("\n")
    return lambda script, *more: problem(script.replace("CALLS", log), *more)


def test_ten_kills_repeat_only_the_last_runs(problem, tmp_path):
    # A shell starts far sooner than Python, and a random design needs no SciPy.
    script = f'echo $0 >> "{tmp_path}/calls.log"; sleep 0.02; '
    script += "case $0 in 0.0*) exit 1;; esac; echo $1"
    path = problem("", f"command = ['sh', '-c', '{script}', '{{a}}', '{{b}}']")
    arguments = "sample", path, "--n", 200, "--method", "random", "--jobs", 2
    arguments += "--out", path.with_suffix(".csv")
    rng = np.random.default_rng(0)
    for _ in range(10):
        before, job = len(calls(path)), start(*arguments)
        wait_for(lambda before=before: len(calls(path)) > before + 2)
        time.sleep(rng.uniform(0, 0.1))
        job.kill()
        job.wait()
        kept = {repr(run.x[0]) for run in lf.read_journal(path.with_suffix(".journal")).runs}
        assert len(set(calls(path)) - kept) <= 2 + 2 * 5  # In flight, or of the last 0.1 s.
    assert start(*arguments).wait() == 0
    table = np.genfromtxt(path.with_suffix(".csv"), delimiter=",", skip_header=1)
    x = lf.sample(lf.Problem.load(path).bounds, 200, method="random", rng=0)
    np.testing.assert_array_equal(table, np.c_[x, np.where(x[:, 0] > 0.1, x[:, 1], np.nan)])
    assert len(calls(path)) <= 200 + 10 * 12


@pytest.mark.parametrize("blackbox", [None, "python = 'sim:family'"])
def test_a_time_out_ends_the_whole_tree(problem, blackbox):
    path = problem(FAMILY, blackbox, "timeout = 1")
    with pytest.raises(lf.RunError, match="timed out"):
        lf.Problem.load(path).blackbox([0.5, 2])
    assert len(calls(path)) == 2
    assert all_gone(path)


@pytest.mark.parametrize(
    ("blackbox", "jobs", "how"),
    [
        (None, 1, signal.SIGINT),
        (None, 2, signal.SIGTERM),
        ("python = 'sim:family'", 2, signal.SIGINT),
        (None, "dask", signal.SIGINT),
        (None, 2, signal.SIGKILL),
        ("python = 'sim:family'", 1, signal.SIGKILL),
        (None, "dask", signal.SIGKILL),
    ],
)
def test_an_interrupt_leaves_no_orphan_and_no_false_failure(problem, request, blackbox, jobs, how):
    path = problem(FAMILY, blackbox)
    where = (
        ("--scheduler", request.getfixturevalue("cluster").scheduler_address)
        if jobs == "dask"
        else ("--jobs", jobs)
    )
    job = start("sample", path, "--n", 9, *where)
    wait_for(lambda: len(calls(path)) == (2 if jobs == 1 else 4))
    job.send_signal(how)
    assert job.wait(30) == (-how if how == signal.SIGKILL else 130)
    assert all_gone(path)
    assert len(lf.read_journal(path.with_suffix(".journal"))) == 0


def test_dask_does_not_merge_repeats_of_a_noisy_point(cluster):
    with cluster.get_client() as client:
        box = lf.BlackBox(
            lambda x: np.random.default_rng().normal(), executor=client.get_executor()
        )
        assert len(set(box.evaluate([[0.5]] * 6, [(0, 1)]).y[:, 0])) == 6


def test_a_killed_dask_worker_loses_only_its_run(problem, cluster):
    path = problem(SLOW)
    victim = next(iter(cluster.workers.values())).pid

    def kill_midway():
        wait_for(lambda: len(calls(path)) > 10)
        os.kill(victim, signal.SIGKILL)

    killer = threading.Thread(target=kill_midway)
    killer.start()
    with dask_executor(cluster.scheduler_address) as executor:
        loaded = lf.Problem.load(path, executor=executor)
        runs = loaded.blackbox.sample(loaded.bounds, 60)
    killer.join()
    np.testing.assert_array_equal(np.c_[runs.x, runs.y], unbroken(loaded.bounds, 60))
    assert sum(count - 1 for count in Counter(calls(path)).values()) <= 2


def test_a_run_that_works_leaves_nothing_in_the_background(problem):
    path = problem("", "command = ['sh', '-c', 'sleep 60 & echo $! > calls.log; echo {a} {b}']")
    assert lf.Problem.load(path).blackbox([0.5, 2]).tolist() == [0.5, 2]
    assert len(calls(path)) == 1
    assert all_gone(path)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_run_of_a_killed_job_ends_before_the_resumed_one_begins(problem, command):
    """Even if the process that guards against that was killed too."""
    script = """
        import os, time
        earlier = open(CALLS).read().split()
        print(os.getpid(), file=open(CALLS, "a"), flush=True)
        time.sleep(0 if earlier else 60)
        state = f"/proc/{earlier[0]}/stat"
        print(int(os.path.exists(state) and open(state).read().split()[2] != "Z"))
    """
    path = problem(script)
    job = start("sample", path, "--n", 1)
    wait_for(lambda: calls(path))
    for child in psutil.Process(job.pid).children():
        if "guardian" in " ".join(child.cmdline()):
            child.kill()
    job.kill()
    job.wait()
    assert psutil.pid_exists(int(calls(path)[0]))
    assert command("sample", path, "--n", 1)[0] == 0
    assert lf.read_journal(path.with_suffix(".journal")).y.tolist() == [[0]]


CRASH = """
import os, signal, time
def f(x):
    if x[0] > 0.5:
        if not os.fork():
            time.sleep(60)
        os.kill(os.getpid(), signal.SIGKILL)
    return x[0]
"""


@pytest.mark.parametrize("kind", ["problem file", "callable"])
def test_a_crash_with_children_still_open_is_a_failed_run(problem, kind):
    exec(CRASH, names := {})
    box = lf.Problem.load(problem(CRASH, "python = 'sim:f'")).blackbox
    box = lf.BlackBox(names["f"], jobs=2) if kind == "callable" else box
    runs = box.evaluate([[0.25, 1], [0.75, 1], [0.5, 1]], {"a": (0, 1), "b": (1, 3)})
    np.testing.assert_array_equal(runs.y[:, 0], [0.25, np.nan, 0.5])
    assert "killed" in runs.failed[0].outcome.failure


def test_the_command_that_is_printed_resumes_a_fresh_job(problem, command, monkeypatch):
    path = problem(SLOW)
    command("sample", path, "--n", 1)
    with monkeypatch.context() as patch:
        patch.setattr(time, "perf_counter", lambda: signal.raise_signal(signal.SIGTERM))
        status, _, error = command("sample", path, "--fresh", "--n", 9)
    assert (status, error.partition("To resume: ")[2]) == (130, f"landform sample {path} --n 9\n")
