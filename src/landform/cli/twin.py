"""`landform twin`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from landform.cli import measuring as shared
from landform.cli.running import (
    AsJson,
    ReportFile,
    RunOptions,
    SampleSize,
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
            help="Runs; a problem to run; or bare features with their bounds.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where to save the twin, as JSON.")],
    report: ReportFile = None,
    objective: shared.Objective = None,
    inputs: shared.Inputs = None,
    categorical: shared.Categorical = None,
    maximize: shared.Maximize = None,
    missing: shared.Missing = None,
    select: shared.Select = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    n: SampleSize = None,
    seed: Annotated[int, Option(metavar="N", help="Each seed gives another twin.")] = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Build a cheap function with the same kind of landscape."""
    from rich.console import Console

    from landform.files import check_replaceable
    from landform.report import check_report_path, write_report
    from landform.report.twin import print_twin
    from landform.studies.twins import synthesize

    outputs = check_replaceable(out, "twin"), report and check_report_path(report)
    with file_or_problem(source, run, outputs) as target:
        made = synthesize(
            target,
            n=n,
            select=shared.selection(select),
            maximize=maximize,
            rng=seed,
            **shared.reading(objective, inputs, categorical, missing, sheet, decimal),
        )
    made.save(out)
    if report:
        write_report(made, report)
    if as_json:
        echo_json(made.to_dict() | {"out": str(out)})
    else:
        print_twin(made, Console())
    for path in filter(None, outputs):
        echo(f"Wrote {path}", err=True)
