"""`BlackBox`: a function, and the one place for the options of running it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from landform.arrays import Floats, check_flag, check_size
from landform.blackbox.changes import Changes, edited_sources
from landform.blackbox.identity import Identity, identify, object_options
from landform.blackbox.keeper import Keeper
from landform.blackbox.runner import Runner
from landform.blackbox.sampling import Sampling
from landform.blackbox.session import Progress, Session
from landform.blackbox.simulator import Simulator
from landform.blackbox.strategy import Found, Stepwise, Strategy
from landform.errors import InputError, RunError, check_count
from landform.files import PathLike
from landform.origin import recorded
from landform.plain import with_names
from landform.runs.history import History, read_history
from landform.runs.journal import Journal, explained, files_of, opened
from landform.runs.records import Output, Runs, as_outputs, find_output
from landform.space import Bounds, Method, Seed, Space, as_space, as_vector


class BlackBox:
    """A function, together with the options for running it. Every job accepts one.

    The function takes a point, as an array with one value per input, and returns a number, several
    numbers or a bool. If it raises an exception or returns NaN or infinity, that is a failed run:
    the run is stored with its cause, and the job continues.

    Args:
        f: The function.
        vectorized: Whether `f` takes an array of shape (m, d) and returns one answer per row.
        keywords: Whether to pass each input by name, as in `f(speed=20, gap=5)`.
        executor: A `concurrent.futures.Executor` or a Dask client, for parallel runs.
        journal: A file that stores every run, so that later jobs can reuse them.
        jobs: How many runs to make at once. Without an executor, each gets its own process.
        outputs: The names of the outputs. An answer with names, such as a dict, is matched to them.
        fresh: Whether to start a new journal. The old one is kept under a numbered name.
        retry_failed: Whether to repeat the runs that the journal records as failed.
        trust_journal: Whether to skip the repeated run that checks that `f` has not changed. A
            noisy function needs this.
        version: A label that identifies `f` in the journal, in place of its code, data and files.
        progress: A function that is called with a `Progress` after each run.

    Examples:
        >>> box = BlackBox(lambda x: 1 / int(x[0]))
        >>> runs = box.evaluate([[2.0], [0.5]], bounds=[(0, 4)])
        >>> runs.y[:, 0].tolist(), runs.failed[0].outcome.failure
        ([0.5, nan], 'it raised ZeroDivisionError: division by zero')
    """

    def __init__(
        self,
        f: Callable[..., Any],
        *,
        vectorized: bool = False,
        keywords: bool = False,
        executor: Executor | None = None,
        journal: PathLike | None = None,
        jobs: int | None = None,
        outputs: Sequence[str | Output] = (),
        fresh: bool = False,
        retry_failed: bool = False,
        trust_journal: bool = False,
        version: str | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        if not callable(f):
            raise InputError(f"f must be callable: got {type(f).__name__}")
        if executor is not None and not hasattr(executor, "submit"):
            raise InputError(f"executor must be a concurrent.futures.Executor: got {executor!r}")
        if jobs is not None:
            check_count("jobs", jobs, least=1)
        self.f, self.vectorized, self.jobs, self.progress = f, vectorized, jobs, progress
        self.executor = executor
        self.notes: tuple[str, ...] = ()  # On how its jobs were run.
        self.journal = None if journal is None else Path(journal).expanduser().absolute()
        check_flag("keywords", keywords)
        self.outputs, self.keywords = as_outputs(outputs), keywords
        self.space: Space | None = None  # A problem's own, which says what f takes.
        self.source: str | None = None  # The name of a problem's file.
        self.fresh, self._retry_failed, self._trusted = fresh, retry_failed, trust_journal
        self._version = None if version is None or isinstance(f, Simulator) else str(version)

    def __call__(self, x: Any) -> Any:
        """Make one run, without the journal. A failed run raises `RunError`."""
        if isinstance(self.f, Simulator):
            self.f.check()
        if self.space:
            argument = self._argument(self.space, self.space.rows("x", x).ravel())
        elif self.keywords:
            if not isinstance(with_names(x), Mapping):
                raise InputError(f"with keywords, x needs its inputs by name: got {x!r:.200}")
            argument = dict(with_names(x))
        else:
            has_objects = getattr(x, "dtype", None) == np.dtype(object)
            argument = np.array(x) if has_objects else as_vector("x", x)
        if self.vectorized and isinstance(argument, dict):
            argument = {name: np.array([value]) for name, value in argument.items()}
        elif self.vectorized:
            argument = argument[None]
        runner = Runner(self.f, argument=lambda _: argument, vectorized=self.vectorized)
        with closing(runner):
            outcome = runner.alone(np.empty(0), tuple(each.name for each in self.outputs))
        if outcome.failure:
            raise RunError(f"the run failed: {outcome.failure}\n{outcome.log}".strip())
        values = outcome.values[: len(self.outputs) or None]
        return values[0] if len(values) == 1 else np.array(values)

    def needs(self, objective: str | int | None) -> tuple[str, ...] | None:
        """The one output that a job looks at. A misspelt one is refused before it has cost runs."""
        return (self.outputs[find_output(self.outputs, objective)].name,) if self.outputs else None

    def evaluate(self, points: Any, bounds: Bounds, *, purpose: str = "evaluate") -> Runs:
        """Run the given points: an array of shape (m, d), or a DataFrame with the inputs' names."""
        space = as_space(bounds)
        if len(space) == 1 and np.ndim(points) == 1 and with_names(points) is points:
            points = np.reshape(points, (-1, 1))
        rows = np.atleast_2d(
            space.rows("points", points if hasattr(points, "__len__") else [*points])
        )
        space.check_inside("points", rows)
        return self.drive(Stepwise(lambda job: job.run(rows), space, purpose, len(rows)))

    @recorded
    def sample(self, bounds: Bounds, n: int, *, method: Method = "sobol", rng: Seed = 0) -> Runs:
        """Run n points that are spread evenly over the input space.

        A larger Sobol design starts with the points of a smaller one. With a journal, raising n
        therefore costs only the new runs.
        """
        return self.drive(Sampling(as_space(bounds), n, method, rng))

    def drive(self, strategy: Strategy[Found]) -> Found:
        """Run a job to its end, and return its result."""
        if not strategy.budget and not isinstance(strategy, Stepwise):
            return strategy.concluded(self.history(strategy.space))
        with self.session(
            strategy.space, strategy.purpose, strategy.budget, strategy.needs
        ) as session:
            session.drive(strategy)
        found: Any = strategy.result()
        if session.runner.notes and hasattr(found, "notes"):
            found = replace(found, notes=(*found.notes, *session.runner.notes))
        return cast(Found, found)

    def history(self, space: Space) -> History:
        """Read the stored runs. They are refused if the model has changed since they were made."""
        if not self.journal:
            raise InputError("the budget must be at least 1, since there is no journal with runs")
        history = read_history(self.journal, space, self.outputs)
        if history.has_answers and history.model:
            with explained(self.journal):
                changed = self._changed(space, history.model)
            history.refuse_if_changed(self.journal, changed)
        return history

    def _changed(self, space: Space, model: dict[str, Any]) -> list[str]:
        if isinstance(self.f, Simulator):  # It need not be on this machine.
            return edited_sources(model, self.f.folder)
        return Changes(identify(self.f, space), self._version, model, []).certain

    @contextmanager
    def session(
        self, space: Space, purpose: str, budget: int, needs: Collection[str] | None = None
    ) -> Iterator[Session]:
        """Open a session, in which a job runs its points. All its processes end on exit."""
        check_count("budget", budget, least=1)
        check_size(budget, len(space))
        self._check_inputs(space)
        if isinstance(self.f, Simulator):
            self.f.check()
        identity = cache(partial(identify, self.f, space))
        with ExitStack() as stack:
            journal = None
            if self.journal:
                journal = stack.enter_context(opened(self.journal, fresh=self.fresh))
            self.fresh = False  # Later jobs go on with the new journal.
            last_steps = stack.enter_context(ExitStack())  # Taken once the processes have ended.
            runner = Runner(
                self.f,
                argument=partial(self._argument, space),
                vectorized=self.vectorized,
                executor=self.executor,
                jobs=self.jobs,
                options=object_options(space),
            )
            stack.callback(runner.close)
            last_steps.callback(self._note, runner, journal)
            history, keeper = History(space, self.outputs), None
            if journal:
                history, keeper = self._keep(journal, space, runner, identity())
                last_steps.callback(keeper.close)
            if runner.is_parallel:
                runner.watch(identity().around)
            yield Session(
                runner,
                history,
                keeper,
                Progress(purpose, budget),
                report=self.progress,
                needs=needs,
                retry_failed=self._retry_failed,
            )
            if keeper:
                keeper.check(final=True)

    def _check_inputs(self, space: Space) -> None:
        if self.space is not None and space is not self.space:
            if (
                len(space) != len(self.space)
                or (space.names or self.space.labels) != self.space.labels
            ):
                raise InputError(
                    f"the problem needs the inputs {self.space.labels}: got {space.labels}"
                )
        elif self.keywords and not space.names:
            raise InputError("with keywords, bounds needs the inputs' names")

    def _argument(self, space: Space, x: Floats) -> Any:
        """What f is called with, for one point or rows of them. It may write to that."""
        if not self.keywords:
            return space.decode(x.copy())
        names, objects = (self.space or space).labels, space.objects(x)
        if x.ndim == 1:
            return dict(zip(names, objects.tolist(), strict=True))
        columns = [
            c if at in space.choices else np.array(c.tolist()) for at, c in enumerate(objects.T)
        ]
        return dict(zip(names, columns, strict=True))

    def _keep(
        self, journal: Journal, space: Space, runner: Runner, identity: Identity
    ) -> tuple[History, Keeper]:
        def compare() -> tuple[History, Changes]:
            with explained(journal.path):
                history = History(space, self.outputs, journal.description, journal.runs)
                own = files_of(journal.path)
                return history, Changes(identity, self._version, history.model, own)

        if killed := journal.description.get("model", {}).get("owner"):
            runner.clear_up(killed)
        history, changes = compare()
        only_failures = all(run.outcome.failure and run.outcome.seconds for run in journal.runs)
        has_changed = history.changed or changes.certain or changes.perhaps
        if journal.description and only_failures and has_changed:
            # They are worth nothing, and the user has probably just fixed their cause.
            journal.clear()
            history, changes = compare()
        history.refuse_if_changed(journal.path)
        keeper = Keeper(
            journal,
            history,
            changes,
            repeat=runner.alone,
            owner=runner.owner,
            trusted=self._trusted,
        )
        return history, keeper

    def _note(self, runner: Runner, journal: Journal | None) -> None:
        if journal and journal.is_blocked:
            runner.notes.append(
                f"Another program is reading {journal.path.name}, so the newest runs wait in a "
                "file beside it. Keep the two together until the next job has moved them."
            )
        self.notes = tuple(dict.fromkeys([*self.notes, *runner.notes]))


def as_blackbox(f: Callable[..., Any]) -> BlackBox:
    return f if isinstance(f, BlackBox) else BlackBox(f)


def direction_of(f: Any, maximize: bool | None) -> bool | None:
    """Unless the user has said, an `ioh` problem knows whether higher is better."""
    about = getattr(f.f if isinstance(f, BlackBox) else f, "meta_data", None)
    is_max = getattr(getattr(about, "optimization_type", None), "name", None) == "MAX"
    return True if maximize is None and is_max else maximize
