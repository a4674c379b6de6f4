"""The `landform` command. Each command imports its work only when it runs, so help is quick."""

import atexit
import gc
import io
import shlex
import sys
from typing import Annotated

import typer

from landform import __version__
from landform.cli.analyze import analyze
from landform.cli.boundary import boundary
from landform.cli.campaign import ask, tell
from landform.cli.export import export
from landform.cli.features import features
from landform.cli.init import init
from landform.cli.optimize import optimize
from landform.cli.reliability import reliability
from landform.cli.sample import sample
from landform.cli.steer import steer
from landform.cli.study import study
from landform.cli.twin import twin
from landform.errors import LandformError, printable

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    init,
    study,
    analyze,
    features,
    sample,
    steer,
    boundary,
    reliability,
    optimize,
    twin,
    ask,
    tell,
    export,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"landform {__version__}")
        raise typer.Exit


@app.callback()
def _landform(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Study a function that you can run but not look inside, such as a simulator."""


def main() -> None:
    """Run the command. Bad input exits with status 2 and a message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe may lack a name's characters.
    # Importing the libraries makes many objects and no garbage; searching them, then and at exit,
    # would be a fifth of a short command's time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="landform")
    except LandformError as error:
        typer.echo(f"Error: {printable(str(error))}", err=True)
        if options := getattr(error, "options", None):
            command = shlex.join(["landform", *sys.argv[1:], *options])
            typer.echo(f"\n  {printable(command)}", err=True)
        sys.exit(2)
