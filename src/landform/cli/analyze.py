"""`landform analyze`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

from landform.errors import InputError


def analyze(
    table: Annotated[
        Path,
        Argument(metavar="TABLE", help="A CSV, TSV, text, Excel or Parquet file, one run a row."),
    ],
    objective: Annotated[
        str | None, Option(metavar="NAME", help="The column to explain; by default the last.")
    ] = None,
    inputs: Annotated[
        str | None, Option(metavar="A,B", help="The input columns; by default all the others.")
    ] = None,
    maximize: Annotated[bool, Option("--maximize", help="Higher values are better.")] = False,
    missing: Annotated[
        Literal["error", "drop", "worst"],
        Option(
            help="For an empty or non-finite cell: stop, drop its row, or count the run as worst."
        ),
    ] = "error",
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
    as_json: Annotated[bool, Option("--json", help="Print one JSON object instead.")] = False,
) -> None:
    """Say what kind of landscape a table of runs comes from."""
    from rich.console import Console

    from landform import study
    from landform.report import check_report_path, print_analysis, write_report

    if report and check_report_path(report).resolve() == table.expanduser().resolve():
        raise InputError(f"the report would overwrite the table {str(table)!r}; name another file")
    analysis = study.analyze(
        table,
        objective=objective,
        inputs=inputs,
        missing=missing,
        sheet=sheet,
        decimal=decimal,
        maximize=maximize,
        scale=scale,
        select=select and [name.strip() for names in select for name in names.split(",")],
        workers=workers,
    )
    if report:
        write_report(analysis, report)
    if as_json:
        echo(json.dumps(analysis.to_dict(), indent=2, allow_nan=False))
    else:
        print_analysis(analysis, Console(), every_feature=bool(select))
    if report:
        echo(f"Wrote {report}", err=True)
