"""Between `Runs`, which may have several outputs and failed runs, and one objective's `Table`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from landform.arrays import Floats, Missing, usable_rows
from landform.errors import InputError
from landform.runs.limits import Limits
from landform.runs.records import Output, Runs
from landform.runs.tables import categories, scales
from landform.runs.tables.table import Table, read_table
from landform.space import Bounds, Choice, Space, as_space


def as_runs(
    source: Any, reading: dict[str, Any], bounds: Bounds | None, maximize: bool | None
) -> Runs:
    """Those of a table, or of what `read_table` takes."""
    if not isinstance(source, Table):
        kinds = bounds.items() if isinstance(bounds, Mapping) else ()
        choices = [name for name, kind in kinds if isinstance(kind, Choice) and kind.options[1:]]
        given: dict[str, Any] = {"categorical": choices} if choices else {}
        source = read_table(source, maximize=maximize, **given | reading)
    elif reading:
        raise InputError(f"{', '.join(reading)} must go to read_table: this table is already read")
    table = _within(source, bounds)
    outputs = (Output(table.objective, table.maximize if maximize is None else maximize),)
    y = table.y[:, None]
    return Runs(
        table.space, outputs, table.codes, y, False, table.notes, table.source, _table=table
    )


def as_table(
    runs: Runs,
    bounds: Bounds | None,
    maximize: bool | None,
    objective: str | int | None,
    missing: Missing,
) -> Table:
    if table := runs._table:
        table = table if table.declared else _within(table, bounds)
        return _directed(table, runs.outputs[0].maximize if maximize is None else maximize)
    column = runs.column(objective) if len(runs) else 0
    # Leave out those that are still to be told, or were made before this output was declared.
    runs = runs.where(
        ~np.isnan(runs.y[:, column]) | [bool(r.outcome.failure) for r in runs.runs]
        if len(runs)
        else []
    )
    if not len(runs):
        raise InputError(f"{runs.source} has no space-filling runs; make some with landform sample")
    output, y = runs.outputs[column], runs.y[:, column]
    maximize = output.maximize if maximize is None else maximize

    def describe(row: int, _: int) -> str:
        return f"run {row + 1} of {runs.source} is a failure ({runs.runs[row].outcome.failure})"

    rows, y_rows = usable_rows(runs.codes, y, missing, maximize=maximize, describe=describe)
    notes = list(runs.notes)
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
    x, places = runs.codes[rows], {}
    for at, choice in runs.space.choices.items():
        name, levels = runs.inputs[at], categories.Levels(list(map(str, choice.labels)), x[:, at])
        x[:, at], places[name] = categories.encode(levels, y[y_rows])
        notes.append(categories.describe(name, places[name]))
    limits, passed = None, None
    if any(each.has_limit for each in runs.outputs) and not runs.verdicts:
        limits = Limits.of(runs.outputs)
        passed = limits.margins(limits.answers(runs))[rows].min(axis=1) > 0
    table = Table(
        x=x,
        y=y[y_rows],
        inputs=runs.inputs,
        objective=output.name,
        rows=len(runs),
        source=runs.source,
        unused={other.name: "another output" for other in runs.outputs if other != output},
        failed=np.flatnonzero(rows != y_rows),
        notes=tuple(notes),
        categories=places,
        maximize=maximize,
        crashed=np.delete(runs.codes, rows, axis=0),
        declared=runs.space,
        limits=limits,
        passed=passed,
    )
    return _within(table, bounds)


def _directed(table: Table, maximize: bool) -> Table:
    """It may have been read for the other direction, with another worst value."""
    y = table.y.copy()
    if len(table.failed):
        finished = np.delete(y, table.failed)
        y[table.failed] = finished.min() if maximize else finished.max()
    return replace(table, y=y, maximize=maximize)


def _recoded(table: Table, space: Space) -> Floats | None:
    """The crashed runs in another space, without those at a level that it lacks."""
    if table.crashed is None:
        return None
    crashed = table.crashed.copy()
    for at, choice in table.space.choices.items():
        if at in space.choices:
            levels = np.array(list(map(space.choices[at].level, choice.labels)), np.float64)
            crashed[:, at] = levels[crashed[:, at].astype(np.intp)]
    return np.asarray(crashed[np.isfinite(crashed).all(axis=1)])


def _within(table: Table, bounds: Bounds | None) -> Table:
    """With the space that `bounds` gives. They need not say anything of its categories."""
    if bounds is None:
        return table
    seen, inputs = table.space, table.inputs
    if not isinstance(bounds, Mapping) or (isinstance(bounds, Space) and not bounds.names):
        numbers = [name for name in inputs if name not in table.categories]
        is_whole = np.iterable(bounds) and len(bounds) == len(inputs) > 2  # type: ignore[arg-type]
        names = inputs if is_whole else numbers
        bounds = (
            dict(zip(names, as_space(bounds, len(names)).values(), strict=True)) if names else {}
        )
    given = as_space({**bounds} or seen)
    if all(name.isdigit() or name[1:].isdigit() for name in inputs) and not set(given) & set(
        inputs
    ):
        return _within(table, list(given.values()))  # The columns have no names to match.
    varying = {given.labels[at] for at in given.free}
    if not varying <= set(inputs) <= {*given, *table.categories}:
        raise InputError(f"bounds names {given.labels}, but the columns of x are {inputs}")
    space = Space(
        {
            name: seen[name]
            if name in table.categories and not isinstance(given.get(name), Choice)
            else given[name]
            for name in inputs
        }
    )
    notes = tuple(note for note in table.notes if note != scales.describe(table.logs))
    declared = replace(table, declared=space, logs=(), notes=notes, crashed=_recoded(table, space))
    if np.isnan(declared.codes).any():
        name = inputs[np.isnan(declared.codes).any(axis=0).argmax()]
        raise InputError(f"{name} has a value that is not one of {space[name].labels!r:.300}")
    return declared
