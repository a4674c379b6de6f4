"""`landform study`."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from landform.cli.running import (
    AsJson,
    ProblemFile,
    RunOptions,
    Seed,
    command_line,
    echo_json,
    running,
    with_run_options,
)
from landform.errors import InputError, printable


@with_run_options
def study(
    problem: ProblemFile,
    budget: Annotated[
        int, Option(metavar="N", help="How many runs in all. Raise it to go on; 0 makes none.")
    ],
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="The page; by default NAME.study.html, by the journal."),
    ] = None,
    objective: Annotated[
        str | None, Option(metavar="NAME", help="The output to analyze and to optimize.")
    ] = None,
    twin: Annotated[bool, Option(help="Build a twin, if Torch is installed.")] = True,
    save_twin: Annotated[Path | None, Option(metavar="FILE", help="Save the twin.")] = None,
    save_map: Annotated[
        Path | None, Option(metavar="FILE.json", help="Save the map of all limits.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Find what matters, where it fails and the best design, on one budget of runs."""
    from rich.console import Console

    from landform.analysis import study as job
    from landform.boundary import saving
    from landform.report import check_report_path, write_report
    from landform.report.study import print_lines, print_study, twin_lines
    from landform.twin import function

    if save_twin and not twin:
        raise InputError("--save-twin does not go with --no-twin")
    report = report or (run.journal or problem).with_suffix(".study.html")
    outputs = (
        check_report_path(report),
        save_map and saving.FORMAT.check_path(save_map),
        save_twin and function.FORMAT.check_path(save_twin),
    )
    with running(problem, run, outputs, budget) as loaded:
        found = job.study(loaded, budget=budget, objective=objective, twin=False, rng=seed)
    written = [found.combined.save(save_map)] if found.combined and save_map else []
    if not as_json:
        print_study(found, Console())
    # The twin takes most of a small study's time, so the answers do not wait for it.
    if twin and "twin" not in found.skipped:
        found = found.with_twin()
        if not as_json:
            print_lines(twin_lines(found), Console())
    if found.twin and save_twin:
        written.append(found.twin.save(save_twin))
    write_report(found, report, command=command_line())
    if as_json:
        echo_json(found.to_dict() | {"report": str(report)})
    for path in (*written, report):
        echo(f"Wrote {path}", err=True)
    for part, wanted in (("boundary", save_map), ("twin", save_twin)):
        if wanted and part in found.skipped:
            echo(printable(f"{wanted} was not written. {found.skipped[part]}"), err=True)
