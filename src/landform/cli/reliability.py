"""`landform reliability`."""

from typing import Annotated

from typer import Exit, Option, echo

from landform.cli.boundary import FailsAbove, FailsBelow, Limit, Mapped, limits_of
from landform.cli.running import (
    AsJson,
    Batch,
    MaxShare,
    ProblemFile,
    ReportFile,
    RunOptions,
    Seed,
    check_max_share,
    command_line,
    echo_json,
    gate,
    running,
    with_run_options,
)
from landform.errors import check_number

Tolerance = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="Stop when the interval is within this fraction of the estimate. Default: 0.1.",
    ),
]
MaxProbability = Annotated[
    float | None,
    Option(metavar="P", help="Exit with 1 unless the whole interval is at or below this."),
]


@with_run_options
def reliability(
    problem: ProblemFile,
    budget: Annotated[
        int,
        Option(
            metavar="N",
            help="The limit on runs. Raise it to continue; 0 uses only the journal.",
        ),
    ],
    report: ReportFile = None,
    tolerance: Tolerance = None,
    max_probability: MaxProbability = None,
    max_share: MaxShare = None,
    objective: Mapped = None,
    fails_below: FailsBelow = None,
    fails_above: FailsAbove = None,
    limit: Limit = None,
    batch: Batch = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Estimate how likely a black box is to fail, using few runs."""
    from landform.reliability import failure_probability
    from landform.report import check_report_path, write_report
    from landform.report.reliability import print_reliability
    from landform.runs.limits import limit_of

    check_max_share(max_share)
    if max_probability is not None:
        check_number("--max-probability", max_probability, "from 0 to 1", lambda p: 0 <= p <= 1)
    limits = limits_of(limit)
    with running(problem, run, [report and check_report_path(report)], budget) as loaded:
        options = limit_of(loaded.outputs, objective, fails_below, fails_above, limits)
        options |= {} if tolerance is None else {"tolerance": tolerance}
        found = failure_probability(
            loaded.blackbox, loaded.bounds, budget=budget, batch=batch, rng=seed, **options
        )
    if report:
        write_report(found, report, command=command_line())
    if as_json:
        echo_json(found.to_dict())
    else:
        print_reliability(found)
    if report:
        echo(f"Wrote {report}", err=True)
    if max_probability is not None:
        _check_probability(found.interval[1], found.crash_interval[1], max_probability)
    if max_share and found.upper_bound - found.missed <= max_share < found.upper_bound:
        echo(
            "Too few runs were drawn at random to rule out crashes among ordinary cases. Add some "
            "with landform sample, or use --max-probability to check the limits only.",
            err=True,
        )
    gate(found.upper_bound, max_share)


def _check_probability(high: float, crashing: float, most: float) -> None:
    """`high` and `crashing` are the upper ends for the limits and for the crash zone found."""
    passed = high + crashing <= most
    zone = f", plus {crashing:.3g} in a zone where runs crash" if crashing else ""
    echo(
        f"{'Passed' if passed else 'Not passed'}: the probability of breaking a limit is up to "
        f"{high:.3g}{zone}, and --max-probability is {most:g}.",
        err=True,
    )
    if not passed:
        raise Exit(1)
