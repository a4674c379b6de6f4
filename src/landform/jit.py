"""How every kernel is compiled and cached."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _digest(folder: Path) -> str:
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, sorted(folder.glob('*.py'))))):08x}"


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A damaged cache or a full disk only costs a compilation."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _compile(function: Function, **options: Any) -> Function:
    # Numba's cache notices edits to a kernel's own file only, but kernels call their neighbours.
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename).parent)}"
    # Serial and free of the GIL: Numba's own threads can kill forked children.
    # No kernel is passed as a value, so none needs the C wrapper, which takes time to compile.
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options)(
        function
    )
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
            compiled._cache = _ForgivingCache(function)  # Numba has no public way to set one.
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile with strict arithmetic, so that equal distances are equal in every kernel."""
    return _compile(function, fastmath=False)


def step(function: Function) -> Function:
    """Compile a part of a kernel that allocates nothing, to be inlined where it is called.

    Counting references to its arrays would cost more than its work.
    """
    return _compile(function, fastmath=False, forceinline=True, _nrt=False)


def summing_kernel(function: Function) -> Function:
    """Compile with sums taken in any order, which lets them use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract"})
