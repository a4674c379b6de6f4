"""Hand tasks to an executor, a few at a time, and take the results as they come."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from typing import Any

from landform.errors import RunError

_TRIES = 3
_USUAL_WIDTH = 256


def as_finished(
    executor: Executor | None,
    width: int | None,
    work: Callable[..., Any],
    tasks: Sequence[Callable[[], tuple[Any, ...]]],
) -> Generator[tuple[int, Any], None, None]:
    """(index, result) of `work` on each task's arguments.

    At most `width` are in flight, and none is started until the caller has taken those that ended.
    A task that the executor loses, say with a worker, is sent again: that is no failure of the run.
    """
    if executor is None:
        yield from ((index, work(*arguments())) for index, arguments in enumerate(tasks))
        return
    width = width or getattr(executor, "_max_workers", _USUAL_WIDTH)
    waiting = deque((index, 1) for index in range(len(tasks)))
    flying: dict[Future[Any], tuple[int, int]] = {}
    try:
        while waiting or flying:
            while waiting and len(flying) < width:
                index, tries = waiting.popleft()
                try:
                    flying[executor.submit(work, *tasks[index]())] = index, tries
                except Exception as error:
                    raise _lost(error) from error
            # With a time-out, so that Ctrl-C is noticed on every system.
            done, _ = wait(flying, timeout=1, return_when=FIRST_COMPLETED)
            fatal = None
            for future in done:
                index, tries = flying.pop(future)
                lost = CancelledError() if future.cancelled() else future.exception()
                if lost is None:
                    yield index, future.result()
                elif isinstance(lost, BrokenExecutor | KeyboardInterrupt) or tries == _TRIES:
                    fatal = lost
                else:
                    waiting.appendleft((index, tries + 1))
            if fatal:
                raise fatal if isinstance(fatal, KeyboardInterrupt) else _lost(fatal)
    finally:
        for future in flying:
            future.cancel()


def _lost(error: BaseException) -> RunError:
    return RunError(
        f"the executor could not run the black box ({type(error).__name__}: {error}). "
        "The runs that ended are in the journal, if there is one."
    )
