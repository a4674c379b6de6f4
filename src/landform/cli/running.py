"""What the commands that run a black box share: their options, progress and clean stops."""

import inspect
import json
import logging
import shlex
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Exit, Option, echo

from landform.errors import InputError, RunError, check_number, printable

if TYPE_CHECKING:
    from landform.blackbox import Problem, Progress

ProblemFile = Annotated[Path, Argument(metavar="PROBLEM.toml", help="The problem file.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Seed = Annotated[int, Option(metavar="N", help="The random seed.")]
JournalFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="The file that stores the runs. Default: PROBLEM.journal."),
]
ReportFile = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write an HTML report with plots.")
]
SampleSize = Annotated[
    int | None,
    Option(
        "--n",
        metavar="N",
        help="The number of runs of a problem. Default: 50 per input, at least 100.",
    ),
]
Batch = Annotated[
    int | None, Option(metavar="N", help="How many runs to choose at a time. Default: --jobs.")
]
MaxShare = Annotated[
    float | None,
    Option(metavar="P", help="Exit with status 1 if more than this fraction may fail or crash."),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


class RunOptions(NamedTuple):
    jobs: Annotated[int | None, Option(metavar="N", help="How many runs to make at once.")] = None
    scheduler: Scheduler = None
    journal: JournalFile = None
    fresh: Annotated[bool, Option("--fresh", help="Start a new journal, and keep the old one.")] = (
        False
    )
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Repeat the runs that the journal records as failed.")
    ] = False
    trust_journal: Annotated[
        bool,
        Option(
            "--trust-journal",
            help="Do not repeat a run to check the model. Use this if it is noisy.",
        ),
    ] = False


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn the command's parameter `run` into one option for each field of `RunOptions`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        run = RunOptions(*(given.pop(name) for name in RunOptions._fields))
        command(**given, run=run)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "run"]
    added = inspect.signature(RunOptions).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *added)]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathered


def check_max_share(most: float | None) -> None:
    if most is not None:
        check_number("--max-share", most, "from 0 to 1, as 0.05 is for 5%", lambda p: 0 <= p <= 1)


def gate(high: float, most: float | None) -> None:
    """Exit with 1 if `high`, the upper end of an interval with the crashes, is past the limit."""
    if most is None:
        return
    verdict = "Passed: at most" if high <= most else "Not passed: up to"
    echo(f"{verdict} {high:.3g} may fail or crash, and --max-share is {most:g}.", err=True)
    if not high <= most:
        raise Exit(1)


def command_line() -> list[str]:
    return ["landform", *sys.argv[1:]]


def echo_json(result: dict[str, Any]) -> None:
    echo(json.dumps(result, indent=2, allow_nan=False))


@contextmanager
def running(
    path: Path,
    run: RunOptions,
    outputs: Sequence[Path | None] = (),
    budget: int | None = None,
) -> Iterator["Problem"]:
    """The problem, ready to run with a progress bar on standard error. It refuses `outputs` that
    would overwrite each other, or a file that the problem needs."""
    from rich import progress as bars
    from rich.console import Console

    from landform.blackbox import Problem, dask_executor
    from landform.files import check_distinct

    check_distinct(path, *outputs)
    if budget == 0 and run.fresh:
        raise InputError(
            "a budget of 0 uses the journal's runs, so it cannot be combined with --fresh"
        )
    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TextColumn("{task.description}")
    bar = bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    task = bar.add_task("runs", total=None)

    def show(progress: "Progress") -> None:
        bar.start()
        text = f"runs, {progress.failed} failed, {progress.reused} from the journal"
        # Reused runs took no time, and say nothing of the time left.
        if progress.done == progress.reused:
            bar.reset(task, total=progress.budget, completed=progress.done, description=text)
        else:
            bar.update(task, total=progress.budget, completed=progress.done, description=text)

    with ExitStack() as stack:
        # Simulators have sessions of their own, so these signals would leave them running.
        for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
            if signal.getsignal(number := getattr(signal, name)) == signal.SIG_DFL:
                stack.callback(
                    signal.signal, number, signal.signal(number, signal.default_int_handler)
                )
        options = {name: value for name, value in run._asdict().items() if value is not None}
        if address := options.pop("scheduler", None):
            # Dask would log tracebacks for a lost connection, which the job reports itself.
            logging.disable(logging.ERROR)
            stack.callback(logging.disable, logging.NOTSET)
            options["executor"] = stack.enter_context(dask_executor(address))
        problem = Problem.load(path, run=budget != 0, progress=show, **options)
        for output in filter(None, outputs):
            problem.check_output(output)
        try:
            try:
                yield problem
                bar.update(task, total=bar.tasks[0].completed)  # A search may end early.
            finally:
                if bar.live.is_started:
                    bar.stop()
                for note in problem.blackbox.notes:
                    echo(printable(note), err=True)
        except KeyboardInterrupt:
            echo(printable(f"Stopped. {_how_to_resume(problem)}"), err=True)
            raise Exit(130) from None
        except RunError as error:
            raise RunError(f"{error}\n{_how_to_resume(problem)}") from None


def _how_to_resume(problem: "Problem") -> str:
    # Once the old journal has been set aside, --fresh would set the new one aside too.
    words = [word for word in sys.argv[1:] if word != "--fresh" or problem.blackbox.fresh]
    return (
        f"Finished runs are in {problem.blackbox.journal}. To resume: "
        f"{shlex.join(['landform', *words])}"
    )


@contextmanager
def file_or_problem(
    path: Path,
    run: RunOptions,
    outputs: Sequence[Path | None],
    budget: int | None,
) -> Iterator[Any]:
    """A problem file as `running` gives it, or any other path as it is."""
    from landform.blackbox.problem import is_problem_file
    from landform.files import check_distinct

    if is_problem_file(path):
        with running(path, run, outputs, budget) as problem:
            yield problem
    elif any(run):
        raise InputError("--jobs, --scheduler, --journal, --fresh and the like need a problem file")
    else:
        check_distinct(path, *outputs)
        yield path
