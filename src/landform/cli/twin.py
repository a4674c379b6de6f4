"""`landform twin`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from landform.cli import measuring as shared
from landform.cli.running import (
    AsJson,
    ReportFile,
    RunOptions,
    command_line,
    echo_json,
    file_or_problem,
    with_run_options,
)


@with_run_options
def twin(
    source: Annotated[
        Path,
        Argument(
            metavar="TABLE|JOURNAL|PROBLEM.toml|TARGET.json",
            help="A table, a journal, a problem file, or a file of target features.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where to save the twin, as JSON.")],
    report: ReportFile = None,
    export: Annotated[
        Path | None,
        Option(metavar="FILE.py", help="Also write it as Python that needs only NumPy."),
    ] = None,
    objective: shared.Objective = None,
    inputs: shared.Inputs = None,
    categorical: shared.Categorical = None,
    maximize: shared.Maximize = None,
    missing: shared.Missing = None,
    select: shared.Select = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    sep: shared.Sep = None,
    header: shared.Header = None,
    n: Annotated[
        int | None,
        Option(
            "--n",
            "--budget",
            metavar="N",
            help="The number of runs of a problem. With 0, use only the journal.",
        ),
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", help="The random seed. Each gives a different twin.")
    ] = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Build a cheap function that stands in for the original."""
    from rich.console import Console

    from landform.analysis.twins import synthesize
    from landform.report import check_report_path, write_report
    from landform.report.twin import print_twin
    from landform.twin import exporting
    from landform.twin.function import FORMAT

    outputs = (
        FORMAT.check_path(out),
        report and check_report_path(report),
        export and exporting.check_path(export),
    )
    with file_or_problem(source, run, outputs, n) as target:
        made = synthesize(
            target,
            n=n,
            select=shared.selection(select),
            maximize=maximize,
            rng=seed,
            **shared.reading(
                objective, inputs, categorical, missing, sheet, decimal, encoding, sep, header
            ),
        )
    made.save(out)
    if export:
        made.export(export)
    if report:
        write_report(made, report, command=command_line())
    if as_json:
        echo_json(made.to_dict() | {"out": str(out)})
    else:
        print_twin(made, Console())
    for path in filter(None, outputs):
        echo(f"Wrote {path}", err=True)
