"""A Python function of a problem file, in a process of its own, where it may crash or hang."""

import json
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from landform.blackbox.answers import LOG_LENGTH, Failure
from landform.blackbox.fingerprint import module_files, with_imports
from landform.blackbox.processes import Child, tail
from landform.blackbox.simulator import Simulator
from landform.runs import Floats

_IDLE: dict[str, list[tuple[Child, IO[bytes]]]] = defaultdict(list)
_STARTUP_SECONDS = 300


@dataclass(frozen=True, kw_only=True)
class Function(Simulator):
    """`target` is "module:function". Processes are kept for the next run until the job stops."""

    target: str

    def settings(self) -> dict[str, Any]:
        return {"the function": self.target}

    def sources(self) -> list[Path]:
        own = module_files(self.target.partition(":")[0], [self.folder, *map(Path, sys.path)])
        return [*self.files, *with_imports(own, self.folder)]

    def __call__(self, x: Floats) -> Any:
        try:
            child, log = _IDLE[self.owner].pop()
        except IndexError:
            child, log = self._start()
        log.truncate(0)
        reply = self._exchange(child, log, self.timeout, json.dumps(x.tolist()).encode() + b"\n")
        printed = tail(log, LOG_LENGTH) if "failure" in reply else ""
        _IDLE[self.owner].append((child, log))
        if "failure" in reply:
            raise Failure(reply["failure"], printed)
        return reply["answer"]

    def _start(self) -> tuple[Child, IO[bytes]]:
        log = TemporaryFile("a+b", buffering=0)  # noqa: SIM115  (It lives as long as the process.)
        # -P keeps this package's own modules from hiding the user's.
        arguments = [
            sys.executable,
            "-P",
            "-u",
            str(Path(__file__).with_name("worker.py")),
            self.target,
        ]
        pipe = subprocess.PIPE
        child = Child(self.owner, arguments, cwd=self.folder, stdin=pipe, stdout=pipe, stderr=log)
        self._exchange(child, log, _STARTUP_SECONDS, b"")  # Importing is no part of a run's time.
        return child, log

    @staticmethod
    def _exchange(child: Child, log: IO[bytes], timeout: float | None, request: bytes) -> Any:
        process: Any = child.process
        try:
            with child.watched(timeout, log):
                with suppress(BrokenPipeError):
                    process.stdin.write(request)
                    process.stdin.flush()
                if not (line := process.stdout.readline()) and process.wait() == 0:
                    raise Failure("it exited without an answer", tail(log, LOG_LENGTH))
        except BaseException:
            log.close()
            raise
        return json.loads(line)

    def stop(self) -> None:
        idle = _IDLE.pop(self.owner, [])
        for child, _ in idle:  # At the end of its input it exits, and flushes what it wrote.
            with suppress(OSError, subprocess.TimeoutExpired):
                child.process.communicate(timeout=2)
        super().stop()
        for child, log in idle:
            child.close()
            log.close()
