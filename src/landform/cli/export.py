"""`landform export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from landform.cli.running import AsJson, echo_json
from landform.errors import InputError


def export(
    journal: Annotated[Path, Argument(metavar="JOURNAL", help="The journal to read.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="The table to write.")],
    purpose: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Only the runs of one kind of job, such as sample or boundary."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a journal's runs as a table, with their purposes, durations and errors."""
    from landform.report.feedback import print_runs
    from landform.runs import read_journal

    runs = read_journal(journal, purpose)
    if out.expanduser().resolve() == journal.expanduser().resolve():
        raise InputError(
            f"the table would overwrite the journal {str(journal)!r}; name another file"
        )
    runs.to_csv(out, details=True)
    if as_json:
        echo_json(runs.to_dict() | {"out": str(out)})
    else:
        print_runs(runs)
    echo(f"Wrote {out}", err=True)
