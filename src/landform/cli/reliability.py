"""`landform reliability`."""

from typing import Annotated, Any

from typer import Option, echo

from landform.cli.boundary import FailsAbove, FailsBelow
from landform.cli.running import (
    AsJson,
    MaxShare,
    ProblemFile,
    ReportFile,
    RunOptions,
    Seed,
    check_max_share,
    echo_json,
    gate,
    running,
    with_run_options,
)

Tolerance = Annotated[
    float | None,
    Option(metavar="SHARE", help="Stop once the interval is this near the estimate; 0.1 if unset."),
]


@with_run_options
def reliability(
    problem: ProblemFile,
    budget: Annotated[
        int, Option(metavar="N", help="The most runs to make. Raise it to go on; 0 makes none.")
    ],
    report: ReportFile = None,
    tolerance: Tolerance = None,
    max_share: MaxShare = None,
    objective: Annotated[
        str | None, Option(metavar="NAME", help="One output; by default all that have a limit.")
    ] = None,
    fails_below: FailsBelow = None,
    fails_above: FailsAbove = None,
    batch: Annotated[
        int | None, Option(metavar="N", help="Runs chosen together; by default --jobs.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Estimate how likely a black box is to fail, from few runs."""
    from landform.reliability import failure_probability
    from landform.report import check_report_path, write_report
    from landform.report.reliability import print_reliability

    check_max_share(max_share)
    options = reliability_options(objective, fails_below, fails_above, tolerance)
    with running(problem, run, [report and check_report_path(report)], budget) as loaded:
        found = failure_probability(
            loaded.blackbox, loaded.bounds, budget=budget, batch=batch, rng=seed, **options
        )
    if report:
        write_report(found, report)
    if as_json:
        echo_json(found.to_dict())
    else:
        print_reliability(found)
    if report:
        echo(f"Wrote {report}", err=True)
    gate(found.upper_bound, max_share)


def reliability_options(
    objective: str | None, low: float | None, high: float | None, tolerance: float | None
) -> dict[str, Any]:
    """The command's options, as `failure_probability` and a campaign take them."""
    options: dict[str, Any] = {"objective": objective, "threshold": low}
    if high is not None:
        options |= {"threshold": high if low is None else (low, high), "above": low is None}
    return options if tolerance is None else options | {"tolerance": tolerance}
