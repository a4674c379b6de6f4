"""Independent blocks of work on a few threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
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
    # Each worker's matrix products would otherwise start a thread for every core.
    with _native_threads().limit(limits=1, user_api="blas"), ThreadPoolExecutor(workers) as threads:
        return list(threads.map(work, items))


def spans(total: int, size: int) -> list[slice]:
    """Cut range(total) into pieces of at most `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
