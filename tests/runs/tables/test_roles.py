"""Which columns become inputs and objective."""

import re
import shlex

import numpy as np
import pytest

from landform.errors import InputError


def runs(header, **columns):
    """Six runs of unrelated fractions, except in the columns given by position as c0, c1 ..."""
    rows = np.random.default_rng(0).random((6, header.count(";") + 1)).astype(str).astype(object)
    for key, cells in columns.items():
        rows[:, int(key[1:])] = list(map(str, cells))
    return "\n".join([header, *map(";".join, rows)])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", range(6)),
        ("Unnamed: 0", [4, 0, 9, 2, 7, 1]),
        ("Run", [3, 1, 2, 9, 12, 5]),
        ("No.", range(101, 107)),
        ("trial_id", "abcdef"),
        ("iteration", [1, 2, 3, 1, 2, 3]),
        ("Zeile", range(1, 7)),
    ],
)
def test_run_numbers_are_left_out(read, name, cells):
    table = read(runs(f"{name};a;y", c0=cells))
    assert table.inputs == ("a",)
    assert table.unused == {name or "(column 1)": "numbers the rows"}


def test_run_numbers_are_no_objective_but_can_be_named_as_an_input(read):
    content = runs("a;drag;run", c2=range(6))
    assert read(content).objective == "drag"
    assert read(content, inputs="run,a").x[:, 0].tolist() == list(range(6))


@pytest.mark.parametrize(
    "content",
    [
        runs("blades;y", c0=range(1, 7)),
        runs("blades;speed;y", c0=range(1, 7), c1=[5] * 6),
        runs("x1;x2;y", c0=range(6)),
        runs("ID;OD;stress"),
        *map(runs, ["x1;x2;x3", "X1;X2;X3;X4;X5", "x;y;z", "x;y;f", "f;angle;noise"]),
        *map(runs, ["T_in;flow;T_out", "x1;y1;x2;y2;length", "f1;f2;f3", "x;y"]),
    ],
)
def test_real_inputs_are_kept(read, content):
    table = read(content)
    assert [*table.inputs, table.objective] == content.split("\n")[0].split(";")


@pytest.mark.parametrize(
    ("content", "objective", "inputs", "suggested"),
    [
        (runs("X1;X2;Y1;Y2"), None, ("X1", "X2"), "Y2"),
        (runs("X1;X2;Y1;Y2"), "Y1", ("X1", "X2"), "Y1"),
        (runs("a;f1;f2"), None, ("a",), "f2"),
        (runs("a;out_a;out_b"), None, ("a",), "out_b"),
        (runs("x;y;y_std"), None, ("x",), "y"),
        (runs("a;lift;drag"), "lift", ("a",), "lift"),
        (runs("y;a;b"), None, ("a", "b"), "y"),
        (runs("a;b;y;seconds"), None, ("a", "b"), "y"),
        (runs("wall, m;alloy;b;y", c1="pqppqP"), None, ("wall, m", "b"), "y"),
        (runs("a;y;verdict", c2=["good", "bad"] * 3), None, ("a",), "y"),
    ],
)
def test_asks_for_inputs_with_a_suggestion_that_works(read, content, objective, inputs, suggested):
    with pytest.raises(InputError) as error:
        read(content, objective=objective)
    _, typed, _, named = shlex.split(re.search(r"(--inputs .*) \(inputs=", str(error.value))[1])
    table = read(content, inputs=typed, objective=named)
    assert (table.inputs, table.objective) == (inputs, suggested)


def test_a_named_objective_may_come_first(read):
    assert read(runs("drag;a;b"), objective=" DRAG").inputs == ("a", "b")


def test_unused_columns_may_hold_anything(read):
    table = read(runs("a;b;y;note", c1=["", 1, 2, 3, 4, 9], c3="pqrstu"), inputs=["A"])
    assert (table.objective, table.rows) == ("y", 6)
    assert table.unused == {"b": "not in --inputs", "note": "holds remarks or labels"}


def test_booleans_count_as_zero_and_one(read):
    assert read(runs("on;y", c0=["TRUE", "false"] * 3)).x[:, 0].tolist() == [1, 0] * 3


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (runs("a;b;y"), {"objective": "z"}, "no column 'z'.*'a', 'b', 'y'"),
        (runs("a;b;y"), {"inputs": "a,y", "objective": "y"}, "both an input and the objective"),
        (runs("a;b;y"), {"inputs": "a,a"}, "each once"),
        (runs("a;b;y"), {"inputs": "y"}, "--objective"),
        (runs("a;b;y"), {"decimal": ";"}, "decimal must be"),
        (runs("a;b;y", c2=[""] * 6), {}, "'y', has no numbers"),
        (runs("run;y", c0=range(6)), {}, "no column is left as an input"),
    ],
)
def test_refuses_with_the_cause(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_the_index_that_pandas_writes_beside_numbered_columns_is_left_out(read):
    table = read(",0,1,2\n0,0.5,1.5,7\n1,0.7,1.1,8\n2,0.2,1.9,9\n")
    assert (table.inputs, table.x[0].tolist(), table.y.tolist()) == (
        ("x1", "x2"),
        [0.5, 1.5],
        [7, 8, 9],
    )


@pytest.mark.parametrize("numbers", [[3, 0, 7, 5, 1, 6, 2, 4], [1, 2, 3, 5, 6, 7, 8, 9]])
def test_row_numbers_after_sorting_or_deleting_are_asked_about(read, numbers):
    rows = "".join(f"{k},{k * 7 % 5}.5,{k * k % 7}.1,{k}.25\n" for k in numbers)
    with pytest.raises(InputError, match=r"unclear whether 'Design'.*--inputs a,b "):
        read("Design,a,b,drag\n" + rows)
