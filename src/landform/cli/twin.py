"""`landform twin`."""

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
    echo_json,
    running,
)
from landform.errors import InputError


def twin(
    source: Annotated[
        Path,
        Argument(
            metavar="TABLE|JOURNAL|PROBLEM.toml|TARGET.json",
            help="Runs; a problem to run; or bare features with their bounds.",
        ),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where to save the twin, as JSON.")],
    objective: Annotated[str | None, Option(metavar="NAME")] = None,
    inputs: Annotated[str | None, Option(metavar="A,B")] = None,
    maximize: Annotated[bool | None, Option("--maximize/--minimize")] = None,
    missing: Annotated[Literal["error", "drop", "worst"] | None, Option()] = None,
    select: Annotated[str | None, Option(metavar="A,B")] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    n: Annotated[
        int | None,
        Option("--n", metavar="N", help="Runs of a problem; by default 50 an input, at least 100."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Each seed gives another twin.")] = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    journal: JournalFile = None,
    fresh: Fresh = False,
    retry_failed: RetryFailed = False,
    as_json: AsJson = False,
) -> None:
    """Build a cheap function with the same kind of landscape."""
    from rich.console import Console

    from landform.files import check_replaceable
    from landform.report import check_report_path, write_report
    from landform.report.twin import print_twin
    from landform.study.sources import is_problem_file
    from landform.study.twins import synthesize

    check_replaceable(out, "twin")
    if report and check_report_path(report).resolve() in (source.resolve(), out.resolve()):
        raise InputError(f"the report would overwrite {report}; name another file")
    reading = {"objective": objective, "inputs": inputs, "missing": missing}
    run_options = jobs, scheduler, journal, fresh, retry_failed
    with ExitStack() as stack:
        target: Any = source
        if is_problem_file(source):
            target = stack.enter_context(running(source, *run_options))
            target.check_output(out, "the twin", out.suffix.lower())
        made = synthesize(
            target,
            n=n,
            select=select and select.split(","),
            maximize=maximize,
            rng=seed,
            **{name: value for name, value in reading.items() if value is not None},  # type: ignore[arg-type]
        )
    made.save(out)
    if report:
        write_report(made, report)
    if as_json:
        echo_json(made.to_dict() | {"out": str(out)})
    else:
        print_twin(made, Console())
    echo(f"Wrote {out}" + (f" and {report}" if report else ""), err=True)
