"""Child processes that can be ended whole: on a time-out, or when the user interrupts."""

import os
import secrets
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import psutil

from landform.blackbox.answers import LOG_LENGTH, Failure, Stopped

_MARK = "LANDFORM_PROCESS"
_LOCK = threading.Lock()
_LIVE: dict["Child", str] = {}
_STOPPED: set[str] = set()


class Child:
    """A process and all that it starts. `owner` names the job that `stop` can end it with."""

    def __init__(self, owner: str, arguments: list[str], **options: Any) -> None:
        self._mark, self._owner, self._timed_out = secrets.token_hex(8), owner, False
        with _LOCK:
            if owner in _STOPPED:
                raise Stopped
            try:
                # Its own session keeps Ctrl-C from reaching it and looking like a crash.
                environment = os.environ | {_MARK: self._mark}
                self.process = subprocess.Popen(
                    arguments, env=environment, start_new_session=True, **options
                )
            except OSError as error:
                raise Failure(
                    f"{arguments[0]!r} could not be started: {error.strerror}", ""
                ) from None
            _LIVE[self] = owner

    def kill(self) -> None:
        """Its children, its process group, and daemons that left both but still carry its mark."""
        doomed = []
        with suppress(psutil.Error):
            if self.process.returncode is None:
                doomed = psutil.Process(self.process.pid).children(recursive=True)
        self.kill_group()
        self.process.kill()
        marked = (
            p
            for p in psutil.process_iter(["environ"])
            if (p.info["environ"] or {}).get(_MARK) == self._mark
        )
        for process in [*doomed, *marked]:
            with suppress(psutil.Error):
                process.kill()

    def kill_group(self) -> None:
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()
        with _LOCK:
            _LIVE.pop(self, None)

    @contextmanager
    def watched(self, timeout: float | None, *logs: IO[bytes]) -> Iterator[None]:
        """Wait for the process inside this. If that ends badly, nothing of it is left running."""

        def expire() -> None:
            self._timed_out = True
            self.kill()

        timer = timeout and threading.Timer(timeout, expire)
        try:
            try:
                if timer:
                    timer.start()
                yield
            finally:
                if timer:
                    timer.cancel()
            if self._timed_out or self.process.poll():
                raise Failure(
                    self._cause(timeout),
                    "".join(tail(log, LOG_LENGTH // len(logs)) for log in logs),
                )
        except BaseException:
            self.kill()
            self.close()
            if self._owner in _STOPPED:
                raise Stopped from None
            raise

    def _cause(self, timeout: float | None) -> str:
        status = self.process.returncode
        if self._timed_out:
            return f"it timed out after {timeout:g} s"
        if status < 0:
            return f"it was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"it exited with status {status}"


def stop(owner: str) -> None:
    """End every process of a job, and start no more for it."""
    with _LOCK:
        _STOPPED.add(owner)
        children = [child for child, own in _LIVE.items() if own == owner]
    for child in children:
        child.kill()


def tail(file: IO[bytes], length: int) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - length))
    return file.read().decode(errors="replace")
