import os
import shutil
import sys
import textwrap

import pytest
import torch
from samples import LOCAL_CLUSTER

from landform.cli import main

LONGEST = {"test_keras_front.py", "test_distributed.py"}


def pytest_collection_modifyitems(items):
    """Start the longest tests first, so that no worker is left to finish one alone."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture
def needs():
    """Skips a test, by the program's name, unless a system program is installed."""

    def check(program):
        if program == "sh" and os.name != "posix":
            pytest.skip("shell scripts need a POSIX system")
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")

    return check


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, **LOCAL_CLUSTER) as made:
        yield made


@pytest.fixture(params=["cpu", *["cuda"] * torch.cuda.is_available()])
def device(request):
    return request.param


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `landform`, and returns its status, output and error output."""

    def call(*arguments):
        monkeypatch.setenv("COLUMNS", "200")
        monkeypatch.setattr(sys, "argv", ["landform", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def problem(tmp_path):
    """Writes a problem of the inputs a and b whose black box is the given script."""

    def write(script, blackbox=None, more="", inputs="a = [0, 1]\nb = [1, 3]"):
        (tmp_path / "sim.py").write_text(textwrap.dedent(script))
        blackbox = blackbox or f"command = ['{sys.executable}', '-SE', 'sim.py', '{{a}}', '{{b}}']"
        path = tmp_path / "problem.toml"
        path.write_text(f"[inputs]\n{inputs}\n[blackbox]\n{blackbox}\n{more}\n")
        return path

    return write
