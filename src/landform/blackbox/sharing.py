"""Notices when parallel runs rewrite one file that no private folder can keep apart."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from landform.blackbox.surroundings import Stamp, Surroundings, stamp, stamps

_END = 256  # Bytes that show whether a file has only grown.
_WRITE = 0.01  # Seconds in which a write that has begun shows.
_RESTS = 10  # The time between two looks, over that of one.


class _Seen(NamedTuple):
    stamp: Stamp
    end: bytes


class SharedFiles:
    """Watches the files that a black box names, and those around it that its first runs write.

    Adding to one, as to a log, does no harm.
    """

    def __init__(self, around: Surroundings | None = None) -> None:
        self._around = around  # Until the first runs have shown what they write.
        self._paths = list(around.named | around.absent) if around else []
        self._written: list[str] = []  # By the first runs, and not watched until those have ended.
        self._settled_at = 0
        self._next_look = 0.0
        self._proven_at = 0  # The count of finished runs that will show what a new file is for.
        self.forget()

    def forget(self) -> None:
        """Take the files as they are now."""
        self._seen = {path: _see(path) for path in self._paths}
        self._before = stamps(self._around, ()) if self._around else None

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next_look

    def is_proven(self, finished: int) -> bool:
        """False while a file is new: only a later run shows whether it is added to or rewritten."""
        return finished >= self._proven_at and not self._written

    def accept(self) -> None:
        self._proven_at = 0

    def rewritten(self, finished: int, running: int) -> str | None:
        """A file that has been rewritten or removed since the last look."""
        began = time.monotonic()
        self._find_written(finished, running)
        for path in self._paths:
            old = self._seen.get(path)
            if not old and not os.access(path, os.F_OK):
                continue
            new = _see(path, old)
            if new is old:
                continue
            if new and not new.end:
                time.sleep(_WRITE)
                new = _see(path)
            if old and old.end:
                if not new or not _has_grown(path, old):
                    return path
            elif new and (new.end or not old):  # A run may just have emptied it to write it.
                self._proven_at = max(self._proven_at, finished + running + 1)
            self._seen[path] = new
        self._next_look = began + _RESTS * (time.monotonic() - began)
        return None

    def _find_written(self, finished: int, running: int) -> None:
        if self._around and self._before is not None and finished:
            changed = (stamps(self._around, ()) or {}).items() - self._before.items()
            paths = {str(self._around.folder / name) for name, _ in changed}
            self._written = sorted(paths.difference(self._paths))
            self._around, self._settled_at = None, finished + running
        # A run in flight may rewrite a file that is its own.
        if self._written and finished >= self._settled_at:
            self._proven_at = max(self._proven_at, finished + running + 1)
            self._paths += self._written
            self._written = []


def _see(path: str, old: _Seen | None = None) -> _Seen | None:
    with suppress(OSError):
        now = stamp(os.stat(path))
        if old and now == old.stamp:
            return old
        if os.path.isfile(path):
            return _Seen(now, _end(path, now[0]))
    return None


def _end(path: str, size: int) -> bytes:
    with Path(path).open("rb") as file:
        file.seek(max(size - _END, 0))
        return file.read(min(size, _END))


def _has_grown(path: str, old: _Seen) -> bool:
    size = old.stamp[0]
    with suppress(OSError):
        if Path(path).stat().st_size == size:
            time.sleep(_WRITE)  # A write sets the time before the size.
        return Path(path).stat().st_size > size and _end(path, size) == old.end
    return False
