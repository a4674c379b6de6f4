"""What the commands that run a black box share: their options, progress and clean stops."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, echo

from landform.errors import InputError

if TYPE_CHECKING:
    from landform.blackbox import Problem, Progress

ProblemFile = Annotated[Path, Argument(metavar="PROBLEM.toml", help="The problem file.")]
Jobs = Annotated[int | None, Option(metavar="N", help="How many runs to make at once.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Seed = Annotated[int, Option(metavar="N", help="Decides the points that are run.")]
JournalFile = Annotated[
    Path | None, Option(metavar="FILE", help="Where runs are kept; by default PROBLEM.journal.")
]
Fresh = Annotated[bool, Option("--fresh", help="Start a new journal, and keep the old one.")]
RetryFailed = Annotated[
    bool, Option("--retry-failed", help="Run again what the journal has as failed.")
]
ReportFile = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write a page with plots.")
]
SampleSize = Annotated[
    int | None,
    Option("--n", metavar="N", help="Runs of a problem; by default 50 an input, at least 100."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead.")]


def echo_json(result: dict[str, Any]) -> None:
    import json

    echo(json.dumps(result, indent=2, allow_nan=False))


@contextmanager
def running(
    path: Path,
    jobs: int | None,
    scheduler: str | None,
    journal: Path | None,
    fresh: bool,
    retry_failed: bool,
    outputs: Sequence[Path | None] = (),
) -> Iterator["Problem"]:
    """The problem, ready to run with a progress bar on standard error. It refuses `outputs` that
    would overwrite each other, or a file that the problem needs."""
    from rich import progress as bars
    from rich.console import Console

    from landform.blackbox import Problem, dask_executor
    from landform.files import check_distinct

    check_distinct(path, *outputs)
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
        options: dict[str, Any] = {"journal": journal} if journal else {}
        if scheduler:
            options["executor"] = stack.enter_context(dask_executor(scheduler))
        problem = Problem.load(
            path, jobs=jobs, fresh=fresh, retry_failed=retry_failed, progress=show, **options
        )
        for output in filter(None, outputs):
            problem.check_output(output)
        try:
            try:
                yield problem
                bar.update(task, total=bar.tasks[0].completed)  # A search may end early.
            finally:
                if bar.live.is_started:
                    bar.stop()
        except KeyboardInterrupt:
            echo(
                f"Stopped. Finished runs are in {problem.blackbox.journal}; the same command "
                "resumes.",
                err=True,
            )
            raise Exit(130) from None


@contextmanager
def file_or_problem(
    path: Path,
    jobs: int | None,
    scheduler: str | None,
    journal: Path | None,
    fresh: bool,
    retry_failed: bool,
    outputs: Sequence[Path | None],
) -> Iterator[Any]:
    """A problem file as `running` gives it, or any other path as it is."""
    from landform.files import check_distinct
    from landform.studies.sources import is_problem_file

    if is_problem_file(path):
        with running(path, jobs, scheduler, journal, fresh, retry_failed, outputs) as problem:
            yield problem
    elif any((jobs, scheduler, journal, fresh, retry_failed)):
        raise InputError(
            "--jobs, --scheduler, --journal, --fresh and --retry-failed need a problem file"
        )
    else:
        check_distinct(path, *outputs)
        yield path
