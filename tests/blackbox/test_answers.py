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


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("pd.Series(-x[:, 0]).sort_values()", "index is in another order"),
        ("pd.DataFrame(-x).sort_values(0)", "index is in another order"),
        ("pd.DataFrame({'y': -x[:, 0]}).sort_values('y')", "index is in another order"),
        ("x[:, 0], 100 + x[:, 0]", "rows or columns"),
    ],
)
def test_rows_whose_order_is_unclear_are_refused(problem, answer, cause):
    script = f"import pandas as pd\ndef f(x): return {answer}"
    box = lf.Problem.load(problem(script, "python = 'sim:f'\nvectorized = true")).blackbox
    with pytest.raises(lf.RunError, match=cause):
        box.evaluate(POINTS, BOUNDS)


def test_rows_that_were_looked_up_are_read_in_order():
    box = lf.BlackBox(lambda x: pd.Series(x[:, 0], index=[7, 3]), vectorized=True)
    assert box.evaluate(POINTS, BOUNDS).y.tolist() == [[0.25], [0.5]]


def test_a_multi_index_is_not_read_by_position():
    answer = pd.Series({("drag", "N"): 1000.0, ("lift", "N"): 1.0})
    with pytest.raises(lf.RunError, match="not the outputs"):
        lf.BlackBox(lambda x: answer, outputs=["lift", "drag"]).evaluate(POINTS, BOUNDS)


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
        (r"v = (\d+)em", "v = 3em", 3),
        (r"v = ([\d.]+)", "v = 1.5 mm", 1.5),
        (r"v = ([\d.]+)\s*(?:mm|cm)?", "v = 1.5mm", 1.5),
        (r"v = ([\d.]+)(?=Hz)", "v = 1.5Hz", 1.5),
        (r"v = (\S+)", "v = 1.5 eV", 1.5),
        (r"v = ([\d.]+)", "v = 1.5+/-0.1", 1.5),
        (r"step (\d+)/", "step 7/10", 7),
        (r"/(\d+)", "step 7/10", 10),
        (r"X([\d.]+)", "X1.5", 1.5),
        (r"v1 = (\S+)", "v1 = 1.5\nv2 = NA", 1.5),
        (r"^v = ([\d.]+)", "v = 1.5\nmax v = NA", 1.5),
        (r"v = ([\d.]+) mm", "v = 1.5 mm\nv = 2 in", 1.5),
        (r"drag ([\d.]+)", "drag 1.5\ndrag converged", 1.5),
        (r"(\d+\.\d+)", "1.5\ndone in 3 steps", 1.5),
        (r"^(\d+),", "3,14", 3),
        (r",(\d+)$", "3,14", 14),
        (r"^\d+,([^,]+)", "1,5,7", 5),
        (r"run-(\d+)", "run-7", 7),
        (r"v = (\S+)", "v = -1\nv = 2\nw = -3", 2),
        (r"^v = (\S+)", "v = 1\rv = 2\r", 2),
        (r"v = (\S+)", "step9 v = 1\nstep10 v = 2", 2),
        (r"v = (\S+)", "at 0.5s v = 1\nat 1e3 v = 2\nfinal v = 2", 2),
        (r".*v = (\S+)", "v = 1\nfinal v = 2", 2),
        (r"v =\s*(\S+)", "v =\n\n   1.5\n", 1.5),
        (r"lift\s+drag\s+\S+\s+(\S+)", "lift drag\n1 2 converged", 2),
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
        *(
            (pattern, f"v = {value}")
            for pattern in (r"v = ([-\d.]+)", r"([\d.]+)", r"v = ([\d.]+).*")
            for value in (
                "1.#INF00",
                "1.#QNAN",
                "2.5meg",
                "1.5*10^-3",
                "1.5 * 10^-3",
                "1.5e",
                "1/3",
            )
        ),
        (r"v = ([-\d.]+)", "v = -1.#IND"),
        (r"v = ([\d.]+)m", "v = 2.5meg"),
        (r"v = (\S+)", "v = 0.15 E-03"),
        (r"v = (\S+)", "v = 1.5\nv =-12.5"),
        *((r"v = (\d+\.\d+)", f"v = 1.5\nv = {last}") for last in ("+2.5", "NA", "2", " 2.5", "")),
        (r"step \d+: v (\d+\.\d+)", "step 9: v 1.5\nstep 10: v 2"),
        (r"^(\d+\.\d+)$", "1.5\n2\n"),
    ],
)
def test_a_part_of_a_number_or_an_earlier_one_is_refused(pattern, text):
    with pytest.raises(
        ValueError, match=r"not a number|only the end|only a part|last value|nothing"
    ):
        printed.last_match(pattern, text)


@pytest.mark.parametrize(
    ("pattern", "text", "message"),
    [
        (r"y = (\S+)", "y = 1.5\nenergy = 9", "matches both"),
        (r"drag = (\S+)", "drag = 1.5\nmax_drag = 9", "matches both"),
        (r"drag\s*=\s*(\S+)", "total drag = 1.5\ninduced drag = 0.2", "matches both"),
        (r"drag = (\S+)", "wing.drag = 1.5, tail.drag = 0.2", "matches both"),
        (r"v =\s*(\S+)", "v =\n3 iterations", "no value after"),
        (r"v = \D*([\d.]+)", "v = failed\nelapsed 3.2", "no value after"),
    ],
)
def test_the_value_of_another_quantity_is_refused(pattern, text, message):
    with pytest.raises(ValueError, match=message):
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
