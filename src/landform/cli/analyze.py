"""`landform analyze`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from landform.cli import measuring as shared
from landform.cli.running import (
    AsJson,
    ReportFile,
    RunOptions,
    SampleSize,
    Seed,
    command_line,
    echo_json,
    file_or_problem,
    with_run_options,
)


@with_run_options
def analyze(
    table: Annotated[
        Path,
        Argument(
            metavar="TABLE|JOURNAL|PROBLEM.toml",
            help="A CSV, text, Excel or Parquet table, a journal, or a problem file.",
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
    encoding: shared.Encoding = None,
    sep: shared.Sep = None,
    header: shared.Header = None,
    atlas: Annotated[
        bool | None,
        Option(help="Name similar BBOB functions. Default: on, except with --json or --select."),
    ] = None,
    uncertainty: Annotated[
        bool, Option("--uncertainty", help="List each feature with its sampling error.")
    ] = False,
    workers: Annotated[
        int, Option(metavar="N", help="How many threads to use for a large table.")
    ] = 1,
    report: ReportFile = None,
    n: SampleSize = None,
    budget: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Extra runs for feature groups. With 0, use only the journal.",
        ),
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Find out what kind of landscape a function has, and which inputs matter."""
    from rich.console import Console

    from landform.analysis import landscape as job
    from landform.report import check_report_path, write_report
    from landform.report.analysis import print_analysis

    outputs = [report and check_report_path(report)]
    with file_or_problem(table, run, outputs, 0 if 0 in (n, budget) else None) as source:
        analysis = job.analyze(
            source,
            maximize=maximize,
            scale=scale,
            select=shared.selection(select),
            options=shared.by_group(option),
            workers=workers,
            n=n,
            budget=budget,
            rng=seed,
            **shared.reading(
                objective, inputs, categorical, missing, sheet, decimal, encoding, sep, header
            ),
        )
    if report:
        write_report(analysis, report, command=command_line())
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
