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

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")

SLOW = """
    import sys, time
    with open("calls.log", "a") as log:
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
                with open("calls.log", "a") as log:
                    log.write(f"{os.getpid()}\\n")
                time.sleep(60)
            os._exit(0)
        with open("calls.log", "a") as log:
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


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as made:
        yield made


def test_twenty_kills_repeat_only_the_runs_in_flight(problem):
    path, rng = problem(SLOW), np.random.default_rng(0)
    arguments = "sample", path, "--n", 400, "--jobs", 2, "--out", path.with_suffix(".csv")
    for _ in range(20):
        before, job = len(calls(path)), start(*arguments)
        wait_for(lambda before=before: len(calls(path)) > before + 2)
        time.sleep(rng.uniform(0, 0.1))
        job.kill()
        job.wait()
        kept = {repr(run.x[0]) for run in lf.read_journal(path.with_suffix(".journal")).runs}
        time.sleep(0.1)  # The runs that were in flight end by themselves.
        assert len(set(calls(path)) - kept) <= 2
    assert start(*arguments).wait() == 0
    table = np.genfromtxt(path.with_suffix(".csv"), delimiter=",", skip_header=1)
    np.testing.assert_array_equal(table, unbroken(lf.Problem.load(path).bounds, 400))
    assert len(calls(path)) <= 400 + 20 * 2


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
    assert job.wait(30) == 130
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
