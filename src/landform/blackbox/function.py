"""A Python function of a problem file, in a process of its own, where it may crash or hang."""

import json
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from landform.blackbox import worker
from landform.blackbox.answers import Failure
from landform.blackbox.fingerprint import module_files, with_imports
from landform.blackbox.folders import Place, check_room
from landform.blackbox.processes import Child
from landform.blackbox.simulator import Simulator

_RUNNING: dict[str, dict[Place, Child]] = defaultdict(dict)
_STARTUP_SECONDS = 300  # Tuned.
_END_OF_RUN = re.compile(rf"{worker.END_OF_RUN}\d+\0")


@dataclass(frozen=True, kw_only=True)
class PythonFunction(Simulator):
    """`target` is "module:function". Processes are kept for the next run until the job stops."""

    target: str

    def settings(self) -> dict[str, Any]:
        return {"the function": self.target}

    def sources(self) -> list[Path]:
        own = module_files(self.target.partition(":")[0], [self.folder, *map(Path, sys.path)])
        return [*self.files, *with_imports(own, self.folder)]

    def run(self, x: Any, place: Place) -> Any:
        child = _RUNNING[self.owner].pop(place, None) or self._start(place)
        request = json.dumps([x, None] if isinstance(x, dict) else [x.tolist(), x.dtype.name])
        reply = _exchange(child, self.timeout, request.encode() + b"\n")
        _RUNNING[self.owner][place] = child
        if "failure" in reply:
            raise Failure(reply["failure"], _printed_in(child, reply["run"]))
        check_room(place.folder)
        return reply["answer"]

    def _start(self, place: Place) -> Child:
        # -P keeps this package's own modules from hiding the user's.
        script = Path(worker.__file__)
        arguments = [
            sys.executable,
            "-P",
            "-u",
            script,
            self.target,
            self.folder,
            script.parents[2],
        ]
        child = Child(
            self.owner,
            list(map(str, arguments)),
            kept=0,
            env=place.environment,
            cwd=place.folder,
            stdin=subprocess.PIPE,
        )
        threading.Thread(target=_bury, args=[child], daemon=True).start()
        _exchange(child, _STARTUP_SECONDS, b"")  # Importing is no part of a run's time.
        return child

    def stop(self) -> None:
        idle = _RUNNING.pop(self.owner, {}).values()
        for child in idle:  # At the end of its input it exits, and flushes what it wrote.
            with suppress(OSError):
                child.process.stdin.close()  # type: ignore[union-attr]
        for child in idle:
            child.errors.reader.join(2)
        for child in idle:
            child.kill()
            child.close()
        super().stop()


def _bury(child: Child) -> None:
    """After a crash, the function's own children would hold its pipes open for ever."""
    child.process.wait()
    child.kill()


def _exchange(child: Child, timeout: float | None, request: bytes) -> Any:
    process: Any = child.process
    try:
        with child.watched(timeout):
            with suppress(BrokenPipeError):
                process.stdin.write(request)
                process.stdin.flush()
            line = process.stdout.readline()
            if not line.endswith(b"\n") and process.wait() == 0:
                raise Failure("it exited without an answer", "")
    except Failure as failure:
        raise Failure(failure.args[0], _END_OF_RUN.split(failure.args[1])[-1]) from None
    return json.loads(line)


def _printed_in(child: Child, run: int) -> str:
    deadline, end = time.monotonic() + 1, f"{worker.END_OF_RUN}{run}\0"
    while end not in (log := child.errors.text()) and time.monotonic() < deadline:
        time.sleep(1e-4)
    return _END_OF_RUN.split(log.partition(end)[0])[-1]
