"""`landform ask` and `landform tell`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, echo

from landform.cli import measuring as shared
from landform.cli.boundary import FailsAbove, FailsBelow
from landform.cli.optimize import Maximize
from landform.cli.reliability import Tolerance
from landform.cli.running import AsJson, JournalFile, ProblemFile, Seed, echo_json
from landform.errors import InputError, printable

if TYPE_CHECKING:
    from landform.blackbox import Problem
    from landform.campaign import Campaign


def ask(
    problem: ProblemFile,
    job: Annotated[
        Literal["sample", "boundary", "reliability", "optimize"],
        Argument(help="What the runs are for."),
    ],
    out: Annotated[
        Path, Option(metavar="FILE.csv", help="The table to write, for you to fill in.")
    ],
    n: Annotated[int, Option("--n", metavar="N", help="How many new points.")] = 1,
    pending: Annotated[
        bool, Option("--pending", help="Write the points that have no answer yet, and no new ones.")
    ] = False,
    objective: Annotated[
        str | None,
        Option(metavar="NAME", help="The output to optimize, or the only one whose limit counts."),
    ] = None,
    fails_below: FailsBelow = None,
    fails_above: FailsAbove = None,
    tolerance: Tolerance = None,
    maximize: Maximize = None,
    seed: Seed = 0,
    journal: JournalFile = None,
    as_json: AsJson = False,
) -> None:
    """Write the next points of a job, to be run elsewhere."""
    from landform.files import check_output

    loaded, options = _load(problem, journal), dict[str, Any]()
    if tolerance is not None and job != "reliability":
        raise InputError("--tolerance is for reliability")
    if maximize is not None and job != "optimize":
        raise InputError("--maximize and --minimize are for optimize")
    if job == "optimize":
        if (fails_below, fails_above) != (None, None):
            raise InputError("optimize takes its limits from the problem file")
        options = {"objective": objective, "maximize": maximize}
    elif job != "sample":
        from landform.runs.limits import limit_of

        options = limit_of(loaded.outputs, objective, fails_below, fails_above)
        options |= {} if tolerance is None else {"tolerance": tolerance}
    elif (objective, fails_below, fails_above) != (None, None, None):
        raise InputError("--objective, --fails-below and --fails-above are not for a sample")
    campaign = _campaign(loaded, job, rng=seed, **options)
    campaign.check_told(check_output(out, "the table", ".csv"))
    runs = campaign.unanswered() if pending else campaign.propose(n)
    if job == "reliability" and not pending and not len(runs):
        echo("No more runs are needed. landform reliability --budget 0 gives the result.", err=True)
    runs.to_csv(out, ids=True)
    if as_json:
        echo_json(runs.to_dict() | {"out": str(out), "ids": [run.id for run in runs.runs]})
    else:
        echo(
            printable(f"Wrote {len(runs):,} point(s) to {out}. Fill it in, then run landform tell.")
        )


def tell(
    problem: ProblemFile,
    table: Annotated[Path, Argument(metavar="TABLE", help="Rows with their outputs filled in.")],
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    encoding: shared.Encoding = None,
    sep: shared.Sep = None,
    header: shared.Header = None,
    journal: JournalFile = None,
    as_json: AsJson = False,
) -> None:
    """Add runs that were made elsewhere to a problem's journal."""
    campaign = _campaign(_load(problem, journal), "sample")
    told = campaign.tell(
        table, sheet=sheet, decimal=decimal, encoding=encoding, sep=sep, header=header
    )
    if as_json:
        echo_json(told.to_dict())
    else:
        echo(printable("\n".join([told.summary, *told.notes])))


def _load(path: Path, journal: Path | None) -> "Problem":
    from landform.blackbox import Problem

    return Problem.load(path, run=False, **({"journal": journal} if journal else {}))


def _campaign(problem: "Problem", job: str, **options: Any) -> "Campaign":
    from landform.campaign import Campaign
    from landform.runs.journal import is_journal

    journal = problem.blackbox.journal
    if journal and is_journal(journal):
        problem.blackbox.history(problem.bounds)  # It refuses those of a model that has changed.
    return Campaign(job, problem.bounds, journal=journal, outputs=problem.outputs, **options)
