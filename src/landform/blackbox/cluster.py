"""A Dask cluster as an executor."""

import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from typing import Any

from landform.blackbox.dispatch import Workers
from landform.blackbox.simulator import Simulator
from landform.errors import InputError, MissingExtraError, RunError

_POLL = 0.25  # Seconds.
_LONGEST_QUEUE = 1_000  # Tuned.
_BATCHES_PER_TRIAL = 4  # Tuned.


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Connect to a Dask scheduler, and give an executor for `BlackBox`.

    The workers need landform, and the problem's folder at the same path.

    Examples:
        >>> with dask_executor("tcp://127.0.0.1:8786") as executor:  # doctest: +SKIP
        ...     box = BlackBox(f, executor=executor)
    """
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingExtraError("dask") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    try:
        yield client.get_executor(pure=False)
    finally:
        with suppress(OSError):  # The scheduler may be what has gone.
            client.close(timeout=2)


def workers_of(given: Any, jobs: int | None) -> Workers:
    """For any executor, or a Dask client, which has `submit` too but futures of another kind."""
    if hasattr(given, "get_executor"):
        return Cluster(given.get_executor(pure=False), jobs, given)
    # Dask has no public way from one of its executors to the client.
    client = getattr(given, "_client", None)
    return Cluster(given, jobs, client) if hasattr(client, "nthreads") else Workers(given, jobs)


class Cluster(Workers):
    """It may start empty, grow or shrink, and its workers and its scheduler may die."""

    def __init__(self, executor: Executor, jobs: int | None, client: Any) -> None:
        super().__init__(executor, jobs)
        self._client, self._closed = client, threading.Event()
        self.check()
        self._threads: int = sum(client.nthreads().values())
        self._last_threads, self._steady = -1, 0
        # In a thread, since asking a scheduler that has died takes as long as connecting may.
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        while not self._closed.wait(_POLL) and self._client.status == "running":
            with suppress(Exception):
                self._threads = sum(self._client.nthreads().values())

    @property
    def width(self) -> int:
        return self.jobs or max(self._threads, 1)

    def next_batch(self) -> int:
        """Twice what it can run, now and then and after a change, so that it has cause to grow."""
        self._steady = self._steady + 1 if self._threads == self._last_threads else 0
        self._last_threads = self._threads
        return self.jobs or self.width * (1 if self._steady % _BATCHES_PER_TRIAL else 2)

    def capacity(self, finished: int) -> int:
        """More than it can run, since an adaptive cluster grows by the work that is waiting."""
        return self.jobs or 2 * self._threads + min(8 + 4 * finished, _LONGEST_QUEUE)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        # The name also keeps Dask from merging the repeats of a noisy run.
        return self.executor.submit(landform_run, secrets.token_hex(16), work, *arguments)

    def result(self, future: Future[Any]) -> Any:
        from distributed import KilledWorker

        with suppress(KilledWorker):
            return future.result()
        return None

    def withdraw(self, future: Future[Any]) -> bool:
        return False  # Dask calls a task cancelled while it is still running.

    def check(self) -> None:
        if self._client.status != "running":
            raise RunError(
                "the connection to the Dask scheduler is lost. The runs that ended are in the "
                "journal, if there is one."
            )

    def everywhere(self, work: Callable[..., Any], *arguments: Any) -> None:
        if self._client.status == "running":
            with suppress(Exception):
                self._client.run(work, *arguments, on_error="ignore", callback_timeout=10)

    def close(self) -> None:
        self._closed.set()


def landform_run(name: str, work: Callable[..., Any], f: Any, *arguments: Any) -> Any:
    """On a worker. Dask sends a task on when its worker dies; the second worker only says so."""
    from distributed import Event, get_worker

    begun, ended, worker = Event(f"landform-{name}"), threading.Event(), get_worker()
    if begun.is_set():
        begun.clear()
        return None
    begun.set()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_unwanted() -> None:
        # As when the job has been killed. Dask itself lets a cancelled task run on.
        while not ended.wait(_POLL):
            if task.state == "cancelled":
                f.stop()
                return

    if isinstance(f, Simulator):
        threading.Thread(target=stop_if_unwanted, daemon=True).start()
    try:
        return work(f, *arguments)
    finally:
        ended.set()
        begun.clear()
