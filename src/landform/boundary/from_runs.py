"""`map_runs`: a map of runs that exist already."""

import shlex
from collections import defaultdict, deque
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import qmc

from landform.arrays import Flags, Floats
from landform.blackbox.problem import Problem, is_problem_file
from landform.blackbox.sources import read_runs
from landform.boundary.explorer import Explorer
from landform.boundary.result import BoundaryMap
from landform.errors import InputError
from landform.origin import recorded
from landform.runs import Runs
from landform.runs.limits import Limits
from landform.space import Bounds, Choice, Integer, Space

_MOST_CHECKED = 2000  # Tuned.
_ROWS_PER_LEVEL = 4  # Tuned. A column that repeats whole numbers so often is an integer.
_UNEVEN = 3.0  # Tuned. So many times the discrepancy of random points.


@recorded
def map_runs(
    source: Any,
    *,
    limits: Any = None,
    threshold: float | tuple[float, float] | None = None,
    above: bool = False,
    bounds: Bounds | None = None,
    previous: BoundaryMap | None = None,
    **reading: Any,
) -> BoundaryMap:
    """Map where a function fails from a table, a journal or `Runs`. Nothing is run.

    The limits are those of `map_boundary`, and `reading` holds the options of `read_table`. A row
    with inputs and no number for an output is a run that crashed. Without `bounds`, the space of a
    table is that of a `previous` map to compare with, or else that of its own ranges.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"load": [0, 2, 4, 6, 8, 10], "stress": [1, 5, 9, 13, 17, 21]})
    >>> map_runs(table, limits={"stress": (None, 15)}).rules[0].where
    'load over 7'
    """
    if bounds is None and isinstance(previous, BoundaryMap):
        bounds = previous.cube.space
    objective = reading.pop("objective", None)
    wanted = Limits.of((), limits, threshold, above, objective)
    names = wanted.needs or (None,)
    try:
        first = read_runs(source, bounds=bounds, **_options(source, names[0], reading))
    except InputError as error:
        raise _without_objective(error) if names[1:] else error from None
    if first._table is None:
        runs = first.where([run.state != "pending" for run in first.runs])
        wanted = Limits.of(runs.outputs, limits, threshold, above, objective).named(runs)
        space, codes, answers, notes = runs.space, runs.codes, wanted.answers(runs), runs.notes
    else:
        if limits is None and threshold is None and not above:
            raise InputError(
                f"{first.source} does not say what fails. Give --fails-below or --fails-above "
                "(threshold= or limits= in Python). If true fails, that is --fails-above 0.5."
            )
        inputs = [name for name in first.inputs if name not in names]
        each = [first]
        if len(names) > 1:
            reading["inputs"] = inputs
            options = (_options(source, name, reading) for name in names)
            each = [read_runs(source, bounds=bounds, **own) for own in options]
        wanted = wanted.named(first) if wanted.position is not None else wanted
        space, codes, answers = _joined(each, keeps_space=bounds is not None)
        notes = _notes(each[0], len(codes))
    inside = space.contains(codes)
    if not inside.all():
        notes += (
            f"{(~inside).sum():,} of {len(codes):,} runs lie outside the bounds, and are left out.",
        )
    codes, answers = codes[inside], answers[inside]
    explorer, uniform = (
        Explorer(space, budget=1, limits=wanted, previous=previous),
        np.zeros(len(codes), bool),
    )
    if any(run.design is not None for run in first._runs or ()):
        uniform = _as_marked(first)[inside]
    else:
        uniform[:_MOST_CHECKED] = _is_even(space, codes)
    explorer.adopt(codes, answers, uniform, np.zeros(len(codes), bool), counted=False)
    found = explorer.result()
    if not uniform.any():
        notes += (
            "The runs are not spread evenly. Shares are of evenly spread cases, not of the rows.",
        )
    return replace(found, notes=(*found.notes, *notes))


