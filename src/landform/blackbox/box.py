"""`BlackBox`: a function, and the one place for the options of running it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from landform.blackbox.changes import Changes
from landform.blackbox.identity import identify
from landform.blackbox.journal import Journal, files_of, opened
from landform.blackbox.keeper import Keeper
from landform.blackbox.records import SPACE_FILLING, Output, Runs, find_output
from landform.blackbox.runner import Runner
from landform.blackbox.session import Progress, Session
from landform.blackbox.simulator import Simulator
from landform.errors import InputError, RunError, check_count
from landform.files import PathLike
from landform.runs import check_size
from landform.space import Bounds, Box, Method, Seed, as_box, as_vector, sample


class BlackBox:
    """A function from a point, a (d,) array in the user's units, to a number, several, or a bool.

    An exception, NaN or infinity is a failed run: it is kept with its cause, and the job goes on.

    Args:
        f: The function. If `vectorized`, it takes shape (m, d) and returns one answer a row.
        executor: Any `concurrent.futures.Executor`, for parallel runs.
        jobs: How many runs are in flight at once. Without an executor, each has a process.
        journal: A file that keeps every run, so that a job that is repeated or resumed reuses them.
        outputs: Names for the answers. An answer with names, such as a mapping, is read by them.
        fresh: Start a new journal, and keep the old one under a numbered name.
        retry_failed: Run again what the journal has as failed.
        trust_journal: Repeat no stored run to see whether f has changed, say because it is noisy.
        version: What the journal knows f by, instead of its code, its values and its files.
        progress: Called with a `Progress` after each run.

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
        named = [outputs] if isinstance(outputs, str) else outputs
        self.outputs = tuple(each if isinstance(each, Output) else Output(each) for each in named)
        self.fresh, self._retry_failed, self._trusted = fresh, retry_failed, trust_journal
        self._version = None if version is None or isinstance(f, Simulator) else str(version)

    def __call__(self, x: Any) -> Any:
        """One run, outside any job or journal. A failure is raised as `RunError`."""
        with closing(Runner(self.f, vectorized=self.vectorized)) as runner:
            outcome = runner.alone(as_vector("x", x), tuple(each.name for each in self.outputs))
        if outcome.failure:
            raise RunError(f"the run failed: {outcome.failure}\n{outcome.log}".strip())
        return outcome.values[0] if len(outcome.values) == 1 else np.array(outcome.values)

    def check_objective(self, objective: str | int | None) -> None:
        """Refuse a misspelt output before it has cost any runs, where the outputs are declared."""
        if self.outputs:
            find_output(self.outputs, objective)

    def evaluate(self, points: Any, bounds: Bounds, *, purpose: str = "evaluate") -> Runs:
        """Run the given points, shape (m, d)."""
        box = as_box(bounds)
        rows = np.array([box.point("points", point) for point in points])
        with self.session(box, purpose, len(rows)) as session:
            runs = session.run(rows)
        return replace(runs, notes=tuple(session.runner.notes))

    def sample(self, bounds: Bounds, n: int, *, method: Method = "sobol", rng: Seed = 0) -> Runs:
        """Run a space-filling design. A larger Sobol design begins with the smaller one's points,
        so with a journal, raising n costs only the new runs."""
        points = sample(bounds, n, method=method, rng=rng)
        with self.session(as_box(bounds), SPACE_FILLING, n) as session:
            runs = session.run(points)
        return replace(runs, notes=tuple(session.runner.notes))

    @contextmanager
    def session(self, box: Box, purpose: str, budget: int) -> Iterator[Session]:
        """For a job that asks for its points in turns. On leaving, no process of it is left."""
        check_count("budget", budget, least=1)
        check_size(budget, len(box.low))
        identity = cache(partial(identify, self.f))
        with ExitStack() as stack:
            journal = None
            if self.journal:
                journal = stack.enter_context(opened(self.journal, fresh=self.fresh))
            self.fresh = False  # Later jobs go on with the new journal.
            last_steps = stack.enter_context(ExitStack())  # Taken once the processes have ended.
            runner = Runner(
                self.f, vectorized=self.vectorized, executor=self.executor, jobs=self.jobs
            )
            stack.callback(runner.close)
            last_steps.callback(self._note, runner, journal)
            keeper = None
            if journal:
                if killed := journal.description.get("owner"):
                    runner.clear_up(killed)
                keeper = Keeper(
                    journal,
                    Changes(identity(), self._version, journal.description, files_of(journal.path)),
                    box,
                    self.outputs,
                    repeat=lambda x, names: runner.alone(np.array(x), names),
                    owner=runner.owner,
                    trusted=self._trusted,
                )
                last_steps.callback(keeper.close)
            if runner.is_parallel:
                runner.watch(identity().around)
            yield Session(
                runner=runner,
                outputs=keeper.outputs if keeper else self.outputs,
                box=box,
                progress=Progress(purpose, budget),
                report=self.progress,
                keeper=keeper,
                retry_failed=self._retry_failed,
            )
            if keeper:
                keeper.check(final=True)

    def _note(self, runner: Runner, journal: Journal | None) -> None:
        if journal and journal.is_blocked:
            runner.notes.append(
                f"Another program is reading {journal.path.name}, so the newest runs wait in a "
                "file beside it. Keep the two together until the next job has moved them."
            )
        self.notes = tuple(dict.fromkeys([*self.notes, *runner.notes]))


def as_blackbox(f: Callable[..., Any]) -> BlackBox:
    return f if isinstance(f, BlackBox) else BlackBox(f)
