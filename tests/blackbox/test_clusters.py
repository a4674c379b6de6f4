"""Real Dask clusters on this machine, as they grow, lose workers and die."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from distributed import LocalCluster
from samples import LOCAL_CLUSTER

import landform as lf

BOUNDS = [(0, 1), (0, 1)]


@pytest.mark.parametrize("job", ["sample", "boundary"])
@pytest.mark.parametrize("growth", ["scaled", "adaptive"])
def test_a_cluster_that_starts_empty_is_followed_as_it_grows(tmp_path, job, growth):
    log = str(tmp_path / "times")

    def f(x):
        began = time.time()
        time.sleep(0.15)
        with open(log, "a") as file:  # noqa: PTH123
            print(began, time.time(), file=file)
        return x[0] - x[1]

    with (
        LocalCluster(n_workers=0, processes=False, **LOCAL_CLUSTER) as made,
        made.get_client() as client,
    ):
        if growth == "scaled":
            threading.Timer(0.3, made.scale, [3]).start()
        else:
            made.adapt(minimum=0, maximum=3, interval="50ms", target_duration="10ms", wait_count=99)
        box = lf.BlackBox(f, executor=client)
        box.sample(BOUNDS, 24) if job == "sample" else lf.map_boundary(box, BOUNDS, budget=24)
    began, ended = np.loadtxt(log).T
    assert max(((began <= at) & (at < ended)).sum() for at in began) == 3


@pytest.mark.parametrize("job", ["sample", "boundary"])
def test_a_run_that_kills_its_worker_is_one_failed_run(tmp_path, cluster, job):
    folder, fatal = str(tmp_path), 0.5 if job == "boundary" else None
    fatal = fatal or lf.sample(BOUNDS, 12, method="sobol", rng=0)[3, 0]

    def f(x):
        if abs(x[0] - fatal) < 0.011 and (job == "sample" or abs(x[1] - 0.5) < 0.011):
            os.mkdir(f"{folder}/{os.getpid()}")  # noqa: PTH102
            os._exit(1)
        return x[0] - 0.2

    with cluster.get_client() as client:
        box = lf.BlackBox(f, executor=client)
        if job == "sample":
            answers = box.sample(BOUNDS, 12).y
        else:
            answers = lf.map_boundary(box, BOUNDS, budget=8).answers
        client.wait_for_workers(2)
    failed = np.isnan(answers).sum()  # A map tries a crash again, a step away.
    assert 1 <= failed <= (1 if job == "sample" else 4)
    assert len(list(tmp_path.iterdir())) == 2 * failed


@pytest.mark.parametrize("job", [("sample", "--n"), ("boundary", "--budget")])
def test_a_job_stops_when_the_scheduler_dies_and_then_resumes(problem, command, tmp_path, job):
    path = problem("import sys, time; time.sleep(0.05); print(float(sys.argv[1]) - 0.5)")
    code = (
        f"import distributed, time; c = distributed.LocalCluster(n_workers=2, **{LOCAL_CLUSTER}); "
    )
    code += "print(c.scheduler_address, flush=True); time.sleep(99)"
    arguments = [sys.executable, "-c", code]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as cluster:
        address = cluster.stdout.readline().decode().strip()
        family = psutil.Process(cluster.pid).children(recursive=True)
        try:
            arguments = [sys.executable, "-m", "landform", job[0], path, job[1], "30"]
            with subprocess.Popen([*arguments, "--scheduler", address], stderr=-1) as running:
                while running.poll() is None and count(path) < 4:
                    time.sleep(0.02)
                cluster.kill()
                error = running.communicate(timeout=30)[1].decode()
        finally:
            cluster.kill()
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
    assert (running.returncode, "scheduler is lost" in error, "Traceback" in error) == (2, 1, 0), (
        error
    )
    assert count(path) < 30
    status, out, _ = command(job[0], path, job[1], 30, "--json")
    assert (status, json.loads(out)["runs"], count(path)) == (0, 30, 30)


def count(path):
    with suppress(lf.InputError):
        return len(lf.read_journal(path.with_suffix(".journal")))
    return 0
