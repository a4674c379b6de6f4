"""The process that runs a problem file's Python function: one JSON line in, one out.

It is started as a script, and imports next to nothing, so that it starts quickly.
"""

import importlib
import json
import os
import sys
import traceback
from functools import reduce
from typing import Any

END_OF_RUN = "\0landform\0"
"""Printed after each run, so that a failed run's output can be told from that of the last."""


def serve(target: str, folder: str) -> None:
    import numpy as np

    from landform.plain import plain

    # The function's own reading and printing must not touch the conversation.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    log = os.dup(2)
    sys.path.insert(0, folder)
    # Python's cached bytecode misses an edit within the same second that keeps the file's size.
    sys.dont_write_bytecode = True
    module, _, name = target.partition(":")
    function: Any = reduce(getattr, name.split("."), importlib.import_module(module))
    print("{}", file=replies)
    for count, line in enumerate(requests, 1):
        try:
            x, kind = json.loads(line)
            reply = {"answer": plain(function(np.array(x, kind)) if kind else function(**x))}
        except Exception as error:
            traceback.print_exception(type(error), error, error.__traceback__.tb_next)  # type: ignore[union-attr]
            reply = {"failure": f"it raised {type(error).__name__}: {error}"[:300], "run": count}
        os.write(log, f"{END_OF_RUN}{count}\0".encode())
        print(json.dumps(reply), file=replies)


if __name__ == "__main__":
    sys.path.append(sys.argv[3])  # Where landform is, which need not be installed.
    serve(*sys.argv[1:3])
