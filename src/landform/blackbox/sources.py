"""Whatever holds runs, as `Runs`: a table, a journal, or a problem that is then run."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from landform.blackbox.problem import Problem, is_problem_file
from landform.blackbox.sampling import Sampling
from landform.errors import InputError
from landform.runs import Runs, is_journal
from landform.runs.history import History, read_history
from landform.space import Bounds, Seed

if TYPE_CHECKING:
    from landform.runs.tables import Table

_RUNS_PER_INPUT = 50  # The size of a sample that features are usually measured on.
_FEWEST_RUNS = 100  # Tuned.


def default_runs(inputs: int) -> int:
    return max(_FEWEST_RUNS, _RUNS_PER_INPUT * inputs)


def read_runs(source: Any, *, bounds: Bounds | None = None, **reading: Any) -> Runs:
    """Read the runs of a table, a journal or a problem's journal, without running anything.

    Args:
        source: A file, a DataFrame or a `Problem`.
        bounds: For a table, the ranges and kinds of its inputs.
        **reading: For a table, the options of `read_table`.

    Examples:
        >>> import pandas as pd
        >>> runs = read_runs(pd.DataFrame({"alloy": ["Al", "Ti"] * 3, "mass": [3, 5, 3, 5, 3, 6]}))
        >>> runs.space, runs.x[1].tolist(), runs.y[1].tolist()
        (Space({'alloy': Choice(options=('Al', 'Ti'))}), ['Ti'], [5.0])
    """
    return _load(source, reading, bounds, None, 0, 0, every_run=True)


def load_table(
    source: Any,
    reading: dict[str, Any],
    *,
    bounds: Bounds | None = None,
    maximize: bool | None = None,
    n: int | None = None,
    rng: Seed = 0,
    every_run: bool = False,
) -> "Table":
    """One objective's complete runs: of a journal, the space-filling ones unless `every_run`.

    A problem is first run at `n` points. `reading` holds the given options of `read_table`.
    """
    from landform.runs.tables.objective import as_table

    source = Problem.load(source, run=n != 0) if is_problem_file(source) else source
    if n and not isinstance(source, Problem):
        raise InputError("n is the number of runs to make, so it needs a problem file")
    runs = _load(source, reading, bounds, maximize, n, rng, every_run=every_run)
    return as_table(
        runs, bounds, maximize, reading.get("objective"), reading.get("missing") or "drop"
    )


def _load(
    source: Any,
    reading: dict[str, Any],
    bounds: Bounds | None,
    maximize: bool | None,
    n: int | None,
    rng: Seed,
    *,
    every_run: bool,
) -> Runs:
    source = Problem.load(source, run=n != 0) if is_problem_file(source) else source
    is_path = isinstance(source, str | os.PathLike)
    is_stored = is_path and (is_journal(source) or Path(source).suffix == ".journal")
    if not is_stored and not isinstance(source, Problem | Runs):
        from landform.runs.tables.objective import as_runs

        return as_runs(source, reading, bounds, maximize)
    if others := sorted(reading.keys() - {"objective", "missing"}):
        raise InputError(f"{others[0]} is for tables; a problem or journal knows its own columns")
    if isinstance(source, Runs):
        return source
    history = read_history(source) if is_stored else _sampled(source, reading, n, rng)
    runs = history.known() if every_run else history.space_filling()
    return replace(runs, source=Path(source if is_stored else source.path).name)


def _sampled(problem: Problem, reading: dict[str, Any], n: int | None, rng: Seed) -> History:
    box, space = problem.blackbox, problem.bounds
    needs = box.needs(reading.get("objective"))
    if n is None:
        n = default_runs(len(space)) if problem.can_run else 0
    if not n:
        return box.history(space)
    sampling = Sampling(space, n, rng=rng, needs=needs)
    box.drive(sampling)
    return sampling.history
