"""What a journal knows a black box by."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from landform.blackbox.simulator import Simulator
from landform.blackbox.state import entry_point, held_by
from landform.blackbox.surroundings import Surroundings, surroundings
from landform.space import Space
from landform.space.inputs import Label


class Identity(NamedTuple):
    """A change to `facts`, `parts`, `sources` or `named` is refused. One to `state` or to the files
    `around` it is only a sign, on which a stored run is repeated."""

    facts: dict[str, Any]
    parts: dict[str, Any]  # Facts that may come and go, such as an output's pattern.
    sources: list[Path]
    named: list[Path]  # Files that it is handed. They count unless it writes to them itself.
    state: Callable[[], str | None]  # None where that cannot be told.
    around: Surroundings
    skipped: tuple[str, ...]  # The endings of files that count only if it names them.


def object_options(space: Space) -> list[Any]:
    return [o for each in space.choices.values() for o in each.options if not isinstance(o, Label)]


def identify(f: Callable[..., Any], space: Space) -> Identity:
    if isinstance(f, Simulator):
        sources = f.sources()
        named = [path for path in f.named_files() if path not in sources]
        around = surroundings(f.folder, f.texts(), [*sources, *named])
        around.trees.append(str(f.folder))
        skipped: tuple[str, ...] = (f.problem.name,) if f.problem else ()
        return Identity(f.settings(), f.parts(), sources, named, f.state, around, skipped)
    # A journal knows an option that is an object only by its name.
    objects = object_options(space)
    held, here = held_by((f, objects)), Path.cwd()
    parts = {f"the function changed: the code of {name}": code for name, code in held.code.items()}
    homes = [Path(file).absolute().parent for file in held.files if os.path.isfile(file)]  # noqa: PTH113
    around = surroundings(here, held.texts, [], beside=sorted(set(homes)))
    around.folders.extend(map(str, {here, *homes}))
    around.named.difference_update(os.path.abspath(file) for file in held.files)  # noqa: PTH100
    # Bytecode compares only within one version of Python.
    facts = {"the function": entry_point(f), "python": sys.implementation.cache_tag}
    skipped = ".py", ".ipynb"
    return Identity(facts, parts, [], [], lambda: held_by((f, objects)).state, around, skipped)
