"""`landform features`."""

import os
import secrets
from contextlib import ExitStack
from glob import glob
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, echo

from landform.cli import measuring as shared
from landform.cli.running import AsJson, Scheduler, echo_json
from landform.errors import InputError, printable

_BYTES_PER_JOB = 4_000_000
"""About as much as can be measured in the time that a process takes to start."""
_ERRORS_SHOWN = 10  # Tuned.


def features(
    tables: Annotated[
        list[Path],
        Argument(
            metavar="TABLE...",
            help="Tables, journals, or the JSON files of IOHprofiler logs; or a pattern in quotes.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Where to write; by default, to the screen.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="A,B", help="Columns whose values split a table into samples.")
    ] = None,
    select: shared.Select = None,
    option: shared.Options = None,
    scale: shared.Scale = "xy",
    bounds: Annotated[
        str | None,
        Option(metavar="LOW,HIGH", help="The range of every input; by default, each one's own."),
    ] = None,
    objective: shared.Objective = None,
    inputs: shared.Inputs = None,
    categorical: shared.Categorical = None,
    maximize: shared.Maximize = None,
    missing: shared.Missing = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    sep: shared.Sep = None,
    header: shared.Header = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Processes; by default every core, for a large batch.")
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Measure the landscape features of many samples, one row each."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from landform.analysis.batch import feature_table
    from landform.analysis.feature_rows import NOT_REACHED, check_table_path
    from landform.blackbox import dask_executor

    paths = [path for typed in tables for path in _expanded(typed)]
    if out:
        check_table_path(out, paths)
    with ExitStack() as stack:
        console = Console(stderr=True)
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        bar = stack.enter_context(Progress(*columns, console=console, redirect_stdout=False))
        task = bar.add_task("Samples", total=None)
        found = feature_table(
            paths,
            shared.selection(select),
            by=by,
            bounds=_pair(bounds),
            maximize=maximize,
            scale=scale,
            options=shared.by_group(option),
            jobs=_worthwhile_jobs(paths) if jobs is None else jobs,
            executor=stack.enter_context(dask_executor(scheduler)) if scheduler else None,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
            **shared.reading(
                objective, inputs, categorical, missing, sheet, decimal, encoding, sep, header
            ),
        )
    failed = found.failed
    if found.stopped and out and out.expanduser().exists():
        out = out.with_suffix(f".{secrets.token_hex(3)}.csv")  # The earlier one may be complete.
    # With nothing measured, an earlier result is worth more than a list of errors.
    if len(failed) < len(found.rows):
        if out:
            echo(f"Wrote {found.to_csv(out)}", err=True)
        elif not as_json:
            echo(printable(found.as_csv()), nl=False)
    if as_json:
        echo_json(found.to_dict())
    if found.stopped:
        echo(printable(f"Stopped early: {str(found.stopped) or 'interrupted'}"), err=True)
    for row in [row for row in failed if row.error != NOT_REACHED][:_ERRORS_SHOWN]:
        error = str(row.error).removeprefix(f"{Path(row.source).name}: ")
        where = ", ".join([row.source, *(f"{name} {at}" for name, at in row.labels.items())])
        echo(printable(f"Error: {where}: {error}"), err=True)
    if failed:
        echo(f"{len(failed):,} of {len(found.rows):,} samples have no features.", err=True)
        raise Exit(130 if isinstance(found.stopped, KeyboardInterrupt) else 2)


def _expanded(typed: Path) -> list[Path]:
    """A pattern gets past the shell's limit on the length of a command."""
    if os.path.exists(typed):  # noqa: PTH110  (It never raises.)
        return [typed]
    return [Path(path) for path in sorted(glob(str(typed), recursive=True))] or [typed]  # noqa: PTH207


def _pair(bounds: str | None) -> Any:
    if bounds is None:
        return None
    try:
        low, high = map(float, bounds.split(","))
    except ValueError:
        raise InputError(f"--bounds needs LOW,HIGH, as in --bounds=-5,5: got {bounds!r}") from None
    return low, high


def _worthwhile_jobs(paths: list[Path]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    size = sum(path.stat().st_size for path in paths if os.path.isfile(path))  # noqa: PTH113
    return max(1, min(size // _BYTES_PER_JOB, cores or 1))
