"""A small process that waits for landform's to end, and then kills what that left running.

It is started as a script. Each line of its input is a process group: positive when it starts, and
negative when it has ended.
"""

import os
import signal
import sys
import time
from contextlib import suppress

MARK = "LANDFORM_PROCESS"
"""The variable in which a process and its descendants carry the names of those they run for."""
_PATIENCE = 5.0  # Seconds.


def kill_group(leader: int) -> None:
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def kill_marked(name: str) -> None:
    """Kill every process that carries the name, daemons too, and wait until none is left."""
    import psutil

    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        marked = [
            process
            for process in psutil.process_iter(["environ"])
            if name in (process.info["environ"] or {}).get(MARK, "").split()
        ]
        if not marked:
            return
        for process in marked:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.002)


def guard(name: str) -> None:
    groups: set[int] = set()
    for number in map(int, sys.stdin):
        if number > 0:
            groups.add(number)
        else:
            groups.discard(-number)
    for leader in groups:
        kill_group(leader)
    kill_marked(name)


if __name__ == "__main__":
    guard(sys.argv[1])
