"""Child processes that are ended whole: on a time-out, an interrupt, or the death of this one."""

import atexit
import io
import os
import secrets
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import psutil

from landform.blackbox import guardian
from landform.blackbox.answers import LOG_LENGTH, Failure, Stopped

_LOCK = threading.Lock()
_LIVE: dict["Child", str] = {}
_STOPPED: set[str] = set()
_LAST_OUTPUT = 0.1  # Seconds that a pipe may stay open after its process has ended.


class Tail:
    """The last bytes that came through a pipe. They stay in memory, safe from a full disk."""

    def __init__(self, pipe: Any, length: int) -> None:
        self._chunks: deque[bytes] = deque()
        self._length, self._size, self.is_cut = length, 0, False
        self.reader = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self.reader.start()

    def _read(self, pipe: Any) -> None:
        with pipe:
            while chunk := pipe.read1(2**16):
                self._chunks.append(chunk)
                self._size += len(chunk)
                while self._size - len(self._chunks[0]) >= self._length:
                    self._size -= len(self._chunks.popleft())
                    self.is_cut = True

    def text(self) -> str:
        return b"".join(self._chunks.copy()).decode(errors="replace")


@cache
def _guardian(pid: int) -> tuple[str, io.FileIO]:
    """This process's name, and the pipe to its guardian, which closes when this one dies."""
    name, (reading, writing) = secrets.token_hex(8), os.pipe()
    nowhere = subprocess.DEVNULL
    process = subprocess.Popen(
        [sys.executable, "-P", guardian.__file__, name],
        stdin=reading,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    )
    process.returncode = 0  # It is meant to outlive this process, so nothing waits for it.
    os.close(reading)
    pipe = io.FileIO(writing, "w")
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=pipe.close)
    atexit.register(pipe.close)
    return name, pipe


def _tell_guardian(group: int) -> None:
    # If someone has killed it, the next job will clear up instead.
    with suppress(OSError, ValueError):
        _guardian(os.getpid())[1].write(b"%d\n" % group)


def marks(owner: str, name: str) -> dict[str, str]:
    """The environment by which a new process is found again: by its own name, or its job's."""
    with _LOCK:
        names = os.environ.get(guardian.MARK, ""), _guardian(os.getpid())[0], owner, name
    return {guardian.MARK: " ".join(names).strip()}


class Child:
    """A process and all that it starts. `owner` names the job that `stop` can end it with.

    `kept` is how many bytes of its standard output to keep; with 0, the caller reads that.
    """

    def __init__(
        self, owner: str, arguments: list[str], *, kept: int, env: dict[str, str], **options: Any
    ) -> None:
        self._name, self._owner, self._timed_out = secrets.token_hex(8), owner, False
        environment = os.environ | env | marks(owner, self._name)
        with _LOCK:
            if owner in _STOPPED:
                raise Stopped
            try:
                # Its own session keeps Ctrl-C from reaching it and looking like a crash.
                self.process = subprocess.Popen(
                    arguments,
                    env=environment,
                    start_new_session=True,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    **options,
                )
            except OSError as error:
                raise Failure(
                    f"{arguments[0]!r} could not be started: {error.strerror}", ""
                ) from None
            _LIVE[self] = owner
            _tell_guardian(self.process.pid)
        self.errors = Tail(self.process.stderr, LOG_LENGTH)
        self.output = Tail(self.process.stdout, kept) if kept else None

    def kill(self) -> None:
        """Its children, its process group, and daemons that left both but still carry its name."""
        children = []
        with suppress(psutil.Error):
            if self.process.returncode is None:
                children = psutil.Process(self.process.pid).children(recursive=True)
        guardian.kill_group(self.process.pid)
        self.process.kill()
        for process in children:
            with suppress(psutil.Error):
                process.kill()
        guardian.kill_marked(self._name)

    def close(self) -> None:
        """Wait for its end, kill what it left in the background, and read the last it printed."""
        self.process.wait()
        guardian.kill_group(self.process.pid)
        for tail in filter(None, (self.output, self.errors)):
            tail.reader.join(_LAST_OUTPUT)
            if tail.reader.is_alive():  # A daemon holds the pipe.
                self.kill()
                tail.reader.join(10 * _LAST_OUTPUT)
        unread = None if self.output else self.process.stdout
        for pipe in filter(None, (self.process.stdin, unread)):
            with suppress(OSError):
                pipe.close()
        with _LOCK:
            if _LIVE.pop(self, None):
                _tell_guardian(-self.process.pid)

    @property
    def log(self) -> str:
        tails = [tail for tail in (self.output, self.errors) if tail]
        return "".join(tail.text()[-LOG_LENGTH // len(tails) :] for tail in tails)

    @contextmanager
    def watched(self, timeout: float | None) -> Iterator[None]:
        """Wait for the process inside this. If that ends badly, nothing of it is left running."""

        def expire() -> None:
            self._timed_out = True
            self.kill()

        timer = threading.Timer(timeout, expire) if timeout else None
        try:
            try:
                if timer:
                    timer.start()
                yield
            finally:
                if timer:
                    timer.cancel()
            if self._timed_out:
                raise Failure(f"it timed out after {timeout:g} s", "")
            if self.process.returncode:
                raise Failure(_cause(self.process.returncode), "")
        except BaseException as error:
            self.kill()
            self.close()
            if is_stopped(self._owner):
                raise Stopped from None
            if isinstance(error, Failure):
                raise Failure(error.args[0], self.log) from None
            raise


def _cause(status: int) -> str:
    if status < 0:
        return f"it was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"it exited with status {status}"


def is_stopped(owner: str) -> bool:
    return owner in _STOPPED


def stop(owner: str) -> None:
    """End every process of a job, and start no more for it."""
    with _LOCK:
        _STOPPED.add(owner)
        children = [child for child, own in _LIVE.items() if own == owner]
    for child in children:
        child.kill()
