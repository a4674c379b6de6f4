"""`landform optimize`."""

from typing import Annotated

from typer import Option, echo

from landform.cli.running import (
    AsJson,
    Batch,
    ProblemFile,
    ReportFile,
    RunOptions,
    Seed,
    command_line,
    echo_json,
    running,
    with_run_options,
)

Maximize = Annotated[
    bool | None,
    Option(
        "--maximize/--minimize",
        help="Whether higher or lower is better. Overrides the problem file.",
    ),
]


@with_run_options
def optimize(
    problem: ProblemFile,
    budget: Annotated[
        int,
        Option(
            metavar="N",
            help="The number of runs. Raise it to continue; 0 uses only the journal.",
        ),
    ],
    objective: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The output to optimize. Default: the first that is maximized or has no limit.",
        ),
    ] = None,
    maximize: Maximize = None,
    report: ReportFile = None,
    batch: Batch = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Find the best design that passes its limits, using few runs."""
    from landform import optimization
    from landform.report import check_report_path, write_report
    from landform.report.optimization import print_optimum

    with running(problem, run, [report and check_report_path(report)], budget) as loaded:
        found = optimization.optimize(
            loaded.blackbox,
            loaded.bounds,
            budget=budget,
            objective=objective,
            maximize=maximize,
            batch=batch,
            rng=seed,
        )
    if as_json:
        echo_json(found.to_dict())
    else:
        print_optimum(found)
    if report:
        echo(f"Wrote {write_report(found, report, command=command_line())}", err=True)
