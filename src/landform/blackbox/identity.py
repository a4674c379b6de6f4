"""What a journal knows a black box by."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from landform.blackbox.simulator import Simulator
from landform.blackbox.state import entry_point, held_by
from landform.blackbox.surroundings import Surroundings, surroundings


class Identity(NamedTuple):
    """A change to `facts`, `code`, `sources` or `named` is refused. One to `state` or to the files
    `around` it is only a sign, on which a stored run is repeated."""

    facts: dict[str, Any]
    code: dict[str, str]
    sources: list[Path]
    named: list[Path]  # Files that it is handed. They count unless it writes to them itself.
    state: Callable[[], str | None]  # None where that cannot be told.
    around: Surroundings
    skipped: tuple[str, ...]  # The endings of files that count only if it names them.


def identify(f: Callable[..., Any]) -> Identity:
    if isinstance(f, Simulator):
        sources = f.sources()
        named = [path for path in f.named_files() if path not in sources]
        around = surroundings(f.folder, f.texts(), [*sources, *named])
        around.trees.append(str(f.folder))
        skipped = (f.problem.name,) if f.problem else ()
        return Identity(f.settings(), {}, sources, named, f.state, around, skipped)
    held, here = held_by(f), Path.cwd()
    homes = [Path(file).absolute().parent for file in held.files if os.path.isfile(file)]  # noqa: PTH113
    around = surroundings(here, held.texts, [], beside=sorted(set(homes)))
    around.folders.append(str(here))
    around.named.difference_update(os.path.abspath(file) for file in held.files)  # noqa: PTH100
    # Bytecode compares only within one version of Python.
    facts = {"the function": entry_point(f), "python": sys.implementation.cache_tag}
    return Identity(facts, held.code, [], [], lambda: held_by(f).state, around, (".py", ".ipynb"))
