import sys
import textwrap

import pytest
import torch

from landform.cli import main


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
