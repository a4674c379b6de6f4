"""Hand tasks to an executor, some at a time, and take the results as they come."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from typing import Any

from landform.blackbox.answers import Stopped
from landform.errors import RunError

_TICK = 0.025  # Seconds between two looks around while runs are in flight.
_USUAL_WIDTH = 64  # Tuned.
_FEW_SUSPECTS = 4  # Tuned.


class Workers:
    """Any executor. `jobs` is how many tasks it may have at once."""

    def __init__(self, executor: Executor, jobs: int | None) -> None:
        self.executor, self.jobs = executor, jobs

    @property
    def width(self) -> int | None:
        """How many tasks can run at once now, where that is known."""
        return self.jobs

    def next_batch(self) -> int:
        """How many runs a job that learns from its runs should choose together."""
        return self.jobs or 1

    def capacity(self, finished: int) -> int:
        return self.jobs or _USUAL_WIDTH

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self.executor.submit(work, *arguments)

    def result(self, future: Future[Any]) -> Any:
        """None if the task was lost with its worker."""
        return future.result()

    def withdraw(self, future: Future[Any]) -> bool:
        """Take a task back, unless it may have begun."""
        return future.cancel()

    def check(self) -> None:
        """Raise if no task can end any more."""

    def everywhere(self, work: Callable[..., Any], *arguments: Any) -> None:
        """Call it on each other machine that runs tasks."""

    def close(self) -> None:
        pass


class Dispatch:
    """Tasks are numbers, which `submit` turns into futures. At most `width` are in flight.

    A task that is lost with its worker is sent again. One that is lost again with nothing beside it
    has killed that worker, and its result is None.
    """

    def __init__(
        self,
        workers: Workers,
        tasks: Iterable[int],
        submit: Callable[[int], Future[Any]],
        width: int | None = None,
    ) -> None:
        self._workers, self._submit, self._width = workers, submit, width
        self._waiting, self._suspects = deque(tasks), deque[int]()
        self._flying: dict[Future[Any], int] = {}
        self._alone: int | None = None
        self._resent: set[int] = set()
        self._finished = 0

    def __bool__(self) -> bool:
        return bool(self._waiting or self._flying or self._suspects)

    @property
    def running(self) -> int:
        return min(len(self._flying), self._workers.width or len(self._flying))

    def step(self, *, start_more: bool = True) -> dict[int, Any]:
        """The results of the tasks that end within a moment."""
        if start_more:
            self._fill()
        # With a time-out, so that Ctrl-C is noticed on every system.
        done, _ = wait(self._flying, timeout=_TICK, return_when=FIRST_COMPLETED)
        results: dict[int, Any] = {}
        for future in done:
            if results and (future.cancelled() or future.exception()):
                continue  # The next step raises, when these results are safe.
            task = self._flying.pop(future)
            try:
                result = self._workers.result(future)
            except Stopped as error:
                if isinstance(error, RunError):
                    raise
                raise _lost(error) from None
            except (Exception, CancelledError) as error:
                self._workers.check()
                raise _lost(error) from error
            if result is None and task != self._alone:
                self._suspects.append(task)
            else:
                results[task] = result
        if not results:
            self._workers.check()
        self._finished += len(results)
        return results

    def _fill(self) -> None:
        if not self._waiting and not self._flying:
            # Many are lost at once with a large worker, and are then most likely innocent.
            first = [task for task in self._suspects if task not in self._resent]
            if len(first) > _FEW_SUSPECTS:
                self._resent.update(first)
                self._waiting.extend(first)
                self._suspects = deque(task for task in self._suspects if task not in first)
            else:
                self._alone = self._suspects.popleft()
                self._waiting.append(self._alone)
        capacity = self._width or self._workers.capacity(self._finished)
        while self._waiting and len(self._flying) < capacity:
            task = self._waiting.popleft()
            try:
                self._flying[self._submit(task)] = task
            except Exception as error:
                self._workers.check()
                raise _lost(error) from error

    def drain(self) -> None:
        """Wait until nothing is running, and drop the results."""
        self._flying = {
            f: task for f, task in self._flying.items() if not self._workers.withdraw(f)
        }
        while wait(self._flying, timeout=_TICK).not_done:
            self._workers.check()

    def cancel(self) -> None:
        for future in self._flying:
            future.cancel()


def as_finished(
    workers: Workers, count: int, submit: Callable[[int], Future[Any]], width: int | None = None
) -> Generator[tuple[int, Any], None, None]:
    """(task, result) for the tasks from 0 to `count`, as they end."""
    dispatch = Dispatch(workers, range(count), submit, width)
    try:
        while dispatch:
            yield from dispatch.step().items()
    finally:
        dispatch.cancel()


def _lost(error: BaseException) -> RunError:
    return RunError(
        f"the executor could not run the black box ({type(error).__name__}: {error}). "
        "The runs that ended are in the journal, if there is one."
    )
