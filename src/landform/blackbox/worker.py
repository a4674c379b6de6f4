"""The process that runs a problem file's Python function: one JSON line in, one out.

It is started as a script, and imports nothing of landform's, so that it starts quickly.
"""

import importlib
import json
import os
import sys
import traceback
from functools import reduce
from typing import Any


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def serve(target: str) -> None:
    import numpy as np

    # The function's own reading and printing must not touch the conversation.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path.insert(0, "")
    # Python's cached bytecode misses an edit within the same second that keeps the file's size.
    sys.dont_write_bytecode = True
    module, _, name = target.partition(":")
    function: Any = reduce(getattr, name.split("."), importlib.import_module(module))
    print("{}", file=replies)
    for line in requests:
        try:
            reply = json.dumps({"answer": function(np.array(json.loads(line)))}, default=_plain)
        except Exception as error:
            traceback.print_exception(type(error), error, error.__traceback__.tb_next)  # type: ignore[union-attr]
            reply = json.dumps({"failure": f"it raised {type(error).__name__}: {error}"[:300]})
        print(reply, file=replies)


if __name__ == "__main__":
    serve(sys.argv[1])