def _without_objective(error: InputError) -> InputError:
    """A table's advice to name the objective would leave all limits but one out of the map."""
    options = list(getattr(error, "options", ()))
    if "--objective" in options:
        at = options.index("--objective")
        text = str(error).replace(f" {shlex.join(options[at : at + 2])}", "")
        error.args = (text.replace("inputs= and objective=", "inputs="),)
        vars(error)["options"] = (*options[:at], *options[at + 2 :])
    return error


def _options(source: Any, name: str | None, reading: dict[str, Any]) -> dict[str, Any]:
    if isinstance(source, Runs | Problem) or is_problem_file(source):
        return reading
    return {"missing": "drop"} | reading | ({"objective": name} if name else {})


def _joined(each: list[Runs], *, keeps_space: bool) -> tuple[Space, Floats, Floats]:
    """One reading of a table for each output, as rows. One that any reading lacks has crashed."""
    first, space = each[0], each[0].space
    codes = np.r_[first.codes, first._table.crashed]
    answers = np.full((len(codes), len(each)), np.nan)
    keys = list(map(tuple, space.objects(codes, labels=True).tolist()))
    for column, runs in enumerate(each):
        stored: dict[tuple[Any, ...], deque[float]] = defaultdict(deque)
        for key, y in zip(
            runs.space.objects(runs.codes, labels=True).tolist(), runs.y[:, 0], strict=True
        ):
            stored[tuple(key)].append(y)
        answers[:, column] = [stored[key].popleft() if stored[key] else np.nan for key in keys]
    answers[first._table.failed] = np.nan
    answers[np.isnan(answers).any(axis=1)] = np.nan
    if not keeps_space:  # The crashed runs may lie beyond all the others.
        logs = tuple(at for at in space.logs if codes[:, at].min() > 0)
        box = Space.box(codes.min(axis=0), codes.max(axis=0), space.labels, logs)
        kinds = dict(box) | {n: kind for n, kind in space.items() if isinstance(kind, Choice)}
        for at, name in enumerate(space.labels):
            levels = np.unique(codes[:, at])
            is_whole = (levels % 1 == 0).all() and (np.diff(levels) == 1).all()
            if (
                at not in space.choices
                and is_whole
                and 1 < len(levels) <= len(codes) / _ROWS_PER_LEVEL
            ):
                kinds[name] = Integer(int(levels[0]), int(levels[-1]))
        space = Space(kinds)
    return space, codes, answers


def _notes(runs: Runs, used: int) -> tuple[str, ...]:
    """What was read. The table's own account of dropped rows and placed levels does not apply."""
    from landform.runs.tables.categories import describe

    table = runs._table
    placed = {describe(name, places) for name, places in table.categories.items()}
    notes = [f"Read {runs.source} with the inputs {', '.join(runs.inputs)}."]
    for note in runs.notes:
        if "failure code" in note:
            notes.append(note.replace("Dropped", "Counted as crashes", 1))
        elif note not in placed and not note.startswith("Dropped"):
            notes.append(note)
    if used < table.rows:
        notes.append(
            f"{table.rows - used:,} rows lack an input or did not finish, and are left out."
        )
    return tuple(notes)


def _as_marked(runs: Runs) -> Flags:
    """Of the runs that have ended, those of a journal's latest even design."""
    designs = np.array([-1 if run.design is None else run.design for run in runs.runs])
    ended = [run.state != "pending" for run in runs.runs]
    return np.asarray(designs == designs.max())[ended]


def _is_even(space: Space, codes: Floats) -> bool:
    """Whether the points cover the space as random ones would, by their centred discrepancy."""
    generator, free = np.random.default_rng(0), list(space.free)
    codes = generator.permutation(codes)[:_MOST_CHECKED]
    within_level = generator.uniform(-0.5, 0.5, codes.shape) * np.isin(
        range(len(space)), space.whole
    )
    unit = space.to_unit(codes + within_level)[:, free].clip(0, 1)
    expected = ((5 / 4) ** len(free) - (13 / 12) ** len(free)) / max(len(unit), 1)
    return bool(len(unit) and qmc.discrepancy(unit) < _UNEVEN * expected)
