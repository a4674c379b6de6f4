"""`landform analyze`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from landform.cli import measuring as shared
from landform.cli.running import (
    AsJson,
    Fresh,
    Jobs,
    JournalFile,
    RetryFailed,
    Scheduler,
    Seed,
    echo_json,
    running,
)
from landform.errors import InputError


def analyze(
    table: Annotated[
        Path,
        Argument(
            metavar="TABLE|JOURNAL|PROBLEM.toml",
            help="Runs in a CSV, text, Excel or Parquet file or a journal; or a problem to run.",
        ),
    ],
    objective: shared.Objective = None,
    inputs: shared.Inputs = None,
    categorical: shared.Categorical = None,
    maximize: shared.Maximize = None,
    missing: shared.Missing = None,
    scale: shared.Scale = "xy",
    select: shared.Select = None,
    option: shared.Options = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    atlas: Annotated[
        bool | None,
        Option(
            help="Name the nearest BBOB functions. By default, unless --json or --select is given."
        ),
    ] = None,
    uncertainty: Annotated[
        bool, Option("--uncertainty", help="List each feature with its sampling error.")
    ] = False,
    workers: Annotated[int, Option(metavar="N", help="Threads for large tables.")] = 1,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    n: Annotated[
        int | None,
        Option("--n", metavar="N", help="Runs of a problem; by default 50 an input, at least 100."),
    ] = None,
    budget: Annotated[
        int | None,
        Option(metavar="N", help="Further runs, for selected groups that run a problem."),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    journal: JournalFile = None,
    fresh: Fresh = False,
    retry_failed: RetryFailed = False,
    as_json: AsJson = False,
) -> None:
    """Say what kind of landscape a function has, and which inputs matter."""
    from rich.console import Console

    from landform import study
    from landform.report import check_report_path, print_analysis, write_report
    from landform.study.sources import is_problem_file

    if report and check_report_path(report).resolve() == table.expanduser().resolve():
        raise InputError(f"the report would overwrite the table {str(table)!r}; name another file")
    run_options = jobs, scheduler, journal, fresh, retry_failed
    with ExitStack() as stack:
        source: Any = table
        if is_problem_file(table):
            source = stack.enter_context(running(table, *run_options))
            if report:
                source.check_output(report, "the report", report.suffix.lower())
        elif any(run_options):
            raise InputError(
                "--jobs, --scheduler, --journal, --fresh and --retry-failed need a problem file"
            )
        analysis = study.analyze(
            source,
            maximize=maximize,
            scale=scale,
            select=shared.selection(select),
            options=shared.by_group(option),
            workers=workers,
            n=n,
            budget=budget,
            rng=seed,
            **shared.reading(objective, inputs, categorical, missing, sheet, decimal),
        )
    if report:
        write_report(analysis, report)
    if as_json:
        echo_json(analysis.to_dict(atlas=bool(atlas), uncertainty=uncertainty))
    else:
        print_analysis(
            analysis,
            Console(),
            every_feature=bool(select) or uncertainty,
            atlas=not select if atlas is None else atlas,
            uncertainty=uncertainty,
        )
    if report:
        echo(f"Wrote {report}", err=True)
