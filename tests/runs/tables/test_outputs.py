"""Outputs and bookkeeping are never silently inputs, and the inputs of a design always are."""

import itertools
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

import landform as lf
from landform.cli import main

RNG = np.random.default_rng(0)
X = RNG.random((80, 3))
A, B, C = X.T
CORNERS = np.array(list(itertools.product([-1, 1], repeat=4)))


def frame(**more):
    return pd.DataFrame({"a": A, "b": B, "c": C, **more, "drag": A + B * C})


@pytest.mark.parametrize(
    "output",
    [A + B, A / (B + 0.05) ** 3, X.max(axis=1), A + B > 1, np.sin(12 * B), A * B + C / 9],
    ids=["sum", "power law", "kink", "verdict", "waves", "product"],
)
def test_a_column_that_earlier_ones_determine_is_asked_about(output):
    with pytest.raises(
        lf.InputError, match=r"'mass' may be an output.*--inputs a,b,c --objective drag"
    ):
        lf.read_table(frame(mass=output))


def test_a_noisy_response_after_the_factors_of_a_design_is_asked_about():
    runs = pd.DataFrame(CORNERS, columns=list("pqrs")).assign(haze=A[:16], gloss=B[:16], sag=C[:16])
    with pytest.raises(lf.InputError, match="--inputs p,q,r,s --objective sag"):
        lf.read_table(runs)


def test_a_file_without_names_is_asked_about_but_numbered_inputs_only_get_a_note(read):
    runs = frame(mass=A + B)
    with pytest.raises(lf.InputError, match="--inputs x1,x2,x3 --objective y"):
        read(runs.to_csv(header=False, index=False))
    assert "Kept 'x4'" in lf.read_table(runs.to_numpy()).notes[0]


def test_an_objective_that_comes_first_is_asked_about():
    with pytest.raises(lf.InputError, match="--inputs a,b --objective strength"):
        lf.read_table(pd.DataFrame({"strength": np.exp(3 * A + B), "a": A, "b": B}))


def test_the_printed_command_works_when_pasted(tmp_path, monkeypatch, capsys):
    runs = frame(mass=A + B).rename(columns={"a": "it's $(a), mm"})
    runs.loc[3, "drag"] = np.nan
    runs.to_csv(path := tmp_path / "my runs.csv", index=False)
    command = ["landform", "analyze", str(path), "--select", "basic"]
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    for status in (2, 0):
        monkeypatch.setattr(sys, "argv", command)
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == status
        out, err = capsys.readouterr()
        command = shlex.split(err.rpartition("\n\n")[2])
    assert "it's $(a), mm, b, c" in out
    assert "80 rows read, 1 left out" in out


def saltelli(n, d):
    pairs = RNG.random((n, 2, d))
    return np.array([np.where(np.arange(d) == k, b, a) for a, b in pairs for k in range(d + 1)])


DESIGNS = {
    "mixture": np.c_[A, RNG.dirichlet(np.ones(4), 80).round(2), B],
    "fractional": np.c_[CORNERS, CORNERS[:, :2].prod(axis=1), CORNERS[:, 1:].prod(axis=1)],
    "Saltelli": saltelli(8, 5),
    "correlated": RNG.normal(size=(200, 5)) + RNG.normal(size=(200, 1)),
    "wide": RNG.random((30, 40)),
}


@pytest.mark.parametrize("x", DESIGNS.values(), ids=DESIGNS)
def test_the_columns_of_a_design_are_inputs(x):
    names = ["v" + "i" * k for k in range(x.shape[1])]
    table = lf.read_table(pd.DataFrame(x, columns=names).assign(drag=np.sin(x).sum(axis=1)))
    assert (list(table.inputs), table.notes) == (names, ())


def test_a_setting_that_follows_from_others_stays_with_a_note():
    width, height, load = np.array(list(itertools.product([2, 3, 4], [2, 3, 4], range(3, 12)))).T
    runs = {"width": width, "height": height, "area": width * height, "load": load}
    table = lf.read_table(pd.DataFrame(runs).assign(sag=load / width / height**3))
    assert table.inputs == tuple(runs)
    assert "Kept 'area'" in table.notes[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"StdOrder": RNG.permutation(80) + 1, "PtType": [1, 0] * 40, "Blocks": [1] * 40 + [2] * 40},
        {"when": pd.date_range("2024-01-02", periods=80), "timestamp": 1.7e9 + 99 * A},
        {"Comments": ["ok", "redo"] * 40, "Bemerkung": ["", "", "", "zu heiß"] * 20},
        {"solver": "NO_ID", "folder": [f"case_{k}" for k in range(80)]},
        {"seed": RNG.integers(999, size=80), "wall_time": RNG.random(80)},
    ],
)
def test_bookkeeping_is_left_out_and_listed(columns):
    table = lf.read_table(frame(**columns))
    assert (table.inputs, table.unused.keys()) == (("a", "b", "c"), columns.keys())


@pytest.mark.parametrize(
    "last",
    [
        {"status": np.where(A > B, "pass", "fail")},
        {"status": np.where(A > B, "ok", "crashed")},
        {"result": [f"{{'loss': {value}}}" for value in C]},
        {"mass": [f"{value} kg" for value in C]},
    ],
)
def test_an_outcome_in_words_does_not_make_an_input_the_objective(last):
    with pytest.raises(lf.InputError, match=next(iter(last))):
        lf.read_table(pd.DataFrame({"a": A, "b": B, **last}))


def test_inputs_that_are_named_like_bookkeeping_stay():
    columns = {"blocks": RNG.integers(2, 6, 80), "pattern": ["grid", "gyroid"] * 40}
    assert lf.read_table(frame(**columns)).inputs == ("a", "b", "c", *columns)
