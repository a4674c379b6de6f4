"""`landform analyze`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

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
    objective: Annotated[
        str | None, Option(metavar="NAME", help="The column to explain; by default the last.")
    ] = None,
    inputs: Annotated[
        str | None, Option(metavar="A,B", help="The input columns; by default all the others.")
    ] = None,
    maximize: Annotated[
        bool | None, Option("--maximize/--minimize", help="Whether higher values are better.")
    ] = None,
    missing: Annotated[
        Literal["error", "drop", "worst"] | None,
        Option(
            help="For an empty or non-finite cell: stop, drop its row, or count the run as worst."
        ),
    ] = None,
    scale: Annotated[
        Literal["xy", "y", "none"],
        Option(
            help="What is scaled to [0, 1] for the features: y as in orivex, none as in pflacco."
        ),
    ] = "xy",
    select: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Feature groups, full names or globs, as in nbc,ela_meta.lin*."),
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, where the file leaves it open.")
    ] = None,
    workers: Annotated[int, Option(metavar="N", help="Threads for large tables.")] = 1,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    n: Annotated[
        int | None,
        Option("--n", metavar="N", help="Runs of a problem; by default 50 an input, at least 100."),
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
    reading = {
        "objective": objective,
        "inputs": inputs,
        "missing": missing,
        "sheet": sheet,
        "decimal": decimal,
    }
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
            select=select and [name.strip() for names in select for name in names.split(",")],
            workers=workers,
            n=n,
            rng=seed,
            **{name: value for name, value in reading.items() if value is not None},  # type: ignore[arg-type]
        )
    if report:
        write_report(analysis, report)
    if as_json:
        echo_json(analysis.to_dict())
    else:
        print_analysis(analysis, Console(), every_feature=bool(select))
    if report:
        echo(f"Wrote {report}", err=True)
