"""`landform sample`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, echo

from landform.cli.running import (
    AsJson,
    ProblemFile,
    RunOptions,
    Seed,
    echo_json,
    running,
    with_run_options,
)


@with_run_options
def sample(
    problem: ProblemFile,
    n: Annotated[
        int,
        Option(
            "--n",
            "--budget",
            metavar="N",
            help="The total number of runs. With 0, use only the journal.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also write the runs as a table.")
    ] = None,
    method: Annotated[
        Literal["sobol", "lhs", "random"], Option(help="How to spread the points.")
    ] = "sobol",
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Run a black box at points spread over its bounds."""
    from landform.files import check_output
    from landform.report.feedback import print_runs

    outputs = [out and check_output(out, "the table", ".csv")]
    with running(problem, run, outputs, n) as loaded:
        runs = loaded.blackbox.sample(loaded.bounds, n, method=method, rng=seed)
    if out:
        runs.to_csv(out)
    if as_json:
        echo_json(
            runs.to_dict()
            | {"journal": str(loaded.blackbox.journal), "out": str(out) if out else None}
        )
    else:
        print_runs(runs)
    echo(f"The runs are in {loaded.blackbox.journal}" + (f" and {out}" if out else ""), err=True)
