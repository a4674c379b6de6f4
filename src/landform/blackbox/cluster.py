"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any

from landform.blackbox.simulator import Simulator
from landform.errors import InputError, MissingExtraError


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor on a Dask scheduler, whose workers need landform and the problem's folder.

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
    with client:
        yield client.get_executor(pure=False)


def _client(executor: Executor | None) -> Any:
    return getattr(executor, "_client", None)


def as_executor(given: Any) -> Executor | None:
    """A Dask client has `submit` too, but its futures are of another kind."""
    executor: Executor | None = getattr(given, "get_executor", lambda: given)()
    return executor


def threads_of(executor: Executor | None) -> int | None:
    """How many runs a Dask cluster can make at once; None for other executors, or none yet."""
    client = _client(executor)
    return (sum(client.nthreads().values()) or None) if client else None


def stop_everywhere(simulator: Simulator, executor: Executor | None) -> None:
    """Cancelling a future does not end a simulator that has started, so each worker is told to."""
    simulator.stop()
    if client := _client(executor):
        with suppress(Exception):  # The cluster may be what has gone.
            client.run(simulator.stop, on_error="ignore")
