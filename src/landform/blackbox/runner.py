"""Makes a job's runs: side by side where they can be kept apart, and otherwise one at a time."""

import secrets
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from landform.arrays import Floats
from landform.blackbox import folders, guardian
from landform.blackbox.answers import attempt
from landform.blackbox.cluster import workers_of
from landform.blackbox.dispatch import Dispatch, Workers, as_finished
from landform.blackbox.sharing import SharedFiles
from landform.blackbox.simulator import NotPrivate, Simulator
from landform.blackbox.surroundings import Surroundings
from landform.blackbox.ties import Ties, are_same
from landform.runs.records import Outcome

_POINTS_PER_CALL = 256  # Tuned.
Names = Callable[[], tuple[str, ...]]


class _Mixed(NotPrivate):
    """Runs have taken each other's answers, so none of this batch's answers can be kept."""


class Runner:
    """`argument` turns codes into what f takes, in which the objects in `options` may be.

    `notes` say what a user may not expect.
    """

    def __init__(
        self,
        f: Callable[..., Any],
        *,
        argument: Callable[[Floats], Any],
        vectorized: bool,
        executor: Executor | None = None,
        jobs: int | None = None,
        options: Sequence[Any] = (),
    ) -> None:
        self.owner, self._vectorized = secrets.token_hex(8), vectorized
        self.notes: list[str] = []
        self._argument = argument
        self._folder = f.folder if isinstance(f, Simulator) else Path.cwd()
        self._serial = self._parallel = (
            replace(f, owner=self.owner) if isinstance(f, Simulator) else f
        )
        self._given = None if executor is None else workers_of(executor, jobs)
        self._workers, self._finished = self._given, 0
        self._shared: SharedFiles | None = None
        self._has_checked_a_tie = False
        if jobs == 1 or (jobs is None and executor is None):
            return
        if isinstance(self._serial, Simulator):
            self._parallel = replace(self._serial, private=True)
        elif executor is None:
            from landform.blackbox.pool import Pooled

            self._parallel = Pooled(
                f=f, options=options, folder=self._folder, owner=self.owner, private=True
            )
        # A thread only waits for the process that makes its run.
        self._workers = self._given or Workers(ThreadPoolExecutor(jobs), jobs)
        self._shared = SharedFiles()
        if getattr(self._parallel, "needs_copy", False) and folders.is_too_full(self._folder):
            self._go_serial(
                f"{self._folder} has over {folders.MOST_ENTRIES:,} files, too many to give each "
                "worker a copy; move them into a folder below it"
            )

    @property
    def is_parallel(self) -> bool:
        return self._shared is not None

    def watch(self, around: Surroundings) -> None:
        """From now on, notice if runs share a file."""
        self._shared = SharedFiles(around)

    @property
    def steady_batch(self) -> int:
        """How many runs are made at once, or 0 if that changes during the job."""
        if not self._workers or not self.is_parallel:
            return 1
        return self._workers.jobs or (0 if self._workers.width else 1)

    def next_batch(self) -> int:
        return self._workers.next_batch() if self._workers and self.is_parallel else 1

    def alone(self, point: Floats, names: tuple[str, ...]) -> Outcome:
        """One run, where a serial job would make it."""
        (outcome,) = next(self._one_at_a_time(point[None], [[0]], lambda: names)).values()
        if self._shared:
            self._shared.forget()
        return outcome

    def outcomes(
        self, points: Floats, rows: list[int], names: Names
    ) -> Generator[dict[int, Outcome], None, None]:
        """By row, as they end. While runs are in flight, it also yields nothing now and then.

        A row that comes again replaces its earlier outcome.
        """
        size = _POINTS_PER_CALL if self._vectorized else 1
        if self._vectorized and self._workers:
            size = max(1, min(size, len(rows) // (self._workers.width or 8)))
        groups = [rows[start : start + size] for start in range(0, len(rows), size)]
        given: dict[int, Outcome] = {}
        if self.is_parallel:
            try:
                for outcomes in self._side_by_side(points, groups, names):
                    given.update(outcomes)
                    yield outcomes
            except NotPrivate as reason:
                self._go_serial(str(reason))
                if isinstance(reason, _Mixed):
                    # They are withdrawn first, in case the job is stopped before their repeats.
                    cause = "it ran beside other runs, and may have taken the answer of one"
                    yield {row: Outcome((), cause, "", old.seconds) for row, old in given.items()}
                    given = {}
        yield from self._one_at_a_time(points, [g for g in groups if g[0] not in given], names)

    def _go_serial(self, reason: str) -> None:
        self._shared = None
        self.notes.append(f"The runs were made one at a time, since {reason}.")

    def _one_at_a_time(
        self, points: Floats, groups: list[list[int]], names: Names
    ) -> Generator[dict[int, Outcome], None, None]:
        if self._given:
            submit = self._submitter(self._given, self._serial, points, groups, names)
            for task, result in as_finished(self._given, len(groups), submit, 1):
                yield _by_row(groups, {task: result})
            return
        for rows in groups:
            outcomes = attempt(self._serial, *self._arguments(points[rows]), names())
            yield dict(zip(rows, outcomes, strict=True))

    def _side_by_side(
        self, points: Floats, groups: list[list[int]], names: Names
    ) -> Generator[dict[int, Outcome], None, None]:
        """Answers are held back until the files that all runs can reach have been looked at."""
        shared, workers = self._shared, self._workers
        assert shared is not None and workers
        submit = self._submitter(workers, self._parallel, points, groups, names)
        dispatch = Dispatch(workers, range(len(groups)), submit)
        held: dict[int, Outcome] = {}
        results: dict[int, Any] = {}
        ties = Ties()

        def step(*, start_more: bool = True) -> dict[int, Any]:
            ended = dispatch.step(start_more=start_more)
            results.update(ended)
            held.update(_by_row(groups, ended))
            self._finished += len(ended)
            return ended

        try:
            while dispatch:
                if pair := self._tied(ties, step(), points, groups, dispatch.running):
                    while dispatch.running:
                        step(start_more=False)
                    self._check_apart(shared, 0)
                    self._check_tie({task: results[task] for task in pair}, submit)
                    shared.forget()
                if dispatch and not shared.is_due:
                    continue
                self._check_apart(shared, dispatch.running)
                if not dispatch and len(groups) > 1 and not shared.is_proven(self._finished):
                    # No run is left that could show what a new file is for, so one is repeated.
                    list(as_finished(workers, 1, submit, 1))
                    self._check_apart(shared, 0)
                    shared.accept()
                if not dispatch or shared.is_proven(self._finished):
                    yield dict(held)
                    held.clear()
        except NotPrivate:
            dispatch.drain()
            raise
        finally:
            dispatch.cancel()

    def _tied(
        self,
        ties: Ties,
        ended: dict[int, Any],
        points: Floats,
        groups: list[list[int]],
        running: int,
    ) -> tuple[int, int] | None:
        """Two tasks with the same answer, unless an earlier tie has proved harmless."""
        if self._has_checked_a_tie:
            return None
        for task, outcomes in ended.items():
            if outcomes:
                point, width = points[groups[task][0]].tobytes(), running + len(ended)
                if (other := ties.find(task, point, outcomes[0], width)) is not None:
                    return other, task
        return None

    def _check_tie(self, tied: dict[int, Any], submit: Callable[[int], Future[Any]]) -> None:
        """Raise if the tasks give other answers alone, unless noise explains that."""
        tasks = list(tied)

        def alone() -> list[Outcome]:
            assert self._workers
            ended = as_finished(self._workers, len(tasks), lambda at: submit(tasks[at]), 1)
            return [outcomes[0] if outcomes else Outcome() for _, outcomes in sorted(ended)]

        self._has_checked_a_tie = True
        first = alone()
        if not are_same([tied[task][0] for task in tasks], first) and are_same(first, alone()):
            raise _Mixed(
                "two parallel runs gave the same answer, and different answers when they were "
                "repeated alone; they probably share a file or a variable"
            )

    def _check_apart(self, shared: SharedFiles, running: int) -> None:
        if path := shared.rewritten(self._finished, running):
            raise NotPrivate(
                f"they all write to {path}; use a relative path, and each worker gets its own file"
            )

    def _submitter(
        self,
        workers: Workers,
        f: Callable[..., Any],
        points: Floats,
        groups: list[list[int]],
        names: Names,
    ) -> Callable[[int], Future[Any]]:
        return lambda task: workers.submit(
            attempt, f, *self._arguments(points[groups[task]]), names()
        )

    def _arguments(self, points: Floats) -> tuple[Any, int | None]:
        if self._vectorized:
            return self._argument(points), len(points)
        return self._argument(points[0]), None

    def clear_up(self, owner: str) -> None:
        """End what is left of a job that was killed."""
        guardian.kill_marked(owner)
        if self._given:
            self._given.everywhere(guardian.kill_marked, owner)
        self._hand_back(owner)

    def close(self) -> None:
        """On return, no process of this job is left."""
        simulator = self._parallel if isinstance(self._parallel, Simulator) else None
        if simulator:
            simulator.stop()
        if self._given:
            if simulator:  # Cancelling a future does not end a simulator that has started.
                self._given.everywhere(simulator.stop)
            self._given.close()
        elif self._workers and simulator:
            self._workers.executor.shutdown(cancel_futures=True)
            simulator.stop()  # Those that were just starting.
        self._hand_back(self.owner)

    def _hand_back(self, owner: str) -> None:
        with suppress(OSError):  # The copies then stay where they are.
            if folders.hand_back(self._folder, owner):
                self.notes.append(
                    "Files that several workers wrote under one name are in "
                    f"{self._folder / folders.KEPT}."
                )


def _by_row(groups: Sequence[list[int]], ended: dict[int, Any]) -> dict[int, Outcome]:
    fatal = Outcome((), "its Dask worker died, and so did a second one")
    return {
        row: outcomes[at] if outcomes else fatal
        for task, outcomes in ended.items()
        for at, row in enumerate(groups[task])
    }
