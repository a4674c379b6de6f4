"""`landform boundary`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

from landform.cli import measuring as tables
from landform.cli.running import (
    AsJson,
    Batch,
    MaxShare,
    RunOptions,
    Seed,
    check_max_share,
    command_line,
    echo_json,
    file_or_problem,
    gate,
    with_run_options,
)
from landform.errors import InputError

Mapped = Annotated[
    str | None,
    Option(metavar="NAME", help="Use only this output. Default: all outputs that have a limit."),
]
FailsBelow = Annotated[
    float | None,
    Option(
        metavar="VALUE", help="A case fails at or below this value. Overrides the problem file."
    ),
]
FailsAbove = Annotated[
    float | None, Option(metavar="VALUE", help="A case fails at or above this value.")
]


Limit = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=LOW:HIGH",
        help="The range in which an output passes, as in stress=:250. Can be repeated.",
    ),
]


def _file(suffix: str, purpose: str) -> Any:
    return Option(metavar=f"FILE.{suffix}", help=purpose)


def limits_of(typed: list[str] | None) -> dict[str, tuple[float | None, float | None]] | None:
    limits = {}
    for setting in typed or ():
        name, _, ends = setting.rpartition("=")
        try:
            low, high = (float(end) if end.strip() else None for end in ends.split(":"))
        except ValueError:
            name = ""
        if not name or name in limits:
            raise InputError(
                f"--limit needs NAME=LOW:HIGH once for each output, as in gain=12:30 or "
                f"stress=:250: got {setting!r}"
            )
        limits[name] = low, high
    return limits or None


@with_run_options
def boundary(
    source: Annotated[
        Path,
        Argument(
            metavar="PROBLEM.toml|TABLE|JOURNAL", help="A problem file, a table or a journal."
        ),
    ],
    budget: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The number of runs. Raise it to continue; 0 uses only the journal.",
        ),
    ] = None,
    out: Annotated[Path | None, _file("json", "Save the map.")] = None,
    report: Annotated[
        Path | None, _file("html", "Write an HTML report with plots and test cases.")
    ] = None,
    objective: Mapped = None,
    fails_below: FailsBelow = None,
    fails_above: FailsAbove = None,
    limit: Limit = None,
    max_share: MaxShare = None,
    method: Annotated[
        Literal["auto", "adherence"] | None,
        Option(help="The search method. Adherence walks along the boundary, as SEMBAS does."),
    ] = None,
    axes: Annotated[
        str | None, Option(metavar="A,B,...", help="The ellipsoid's semi-axis along each input.")
    ] = None,
    scaling: Annotated[
        Literal["metric", "radial"] | None,
        Option(
            help="For adherence: measure all distances in the ellipsoid, or only scale each jump."
        ),
    ] = None,
    jump: Annotated[
        float | None,
        Option(
            metavar="SIZE", help="For adherence: the length of a jump, as a multiple of the axes."
        ),
    ] = None,
    batch: Batch = None,
    previous: Annotated[
        Path | None, _file("json", "Start from this map of an older model, and compare with it.")
    ] = None,
    sembas: Annotated[Path | None, _file("json", "Write the boundary as a SEMBAS report.")] = None,
    inputs: tables.Inputs = None,
    categorical: tables.Categorical = None,
    missing: Annotated[
        Literal["error"] | None,
        Option(help="Refuse empty cells, and treat likely failure codes as real values."),
    ] = None,
    sheet: tables.Sheet = None,
    decimal: tables.Decimal = None,
    encoding: tables.Encoding = None,
    sep: tables.Sep = None,
    header: tables.Header = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    run: RunOptions,
) -> None:
    """Map where a black box fails and why, using few runs."""
    from landform.blackbox.problem import is_problem_file
    from landform.boundary import Adherence, BoundaryMap, map_problem, map_runs, write_sembas
    from landform.boundary.saving import FORMAT
    from landform.boundary.sembas import check_sembas_path
    from landform.files import check_distinct
    from landform.report import check_report_path, write_report
    from landform.report.boundary import print_boundary
    from landform.runs.limits import limit_of

    check_max_share(max_share)
    limits = limits_of(limit)
    search: Any = method or "auto"
    if (scaling, jump) != (None, None):
        if method == "auto":
            raise InputError("--scaling and --jump are for --method adherence")
        search = Adherence(scaling=scaling or "metric", jump=jump)
    reading = tables.reading(
        None, inputs, categorical, missing, sheet, decimal, encoding, sep, header
    )
    if is_problem_file(source):
        if budget is None:
            raise InputError("a problem needs --budget N, the number of runs to make")
        if reading:
            raise InputError(f"--{next(iter(reading))} is for a table")
    elif budget or any((method, axes, scaling, jump, batch)):
        raise InputError("--budget, --method, --batch and the like need a problem file to run")
    old = BoundaryMap.load(previous) if previous else None
    check_distinct(out, previous)
    outputs = (
        out and FORMAT.check_path(out),
        sembas and check_sembas_path(sembas),
        report and check_report_path(report),
    )
    with file_or_problem(source, run, outputs, budget) as loaded:
        if isinstance(loaded, Path):
            failing = limit_of((), objective, fails_below, fails_above, limits)
            found = map_runs(loaded, previous=old, **failing, **reading)
        else:
            found = map_problem(
                loaded,
                budget=budget or 0,
                objective=objective,
                fails_below=fails_below,
                fails_above=fails_above,
                limits=limits,
                method=search,
                axes=axes.split(",") if axes else None,
                batch=batch,
                previous=old,
                rng=seed,
            )
    if out:
        found.save(out)
    if sembas:
        write_sembas(found, sembas)
    if report:
        write_report(found, report, command=command_line())
    if as_json:
        echo_json(found.to_dict())
    else:
        print_boundary(found)
    for path in filter(None, (out, sembas, report)):
        echo(f"Wrote {path}", err=True)
    gate(found.volume_interval[1], max_share)
