"""No finished run is paid for twice, and none is taken for a run of another problem."""

import csv
import re
import runpy
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pytest

import landform as lf
from landform.space import as_space

BOUNDS = {"a": (0, 1), "b": (1, 3)}
SUM = "import sys; print(float(sys.argv[1]) + float(sys.argv[2]))"


def counted(calls, power=1):
    def f(x):
        calls.append(x)
        return 1 / int(x[0] < 0.75) * x[1] ** power

    return f


def test_a_larger_sample_pays_only_for_its_new_runs(tmp_path):
    calls, path = [], tmp_path / "runs.journal"
    lf.BlackBox(counted(calls), journal=path).sample(BOUNDS, 16)
    runs = lf.BlackBox(counted(calls), journal=path).sample(BOUNDS, 24)
    assert (len(calls), len(runs.failed)) == (24, 6)
    lf.BlackBox(counted(calls), journal=path, retry_failed=True).sample(BOUNDS, 24)
    assert (len(calls), len(lf.read_journal(path))) == (30, 24)
    np.testing.assert_array_equal(lf.read_journal(path).x, calls[:24])


def test_a_point_asked_for_twice_is_run_twice(tmp_path):
    noise = np.random.default_rng(0)
    box = lf.BlackBox(lambda x: noise.normal(), journal=tmp_path / "j")
    two, three = (box.evaluate([[0, 1]] * count, BOUNDS).y[:, 0].tolist() for count in (2, 3))
    assert three[:2] == two
    assert len(set(three)) == 3


def test_a_job_that_gave_up_tries_again(tmp_path):
    licence = {}
    box = lf.BlackBox(lambda x: licence["key"], journal=tmp_path / "j")
    with pytest.raises(lf.RunError):
        box.sample(BOUNDS, 20)
    licence["key"] = 1
    assert not box.sample(BOUNDS, 20).failed
    assert len(lf.read_journal(tmp_path / "j")) == 20


def test_a_function_is_known_by_its_code_and_constants_but_not_its_counters(tmp_path):
    count = 0

    def f(x, power=1):
        nonlocal count
        count += 1
        return x[0] ** power

    def sample(function, name="j", **options):
        return lf.BlackBox(function, journal=tmp_path / name, **options).sample(BOUNDS, 4)

    sample(f), sample(f), sample(counted([]), "k")
    assert count == 4
    for other, name in [(partial(f, power=2), "j"), (np.sum, "j"), (counted([], power=2), "k")]:
        with pytest.raises(lf.InputError, match="the function changed"):
            sample(other, name)
    np.testing.assert_array_equal(sample(f, "v", version="1").y, sample(np.sum, "v", version="1").y)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("problem.toml", "'-E'", "'-B'", "the command"),
        ("sim.py", "print(1,", "print( 1,", "the file sim.py"),
        ("helper.py", "1", "2", "the file helper.py"),
        ("mesh.dat", "1", "2", "the file mesh.dat"),
        ("deck.in", "{b}", "{b} ", "the file deck.in"),
    ],
)
def test_an_edit_is_named_and_fresh_keeps_the_old_journal(
    problem, command, tmp_path, file, old, new, named
):
    for name, text in [
        ("helper.py", "K = 1"),
        ("mesh.dat", "1"),
        ("deck.in", "{a} {b}"),
        ("calls.log", ""),
    ]:
        (tmp_path / name).write_text(text)
    path = problem(
        "import sys, helper\nprint(1, file=open(sys.argv[2], 'a'))\nprint(helper.K)",
        "command = ['python3', '-E', 'sim.py', '--mesh=mesh.dat', 'calls.log']",
        "template = 'deck.in'",
    )
    arguments = "sample", path, "--n", 2
    # The file that the simulator itself writes to is no part of the problem.
    assert command(*arguments)[0] == command(*arguments)[0] == 0
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    status, _, error = command(*arguments)
    assert (status, f"{named} changed" in error, "--fresh" in error) == (2, True, True)
    assert command(*arguments, "--fresh")[0] == 0
    assert len(lf.read_journal(tmp_path / "problem.1.journal")) == 2
    assert (tmp_path / "calls.log").read_text().count("1") == 4


def test_an_edit_to_a_python_module_is_named(problem, command, tmp_path):
    path = problem("def f(x): return 1", "python = 'sim:f'")
    command("sample", path, "--n", 2)
    (tmp_path / "sim.py").write_text("def f(x): return 2")
    assert "the file sim.py changed" in command("sample", path, "--n", 2)[2]
    assert lf.Problem.load(path, fresh=True).blackbox.sample(BOUNDS, 2).y.tolist() == [[2], [2]]


