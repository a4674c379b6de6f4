"""`BlackBox`: a function, and the one place for the options of running it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from landform.blackbox import callables, cluster, fingerprint
from landform.blackbox.answers import attempt
from landform.blackbox.journal import Identity, opened
from landform.blackbox.records import SPACE_FILLING, Output, Runs, find_output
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
        jobs: How many runs are in flight at once. Without an executor, they run on threads.
        journal: A file that keeps every run, so that a job that is repeated or resumed reuses them.
        outputs: Names for the answers; f may then return a mapping.
        fresh: Start a new journal, and keep the old one under a numbered name.
        retry_failed: Run again what the journal has as failed.
        version: What the journal knows f by, instead of its code and the values that it reads.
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
        self.executor = cluster.as_executor(executor)
        self.journal = None if journal is None else Path(journal).expanduser().absolute()
        named = [outputs] if isinstance(outputs, str) else outputs
        self.outputs = tuple(each if isinstance(each, Output) else Output(each) for each in named)
        self._fresh, self._retry_failed, self._version = fresh, retry_failed, version

    def __call__(self, x: Any) -> Any:
        """One run, outside any job or journal. A failure is raised as `RunError`."""
        with ExitStack() as stack:
            names = tuple(output.name for output in self.outputs)
            (outcome,) = attempt(
                self._for_one_job(stack), as_vector("x", x)[None], self.vectorized, names
            )
        if outcome.failure:
            raise RunError(f"the run failed: {outcome.failure}\n{outcome.log}".strip())
        return outcome.values[0] if len(outcome.values) == 1 else np.array(outcome.values)

    @property
    def width(self) -> int | None:
        """How many runs can be in flight at once, where that is known."""
        return self.jobs or cluster.threads_of(self.executor)

    def check_objective(self, objective: str | int | None) -> None:
        """Refuse a misspelt output before it has cost any runs, where the outputs are declared."""
        if self.outputs:
            find_output(self.outputs, objective)

    def evaluate(self, points: Any, bounds: Bounds, *, purpose: str = "evaluate") -> Runs:
        """Run the given points, shape (m, d)."""
        box = as_box(bounds)
        rows = np.array([box.point("points", point) for point in points])
        with self.session(box, purpose, len(rows)) as session:
            return session.run(rows)

    def sample(self, bounds: Bounds, n: int, *, method: Method = "sobol", rng: Seed = 0) -> Runs:
        """Run a space-filling design. A larger Sobol design begins with the smaller one's points,
        so with a journal, raising n costs only the new runs."""
        points = sample(bounds, n, method=method, rng=rng)
        with self.session(as_box(bounds), SPACE_FILLING, n) as session:
            return session.run(points)

    @contextmanager
    def session(self, box: Box, purpose: str, budget: int) -> Iterator[Session]:
        """For a job that asks for its points in turns. On leaving, no process of it is left."""
        check_count("budget", budget, least=1)
        check_size(budget, len(box.low))
        with ExitStack() as stack:
            journal, executor = None, self.executor
            if self.journal:
                journal = stack.enter_context(
                    opened(self.journal, self._identity(box), fresh=self._fresh)
                )
                self._fresh = False  # Later jobs go on with the new journal.
            if executor is None and (self.jobs or 1) > 1:
                executor = stack.enter_context(ThreadPoolExecutor(self.jobs))
            yield Session(
                f=self._for_one_job(stack),
                vectorized=self.vectorized,
                outputs=self.outputs,
                box=box,
                progress=Progress(purpose, budget),
                report=self.progress,
                executor=executor,
                width=self.width,
                journal=journal,
                retry_failed=self._retry_failed,
            )

    def _for_one_job(self, stack: ExitStack) -> Callable[..., Any]:
        if not isinstance(self.f, Simulator):
            return self.f
        simulator = self.f.for_one_job()
        stack.callback(cluster.stop_everywhere, simulator, self.executor)
        return simulator

    def _identity(self, box: Box) -> Identity:
        f = self.f
        if not isinstance(f, Simulator):
            known_by = callables.digest(f) if self._version is None else self._version
            return Identity(box, self.outputs, {"the function": known_by}, dict, list)
        sources = f.sources()
        others = [path for path in f.named_files() if path not in sources]
        contents, changed = fingerprint.watch(sources, f.folder)
        return Identity(
            box,
            self.outputs,
            f.settings() | contents,
            lambda: fingerprint.digests(others, f.folder),
            changed,
        )


def as_blackbox(f: Callable[..., Any]) -> BlackBox:
    return f if isinstance(f, BlackBox) else BlackBox(f)
