"""The features of many samples, one row each, on several processes or a cluster."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

from landform.analysis.feature_rows import FeatureTable, Row
from landform.blackbox.cluster import workers_of
from landform.blackbox.dispatch import as_finished
from landform.blackbox.problem import is_problem_file
from landform.blackbox.sources import load_table
from landform.ela import features
from landform.ela.arguments import NamedPoints
from landform.ela.design import Scale
from landform.ela.request import Options, Select, feature_names, options_of, resolve
from landform.ela.result import without_order
from landform.errors import (
    InputError,
    LandformError,
    MissingExtraError,
    RunError,
    check_choice,
    check_count,
)
from landform.parallel import serial_products
from landform.runs.tables import Table
from landform.runs.tables.grid import Format
from landform.runs.tables.groups import split_table
from landform.runs.tables.profiler import is_log, split_log
from landform.runs.tables.sources import source_name
from landform.space import Bounds

_SAMPLES_PER_TASK = 32  # Tuned.
_READING = ("objective", "inputs", "categorical", "missing", *Format._fields)


class _Job(NamedTuple):
    """`read` runs here, and gives what a worker loads: a path, a frame, a table or an error."""

    row: Row
    read: Callable[[], Any]
    maximize: bool | None


def feature_table(
    tables: Any,
    select: Select = None,
    *,
    by: str | Sequence[str] | None = None,
    bounds: Bounds | None = None,
    maximize: bool | None = None,
    scale: Scale = "xy",
    options: Options = None,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Callable[[int, int], None] | None = None,
    **reading: Any,
) -> FeatureTable:
    """Measure many samples. One that cannot be read or measured gets a row with its `error`.

    Args:
        tables: A list of paths, DataFrames, arrays, read tables or (x, y) tuples; or one path or
            DataFrame. A path may also be a journal, or the JSON index of an IOHprofiler log.
        by: Columns whose values split each table into samples.
        jobs: Processes to start. In a script, call it under `if __name__ == "__main__":`.
        executor: A `concurrent.futures.Executor` or Dask client to use instead.
        progress: Called with how many samples are done, and how many there are.
        reading: As in `read_table`. The other arguments are those of `features`.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).uniform(-5, 5, (100, 2))
    >>> found = feature_table([(x, x[:, 0]), (x, x[:, 0] ** 2)], "ela_meta.lin_simple.adj_r2")
    >>> [row.features["ela_meta.lin_simple.adj_r2"] > 0.9 for row in found.rows]
    [True, False]
    """
    check_count("jobs", jobs, least=1)
    check_choice("scale", scale, get_args(Scale))
    for name in reading:
        check_choice("a further argument", name, _READING)
    select = list(select) if isinstance(select, Iterator) else select
    names = feature_names(select, options)
    used = options_of(resolve(select, options, tensors=False))
    alone = isinstance(tables, str | os.PathLike | Table) or hasattr(tables, "columns")
    if not alone and not isinstance(tables, Iterable):
        raise InputError(f"tables must be a list of tables: got {type(tables).__name__}")
    listed = [tables] if alone else list(tables)
    work = [job for each in listed for job in _jobs(each, by, maximize, reading)]
    rows, stopped = [job.row for job in work], None
    settings = {"select": select, "bounds": bounds, "scale": scale, "options": options}
    with ExitStack() as stack:
        if executor is None and min(jobs, len(work)) > 1:
            context = multiprocessing.get_context("spawn")
            quietly = signal.SIGINT, signal.SIG_DFL  # Ctrl-C ends a worker without a traceback.
            executor = stack.enter_context(
                ProcessPoolExecutor(min(jobs, len(work)), context, signal.signal, quietly)
            )
        workers = None
        if executor is not None:
            workers = stack.enter_context(closing(workers_of(executor, None)))
        width = (workers.width or max(jobs, 2)) if workers else 1
        size = min(_SAMPLES_PER_TASK, len(work) // (8 * width) + 1)
        starts = range(0, len(work), size)

        def arguments(task: int) -> tuple[Any, ...]:
            return _arguments(work[starts[task] : starts[task] + size], settings, reading, width)

        results = ((task, _measure_all(*arguments(task))) for task in range(len(starts)))
        if crew := workers:
            results = as_finished(
                crew, len(starts), lambda task: crew.submit(_measure_all, *arguments(task))
            )
        done, report = 0, progress or (lambda *_: None)
        try:
            report(done, len(work))
            with closing(results):
                for index, measured in results:
                    if measured is None:
                        raise RunError("measuring a sample killed its Dask worker, twice")
                    rows[starts[index] : starts[index] + size] = measured
                    report(done := done + len(measured), len(work))
        except (KeyboardInterrupt, RunError) as error:
            if not done:
                raise
            stopped = error.__cause__ or error
    return FeatureTable(names, tuple(rows), stopped, scale, used)


def _jobs(source: Any, by: Any, maximize: bool | None, reading: dict[str, Any]) -> list[_Job]:
    is_path = isinstance(source, str | os.PathLike)
    name = str(source) if is_path else source_name(source)
    name = source.source if isinstance(source, Table) else name
    try:
        if is_problem_file(source):
            raise InputError(
                f"{name} is a problem; run it with landform sample, and name its journal"
            )
        if is_log(source):
            if options := sorted(({"by": by} if by else reading).keys() - {"missing"}):
                raise InputError(
                    f"{options[0]} is for tables; an IOHprofiler log knows its own columns"
                )
            parts, maximized = split_log(source, **reading)
            maximize = maximized if maximize is None else maximize
        elif by is not None:
            parts = split_table(source, by, maximize=maximize, **reading)
        else:
            # A worker may have another current folder.
            whole = Path(source).expanduser().absolute() if is_path else source
            return [_Job(Row(name, {}), lambda: whole, maximize)]
    except (InputError, MissingExtraError) as error:
        return [_Job(Row(name, {}), partial(InputError, str(error)), maximize)]
    return [_Job(Row(name, part.labels), part.read, maximize) for part in parts]


def _arguments(work: list[_Job], *shared: Any) -> tuple[Any, ...]:
    def read(job: _Job) -> Any:
        try:
            return job.read()
        except InputError as error:
            return error

    return [(job.row, read(job), job.maximize) for job in work], *shared


def _measure_all(
    samples: list[tuple[Row, Any, bool | None]],
    settings: dict[str, Any],
    reading: dict[str, Any],
    width: int,
) -> list[Row]:
    rows = []
    with serial_products(width):
        for row, source, maximize in samples:
            try:
                rows.append(_measure(row, source, maximize, settings, reading))
            except Exception as error:  # Whatever it is, the other samples must not be lost.
                kind = "" if isinstance(error, LandformError) else f"{type(error).__name__}: "
                rows.append(row._replace(error=f"{kind}{error}"))
    return rows


def _measure(
    row: Row, source: Any, maximize: bool | None, settings: dict[str, Any], reading: dict[str, Any]
) -> Row:
    if isinstance(source, Exception):
        raise source
    if isinstance(source, tuple):
        missing: Any = reading.get("missing") or "error"
        found = features(*source, maximize=bool(maximize), missing=missing, **settings)
        row = row._replace(rows=len(source[0]))
    else:
        given = {} if isinstance(source, Table) else reading
        table = load_table(source, given, bounds=settings["bounds"], maximize=maximize)
        settings = settings | {"bounds": table.ranges, "maximize": table.maximize}
        x = NamedPoints(table.x, table.inputs)
        found = without_order(features(x, table.y, **settings), table.unordered)
        row = row._replace(rows=table.rows, objective=table.objective, notes=table.notes)
    return row._replace(
        n=found.n,
        d=found.d,
        error=None,
        notes=row.notes + found.notes,
        features=dict(found),
        reasons=dict(found.reasons),
        maximize=found.maximize,
    )