def test_comments_time_outs_and_moving_the_folder_change_nothing(problem, command, tmp_path):
    command("sample", problem(SUM), "--n", 2)
    problem(SUM, more="timeout = 9  # slower now")
    moved = tmp_path.rename(tmp_path.with_name(f"{tmp_path.name}-moved"))
    assert "2 from the journal" in command("sample", moved / "problem.toml", "--n", 2)[2]


def test_a_second_writer_is_refused_but_a_reader_is_not(tmp_path):
    box = lf.BlackBox(np.sum, journal=tmp_path / "j")
    with box.session(as_space(BOUNDS), "test", 1) as session:
        session.run(np.ones((1, 2)))
        with pytest.raises(lf.InputError, match="in use by another job"):
            lf.BlackBox(np.sum, journal=tmp_path / "j", fresh=True).sample(BOUNDS, 1)
        assert len(lf.read_journal(tmp_path / "j")) == 1
    assert len(box.sample(BOUNDS, 1)) == 1


def test_a_full_disk_is_a_clear_error_with_the_journal_intact(tmp_path, monkeypatch):
    connect, calls = sqlite3.connect, []

    def with_little_room(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 5")
        return database

    box = lf.BlackBox(counted(calls), journal=tmp_path / "j")
    with monkeypatch.context() as patch, pytest.raises(lf.RunError, match="disk is full"):
        patch.setattr(sqlite3, "connect", with_little_room)
        box.sample(BOUNDS, 200)
    kept = len(lf.read_journal(tmp_path / "j"))
    assert 0 < kept < len(calls)
    calls.clear()
    box.sample(BOUNDS, 200)
    assert len(calls) in (200 - kept, 201 - kept)  # One may be repeated, to check the function.


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        ("PRAGMA user_version = 99", "newer landform"),
        ("PRAGMA application_id = 1", "not a landform journal"),
        ("cut", "damaged"),
        ("text", "not a landform journal"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, spoil, message):
    path = tmp_path / "j"
    box = lf.BlackBox(np.sum, journal=path)
    box.sample(BOUNDS, 200)
    if spoil.startswith("PRAGMA"):
        with closing(sqlite3.connect(path)) as database:
            database.execute(spoil)
    else:
        path.write_bytes(path.read_bytes()[:9000] if spoil == "cut" else b"a,b\n1,2\n")
    before = path.read_bytes()
    for use in (lambda: box.sample(BOUNDS, 1), lambda: lf.read_journal(path)):
        with pytest.raises(lf.InputError, match=message):
            use()
    assert path.read_bytes() == before


def test_analyze_uses_the_space_filling_runs_and_export_gives_all(command, tmp_path):
    path, bounds = tmp_path / "j", {"=1+1": (0, 1), "b": (1, 3)}
    box = lf.BlackBox(counted([]), journal=path)
    runs = box.sample(bounds, 64)
    steered = lf.steer(box, bounds, target=2.5)
    found = lf.analyze(path)
    assert (found.table.rows, len(found.y), found.sensitivity.ranking[0]) == (64, 48, "b")
    assert "16 of 64 runs failed and are left out" in found.notes[0]
    assert command("export", path, "--out", tmp_path / "all.csv")[0] == 0
    with (tmp_path / "all.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["purpose"] for row in rows] == ["sample"] * 64 + ["steer"] * steered.evaluations
    assert [float(row["'=1+1"]) for row in rows[:64]] == runs.x[:, 0].tolist()
    assert {row["y"] for row in rows if "ZeroDivisionError" in row["failure"]} == {""}


MODULE = """
import functools, pathlib
from dataclasses import dataclass
import numpy as np

OPTIONS, SCRATCH, LOG, K = {"gain": [1]}, np.zeros(2), [], 2

@functools.lru_cache
def cached():
    return K

@dataclass(slots=True)
class Part:
    size: float

class Model:
    OFFSET = 3
    def __init__(self, mesh):
        self.part, self.mesh, self.calls, self.seen = Part(4), mesh, 0, {}
    def resize(self, part):
        self.part = part
    def helper(self, x):
        return x[0] + 5
    def __call__(self, x):
        SCRATCH[:] = x
        LOG.append(x)
        self.calls += 1
        self.seen[self.calls] = x
        return self.helper(x) * OPTIONS["gain"][0] * cached() * self.part.size + self.OFFSET

f = Model(pathlib.Path("mesh6"))
"""


@pytest.mark.parametrize("edit", ["[1]", "[], 2", "= 3", "(4)", "+ 5"])
def test_every_value_that_a_callable_reads_is_watched_and_none_that_it_writes(tmp_path, edit):
    def load(name, text):
        (tmp_path / name).write_text(text)
        return lf.BlackBox(runpy.run_path(str(tmp_path / name))["f"], journal=tmp_path / "j")

    box = load("first.py", MODULE)
    for same in (box, box, load("again.py", MODULE.replace("+ 5", "+ 5  # a comment"))):
        same.sample(BOUNDS, 3)
    assert (box.f.calls, same.f.calls) == (3, 0)
    with pytest.raises(lf.InputError, match="the function changed"):
        load("edited.py", MODULE.replace(edit, re.sub(r"\d", "9", edit))).sample(BOUNDS, 3)


@pytest.mark.parametrize(
    "call", ["'python3', '{folder}/sim.py', '{a}'", "'sh', '-c', 'python3 sim.py {a}'"]
)
def test_a_script_is_watched_however_it_is_named(problem, command, tmp_path, call, needs):
    needs("sh")
    path = problem("print(1)", f"command = [{call}, '{{b}}']")
    command("sample", path, "--n", 1)
    (tmp_path / "sim.py").write_text("print(2)")
    assert "the file sim.py changed" in command("sample", path, "--n", 1)[2]


def test_an_edit_during_a_job_stops_it(problem, tmp_path):
    def edit(progress):
        if progress.done == 2:
            (tmp_path / "sim.py").write_text("print(22)")

    with pytest.raises(lf.RunError, match="changed while the job was running"):
        lf.Problem.load(problem("print(1)"), progress=edit).blackbox.sample(BOUNDS, 5)
    assert lf.read_journal(tmp_path / "problem.journal").y.tolist() == [[1], [1]]


def test_a_reader_that_holds_the_file_costs_no_run(tmp_path):
    calls, path = [], tmp_path / "j"
    box = lf.BlackBox(counted(calls), journal=path)
    box.sample(BOUNDS, 8)
    with closing(sqlite3.connect(path)) as reader:
        unfinished = reader.execute("SELECT * FROM runs")
        unfinished.fetchone()
        box.sample(BOUNDS, 12)
        box.sample(BOUNDS, 16)
        assert (len(calls), len(lf.read_journal(path))) == (16, 16)
        assert "Another program is reading" in box.notes[0]
        unfinished.close()
    box.sample(BOUNDS, 16)
    with closing(sqlite3.connect(path)) as reader:
        assert reader.execute("SELECT count(*) FROM runs").fetchone() == (len(calls),) == (16,)
    assert not (tmp_path / "j-waiting").exists()


def test_quick_runs_share_commits_that_wait_for_the_disk(tmp_path, monkeypatch):
    connect, statements = sqlite3.connect, []

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(statements.append)
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    lf.BlackBox(np.sum, journal=tmp_path / "j").sample(BOUNDS, 2000)
    assert statements.count("COMMIT") < 200
    assert not [text for text in statements if "synchronous" in text.lower()]


@pytest.mark.parametrize("lost", [1, 2000, 4096])
def test_a_journal_that_is_cut_short_is_refused(tmp_path, command, lost):
    lf.BlackBox(np.sum, journal=tmp_path / "j").sample(BOUNDS, 200)
    (tmp_path / "j").write_bytes((tmp_path / "j").read_bytes()[:-lost])
    status, _, error = command("export", tmp_path / "j", "--out", tmp_path / "all.csv")
    assert (status, "damaged" in error) == (2, True)


@pytest.mark.parametrize("ending", ["\r", "\n", "\r\n"])
def test_a_message_of_several_lines_stays_in_its_cell(tmp_path, ending):
    def f(x):
        raise ValueError(ending.join(["step 1", "=1+1", "step 3"]))

    runs = lf.BlackBox(lambda x: x[0] or f(x)).evaluate([[1, 1], [0, 1]], BOUNDS)
    with runs.to_csv(tmp_path / "all.csv", details=True).open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["failure"] for row in rows] == ["", "it raised ValueError: step 1\n=1+1\nstep 3"]
