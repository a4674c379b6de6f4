"""`landform boundary`."""

from pathlib import Path
from typing import Annotated, Any, Literal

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

Mapped = Annotated[
    str | None, Option(metavar="NAME", help="The output; by default the first with a limit.")
]
FailsBelow = Annotated[
    float | None, Option(metavar="VALUE", help="It fails at or below this, whatever the file says.")
]
FailsAbove = Annotated[float | None, Option(metavar="VALUE", help="It fails at or above this.")]


def _file(suffix: str, purpose: str) -> Any:
    return Option(metavar=f"FILE.{suffix}", help=purpose)


@with_run_options
def boundary(
    problem: ProblemFile,
    budget: Annotated[
        int, Option(metavar="N", help="How many runs to make. Raise it to go on; 0 makes none.")
    ],
    out: Annotated[Path | None, _file("json", "Save the map.")] = None,
    report: Annotated[Path | None, _file("html", "Write a page with slices and tests.")] = None,
    objective: Mapped = None,
    fails_below: FailsBelow = None,
    fails_above: FailsAbove = None,
    method: Annotated[
        Literal["auto", "adherence"], Option(help="Adherence walks the boundary as SEMBAS does.")
    ] = "auto",
    axes: Annotated[
        str | None, Option(metavar="A,B,...", help="The ellipsoid's semi-axis along each input.")
    ] = None,
    batch: Annotated[
        int | None, Option(metavar="N", help="Runs chosen together; by default --jobs.")
    ] = None,
    previous: Annotated[
        Path | None, _file("json", "Start from this map of an older version, and compare.")
    ] = None,
    sembas: Annotated[Path | None, _file("json", "Write the boundary as a SEMBAS report.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Map where a black box fails, from few runs."""
    from landform.boundary import BoundaryMap, map_problem, write_sembas
    from landform.boundary.saving import FORMAT
    from landform.boundary.sembas import check_sembas_path
    from landform.files import check_distinct
    from landform.report import check_report_path, write_report
    from landform.report.boundary import print_boundary

    old = BoundaryMap.load(previous) if previous else None
    check_distinct(out, previous)
    outputs = (
        out and FORMAT.check_path(out),
        sembas and check_sembas_path(sembas),
        report and check_report_path(report),
    )
    with running(problem, run, outputs, budget) as loaded:
        found = map_problem(
            loaded,
            budget=budget,
            objective=objective,
            fails_below=fails_below,
            fails_above=fails_above,
            method=method,
            axes=axes and axes.split(","),
            batch=batch,
            previous=old,
            rng=seed,
        )
    if out:
        found.save(out)
    if sembas:
        write_sembas(found, sembas)
    if report:
        write_report(found, report)
    change = found.overlap(old) if old else None
    if as_json:
        echo_json(found.to_dict() | ({"overlap": change._asdict()} if change else {}))
    else:
        print_boundary(found, change)
    for path in filter(None, (out, sembas, report)):
        echo(f"Wrote {path}", err=True)
