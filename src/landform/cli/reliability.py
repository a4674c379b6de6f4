"""`landform reliability`."""

import math
from functools import partial
from typing import Annotated

from typer import Option, echo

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

Tolerance = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="Stop when the interval is within this fraction of the estimate. Default: 0.1.",
    ),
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
    from landform.surrogate.coverage import RULE_OF_THREE

    check_max_share(max_share)
    limits = limits_of(limit)
    with running(problem, run, [report and check_report_path(report)], budget) as loaded:
        options = limit_of(loaded.outputs, objective, fails_below, fails_above, limits)
        options |= {} if tolerance is None else {"tolerance": tolerance}
        job = partial(failure_probability, loaded.blackbox, loaded.bounds, batch=batch, rng=seed)
        found = job(budget=budget, **options)
        # The job's own runs lie where failure is likely, and a gate must see ordinary cases crash.
        if max_share and (spare := min(budget - found.evaluations, RULE_OF_THREE / max_share)) > 0:
            loaded.blackbox.sample(loaded.bounds, math.ceil(spare), rng=seed)
            found = job(budget=0, **options)
    if report:
        write_report(found, report, command=command_line())
    if as_json:
        echo_json(found.to_dict())
    else:
        print_reliability(found)
    if report:
        echo(f"Wrote {report}", err=True)
    gate(found.upper_bound, max_share)
