"""Independent blocks of work on a few threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _native_threads() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def map_blocks(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> list[Result]:
    """`work` on each item, in order. It gains only where `work` releases the GIL."""
    if workers == 1 or len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(workers) as threads:
        return list(threads.map(work, items))


def serial_products(workers: int) -> AbstractContextManager[Any]:
    """Inside, several workers' matrix products do not each start a thread for every core."""
    return _native_threads().limit(limits=1, user_api="blas") if workers > 1 else nullcontext()


def spans(total: int, size: int) -> list[slice]:
    """Cut range(total) into pieces of at most `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
