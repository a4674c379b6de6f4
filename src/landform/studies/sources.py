"""Whatever `analyze` is given, as one table: a file, a journal, or a problem that is then run."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from landform.blackbox import Problem, Runs, is_journal, read_journal
from landform.blackbox.records import SPACE_FILLING
from landform.errors import InputError
from landform.files import has_suffix
from landform.runs import Missing, usable_rows
from landform.space import Bounds, Seed
from landform.tables import Table, read_table

RUNS_AN_INPUT = 50


class Source(NamedTuple):
    table: Table
    bounds: Bounds | None
    maximize: bool


def default_runs(inputs: int) -> int:
    return max(100, RUNS_AN_INPUT * inputs)


def is_problem_file(source: Any) -> bool:
    return has_suffix(source, ".toml")


def load(
    source: Any, maximize: bool | None, n: int | None, rng: Seed, reading: dict[str, Any]
) -> Source:
    """`reading` holds the options of `read_table` that were given."""
    source = Problem.load(source) if is_problem_file(source) else source
    if isinstance(source, Problem):
        _check_for_runs(reading)
        box, bounds = source.blackbox, source.bounds
        box.check_objective(reading.get("objective"))
        runs = box.sample(bounds, default_runs(len(bounds)) if n is None else n, rng=rng)
        if box.journal:
            runs = read_journal(box.journal, SPACE_FILLING)
        return _from_runs(runs, source.path.name, maximize, **reading)
    if n is not None:
        raise InputError("n is the number of runs to make, so it needs a problem file")
    if isinstance(source, str | os.PathLike) and (
        is_journal(source) or Path(source).suffix == ".journal"
    ):
        _check_for_runs(reading)
        return _from_runs(
            read_journal(source, SPACE_FILLING), Path(source).name, maximize, **reading
        )
    if isinstance(source, Runs):
        _check_for_runs(reading)
        return _from_runs(source, "runs", maximize, **reading)
    if not isinstance(source, Table):
        source = read_table(source, maximize=bool(maximize), **reading)
    elif reading:
        raise InputError(f"{', '.join(reading)} must go to read_table: this table is already read")
    return Source(source, None, bool(maximize))


def _check_for_runs(reading: dict[str, Any]) -> None:
    for name in reading.keys() - {"objective", "missing"}:
        raise InputError(f"{name} is for tables; a problem or journal knows its own columns")


def _from_runs(
    runs: Runs,
    name: str,
    maximize: bool | None,
    objective: str | None = None,
    missing: Missing = "drop",
) -> Source:
    if not len(runs):
        raise InputError(f"{name} has no space-filling runs; make some with landform sample")
    column = runs.column(objective)
    output, y = runs.outputs[column], runs.y[:, column]
    maximize = output.maximize if maximize is None else maximize

    def describe(row: int, _: int) -> str:
        return f"run {row + 1} of {name} is a failure ({runs.runs[row].outcome.failure})"

    rows, y_rows = usable_rows(runs.x, y, missing, maximize=maximize, describe=describe)
    notes = []
    if failed := runs.failed:
        fate = "are left out" if missing == "drop" else "count as the worst"
        notes.append(
            f"{len(failed):,} of {len(runs):,} runs failed and {fate}. In the first, "
            f"{failed[0].outcome.failure}."
        )
    if runs.verdicts:
        notes.append(
            f"{output.name} is a verdict, counted as 1 where the case fails and 0 where it passes."
        )
    unused = {other.name: "another output" for other in runs.outputs if other != output}
    filled = np.flatnonzero(rows != y_rows)
    table = Table(
        runs.x[rows],
        y[y_rows],
        runs.inputs,
        output.name,
        len(runs),
        name,
        unused,
        filled,
        tuple(notes),
    )
    return Source(table, runs.box.bounds, maximize)
