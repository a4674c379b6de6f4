"""An answer is read right, or not at all."""

import shutil
import sys
from collections import namedtuple
from dataclasses import make_dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import landform as lf
from landform.blackbox import command, printed

BOUNDS = {"a": (0, 1), "b": (1, 3)}
POINTS = [[0.25, 1.0], [0.5, 2.0]]
WITH_NAMES = {
    "mapping": dict,
    "named tuple": lambda **named: namedtuple("Result", named)(**named),
    "dataclass": lambda **named: make_dataclass("Result", named)(**named),
    "namespace": SimpleNamespace,
    "Series": lambda **named: pd.Series(named),
    "frame": lambda **named: pd.DataFrame({n: np.atleast_1d(v) for n, v in named.items()}),
    "Arrow": lambda **named: pa.table({n: np.atleast_1d(v) for n, v in named.items()}),
    "record": lambda **named: np.rec.fromarrays(list(named.values()), names=list(named)),
}


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("kind", WITH_NAMES)
def test_what_has_names_is_read_by_name(kind, vectorized):
    def f(x):
        return WITH_NAMES[kind](drag=1000 + x[..., 0], lift=x[..., 1])

    box = lf.BlackBox(f, outputs=["lift", "drag"], vectorized=vectorized)
    assert box.evaluate(POINTS, BOUNDS).y.tolist() == [[1, 1000.25], [2, 1000.5]]
    with pytest.raises(lf.RunError, match=r"not the outputs \(lift, mass\)"):
        lf.BlackBox(f, outputs=["lift", "mass"], vectorized=vectorized).evaluate(POINTS, BOUNDS)


def test_a_problems_function_is_read_by_name_too(problem):
    script = "import pandas as pd\ndef f(x): return pd.Series({'drag': 1000 + x[0], 'lift': x[1]})"
    loaded = lf.Problem.load(problem(script, "python = 'sim:f'", "[outputs.lift]\n[outputs.drag]"))
    assert loaded.blackbox(POINTS[0]).tolist() == [1, 1000.25]


def test_names_that_were_not_declared_become_the_outputs_in_any_order(tmp_path):
    def f(x):
        return pd.Series({"lift": x[0], "drag": 0.4}).sort_values()

    box = lf.BlackBox(f, journal=tmp_path / "j")
    box.evaluate(POINTS[:1], BOUNDS)
    for runs in (box.evaluate(POINTS, BOUNDS), lf.read_journal(tmp_path / "j")):
        assert runs.y[:, runs.column("lift")].tolist() == [0.25, 0.5]


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        (r"v = ([-+0-9.eE]+)", "v = 1.5D-03", 1.5e-3),
        (r"v = ([\d.]+)", "v = 1.5e+3 N", 1500),
        (r"v = (\d+)", "v = 12.75", 12.75),
        (r"v = ([\d.]+)", "v = 0.15-100", 0.15e-100),
        (r"v = (\S+)", "v = −2.5Q1", -25),
        (r"v = ([\d.]+)", "v = 1.5,2.5", 1.5),
        (r"v = ([\d.]+)", "v = 1.500-2.500", 1.5),
        (r"v = (\d+)", "v = 3, w = 4", 3),
        (r"v = (\d+)", "v = 3em", 3),
        (r"^(\d+),", "3,14", 3),
        (r",(\d+)$", "3,14", 14),
        (r"^\d+,([^,]+)", "1,5,7", 5),
        (r"run-(\d+)", "run-7", 7),
        (r"v = (\S+)", "v = -1\nv = 2\nw = -3", 2),
    ],
)
def test_a_number_is_read_whole(pattern, text, value):
    assert printed.last_match(pattern, text) == value


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"v = ([\d.]+)", "v = 1,5"),
        (r"v = ([^,]+)", "v = 1,5"),
        (r"v = ([\d.]+)", "v = 1,234.5"),
        (r"v = ([\d.]+)", "v = 1.234,5"),
        (r"v = (\d+)", "v = 1'234"),
        (r"([\d.]+)$", "v = -1.5"),
        (r"(\d+)$", "v = 1.5e-3"),
        (r"v = .*(\d+)", "v = 125"),
        (r"v = ([\d.]+)", "v = 0.5\nv = NaN"),
        (r"v = ([\d.]+)", "v = 0.5\nv = -0.25"),
        (r"v = ([-\d.]+)", "v = 0.5\nv = ******"),
        (r"v = (\d+)?", "v = "),
    ],
)
def test_a_part_of_a_number_or_an_earlier_one_is_refused(pattern, text):
    with pytest.raises(ValueError, match=r"not a number|only the end|last value|nothing"):
        printed.last_match(pattern, text)


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("line", ["1,5 2,25", "1,5;2,25", "1,5e3\t2", "1,5, 2,25", "1,234.5 2"])
def test_decimal_commas_are_not_taken_for_separators(line, declared):
    with pytest.raises(ValueError, match="one number or two"):
        printed.last_line(line, declared=declared)


def test_a_full_disk_is_a_failed_run_and_printing_needs_none(problem, monkeypatch, tmp_path):
    box = lf.Problem.load(problem("print(1.5)")).blackbox
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "none"))
    assert box(POINTS[0]) == 1.5
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: (10**6, 10**6, 0))
    with pytest.raises(lf.RunError, match="is full"):
        box(POINTS[0])


def test_only_the_end_of_a_long_output_is_kept(problem, monkeypatch):
    monkeypatch.setattr(command, "MAX_OUTPUT", 1000)
    script = "print('first = 1'); print('.' * 10**6); print('last = 2')"
    blackbox = f"command = ['{sys.executable}', '-SE', 'sim.py', '{{a}}', '{{b}}']"

    def read(name):
        more = f"[outputs.y]\npattern = '{name} = (.*)'"
        return lf.Problem.load(problem(script, blackbox, more)).blackbox(POINTS[0])

    assert read("last") == 2
    with pytest.raises(lf.RunError, match="nothing in its output"):
        read("first")
